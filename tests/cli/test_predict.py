"""What ``itgam predict`` adds to a prediction."""

import io

import pandas as pd
from numpy.testing import assert_allclose

import itgam
from tests.tables import TRUE_FEATURES, mixed


def test_identifiers_intervals_and_reasons(run):
    X, y = mixed()
    model = itgam.GAMRegressor().fit(X[TRUE_FEATURES], y)
    model.save("model.itgam")
    keys = [f"{10**18 + i}" for i in range(len(X))]
    X.assign(Key=keys, row="kept").to_csv("new.csv", index=False)
    _, out, _ = run(
        "predict model.itgam new.csv --keep key --keep row --keep wave --interval 0.9 --reasons 1"
    )
    table = pd.read_csv(io.StringIO(out), dtype={"Key": str})
    assert ",".join(table) == "row,Key,row (input),wave,prediction,lower,upper,reason_1,effect_1"
    assert list(table.Key) == keys
    assert_allclose(table[["lower", "upper"]], model.predict_interval(X, 0.9))
    assert list(table.reason_1) == list(model.reasons(X).reason_1)


def test_a_formula_has_no_reasons(run):
    X, _ = mixed()
    itgam.SymTreeRegressor().fit(X[["wave"]], 2 * X.wave).save("model.itgam")
    assert "--reasons needs a GAM" in run("predict model.itgam table.csv --reasons 2")[0]
