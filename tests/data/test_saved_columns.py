"""A saved model still knows how its training columns were written."""

import numpy as np
import pandas as pd
import pytest

from itgam import GAMRegressor, SymTreeRegressor, load
from itgam.data.reading import read_table
from itgam.errors import InputError


@pytest.mark.parametrize("model", [GAMRegressor(n_jobs=1), SymTreeRegressor(max_terms=2, functions=[])])
def test_percent_signs_and_zones_survive_save_and_load(tmp_path, model):
    random = np.random.default_rng(0)
    rate, day = random.uniform(1, 30, 40).round(1), random.integers(1, 29, 40)
    written = {"rate": [f"{r}%" for r in rate], "when": [f"1970-01-{d:02}T01:00+01:00" for d in day]}
    pd.DataFrame(written).to_csv(tmp_path / "train.csv", index=False)
    X = read_table(tmp_path / "train.csv", note=lambda sentence: None)
    model.fit(X, rate + day + random.normal(0, 0.1, 40)).save(tmp_path / "model.itgam")
    loaded = load(tmp_path / "model.itgam")
    row = pd.DataFrame({"rate": [0.125], "when": ["1970-01-10T00:00Z"]})
    assert loaded.predict(row)[0] == pytest.approx(22.5, abs=0.3)
    with pytest.raises(InputError, match="percent signs"):
        loaded.predict(row.assign(rate=12.5))
    with pytest.raises(InputError, match="without a time zone"):
        loaded.predict(row.assign(when="1970-01-10 01:00"))
