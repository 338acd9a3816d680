"""Time and peak memory of every public feature: ``python -m benchmarks.features [--rivals] [table ...]``."""

import io
import json
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import itgam
from benchmarks.measure import measured
from benchmarks.tables import simulate
from itgam.cluster import local
from itgam.comparison.methods import RIVALS
from itgam.estimators.hghs import selector_for
from itgam.summary import as_markdown

LIMIT_SECONDS = 60

Steps = Iterator[tuple[str, Callable[[], object]]]


def odd_digits() -> tuple[pd.DataFrame, pd.Series]:
    X, y = load_digits(return_X_y=True, as_frame=True)
    return X.loc[:, X.nunique() > 10], (y % 2).rename("y")


TABLES = {
    "small": partial(simulate, 2000, 20, seed=2),
    "usual": partial(simulate, 20_000, 20, seed=2),
    "long": partial(simulate, 200_000, 20, seed=2),
    "wide": partial(simulate, 20_000, 200, seed=2),
    "digits": odd_digits,
}


def estimator_steps(X: pd.DataFrame, y: pd.Series, family: str, folder: Path) -> Steps:
    model, formula = selector_for(family, verbose=False), itgam.SymTreeRegressor(verbose=False)
    gam = itgam.GAMRegressor(family, verbose=False)
    million = X.iloc[np.arange(10**6) % len(X), :6]

    def plots() -> None:
        for kind in ("effects", "concurvity", "search", "residuals", "predictions"):
            model.plot(kind, X, y).savefig(io.BytesIO())
        plt.close("all")

    yield "HGHS fit, with the cluster's start", lambda: model.fit(X, y)
    yield "HGHS fit", lambda: model.fit(X, y)
    yield "GAM fit, 6 smooths", lambda: gam.fit(X.iloc[:, :6], y)
    yield "Its predictions for a million rows", lambda: gam.predict(million)
    yield "`explain`", model.explain
    yield "`tradeoff`", lambda: model.tradeoff(X, y)
    yield "`stability`, 10 resamples", lambda: model.stability(10)
    yield (
        "HGHS fit with interactions",
        lambda: selector_for(family, interactions=True, verbose=False).fit(X, y),
    )
    yield "`to_formula`", model.to_formula
    yield "`contrasts`", model.contrasts
    yield "`reasons`", lambda: model.reasons(X, 3)
    yield "`export` to SQL", lambda: model.export("sql")
    yield "Five plots", plots
    yield "`save`", lambda: model.save(folder / "model.itgam")
    yield "`load`", lambda: itgam.load(folder / "model.itgam")
    yield "SymTree fit", lambda: formula.fit(X, y)
    yield "SymTree `predict`", lambda: formula.predict(X)


def other_model_steps(X: pd.DataFrame, y: pd.Series, family: str, folder: Path) -> Steps:
    """Other targets and terms, on the first six columns."""
    rng, six, (a, b) = np.random.default_rng(0), X.iloc[:, :6], X.columns[[2, 4]]
    z = (y - y.mean()) / y.std() + rng.normal(0, 0.1, len(y))
    times = pd.DataFrame({"time": rng.exponential(np.exp(-z)), "event": rng.random(len(y)) < 0.7})

    def fit(family: str, target: object, table: pd.DataFrame = six, **settings: object) -> None:
        selector_for(family, verbose=False, **settings).fit(table, target)

    grouped = six.assign(group=rng.integers(0, 50, len(y)))
    yield "`SymTreeClassifier` fit", lambda: itgam.SymTreeClassifier(verbose=False).fit(X, z > 0)
    yield "HGHS on 6 columns: two classes", partial(fit, "binomial", z > 0)
    yield "With 50 groups", partial(fit, "gaussian", z, grouped, groups="group")
    yield "With a pair", partial(fit, "gaussian", z, pairs=[(a, b)])
    yield "With a monotone curve", partial(fit, "gaussian", z, kinds={a: "increasing"})
    yield "Three classes", partial(fit, "multinomial", pd.qcut(z, 3, labels=False))
    yield "Five ordered classes", partial(fit, "ordinal", pd.qcut(z, 5, labels=False))
    yield "Student's t", partial(fit, "student_t", z + rng.standard_t(4, len(y)) / 2)
    yield "Tweedie", partial(fit, "tweedie", rng.gamma(2 * rng.poisson(np.exp(z / 2))))
    yield "Survival", partial(fit, "cox", times)


def rival_steps(X: pd.DataFrame, y: pd.Series, family: str, folder: Path) -> Steps:
    for name, method in RIVALS.items():
        local.local_client(-1)  # a step that passes the limit stops it
        yield f"Rival: `{name}`", partial(method(family).fit, X, y)


def command_steps(X: pd.DataFrame, y: pd.Series, family: str, folder: Path) -> Steps:
    local.close()
    X.assign(y=y).to_csv(folder / "t.csv", index=False)
    for line in (
        "import itgam",
        "itgam --help",
        "itgam select t.csv --target y",
        "itgam select t.csv --target y --out s",
        "itgam fit t.csv --target y",
        "itgam formula t.csv --target y --out f",
        "itgam compare t.csv --target y --test t.csv --methods mrmr,tree",
        "itgam predict s t.csv --reasons 3",
        "itgam export s --to excel --out s.xlsx",
    ):
        command = [sys.executable, *(["-c", line] if line.startswith("import") else ["-m", *line.split()])]
        yield f"`{line}`", partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)


def cost_of(step: Callable[[], object], with_this_process: bool) -> str:
    """Seconds and GB. A step that passes the limit is stopped as if by Ctrl-C."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(LIMIT_SECONDS)
    try:
        with measured(with_this_process) as cost:
            step()
    except KeyboardInterrupt:
        if signal.alarm(0):  # time was left, so it was the user's
            raise
        return f"over {LIMIT_SECONDS}"
    signal.alarm(0)
    return f"{cost.seconds:.{2 if cost.seconds < 1 else 1}f} ({cost.peak_gb:.1f})"


def costs(table: str, has_rivals: bool) -> dict[str, str]:
    X, y = TABLES[table]()
    cells = {"Rows × features": "{:,} × {}".format(*X.shape)}
    with TemporaryDirectory() as folder:
        for steps in (estimator_steps, other_model_steps, *[rival_steps] * has_rivals, command_steps):
            for name, step in steps(X, y, "binomial" if y.nunique() == 2 else "gaussian", Path(folder)):
                cells[name] = cost_of(step, with_this_process=steps is not command_steps)
                print(table, name, cells[name], file=sys.stderr)
    return cells


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    flags = [argument for argument in sys.argv[1:] if argument.startswith("--")]
    names = [argument for argument in sys.argv[1:] if argument not in flags]
    if "--json" in flags:
        print(json.dumps(costs(names[0], "--rivals" in flags)))
    else:  # each table has a process of its own, so that it inherits no memory
        itself = [sys.executable, "-m", "benchmarks.features", "--json", *flags]
        columns = {name: json.loads(subprocess.check_output([*itself, name])) for name in names or TABLES}
        print(as_markdown(pd.DataFrame(columns).rename_axis("step")))
