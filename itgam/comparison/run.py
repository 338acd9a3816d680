"""Run the methods side by side, and set their results in one table."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from itgam.checks import check_number, check_share
from itgam.cluster.jobs import Job, Lost, Pool
from itgam.comparison.catalogue import estimators_for
from itgam.comparison.method import job_seconds, worst_concurvity
from itgam.comparison.result import Comparison, comparison_table
from itgam.comparison.splits import Plan, plan_splits
from itgam.comparison.trial import Trial, run_pickled, run_trial
from itgam.gam.design import Design
from itgam.gam.table import Table
from itgam.gam.workers import open_pool
from itgam.progress import progress_bar, show_dashboard

# Relative to the others. The longest go first, so that no worker is left with one of them at the end.
_COSTS = {
    "double_penalty": 8,
    "stepwise": 8,
    "shrinkage": 4,
    "forest": 4,
    "backward": 3,
    "cosso": 3,
    "symtree": 3,
}


def compare(
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    methods: Any = None,
    family: str | None = None,
    cv: Any = 5,
    max_concurvity: float = 0.5,
    n_resamples: int = 1000,
    n_jobs: int | None = -1,
    client: Any = None,
    timeout: float | None = None,
    random_state: Any = 0,
    verbose: bool | None = None,
) -> Comparison:
    """Compare HGHS with other ways to choose features, by their accuracy and their concurvity.

    A method that fails gets a row that says why, and the others go on.

    Parameters
    ----------
    X, y
        The training rows, as for `itgam.GAMRegressor.fit`.
    X_test, y_test : optional
        The rows to score on. Without them, each training row is scored by cross-validation, and the
        features, concurvity and time are those of one more fit on all rows.
    methods : list or dict, optional
        Names from `itgam.comparison.METHODS` and scikit-learn estimators, or a dict from labels to either.
        By default every name. HGHS always runs; to change its settings, give one under the label ``"hghs"``.
    family : {"gaussian", "binomial"}, optional
        By default binomial for a target with two values.
    cv : int, splitter or list of (train, test)
        The folds. A number gives shuffled ones, which are stratified for two classes.
    max_concurvity : float
        The limit that HGHS keeps to, and that the others are held against.
    n_resamples : int
        The size of the bootstrap.
    n_jobs, client, timeout, verbose
        As for `itgam.GAMRegressor`. `timeout` is for one whole fit of a method.
    random_state : int, RandomState or None

    Returns
    -------
    Comparison
    """
    check_share("max_concurvity", max_concurvity)
    check_number("n_resamples", n_resamples, 100)
    check_number("timeout", 1 if timeout is None else timeout, 0.001, whole=False)
    seed = int(
        random_state if isinstance(random_state, int) else check_random_state(random_state).randint(2**31)
    )
    check_number("random_state", seed, 0)
    plan = plan_splits(X, y, X_test, y_test, family, cv, seed)
    estimators = estimators_for(methods, plan.training.table.family.name, max_concurvity, seed)
    with open_pool(client, n_jobs, timeout) as pool, threadpool_limits(1, "blas"):
        show_dashboard(verbose, pool.dashboard_link)
        with progress_bar(verbose, "Comparing methods", "fits", len(estimators) * len(plan.splits)) as bar:
            trials = _run_trials(pool, plan, estimators, bar.update)
        trials = _with_concurvity(pool, plan.training.table, trials)
        observed, is_binary = plan.rows.y.iloc[np.sort(plan.scored)], plan.rows.is_binary
        table = comparison_table(trials, observed, is_binary, max_concurvity, n_resamples, seed)
    predictions = {name: np.nan if trial.failure else trial.predicted for name, trial in trials.items()}
    notes = plan.notes + [f"Note on {name}: {note}" for name, trial in trials.items() for note in trial.notes]
    metric, n_folds = "auc" if is_binary else "r2", len(plan.splits) - 1
    return Comparison(
        table, observed, pd.DataFrame(predictions, observed.index), metric, max_concurvity, n_folds, notes
    )


def _run_trials(
    pool: Pool, plan: Plan, estimators: dict[str, Any], on_fit: Callable[[], object]
) -> dict[str, Trial]:
    """Fit each estimator on each split, as a task of its own."""
    keys, seconds = list(product(estimators, range(len(plan.splits)))), job_seconds(plan.training.table)
    pickles = {name: _pickled(estimator) for name, estimator in estimators.items()}
    jobs = [
        Job(
            f"{name}: {f'fold {i}' if i else 'all rows'}",
            (pickles[name], *plan.splits[i]),
            seconds * _COSTS.get(name, 1),
        )
        for name, i in keys
    ]
    pool.share(plan.rows)
    done = {}
    for position, trial in pool.run(run_pickled, jobs):
        if trial is not None:
            done[keys[position]] = Trial(failure=f"{trial.reason}.") if isinstance(trial, Lost) else trial
            on_fit()
    # A class from a notebook or a script exists only in this process.
    for name, i in [key for key in keys if key not in done]:
        done[name, i] = run_trial(plan.rows, estimators[name], *plan.splits[i])
        on_fit()
    return {name: _joined([done[name, i] for i in range(len(plan.splits))], plan) for name in estimators}


def _pickled(estimator: Any) -> bytes:
    try:
        return pickle.dumps(estimator)
    except (pickle.PicklingError, AttributeError, TypeError):
        return b""


def _joined(trials: list[Trial], plan: Plan) -> Trial:
    """The fit on all training rows, with the predictions of every split in the order of the rows."""
    for i, trial in enumerate(trials):
        if trial.failure:
            return Trial(failure=f"In fold {i}: {trial.failure}" if i else trial.failure)
    predicted = np.concatenate([trial.predicted for trial in trials])[np.argsort(plan.scored)]
    return replace(trials[0], predicted=predicted, notes=tuple(dict.fromkeys(trials[0].notes)))


def _with_concurvity(pool: Pool, table: Table, trials: dict[str, Trial]) -> dict[str, Trial]:
    """Measure the concurvity of the features of those estimators that do not know their own."""
    names = [name for name, trial in trials.items() if trial.concurvity is None and not trial.failure]
    subsets = [
        tuple(j for j, f in enumerate(table.features) if f.name in trials[name].features) for name in names
    ]
    jobs = [
        Job(f"concurvity: {name}", (s, {}), job_seconds(table))
        for name, s in zip(names, subsets, strict=True)
    ]
    pool.share(Design(table))
    measured = {
        names[i]: worst for i, worst in pool.run(worst_concurvity, jobs) if not isinstance(worst, Lost)
    }
    return trials | {name: replace(trials[name], concurvity=worst) for name, worst in measured.items()}
