"""How often each feature is selected when the search sees only part of the rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from itgam.cluster.jobs import InlinePool, Job, Pool
from itgam.errors import FitError, InputError
from itgam.gam.design import Design
from itgam.selection.fitter import Fitter
from itgam.selection.run import Plan, select
from itgam.selection.scorer import Rules


def selection_counts(
    pool: Pool,
    design: Design,
    rules: Rules,
    plan: Plan,
    n_resamples: int,
    fraction: float,
    on_result: Callable[[], object],
) -> tuple[Counter[str], int]:
    """How many resamples chose each feature, and how many could be searched. Each is one task.

    Rows are drawn without replacement, because repeated rows would pass for patterns in the residuals.
    Groups are drawn whole.
    """
    table = design.table
    pool.share(design)
    seconds = 1 + 1e-5 * table.n_rows * len(table.features)
    plan = replace(plan, search="guided", certify=False)
    jobs = [
        Job(f"resample: {number + 1}", (rules, plan, fraction, number), seconds)
        for number in range(n_resamples)
    ]
    selections = []
    for _, names in pool.run(_select_on_resample, jobs):
        selections += [names] if isinstance(names, list) else []
        on_result()
    return Counter(name for names in selections for name in names), len(selections)


def _select_on_resample(
    design: Design, rules: Rules, plan: Plan, fraction: float, number: int
) -> list[str] | None:
    table, random = design.table, np.random.default_rng([plan.seed, 2, number])
    if table.group is None:
        rows = random.permutation(table.n_rows)[: round(fraction * table.n_rows)]
    else:
        groups = table.features[table.group]
        drawn = random.permutation(len(groups.distinct))[: max(2, round(fraction * len(groups.distinct)))]
        rows = np.flatnonzero(np.isin(groups.index, drawn))
    part = design.take(rows)
    if not part.table.features:
        return None
    try:
        part.table.family.check_target("", part.table.y)
        return part.table.names(select(Fitter(part, InlinePool()), rules, plan).best.subset)
    except (FitError, InputError):  # as when the forced features break the limit on these rows
        return None
