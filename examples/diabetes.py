"""Select features on scikit-learn's diabetes table, whose six blood measures are strongly dependent."""

from sklearn.datasets import load_diabetes

from itgam import HGHSRegressor
from itgam.summary import as_text

X, y = load_diabetes(scaled=False, as_frame=True, return_X_y=True)
model = HGHSRegressor().fit(X, y)
print(model.summary())
print("\nWhy the other columns were left out:\n")
print(as_text(model.explain().drop(index=model.selected_features_)[["reason"]]))

patients = X.head(3)
predictions = model.predict_interval(patients, level=0.9).join(model.reasons(patients, 1))
predictions.insert(0, "prediction", model.predict(patients))
print("\nThree patients, with 90% prediction intervals and the feature that moves each most:\n")
print(as_text(predictions.rename_axis("patient")))
