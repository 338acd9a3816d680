"""Find features that win back what the concurvity limit loses when it keeps related columns apart."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.data.products import Product
from itgam.gam.algebra import side_by_side
from itgam.hybrid.derived.forms import Arithmetic, are_comparable, can_multiply, mean_of, measure_one_thing
from itgam.hybrid.derived.sample import Proposal, Sample
from itgam.hybrid.derived.trials import Outcome, Trials

_STEPS = 4  # at each, the best feature joins the model, so that the next ones add something else
_CORRELATED = 0.3  # two columns that are related, but less so by rank, have no ratio that parts them
_TESTED, _OFFERED = 6, 2  # pairs at each step


class Recoveries:
    """`is_apart` marks each two features that the concurvity `limit` keeps from being selected together."""

    def __init__(self, sample: Sample, is_apart: Bools, limit: float) -> None:
        self._sample, self._limit, self._quantities = sample, limit, sample.quantities
        self._places = {j: position for position, j in enumerate(self._quantities)}
        self._lines = cache(self._centred_columns)
        self.pairs = [
            (i, j)
            for i, j in combinations(sorted(self._quantities), 2)
            if is_apart[i, j] and abs(self._quantities[i].ranks @ self._quantities[j].ranks) > _CORRELATED
        ]

    def proposals(self, level: float) -> Iterator[Proposal]:
        """Those that add to the selected features, by a test at this level."""
        sample, left = self._sample, list(self.pairs)
        if not left:
            return
        trials = sample.trials(sample.additive.subset)
        forms = list(self._means(trials, level))
        for _ in range(_STEPS):
            findings = {pair: self._test(trials, pair, level) for pair in self._likeliest(trials, left)}
            passing = sorted((pair for pair in findings if findings[pair]), key=lambda p: -findings[p][0][0])
            if not passing:
                break
            forms += [form for pair in passing[:_OFFERED] for _, form in findings[pair]]
            left = [pair for pair in left if pair not in passing[:_OFFERED]]
            trials = trials.with_terms({passing[0]: sample.curve(findings[passing[0]][0][1])})
        yield from (Proposal(form, interacts=False) for form in forms)

    def _likeliest(self, trials: Trials, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """The pairs whose sum or difference, plain or of logs, takes most off the residuals, as a line."""
        if len(pairs) <= _TESTED:
            return pairs
        a, b = np.array([[self._places[j] for j in pair] for pair in pairs]).T
        gains = np.zeros(len(pairs))
        for takes_logs, rule in ((False, are_comparable), (True, can_multiply)):
            applies = np.array([rule(self._quantities[i], self._quantities[j]) for i, j in pairs])
            lines = trials.left_of(self._lines(takes_logs) * self._sample.root)
            gram, moments = lines.T @ lines, trials.residuals @ lines
            for sign in (-1, 1):
                total = gram[a, a] + gram[b, b]
                sizes = total * (1 + 1e-9) + 2 * sign * gram[a, b] + 1e-300
                gains = np.maximum(gains, (moments[a] + sign * moments[b]) ** 2 / sizes * applies)
        return [pairs[position] for position in np.argsort(-gains, kind="stable")[:_TESTED]]

    def _centred_columns(self, takes_logs: bool) -> Floats:
        lines = []
        for quantity in self._quantities.values():
            x = quantity.values
            if takes_logs and quantity.ends[0] >= 0:
                x = np.log(x + (0 if quantity.can_divide else quantity.mean / 10))
            lines.append(np.nan_to_num(x - np.nanmean(x))[:, None])
        return side_by_side(lines, self._sample.n_rows)

    def _test(self, trials: Trials, pair: tuple[int, int], level: float) -> list[tuple[float, Arithmetic]]:
        """The best forms of two features, each after its gain."""
        sample, forms = self._sample, self._sample.forms(pair)
        effects = side_by_side(
            list(sample.effects(j for j in pair if j not in trials).values()), sample.n_rows
        )
        both = trials.add(effects).gain
        # A form that does the work of both columns is simpler than one that must stand beside one of them.
        enough = [form for form in forms if trials.swap(sample.curve(form), pair).gain > both]
        # A product that does not has no meaning of its own.
        forms = enough or [form for form in forms if not isinstance(form, Product) or form.below]
        outcomes = {form: self._outcome(trials, form, pair) for form in forms}
        outcomes = {form: outcome for form, outcome in outcomes.items() if self._passes(outcome, level)}
        return [(outcomes[form].gain, form) for form in self._sample.best_forms(pair, outcomes)]

    def _passes(self, outcome: Outcome, level: float) -> bool:
        return outcome.p_value < level and outcome.gain > self._sample.least_gain

    def _outcome(self, trials: Trials, form: Arithmetic, features: tuple[int, ...]) -> Outcome:
        """Of a form beside its selected columns, but in the place of those that it is too close to."""
        columns = self._sample.curve(form)
        replaced = [j for j in features if j in trials and self._sample.likeness(form, j) > self._limit]
        added, line = trials.add(columns), trials.add(columns[:, :1])
        outcome = trials.swap(columns, replaced) if replaced else max(added, line)
        return outcome._replace(p_value=2 * min(added.p_value, line.p_value))

    def _means(self, trials: Trials, level: float) -> Iterator[Arithmetic]:
        """Each selected column's mean with all that measure the same, whatever the target says."""
        quantities = self._quantities
        for j in (j for j in self._sample.additive.subset if j in quantities):
            like = tuple(i for i in quantities if measure_one_thing(quantities[i], quantities[j]))
            whole = tuple(i for i in like if np.isfinite(quantities[i].values).all())
            for group in dict.fromkeys([like, whole]):  # a gap in one column is a gap in the mean
                if len(group) > 2 and any(set(pair) <= set(group) for pair in self.pairs):
                    outcome = self._outcome(trials, form := mean_of([quantities[i] for i in group]), group)
                    if self._passes(outcome, level):
                        yield form
