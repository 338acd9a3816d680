"""Every export is run, and gives the model's predictions."""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itgam import GAMClassifier, GAMRegressor, HGHSRegressor, InputError, SymTreeClassifier, SymTreeRegressor
from tests.export.engines import ENGINES, r_session, recalculated
from tests.tables import mixed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WAVE, GROUP, BEND, YEARS = 'a"); DROP TABLE t; --', "=1+1 {0} */ ??/", "größe\\ 年齢", "int"
LEVELS = {"a": "it's", "b": "IT'S", "c": '=A1&"*"\\ é'}


def awkward(seed, n):
    """Awkward names and levels, gaps, a code, a date, numbered zones and many rare shops."""
    X, eta = mixed(n=n, seed=seed)
    rng = np.random.default_rng(seed + 10)
    X = X[["wave", "group", "bend", "flag"]].assign(
        group=X.group.map(LEVELS),
        bend=X.bend**2,
        zone=pd.Categorical(rng.integers(1, 4, n)),
        shop=[f"s{i}" for i in rng.integers(0, 15, n)],
        start=pd.Timestamp("2020-01-01") + pd.to_timedelta(7 * rng.integers(0, 30, n), unit="D"),
        years=rng.uniform(0.5, 2, n),
    )
    eta += 0.3 * X.zone.astype(int) + X.start.dt.month / 5 + X.shop.str[1:].astype(int) / 15 - 2
    X.loc[::7, "wave"], X.loc[::9, "group"], X.loc[::8, "bend"], X.loc[::13, "shop"] = (
        np.nan,
        None,
        -999,
        None,
    )
    eta += 1.5 * (X.isna().sum(axis=1) - (X.bend == -999)) - 0.3
    return X.rename(columns={"wave": WAVE, "group": GROUP, "bend": BEND, "years": YEARS}), eta.rename("y*/")


def novel_rows():
    X, _ = awkward(1, 30)
    X.loc[1, GROUP], X.loc[2, "shop"], X.loc[3, "flag"], X.loc[4, "start"] = "It's", "s*", np.nan, None
    X.loc[5, WAVE], X.loc[6, BEND], X.loc[10, BEND], X.loc[11, YEARS] = -3, 1e4, np.nan, 0
    return X


@cache
def fitted(name):
    """A model, and its training rows with their target."""
    X, eta = awkward(0, 600)
    rng = np.random.default_rng(0)
    counts = pd.Series(rng.poisson(X[YEARS] * np.exp(eta / 2)), name=eta.name)
    model, y = {
        "counts": (GAMRegressor("poisson", exposure=YEARS), counts),
        "classes": (GAMClassifier(), eta.gt(rng.logistic(size=len(X))).map({True: "no", False: 'ye"s'})),
        "plain": (GAMRegressor(basis="dissertation", offset=YEARS, kinds={BEND: "linear"}), 1000 * eta),
    }[name]
    return model.fit(X, y), pd.concat([X, y], axis=1)


def expected(model, X):
    """Its predictions, with NaN in the rows that it refuses."""
    predict = (lambda X: model.predict_proba(X)[:, 1]) if hasattr(model, "classes_") else model.predict

    def one(row):
        try:
            return predict(X[row : row + 1])[0]
        except InputError:
            return np.nan

    with suppress(InputError):
        return predict(X)
    return np.array([one(row) for row in range(len(X))])


@pytest.mark.parametrize("language", ENGINES)
@pytest.mark.parametrize("name", ["counts", "classes", "plain"])
def test_a_gam_is_within_its_stated_error(name, language, tmp_path):
    model, X = fitted(name)[0], novel_rows()
    stated = float(re.search(r"within (\S+) of", model.export("sql"))[1])
    bound = {"atol": stated} if name == "plain" else {"rtol": stated}
    assert 0 < stated < (0.5 if name == "plain" else 5e-4)
    truth = expected(model, X)
    assert np.isnan(truth).sum() == (5 if name == "plain" else 0)
    assert_allclose(ENGINES[language](model, X, tmp_path)[:, 0], truth, **bound)


@cache
def formula(name):
    if name.endswith("GAM"):
        model = fitted("counts" if name == "of a GAM" else "plain")[0]
        return model.to_formula(max_terms=2), novel_rows().query("int > 0")
    X = (
        awkward(0, 200)[0]
        .dropna()
        .query(f"`{YEARS}` > 0")[[WAVE, GROUP, YEARS]]
        .assign(n=lambda X: X.index % 5 + 1)
    )
    y = np.sin(X[WAVE]) / X.n + 3 * (X[GROUP] == "IT'S") - np.log(X[YEARS])
    return SymTreeRegressor(max_terms=4).fit(X, y), novel_rows().query("int > 0").assign(n=3)


@pytest.mark.parametrize("language", ENGINES)
@pytest.mark.parametrize("name", ["of a GAM", "of a strict GAM", "of SymTree"])
def test_a_formula_is_exact(name, language, tmp_path):
    model, X = formula(name)
    truth = expected(model, X)
    assert np.isnan(truth).any() == (name != "of a GAM") and np.isnan(truth).mean() < 0.5
    assert_allclose(ENGINES[language](model, X, tmp_path)[:, 0], truth, rtol=1e-8)


def test_r_reads_true_and_false_from_a_file(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"flag": rng.random(60) > 0.5})
    model = GAMRegressor().fit(X, X.flag + rng.normal(0, 0.1, 60))
    assert_allclose(ENGINES["r"](model, X, tmp_path)[:, 0], model.predict(X), atol=1e-6)


@cache
def steered(name):
    """Formulas with a kink, a real exponent and filled gaps, under each link."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0.5, 3, (300, 3)), columns=["u", "v", "w"])
    X.loc[::10, "u"] = np.nan
    eta = X.u.fillna(X.u.median()) + X.u.isna() - X.v
    model, y = {
        "kink": (SymTreeRegressor(max_terms=4), np.maximum(X.v, X.w) + X.w**1.7),
        "counts": (
            SymTreeRegressor(loss="poisson", exposure="w", max_terms=3),
            rng.poisson(5 * X.w * np.exp(eta)),
        ),
        "classes": (SymTreeClassifier(max_terms=3), 2 * eta > rng.logistic(size=300)),
    }[name]
    return model.fit(X, y), X[:12].assign(v=X.v.mask(X.index == 3))


@pytest.mark.parametrize("language", ["sql", "python", "c", "excel"])
@pytest.mark.parametrize("name", ["kink", "counts", "classes"])
def test_every_form_of_symtree(name, language, tmp_path):
    model, X = steered(name)
    assert_allclose(ENGINES[language](model, X, tmp_path)[:, 0], expected(model, X), rtol=1e-8)


@pytest.mark.parametrize("language", ["sql", "python", "excel"])
def test_a_ratio_of_whole_numbers_and_a_zero_divisor(language, tmp_path):
    model, X = with_a_ratio()
    X = X[:30].assign(b=np.arange(30))
    assert model.selected_features_ in (["a/b"], ["b/a"])
    assert_allclose(ENGINES[language](model, X, tmp_path)[:, 0], model.predict(X), atol=1e-3)


@cache
def with_a_ratio():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(10, 40, (300, 2)), columns=["a", "b"])
    y = np.sin(3 * X.a / X.b) + rng.normal(0, 0.1, 300)
    return HGHSRegressor(interactions=True, certify=False).fit(X, y), X


@pytest.mark.parametrize("name", ["counts", "classes", "plain"])
def test_the_r_script_fits_the_model_again(name, tmp_path):
    model, training = fitted(name)
    new = awkward(1, 60)[0]
    code = "fit <- refit(d); list(eta = predict(fit, prepare(new, d)), edf = sum(fit$edf))"
    result, eta = r_session(model, tmp_path, code, d=training, new=new), model.predict_link(new)
    assert_allclose(result["eta"], eta, atol=0.01 * eta.std())
    assert_allclose(result["edf"], model.edf_, rtol=0.01)


def test_curves_are_thinned_to_the_tolerance():
    model = fitted("counts")[0]
    coarse, usual = (model.export("sql", tolerance=tolerance).count(" < ") for tolerance in (1e-2, 1e-4))
    assert coarse < usual < 3 * 24


def test_the_command_writes_a_live_workbook(run, tmp_path):
    model, training = fitted("counts")
    model.save("model.itgam")
    assert run("export model.itgam --to sql")[1] == model.export("sql")
    assert "--out model.xlsx" in run("export model.itgam --to excel")[0]
    assert "Did you mean 'python'" in run("export model.itgam --to pyton")[0]
    run("export model.itgam --to excel --out model.xlsx")
    path = tmp_path / "model.xlsx"
    assert_allclose(
        recalculated(path).item(), model.contrasts().ratio[0], rtol=1e-3
    )  # the example is the base
    book, case = openpyxl.load_workbook(path), training[[*model.terms_.index, YEARS]].iloc[[1]]
    for head, cell in zip(*book.active[1:2], strict=True):
        if head.value in case:
            cell.value = case[head.value].astype(object).item()
            cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
    book.save(path)
    assert_allclose(recalculated(path).item(), model.predict(case), rtol=1e-3)
