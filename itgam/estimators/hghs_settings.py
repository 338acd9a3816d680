"""Check the settings of an HGHS estimator."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from itgam.checks import check_choice, check_number, check_share
from itgam.errors import InputError
from itgam.estimators.inputs import column_name, column_names
from itgam.gam.concurvity import MEASURES
from itgam.gam.encoding import Training
from itgam.selection.objective import CRITERIA
from itgam.selection.run import SEARCHES, Plan
from itgam.selection.scorer import Rules
from itgam.selection.search.harmony import Harmony


def checked_plan(estimator: Any) -> Plan:
    """How to search."""
    check_choice("search", estimator.search, SEARCHES)
    for name in ("population", "generations", "patience", "restarts"):
        check_number(name, getattr(estimator, name), 1)
    for name in ("hmcr", "bandwidth"):
        if np.shape(getattr(estimator, name)) != (2,):
            raise InputError(f"{name} must be a pair: its value in the first and in the last generation.")
        for value in getattr(estimator, name):
            check_share(name, value)
    if estimator.proof_budget is not None:
        check_number("proof_budget", estimator.proof_budget, 1)
    harmony = Harmony(
        estimator.population,
        estimator.generations,
        estimator.patience,
        estimator.restarts,
        estimator.hmcr,
        estimator.bandwidth,
    )
    seed = int(check_random_state(estimator.random_state).randint(2**31))
    return Plan(estimator.search, harmony, bool(estimator.certify), estimator.proof_budget, seed)


def checked_rules(estimator: Any, training: Training) -> Rules:
    """What to search for."""
    check_share("max_concurvity", estimator.max_concurvity)
    check_share("alpha", estimator.alpha)
    check_choice("measure", estimator.measure, MEASURES)
    check_choice("correction", estimator.correction, ("auto", "fdr", "bonferroni", None))
    check_choice("criterion", estimator.criterion, ("auto", *CRITERIA))
    if estimator.max_features is not None:
        check_number("max_features", estimator.max_features, 1)
    forced = tuple(dict.fromkeys(column_names(estimator, estimator.force_in)))
    forced = tuple(
        name
        for name in forced
        if estimator.groups is None or name != column_name(estimator, estimator.groups)
    )
    for name in forced:
        if name in training.left_out:
            raise InputError(f"{name!r} cannot be forced in: it is left out ({training.left_out[name]}).")
    n_candidates = len(training.sources) - (training.table.group is not None)
    level = estimator.alpha / n_candidates if estimator.correction else estimator.alpha
    is_fdr = estimator.correction == "fdr" or (estimator.correction == "auto" and training.table.is_adaptive)
    # On a few dozen rows, the subset with the best adjusted R² is too large, and predicts worse than GCV's.
    default = "gcv" if training.table.is_adaptive else "adjusted"
    return Rules(
        level,
        estimator.max_concurvity,
        estimator.measure,
        default if estimator.criterion == "auto" else estimator.criterion,
        forced,
        estimator.max_features,
        most_level=estimator.alpha if is_fdr else None,
    )
