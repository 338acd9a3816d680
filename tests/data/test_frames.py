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
