"""Credit: the search with its published settings, and the comparison (K2)."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from itgam.comparison.published import PUBLISHED, TOLERANCE
from itgam.datasets import Split, load_credit
from itgam.estimators.gam import GAMClassifier
from itgam.replicate import credit_search, kovacs
from itgam.replicate.methods import compare_methods
from itgam.replicate.result import Exhibit, Result
from itgam.replicate.searches import columns_of, open_scorer
from itgam.replicate.study import Study
from itgam.replicate.verdicts import UNCLEAR, Claim, verdict
from itgam.selection.run import Plan, select

_DRAWS = 200_000  # random subsets; those that keep to the concurvity limit are so rare that it takes many

# The rows of the table of searches.
_PUBLISHED_SUBSET = "the published subset, refitted"
_REAL = "as published"
_SIMULATED = "as published, simulated"
_DEFAULT = "default search"


def run(study: Study) -> Result:
    """Section 3.5 of the dissertation."""
    records = [credit_search.published_run(study, number) for number in range(study.credit_runs)]
    table = study.part("credit searches", lambda: _searches(study, records))
    passing = study.part("credit screen", lambda: _screen(study))["passing"].item()
    method_claims, methods = compare_methods(study, "credit", load_credit())
    auc, _ = PUBLISHED["credit"].figures["hghs"]
    fits = pd.concat(records)

    def reaches(claim: str, search: str, runs_needed: int = 0) -> Claim:
        row = table.loc[search]
        ours = f"{row['test_auc']:.4f}" if row["admissible"] else "no admissible subset"
        holds = row["admissible"] and row["test_auc"] >= auc - TOLERANCE
        # Fewer runs than the dissertation made can reach its best, but cannot refute it.
        if not holds and runs_needed and row["runs"] < runs_needed:
            return Claim(claim, f"{auc}", ours, UNCLEAR)
        return Claim(claim, f"{auc}", ours, verdict(holds))

    claims = [
        reaches("The published subset is admissible, and reaches its test AUC", _PUBLISHED_SUBSET),
        reaches(f"The published search reaches that AUC (best of {len(records)})", _REAL, kovacs.CREDIT_RUNS),
        reaches(
            f"The same in simulation (best of {table['runs'][_SIMULATED]})", _SIMULATED, kovacs.CREDIT_RUNS
        ),
        reaches("The default search reaches that AUC", _DEFAULT),
        *method_claims,
    ]
    notes = [
        f"Runs made with mgcv: {len(records)}, against the dissertation's {kovacs.CREDIT_RUNS} "
        f"(--credit-runs sets the number). They fitted {len(fits):,} subsets, of which "
        f"{fits['admissible'].sum()} were admissible. The search draws each feature with probability ½. "
        f"Of {_DRAWS:,} subsets drawn in that way {passing} keep to the concurvity limit. The published "
        f"subset has {len(PUBLISHED['credit'].features['hghs'])} features, and such draws average "
        f"{credit_search.sampled(study).X_train.shape[1] / 2:g}.",
        "The simulated runs fit every subset that could be admissible, and rank the others by a linear fit. "
        "On the subsets of the real runs, its rank correlation with mgcv's score is "
        f"{fits['score'].corr(fits['stand_in'], method='spearman'):.3f}.",
    ]
    caption = (
        f"The best subset of each search, on {kovacs.CREDIT_ROWS:,} sampled rows and "
        "under the dissertation's rules. The score is mgcv's r.sq, and \"found\" counts the runs that met an "
        "admissible subset. The dissertation drew its own sample."
    )
    exhibits = {"credit-searches": Exhibit(caption, table), "credit-methods": methods}
    return Result("Credit (K2)", claims, exhibits, notes)


def _searches(study: Study, records: list[pd.DataFrame]) -> pd.DataFrame:
    split = credit_search.sampled(study)
    with study.checkpoint("credit") as saved, open_scorer(study, *split[:2], saved) as scorer:
        # The default search goes first, so that it knows no subset from the others.
        default = select(scorer.fitter, scorer.rules, Plan(certify=False, seed=study.seed)).best
        names = scorer.fitter.table.names(range(scorer.n_features))
        (pick,) = scorer.score([tuple(sorted(map(names.index, PUBLISHED["credit"].features["hghs"])))])
        seeds = study.seeds(study.size(kovacs.CREDIT_RUNS, 5))
        simulated = credit_search.simulated(scorer, credit_search.settings(study), seeds)
    real = pd.concat([record[record["admissible"]].nlargest(1, "score") for record in records])
    rows = {
        _PUBLISHED_SUBSET: {"subset": pick.subset, "score": pick.score, "admissible": pick.admissible},
        _REAL: _best_of(real, len(records)),
        _SIMULATED: _best_of(simulated, len(simulated)),
        _DEFAULT: _best_of(pd.DataFrame({"subset": [default.subset], "score": default.score}), 1),
    }
    table = pd.DataFrame(rows.values(), pd.Index(list(rows), name="search"))
    chosen = [columns_of(scorer, subset) for subset in table.pop("subset")]
    table.insert(0, "features", [", ".join(columns) for columns in chosen])
    table["test_auc"] = [_test_auc(study, split, columns) for columns in chosen]
    return table.astype({"runs": "Int64", "found": "Int64"})


def _best_of(results: pd.DataFrame, runs: int) -> dict[str, Any]:
    """The best of some runs' ``subset`` and ``score``. An empty subset means that a run found nothing."""
    found = results[results["subset"].map(len) > 0].sort_values("score")
    subset, score = found[["subset", "score"]].iloc[-1] if len(found) else ((), np.nan)
    return {"subset": subset, "score": score, "admissible": len(found) > 0, "runs": runs, "found": len(found)}


def _test_auc(study: Study, split: Split, columns: list[str]) -> float:
    if not columns:
        return np.nan
    model = GAMClassifier(basis="dissertation", n_jobs=study.n_jobs, verbose=False).fit(
        split.X_train[columns], split.y_train
    )
    return roc_auc_score(split.y_test, model.decision_function(split.X_test[columns]))


def _screen(study: Study) -> pd.DataFrame:
    with open_scorer(study, *credit_search.sampled(study)[:2]) as scorer:
        draws = np.random.default_rng(study.seed).random((_DRAWS, scorer.n_features)) < 0.5
        subsets = (tuple(np.flatnonzero(bits).tolist()) for bits in draws)
        return pd.DataFrame({"passing": [sum(map(scorer.is_free_of_concurvity, subsets))]})
