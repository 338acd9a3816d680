"""Time and peak memory of every public feature: ``python -m benchmarks.features [size ...]``."""

import io
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import itgam
from benchmarks.measure import measured
from benchmarks.tables import simulate
from itgam.rbridge import cluster
from itgam.replicate.result import markdown

SIZES = {"small": (500, 8), "usual": (5000, 20), "long": (50_000, 20), "wide": (5000, 200)}

Steps = Iterator[tuple[str, Callable[[], object]]]


def estimator_steps(X: pd.DataFrame, y: pd.Series, folder: Path) -> Steps:
    model, formula = itgam.HGHSRegressor(verbose=False), itgam.SymTreeRegressor(verbose=False)
    million = X.iloc[np.arange(10**6) % len(X), :8]

    def plots() -> None:
        for kind in ("effects", "concurvity", "search", "residuals", "predictions"):
            model.plot(kind, X, y).savefig(io.BytesIO())
        plt.close("all")

    cluster.close()
    yield "HGHS fit, with the cluster's start", lambda: model.fit(X, y)
    yield "HGHS fit", lambda: model.fit(X, y)
    yield (
        "GAM fit of the selected features",
        lambda: itgam.GAMRegressor(verbose=False).fit(X[model.selected_features_], y),
    )
    narrow = itgam.GAMRegressor(verbose=False).fit(X.iloc[:, :6], y)
    yield "predict a million rows, 6 smooths", lambda: narrow.predict(million)
    yield "explain", model.explain
    yield "tradeoff", lambda: model.tradeoff(X, y)
    yield "stability, 10 resamples", lambda: model.stability(10)
    yield (
        "HGHS fit with interactions",
        lambda: itgam.HGHSRegressor(interactions=True, verbose=False).fit(X, y),
    )
    yield "to_formula", model.to_formula
    yield "five plots", plots
    yield "save", lambda: model.save(folder / "model.itgam")
    yield "load", lambda: itgam.load(folder / "model.itgam")
    yield "SymTree fit", lambda: formula.fit(X, y)
    yield "SymTree predict", lambda: formula.predict(X)


def command_steps(X: pd.DataFrame, y: pd.Series, folder: Path) -> Steps:
    def command(line: str) -> Callable[[], object]:
        arguments = ["-c", line] if line.startswith("import") else ["-m", *line.split()]
        return lambda: subprocess.run(
            [sys.executable, *arguments], cwd=folder, check=True, capture_output=True
        )

    cluster.close()
    X.assign(y=y).to_csv(folder / "t.csv", index=False)
    for line in (
        "import itgam",
        "itgam --help",
        "itgam select t.csv --target y",
        "itgam select t.csv --target y --out s",
        "itgam formula t.csv --target y --out f",
        "itgam predict s t.csv",
    ):
        yield f"`{line}`", command(line)


def costs(size: str) -> pd.Series:
    X, y = simulate(*SIZES[size], seed=1)
    cells = {}
    with TemporaryDirectory() as folder:
        for steps in (estimator_steps, command_steps):
            for name, step in steps(X, y, Path(folder)):
                with measured() as cost:
                    step()
                cells[name] = f"{cost.seconds:.2f} s, {cost.peak_gb:.1f} GB"
                print(size, name, cells[name], file=sys.stderr)
    return pd.Series(cells, name="{:,} × {}".format(*SIZES[size]))


def comparison_costs(size: str) -> pd.Series:
    X, y = simulate(*SIZES[size], seed=1)
    with measured() as cost:
        seconds = itgam.compare(X, y, X[:500], y[:500], verbose=False).table["seconds"]
    cells = {f"compare: {name}": f"{value:.2f} s" for name, value in seconds.items()}
    return pd.Series(cells | {"compare: all": f"{cost.seconds:.2f} s, {cost.peak_gb:.1f} GB"})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sizes = [name for name in sys.argv[1:] if name in SIZES] or list(SIZES)
    columns = [costs(size) for size in sizes]
    if "--compare" in sys.argv:
        columns = [
            pd.concat([c, comparison_costs(size)]).rename(c.name)
            for c, size in zip(columns, sizes, strict=True)
        ]
    print(markdown(pd.concat(columns, axis=1).rename_axis("step")))
