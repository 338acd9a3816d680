"""Add to a selection's candidates the derived features that earn their place."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itgam.arrays import Bools
from itgam.cluster.jobs import Job, run_all
from itgam.data.columns import Column
from itgam.gam.design import Design
from itgam.gam.encoding import Training
from itgam.gam.fitting import Fit
from itgam.hybrid.derived.contest import Contest
from itgam.hybrid.derived.interactions import Interactions
from itgam.hybrid.derived.recoveries import Recoveries
from itgam.hybrid.derived.sample import Proposal, Sample
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import Rules, Scorer, plus

_RELATED = 0.2  # a concurvity between two features, from which one may be why the other is kept out


class Derivation(NamedTuple):
    """The table and rules with derived features, how many pairs were tried, and why each is there."""

    training: Training
    rules: Rules
    n_tried: int
    reasons: dict[str, str]


def with_derived_features(
    fitter: Fitter, training: Training, rules: Rules, alpha: float, seed: int
) -> Derivation:
    """After a search without them, propose some, and keep those that the best model cannot do without.

    `fitter` moves to the table that has them.
    """
    scorer = Scorer(fitter, rules)
    proposals, n_tried = ({}, 0) if scorer.best().fit.failure else _proposals(scorer, training, alpha)
    if not proposals:
        return Derivation(training, rules, n_tried, {})
    level = alpha / (len(training.sources) + n_tried)
    rules = replace(rules, proposed=tuple(proposals), proposed_level=level)
    fitter.extend(training.with_derived(proposal.source for proposal in proposals.values()).table)
    reasons = Contest(fitter, rules, proposals, seed).winners()
    training = training.with_derived(proposals[name].source for name in reasons)
    fitter.extend(training.table)
    return Derivation(training, replace(rules, proposed=tuple(reasons)), n_tried, reasons)


def _proposals(scorer: Scorer, training: Training, alpha: float) -> tuple[dict[str, Proposal], int]:
    fitter, limit, additive = scorer.fitter, scorer.rules.max_concurvity, scorer.best()
    places = {feature.name: j for j, feature in enumerate(fitter.table.features)}
    columns = {
        j: source
        for name, source in training.sources.items()
        if isinstance(source, Column) and source.kind != "date" and (j := places[name]) not in scorer.forced
        # A shape that the user has asked for would be lost, and a unit's trait has too few witnesses.
        if not ((f := fitter.table.features[j]).kind.direction or f.kind.cycle or f.n_units)
    }
    pairwise = fitter.screen.pairwise
    is_kept_out = np.array(
        [not scorer.is_free_of_concurvity(plus(additive.subset, j)) for j in places.values()]
    )
    is_apart = (pairwise > limit) | ((pairwise > _RELATED) & np.logical_or.outer(is_kept_out, is_kept_out))
    arguments = additive.fit, fitter.null, columns, pairwise > limit, is_apart, limit, alpha
    ((found, n_tried),) = run_all(fitter.pool, _propose, [Job("derived features", arguments, 10)])
    proposals: dict[str, Proposal] = {}
    for proposal in found:
        if proposal.source.name not in training.sources:
            proposals.setdefault(proposal.source.name, proposal)
    return proposals, n_tried


def _propose(
    design: Design,
    additive: Fit,
    null: Fit,
    columns: dict[int, Column],
    is_related: Bools,
    is_apart: Bools,
    limit: float,
    alpha: float,
) -> tuple[list[Proposal], int]:
    """This runs on a worker."""
    sample = Sample(design, additive, null, columns)
    sources = Recoveries(sample, is_apart, limit), Interactions(sample, is_related)
    n_tried = len({pair for source in sources for pair in source.pairs})
    found = (source.proposals(alpha / len(source.pairs)) for source in sources if source.pairs)
    return [proposal for proposals in found for proposal in proposals], n_tried
