"""The comparison table of either data set (K2)."""

import pandas as pd

from itgam.comparison import compare
from itgam.comparison.published import PUBLISHED, TOLERANCE
from itgam.datasets import Split
from itgam.plots import plot_comparison
from itgam.replicate.kovacs import FREE_OF_CONCURVITY
from itgam.replicate.result import Exhibit
from itgam.replicate.study import Study
from itgam.replicate.verdicts import AGREES, UNCLEAR, Claim, verdict
from itgam.report.page import Picture

_QUICK_METHODS = ("hghs", "full_gam", "mrmr", "tree")
_SHOWN = [
    "published",
    "ours",
    "verdict",
    "n_features",
    "n_concurve",
    "against_hghs",
    "seconds",
    "published_seconds",
]


def compare_methods(study: Study, name: str, split: Split) -> tuple[list[Claim], Exhibit]:
    """The claims of K2 on one data set, and the table behind them."""
    table = study.part(f"{name} comparison", lambda: _comparison(study, name, split))
    theirs = table[table.index.isin(PUBLISHED[name].figures)]
    scored, rivals = theirs.dropna(subset="published"), theirs.drop("hghs")
    missed = scored.index[scored["verdict"] != AGREES].tolist()
    better = rivals.index[rivals["against_hghs"] == "better"].tolist()
    free = theirs.index[theirs["max_concurvity"] <= 0.5].tolist()
    expected = [method for method in FREE_OF_CONCURVITY[name] if method in theirs.index]
    reached = f"{len(scored) - len(missed)} reached"
    if missed:
        reached += f"; not {', '.join(missed)}"
    beaten = f"{len(better)} of {len(rivals)} do"
    if better:
        beaten += f": {', '.join(better)}"
    claims = [
        Claim(
            f"Each method's test score is at most {TOLERANCE} below the published one",
            f"{len(scored)} scores",
            reached,
            verdict(not missed),
        ),
        Claim(
            "K2: no method predicts significantly better than HGHS",
            "none does",
            beaten,
            verdict(not better) if table["against_hghs"]["hghs"] != "failed" else UNCLEAR,
        ),
        Claim(
            "K2: which methods are free of concurvity",
            ", ".join(expected),
            ", ".join(free) or "none",
            verdict(set(free) == set(expected)),
        ),
    ]
    metric = "AUC" if "auc" in table else "squared correlation"
    caption = (
        f"Test {metric} of each method, trained on {len(split.y_train):,} rows, on the dissertation's basis. "
        '"n concurve" counts features with concurvity above 0.5, and "against hghs" is from a paired 95% '
        "bootstrap interval. The published seconds are from another machine."
    )
    failures = "".join(f" {method} failed: {why}" for method, why in table["failure"].items() if why)
    picture = Picture.of(plot_comparison(table), f"Accuracy against concurvity on {name}")
    return claims, Exhibit(caption + failures, table[_SHOWN], picture)


def _comparison(study: Study, name: str, split: Split) -> pd.DataFrame:
    published = PUBLISHED[name]
    methods = published.methods()
    if study.quick:
        methods = {label: method for label, method in methods.items() if label in _QUICK_METHODS}
    result = compare(
        *split,
        methods=methods,
        time_limit=None,
        basis="dissertation",
        n_jobs=study.n_jobs,
        random_state=study.seed,
        verbose=study.verbose,
    )
    beside = published.beside(result)
    reached = beside["reached"].fillna(False).map(verdict).where(beside["published"].notna(), "")
    return (
        result.table.drop(columns="features")
        .rename(columns={"verdict": "against_hghs"})
        .assign(ours=beside["score"], verdict=reached)
        .join(beside[["published", "published_seconds"]])
    )
