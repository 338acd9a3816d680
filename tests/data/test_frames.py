"""What estimators accept as a table."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from itgam.data.frames import input_names, prediction_frame, training_frame
from itgam.errors import InputError


def test_named_tables_match_by_name_and_arrays_by_position():
    training_frame(estimator := SimpleNamespace(), pd.DataFrame({"a": [1], "b": [2]}))
    assert prediction_frame(estimator, pd.DataFrame({"b": [5]})).to_dict("list") == {"b": [5]}
    assert prediction_frame(estimator, np.array([[3, 4]])).to_dict("list") == {"a": [3], "b": [4]}
    with pytest.raises(InputError, match="X has 3 features"):
        prediction_frame(estimator, np.ones((1, 3)))


@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 0, 1], [10, 20, 30], ["0", "1", "2"]])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 2, 0], [2, 1]])
@pytest.mark.parametrize("label_type", [int, str])
def test_integer_labels_are_names(labels, order, label_type):
    table = pd.DataFrame([[5, 6, 7]], columns=labels)
    training = training_frame(estimator := SimpleNamespace(), table)
    later = prediction_frame(estimator, table.iloc[:, order].rename(columns=label_type))
    pd.testing.assert_frame_equal(later, training.iloc[:, order])


def test_a_model_fitted_on_an_array_does_not_guess_at_labels_out_of_order():
    training_frame(estimator := SimpleNamespace(), np.ones((1, 2)))
    assert prediction_frame(estimator, pd.DataFrame({"x1": [6], "x0": [5]})).x0[0] == 5
    assert prediction_frame(estimator, pd.DataFrame({"b": [6], "a": [5]})).x0[0] == 6
    with pytest.raises(InputError, match="labelled 1, 0, out of order"):
        prediction_frame(estimator, pd.DataFrame({1: [6], 0: [5]}))


def test_a_refit_on_a_list_forgets_the_names_and_keeps_the_types():
    training_frame(estimator := SimpleNamespace(), pd.DataFrame({"a": [1]}))
    frame = training_frame(estimator, [[1.5, "a"], [2.5, "b"]])
    assert input_names(estimator) == ["x0", "x1"]
    assert frame.x0.dtype == float


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=[7, "7"]), "2 columns are named '7'"),
        (pd.DataFrame({"a": []}), "0 rows"),
    ],
)
def test_unusable_tables(frame, message):
    with pytest.raises(InputError, match=message):
        training_frame(SimpleNamespace(), frame)
