"""Why a derived feature is in a model, in words."""

from itgam.data.products import Product
from itgam.data.sources import Pair
from itgam.data.sums import ColumnSum
from itgam.hybrid.derived.sample import Proposal
from itgam.selection.scorer import Candidate, Scorer, minus


def reason_for(
    proposal: Proposal, paired: list[str], scorer: Scorer, best: Candidate, rival: Candidate
) -> str:
    """`rival` is the best model found without the feature. `paired` names the columns of the best's pairs."""
    names, gain = scorer.fitter.table.names, best.score - rival.score
    columns = [column.name for column in proposal.source.columns]
    replaced = names(minus(rival.subset, *best.subset))
    replaced = [name for name in columns if name in replaced] + sorted(set(replaced) - set(columns))
    change = f"It replaces {_listed(replaced)}, and raises" if replaced else "It replaces nothing, and raises"
    return f"{_purpose(proposal, columns, names(best.subset) + paired)} {change} the score by {gain:.2g}."


def _purpose(proposal: Proposal, columns: list[str], selected: list[str]) -> str:
    source, listed = proposal.source, _listed(columns)
    if isinstance(source, Pair):
        return f"The effect of {columns[0]} changes with {columns[1]}, in a way that no one curve captures."
    if proposal.interacts:
        return f"The effects of {listed} depend on each other, and their {_form(source)} captures that."
    if len(columns) == 2 and (columns[0] in selected) != (columns[1] in selected):
        out, kept = sorted(columns, key=selected.__contains__)
        return f"{out} is too closely related to {kept} to stand beside it, but their {_form(source)} is not."
    return f"{listed} are too closely related to stand together, so their {_form(source)} speaks for them."


def _form(source: Product | ColumnSum) -> str:
    if isinstance(source, Product):
        return "ratio" if source.below else "product"
    return "difference" if source.subtracted else "mean" if source.is_mean else "sum"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
