"""Run the methods side by side, and set their results in one table."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from itgam.checks import check_choice, check_number, check_share
from itgam.cluster.deadline import Deadline
from itgam.cluster.jobs import InlinePool, Job, Lost, Pool
from itgam.comparison.catalogue import BASELINE, estimators_for, relative_cost
from itgam.comparison.method import Method, job_seconds, worst_concurvity
from itgam.comparison.result import Comparison, comparison_table
from itgam.comparison.splits import Splits, split_rows
from itgam.comparison.trial import Trial, run_pickled, run_trial
from itgam.estimators.training import BASES
from itgam.gam.candidates import Choices
from itgam.gam.design import Design
from itgam.gam.table import Table
from itgam.gam.workers import open_pool
from itgam.progress import progress_bar, show_dashboard


def compare(
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    methods: Any = None,
    family: str | None = None,
    basis: str = "adaptive",
    groups: str | None = None,
    cv: Any = 5,
    max_concurvity: float = 0.5,
    n_resamples: int = 1000,
    time_limit: float | None = 120,
    n_jobs: int | None = -1,
    client: Any = None,
    timeout: float | None = None,
    random_state: Any = 0,
    verbose: bool | None = None,
) -> Comparison:
    """Compare HGHS with other ways to choose features, by their accuracy and their concurvity.

    A method that fails, or passes the time limit, gets a row that says why, and the others go on.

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
    basis : {"adaptive", "dissertation"}
        That of HGHS, and the one by which every method's concurvity is measured. The rivals keep their own.
    groups : str, optional
        A column of `X`. The folds keep its groups whole, HGHS gives them random intercepts, and the rivals
        do not see it.
    cv : int, splitter or list of (train, test)
        The folds. A number gives shuffled ones, which are stratified for two classes.
    max_concurvity : float
        The limit that HGHS keeps to, and that the others are held against.
    n_resamples : int
        The size of the bootstrap.
    time_limit : float or None
        The seconds that one fit of a rival may take. One that passes it is stopped, with all its folds.
    n_jobs, client, timeout, verbose
        As for `itgam.GAMRegressor`. `timeout` is for one whole fit of a method.
    random_state : int, RandomState or None

    Returns
    -------
    Comparison
    """
    check_share("max_concurvity", max_concurvity)
    check_number("n_resamples", n_resamples, 100)
    for name, seconds in (("timeout", timeout), ("time_limit", time_limit)):
        if seconds is not None:
            check_number(name, seconds, 0.001, whole=False)
    if isinstance(random_state, int):
        seed = int(random_state)
    else:
        seed = int(check_random_state(random_state).randint(2**31))
    check_number("random_state", seed, 0)
    check_choice("basis", basis, BASES)
    splits = split_rows(
        X, y, X_test, y_test, family, cv, seed, Choices(is_adaptive=basis == "adaptive", group=groups)
    )
    estimators = estimators_for(
        methods,
        splits.training.table.family.name,
        seed,
        basis=basis,
        groups=groups,
        max_concurvity=max_concurvity,
    )
    observed = splits.data.y.iloc[np.sort(splits.scored)]
    is_binary = splits.data.is_binary
    with open_pool(client, n_jobs, timeout) as pool, threadpool_limits(1, "blas"):
        show_dashboard(verbose, pool.dashboard_link)
        with progress_bar(verbose, "Comparing methods", "fits", len(estimators) * len(splits.pairs)) as bar:
            trials = _run_trials(pool, splits, estimators, time_limit, bar.update)
        trials = _with_concurvity(pool, splits.training.table, trials, estimators)
        table = comparison_table(trials, observed, is_binary, max_concurvity, n_resamples, seed)
    predictions = {name: np.nan if trial.failure else trial.predicted for name, trial in trials.items()}
    method_notes = [f"Note on {name}: {note}" for name, trial in trials.items() for note in trial.notes]
    return Comparison(
        table=table,
        observed=observed,
        predictions=pd.DataFrame(predictions, index=observed.index),
        metric="auc" if is_binary else "r2",
        max_concurvity=max_concurvity,
        n_folds=len(splits.pairs) - 1,
        notes=splits.notes + method_notes,
    )


def _run_trials(
    pool: Pool,
    splits: Splits,
    estimators: dict[str, Any],
    time_limit: float | None,
    on_fit: Callable[[], object],
) -> dict[str, Trial]:
    """Fit each estimator on each split, as a task of its own."""
    folds = range(len(splits.pairs))
    keys = list(product(estimators, folds))
    seconds = job_seconds(splits.training.table)
    pickles = {name: _pickled(estimator) for name, estimator in estimators.items()}
    # Only a worker of the run's own can be ended, and the baseline is never given up.
    deadlines = {}
    if time_limit is not None and not isinstance(pool, InlinePool):
        deadlines = {name: Deadline(time_limit) for name in estimators if name != BASELINE}
    jobs = []
    for name, fold in keys:
        label = f"{name}: fold {fold}" if fold else f"{name}: all rows"
        arguments = (pickles[name], deadlines.get(name), *splits.pairs[fold])
        jobs.append(Job(label, arguments, seconds * relative_cost(estimators[name])))
    pool.share(splits.data)
    done = {}
    for position, trial in pool.run(run_pickled, jobs):
        if trial is not None:
            done[keys[position]] = Trial(failure=f"{trial.reason}.") if isinstance(trial, Lost) else trial
            on_fit()
    # What the workers could not import is fitted here: a class from a notebook exists only in this process.
    for name, fold in keys:
        if (name, fold) not in done:
            done[name, fold] = run_trial(splits.data, estimators[name], *splits.pairs[fold])
            on_fit()
    return {name: _joined([done[name, fold] for fold in folds], splits) for name in estimators}


def _pickled(estimator: Any) -> bytes:
    """The estimator's pickle. If it has none, empty bytes, which a worker fails to load and so declines."""
    try:
        if isinstance(estimator, Method):  # it may need a worker's R, so its class goes along if need be
            return cloudpickle.dumps(estimator)
        return pickle.dumps(estimator)
    except (pickle.PicklingError, AttributeError, TypeError):
        return b""


def _joined(trials: list[Trial], splits: Splits) -> Trial:
    """The fit on all training rows, with the predictions of every split in the order of the rows."""
    for i, trial in enumerate(trials):
        if trial.is_stopped:
            return trial
        if trial.failure:
            return Trial(failure=f"In fold {i}: {trial.failure}" if i else trial.failure)
    predicted = np.concatenate([trial.predicted for trial in trials])[np.argsort(splits.scored)]
    return replace(trials[0], predicted=predicted, notes=tuple(dict.fromkeys(trials[0].notes)))


def _with_concurvity(
    pool: Pool, table: Table, trials: dict[str, Trial], estimators: dict[str, Any]
) -> dict[str, Trial]:
    """Measure the concurvity of those estimators' features that do not know their own by this basis."""
    names = [
        name
        for name, trial in trials.items()
        if not trial.failure
        and (trial.concurvity is None or (table.is_adaptive and isinstance(estimators[name], Method)))
    ]
    jobs = []
    for name in names:
        subset = tuple(j for j, feature in enumerate(table.features) if feature.name in trials[name].features)
        jobs.append(Job(f"concurvity: {name}", (subset, {}), job_seconds(table)))
    pool.share(Design(table))
    measured = dict(trials)
    for position, worst in pool.run(worst_concurvity, jobs):
        if not isinstance(worst, Lost):
            name = names[position]
            measured[name] = replace(trials[name], concurvity=worst)
    return measured
