"""Concrete: every subset, 30 runs of each search, and the comparison (K1 and K2)."""

from dataclasses import replace
from itertools import combinations

import pandas as pd
from sklearn.metrics import root_mean_squared_error

from itgam.comparison.published import PUBLISHED
from itgam.datasets import load_concrete
from itgam.estimators.gam import GAMRegressor
from itgam.replicate import kovacs, plots
from itgam.replicate.methods import compare_methods
from itgam.replicate.result import Exhibit, Result
from itgam.replicate.searches import Landscape, columns_of, named, open_scorer
from itgam.replicate.study import Study
from itgam.replicate.verdicts import Claim, Share, verdict
from itgam.report.page import Picture
from itgam.selection.fitter import Fitter
from itgam.selection.run import Plan, select


def run(study: Study) -> Result:
    """Section 3.4 of the dissertation."""
    subsets, split = all_subsets(study), load_concrete()
    admissible = subsets[subsets["admissible"]].sort_values("score", ascending=False)
    best = admissible.iloc[0]
    optimum = best["features"]
    chosen = ", ".join(sorted(PUBLISHED["concrete"].features["hghs"]))
    rmse = study.part("concrete optimum", lambda: _test_error(study, list(best["columns"])))["rmse"].item()
    runs = Landscape.of(subsets).searches(kovacs.CONCRETE_SEARCH, study.seeds(kovacs.CONCRETE_RUNS))
    defaults = study.part("concrete default searches", lambda: _default_runs(study))
    found = Share(runs["found"].sum(), len(runs))
    early = Share(runs["early"].sum(), len(runs))
    method_claims, methods = compare_methods(study, "concrete", split)
    claims = [
        Claim(
            f"K1: the best admissible subset of {len(subsets)}", chosen, optimum, verdict(optimum == chosen)
        ),
        Claim(
            "K1: its test RMSE, to three decimals, with basis sizes chosen automatically",
            f"{kovacs.CONCRETE_TEST_RMSE}",
            f"{rmse:.6f}",
            verdict(abs(rmse - kovacs.CONCRETE_TEST_RMSE) < 5e-4),
        ),
        _runs_claim("Runs that find the optimum", kovacs.FOUND_OPTIMUM, found),
        _runs_claim("Runs that meet one of the best two in five populations", kovacs.FOUND_EARLY, early),
        *method_claims,
    ]
    searches = pd.DataFrame(
        [
            ("published", kovacs.CONCRETE_RUNS, kovacs.FOUND_OPTIMUM.hits, None, None),
            ("ours, as published", len(runs), found.hits, None, runs["subsets"].mean()),
            (
                "ours, default search",
                len(defaults),
                (defaults["features"] == optimum).sum(),
                defaults["certified"].sum(),
                defaults["fits"].mean(),
            ),
        ],
        columns=["search", "runs", "found_optimum", "proved_it", "mean_subsets_scored"],
    ).astype({"proved_it": "Int64"})
    exhibits = {
        "concrete-subsets": Exhibit(
            f"{len(admissible)} of the {len(subsets)} subsets are admissible. The best, by adjusted R²:",
            admissible[["features", "score", "concurvity"]].head(5),
            Picture.of(plots.plot_subsets(subsets), "The score and concurvity of every subset"),
        ),
        "concrete-searches": Exhibit("Both searches, under the dissertation's rules.", searches),
        "concrete-methods": methods,
    }
    return Result("Concrete (K1, K2)", claims, exhibits)


def all_subsets(study: Study) -> pd.DataFrame:
    """Every subset's ``score`` and largest ``concurvity``, and whether it is ``admissible``.

    ``columns`` lists its features, and ``features`` is the same as text.
    """

    def compute() -> pd.DataFrame:
        with study.checkpoint("concrete") as saved, open_scorer(study, *load_concrete()[:2], saved) as scorer:
            features = range(scorer.n_features)
            subsets = [subset for size in features for subset in combinations(features, size + 1)]
            return pd.DataFrame(
                {
                    "subset": c.subset,
                    "columns": columns_of(scorer, c.subset),
                    "features": named(scorer, c.subset),
                    "score": c.score,
                    "concurvity": max(c.fit.concurvity.get("worst", []), default=None),
                    "admissible": c.admissible,
                }
                for c in scorer.score(subsets)
            )

    return study.part("concrete all subsets", compute)


def _default_runs(study: Study) -> pd.DataFrame:
    rows = []
    with study.checkpoint("concrete") as saved, open_scorer(study, *load_concrete()[:2], saved) as scorer:
        # On a Gaussian target this criterion is r.sq, in the form that the proof can bound.
        rules = replace(scorer.rules, criterion="adjusted")
        for seed in study.seeds(study.size(kovacs.CONCRETE_RUNS, 3)):
            # A new fitter knows only the subsets that its own search asks for, and reads those from disk.
            fitter = Fitter(scorer.fitter.design, scorer.fitter.pool, saved)
            best, certificate, _ = select(fitter, rules, Plan(seed=seed))
            rows.append((named(scorer, best.subset), certificate.certified, len(fitter.fits) - 1))
    return pd.DataFrame(rows, columns=["features", "certified", "fits"])


def _test_error(study: Study, features: list[str]) -> pd.DataFrame:
    X, y, X_test, y_test = load_concrete()
    model = GAMRegressor(basis="dissertation", n_jobs=study.n_jobs, verbose=False).fit(X[features], y)
    return pd.DataFrame({"rmse": [root_mean_squared_error(y_test, model.predict(X_test[features]))]})


def _runs_claim(claim: str, theirs: Share, ours: Share) -> Claim:
    return Claim(
        claim, f"{theirs.hits} of {theirs.runs}", f"{ours.hits} of {ours.runs}", ours.matches(theirs)
    )
