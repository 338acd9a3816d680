"""Add to a selection's candidates the products and ratios that earn their place."""

from dataclasses import replace

from scipy.special import chdtri

from itgam.gam.encoding import Training
from itgam.hybrid.product_tests import WAVES
from itgam.hybrid.proposals import propose
from itgam.selection.fitter import Fitter
from itgam.selection.run import Plan, select
from itgam.selection.scorer import Rules


def with_interactions(
    fitter: Fitter, training: Training, rules: Rules, plan: Plan, alpha: float
) -> tuple[Training, Rules, int]:
    """The table and the rules with products added, and how many were tried. `fitter` moves to that table.

    Many sums of products describe one surface: s(a/b) + s(b) can mimic s(a), and may score a hair higher.
    So products are withdrawn while a smaller model without them is not significantly worse.
    """
    plan = replace(plan, search="guided", certify=False)
    products, n_tried = propose(fitter, training, select(fitter, rules, plan).best.fit, alpha)
    level = alpha / (len(training.sources) + n_tried)
    while True:
        extended = training.with_products(products)
        fitter.extend(extended.table)
        proposed = tuple(name for name in extended.sources if name not in training.sources)
        rules = replace(rules, proposed=proposed, proposed_level=level)
        unearned = _unearned(fitter, rules, plan) if proposed else None
        if not unearned:
            return extended, rules, n_tried
        dropped, kept = unearned
        # The other forms of the same two columns would only take their turns.
        pairs = {frozenset(extended.sources[name].columns) for name in dropped}
        pairs -= {frozenset(extended.sources[name].columns) for name in kept}
        products = {
            p: x for p, x in products.items() if p.name not in dropped and frozenset(p.columns) not in pairs
        }


def _unearned(fitter: Fitter, rules: Rules, plan: Plan) -> tuple[set[str], list[str]] | None:
    """The best model's products that an equally good smaller model does without, and that one's features."""
    best = select(fitter, rules, plan).best
    if len(best.subset) <= max(1, len(rules.forced)):
        return None
    smaller = select(fitter, replace(rules, max_features=len(best.subset) - 1), plan).best
    kept = fitter.table.names(smaller.subset)
    dropped = set(fitter.table.names(best.subset)).intersection(rules.proposed).difference(kept)
    if not smaller.admissible or set(smaller.subset) <= set(best.subset):  # a p-value has tested that already
        return None
    is_as_good = smaller.fit.aic - best.fit.aic < chdtri(WAVES, rules.proposed_level)
    return (dropped, kept) if dropped and is_as_good else None
