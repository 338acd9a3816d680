"""How fast and how reliably HGHS selects: ``python -m benchmarks.hghs [section ...]``."""

import subprocess
import sys
import warnings

import joblib
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from benchmarks.measure import measured
from benchmarks.tables import simulate
from itgam import HGHSClassifier, HGHSRegressor, datasets
from itgam.cluster import local
from itgam.summary import as_markdown
from tests.literal import run_r

INDIVIDUALS = 2100  # that the dissertation's settings draw on credit
COLD_FIT = """
from time import perf_counter
from itgam import HGHSClassifier, datasets
X, y, *_ = datasets.load_credit()
start = perf_counter()
assert HGHSClassifier(verbose=False).fit(X, y).certified_
print(perf_counter() - start)
"""
PLAIN_LOOP = """
set.seed(1)
rows <- d[sample(nrow(d), 5000), ]
distinct <- sapply(rows[names(d) != "y"], function(x) length(unique(x)))
terms <- ifelse(distinct > 2, sprintf("s(%s, k = %d)", names(distinct), pmin(10, distinct)), names(distinct))
list(seconds = replicate(9, system.time({
  b <- bam(reformulate(terms[runif(length(terms)) < 0.5], "y"), binomial(), rows)
  k.check(b); summary(b); concurvity(b)
})[["elapsed"]]))
"""
DOUBLE_PENALTY = """
distinct <- sapply(d[names(d) != "y"], function(x) if (is.numeric(x)) length(unique(x)) else 0)
terms <- ifelse(distinct > 2, sprintf("s(%s, k = %d)", names(distinct), pmin(10, distinct)), names(distinct))
list(seconds = system.time(bam(reformulate(terms, "y"), binomial(), d, select = TRUE))[["elapsed"]])
"""


def timed(name, model, X, y, cold=False):
    """One fit as a row of a table. A cold fit includes the cluster's start."""
    if cold:
        local.close()
    with measured() as cost:
        model.set_params(verbose=False).fit(X, y)
    figures = {"score": f"{model.best_score_:.6f}", "certified": model.certified_, "fits": model.n_fits_}
    return {"run": name, "seconds": cost.seconds, "peak GB": cost.peak_gb} | figures


def credit():
    X, y, *_ = datasets.load_credit()
    starts = sorted(float(subprocess.check_output([sys.executable, "-c", COLD_FIT])) for _ in range(7))
    print(f"Seven cold fits, each in a new process: {', '.join(f'{start:.2f}' for start in starts)} s.")
    rows = [timed("Cluster start included", HGHSClassifier(), X, y, cold=True) | {"seconds": starts[3]}]
    # The two sizes take turns, because a machine's speed drifts by more than the difference in question.
    runs = []
    for name, n_jobs in [("Running workers", -1), ("One running worker", 1)] * 2:
        HGHSClassifier(n_jobs=n_jobs, verbose=False).fit(X, y)
        runs += [timed(name, HGHSClassifier(n_jobs=n_jobs), X, y) for _ in range(3)]
    for name in dict.fromkeys(run["run"] for run in runs):
        own = [run for run in runs if run["run"] == name]
        rows.append(own[0] | {"seconds": np.median([run["seconds"] for run in own])})
    local.close()
    print(as_markdown(pd.DataFrame(rows)))
    cold, warm, alone = (row["seconds"] for row in rows)
    seconds = run_r(PLAIN_LOOP, d=datasets.load_credit(dummies=True).X_train.assign(y=y))["seconds"]
    plain = INDIVIDUALS * np.median(seconds) / joblib.cpu_count()
    (double_penalty,) = run_r(DOUBLE_PENALTY, d=X.assign(y=y))["seconds"]
    print(f"Plain loop: median {np.median(seconds):.2f} s a subset, mean {seconds.mean():.2f} s.")
    print(f"Extrapolated from the median: {plain:,.0f} s, which is {plain / cold:.0f} times the cold fit.")
    print(f"One bam(select=TRUE): {double_penalty:.1f} s, or {double_penalty / warm:.1f} times the warm fit.")
    print(f"{joblib.cpu_count()} workers are {alone / warm:.2f} times as fast as one.\n")


def seeds():
    X, y, *_ = datasets.load_credit()
    scores = [
        HGHSClassifier(certify=False, random_state=s, verbose=False).fit(X, y).best_score_ for s in range(10)
    ]
    best = HGHSClassifier(verbose=False).fit(X, y).best_score_
    print(f"Credit, no proof: {np.isclose(scores, best, 0, 1e-6).sum()} of 10 seeds reach {best:.6f}.")
    spurious = complete = 0
    for seed in range(100):
        rng = np.random.default_rng(1000 + seed)
        X = rng.random((500, 43))
        y = np.sin(5 * X[:, 0]) + X[:, 1] + 2 * X[:, 2] ** 2 + rng.normal(0, 0.5, 500)
        support = HGHSRegressor(verbose=False).fit(X, y).get_support()
        spurious, complete = spurious + support[3:].any(), complete + support[:3].all()
    print(
        f"3 real and 40 unrelated features, 100 seeds: all 3 in {complete}, an unrelated one in {spurious}.\n"
    )


def tables():
    X, y, *_ = datasets.load_concrete()
    HGHSRegressor(verbose=False).fit(*simulate(100, 8))
    rows = [timed("Concrete, running workers", HGHSRegressor(), X, y)]
    rows.append(timed("Concrete with interactions", HGHSRegressor(interactions=True), X, y, cold=True))
    rows.append(timed("Breast cancer", HGHSClassifier(), *load_breast_cancer(return_X_y=True), cold=True))
    for n_rows, n_features in ((5000, 100), (5000, 200), (20_000, 30), (200_000, 30)):
        model = HGHSRegressor()
        rows.append(timed(f"{n_rows:,} × {n_features}", model, *simulate(n_rows, n_features), cold=True))
        kinds = pd.Series([name.rstrip("0123456789") for name in model.selected_features_]).value_counts()
        rows[-1]["selected"] = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    print(as_markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {section.__name__: section for section in (credit, tables, seeds)}
    for name in sys.argv[1:] or sections:
        print(f"## {name}\n")
        sections[name]()
