"""The formulas one edit away from a given one, each with a forecast of its score.

A forecast is the first Gauss-Newton step: the new part's derivative is regressed on what the formula's free
numbers leave unexplained. Thousands of edits are forecast by a few products of matrices, and few are fitted.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, WAVES
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.numbers import Path, free_numbers, has_free
from itgam.symtree.expression.operators import interaction, inverse_interaction
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term, monomial, variable, wrapped
from itgam.symtree.growth.shapes import Shapes, curves_of, curves_of_pair, damped_waves, for_products, listed
from itgam.symtree.growth.sites import WHOLE, Site, openings, outer_site, sites_within, whole_site
from itgam.symtree.numerics.derivatives import jacobian
from itgam.symtree.numerics.least_squares import best_pairs, least, orthonormal, projection, squared_lengths
from itgam.symtree.numerics.score import Score

#: Curves that textbooks add up: decays, spectral peaks, binding sites, and the bands of a tariff.
_PAIRED_FAMILIES = ("exp", "gauss", "lorentz", "hyperbola", "ramp")


class Edit(NamedTuple):
    """A change to a formula.

    Attributes
    ----------
    kind : str
        A key of `tuning.EDITS_TRIED`.
    family : str
        Edits of one family tend to end in the same formula.
    forecast : float
        The change in score.
    formula : callable
        Writes the changed formula, which few edits ever need.
    """

    kind: str
    family: str
    forecast: float
    formula: Callable[[], Sum]


class Library:
    """The curves and monomials on offer, on fixed rows.

    Parameters
    ----------
    score : Score
    grammar : Grammar
    ranking : sequence of int
        The columns, the most relevant first.
    is_rough : bool
        Whether no formula is close. Single precision is then enough to rank the curves, in half the time.
    """

    def __init__(self, score: Score, grammar: Grammar, ranking: Sequence[int], is_rough: bool) -> None:
        self.score, self.grammar, self.ranking = score, grammar, ranking
        self._precision = np.float32 if is_rough else np.float64
        self.monomials, self.curves = cache(self._monomials), cache(self._curves)
        self._of_argument = cache(partial(curves_of, score=score, grammar=grammar))
        self._of_pair = cache(partial(curves_of_pair, score=score, grammar=grammar))

    def columns_for(self, formula: Sum) -> tuple[int, ...]:
        """The columns to edit with: those of the formula, and then the most relevant."""
        read = formula.columns
        return tuple(sorted(sorted(self.ranking, key=lambda j: j not in read)[: tuning.SHAPED_COLUMNS]))

    def _monomials(self, columns: tuple[int, ...]) -> Shapes:
        plain = [variable(j) for j in columns]
        terms = [variable(j, k) for k in (1, -1, 2, -2, 0.5) for j in columns]
        terms += interaction(plain) + inverse_interaction(plain)
        return Shapes(listed("monomial", [ONE, *filter(self._is_usable, terms)], self.score), self.score)

    def _curves(self, columns: tuple[int, ...], arguments: tuple[Term, ...]) -> Shapes:
        plain = [variable(j) for j in columns if j not in self.grammar.indicators]
        few = plain if len(plain) <= 3 else []
        inverses = [ONE.times(term, -1) for term in few]
        products = [a.times(b) for a, b in combinations(few, 2)] + [
            a.times(b, -1) for a, b in permutations(few, 2)
        ]
        families = list(self.monomials(columns).families)
        for argument in filter(self._is_usable, dict.fromkeys([*plain, *inverses, *products, *arguments])):
            families += self._of_argument(argument)
        for column in few:
            families += damped_waves(column, self.score, self.grammar)
        for first, second in combinations(plain, 2) if len(plain) <= tuning.FEW_COLUMNS + 1 else ():
            families += self._of_pair(first, second)
        return Shapes(families, self.score, self._precision)

    def _is_usable(self, term: Term) -> bool:
        return self.grammar.allows(term) and self.grammar.is_safe(term)


class _Regression(NamedTuple):
    """Residuals, and an orthonormal basis of the directions that a refit can still move in."""

    basis: Floats
    residuals: Floats


class Editor:
    """Lists the edits of one formula.

    Parameters
    ----------
    formula : Sum
    library : Library
    best : Sum
        The best formula so far. However long it is, a factor that recurs in it is likely part of the law.
    """

    def __init__(self, formula: Sum, library: Library, best: Sum) -> None:
        self._known_factors = _commonest_factors(best)
        self.formula, self.score, self.grammar = formula, library.score, library.grammar
        self.sample, self.values = library.score.sample, library.score.sample.values
        self.columns = library.columns_for(formula)
        self._monomials = library.monomials(self.columns)
        self._curves = library.curves(self.columns, self._arguments())
        self._jacobian = jacobian(formula, self.values) * self.sample.root
        self._numbers = free_numbers(formula)
        self._residuals = self.sample.residuals(formula)
        self._squares = max(float(self._residuals @ self._residuals), self.sample.floor)
        self._full = self._regression(self._jacobian, self._residuals)

    def edits(self) -> Iterator[Edit]:
        """Every edit that is the best of its sort."""
        outer = outer_site(self.formula, self.values)
        sites = list(sites_within(outer, self.values))
        whole = [whole_site(self.formula, self.values)] if len(self.formula.addends()) > 1 else []
        for site in sites + whole:
            yield from self._freed(site)
            for opening in openings(site, self.values, self.grammar):
                yield from self._insertions(opening)
        for site in sites:
            yield from self._insertions(site)
        # Curves go no deeper than one bracket, and in a long formula only into the outer sum.
        depth = 2 if self.formula.size <= tuning.EASY_TERMS else 0
        has_room = self.formula.size < self.grammar.max_terms
        for site in sites + whole:
            if len(site.path) <= depth:
                yield from self._replacements(site)
                yield from self._additions(site) if site.path != WHOLE and has_room else ()
        yield from self._regroupings(outer)
        yield from self._decay_pairs()
        if self.formula.size <= 1 and not any(map(has_free, self.formula.terms)):
            yield from self._curve_pairs(["ramp"] if self.formula.terms else _PAIRED_FAMILIES)

    def _arguments(self) -> tuple[Term, ...]:
        """The products inside the formula's factors, which are likely arguments of the true curve."""
        inner = (term for outer in self.formula.terms for f in outer.factors for term in f.inner.walk())
        products = (Term(term.powers) for term in inner if len(term.powers) > 1 and not has_free(term))
        arguments = list(dict.fromkeys(products))[:2]
        return (*arguments, *(ONE.times(argument, 0.5) for argument in arguments[:1]))

    def _freed(self, site: Site) -> Iterator[Edit]:
        """One exponent or inner weight set free. A column that a term lacks has the exponent 0."""
        total, chain = site.total, site.derivative * self.sample.root
        changes: list[tuple[Floats, Sum]] = []
        for i, (term, weight) in enumerate(total.items()):
            column, exponents = chain * self.values.of_term(term), dict(term.powers)
            if not isinstance(weight, Free):
                changes.append((column, total.plus(term, Free(0.0))))
            for j in filter(self.grammar.can_raise, self.columns):
                if not isinstance(exponents.get(j), Free) and (j in exponents or self.grammar.box.low[j] > 0):
                    freed = total.with_term(i, term.times(variable(j, Free(0.0))))
                    changes.append((column * np.log(self.sample.X[:, j]), freed))
            for k, factor in enumerate(term.factors if self.grammar.has_real_exponents else ()):
                base = factor.function.evaluate(self.values.of_sum(factor.inner))
                if not isinstance(factor.power, Free) and factor.function != EXP and (base >= 0).all():
                    freed = total.with_term(i, term.with_factor(k, factor._replace(power=Free(factor.power))))
                    changes.append((column * np.log(base), freed))
        if changes:
            rows = np.nan_to_num(np.array([column for column, _ in changes]), nan=0, posinf=0, neginf=0)
            (forecasts,), _ = self._forecasts(self._full, rows, rows**2, np.ones((1, self.sample.n)))
            for forecast, (_, changed) in zip(forecasts, changes, strict=True):
                yield Edit("free", str(site.path), forecast, partial(site.rebuild, changed))

    def _insertions(self, site: Site) -> Iterator[Edit]:
        """A monomial added to a sum, alone or times one of its terms or a known factor."""
        carriers = [ONE, *(term for term in site.total.terms if not has_free(term)), *self._known_factors]
        for forecast, _, term, _ in self._best(self._full, site, carriers, self._monomials, 2):
            if term not in site.total.terms:
                yield Edit("insert", str(site.path), forecast, partial(_with_term, site, term, Free(0.0)))

    def _additions(self, site: Site) -> Iterator[Edit]:
        """A curve added to a sum, alone or times a column or a part of another term."""
        carriers = [ONE]
        if not site.path:
            carriers += [variable(j) for j in self.columns[: tuning.FEW_COLUMNS + 1]]
            carriers += [_fixed_part(term) for term in site.total.terms]
            carriers += [Term(_fixed_part(term).powers) for term in site.total.terms]
        count = tuning.CURVES_LISTED if self.formula.terms else 3 * tuning.FIRST_EDITS_TRIED["add"]
        for forecast, family, term, _ in self._best(self._full, site, carriers, self._curves, count):
            # A threshold fits badly until its knot is exact, so it does not compete with smooth curves.
            yield Edit(
                "threshold" if family == "ramp" else "add",
                family,
                forecast,
                partial(_with_term, site, term, Free(0.0)),
            )

    def _replacements(self, site: Site) -> Iterator[Edit]:
        """A term multiplied by a curve, after losing one of its factors or columns or nothing."""
        for i, (term, weight) in enumerate(site.total.items()):
            lost = site.derivative * float(weight) * self.values.of_term(term) * self.sample.root
            # The new term will have much the same values, so its free exponents act as the old one's do.
            path = (*site.path, i)
            exponents = np.array([(n.path, n.role) == (path, "exponent") for n in self._numbers], dtype=bool)
            others = (self._outside(path) | exponents) & (site.path != WHOLE)
            regression = self._regression(self._jacobian[others], self._residuals + lost)
            carriers = [term, *map(term.without, range(len(term.factors)))]
            for j, _ in term.powers if self.formula.size <= tuning.EASY_TERMS else ():
                carriers += [term.without_column(j), term.without_column(j).times(variable(j))]
            # All that a term says of one column may together mimic one curve.
            for j in sorted(set().union(*(f.inner.columns for f in term.factors))) if not site.path else ():
                apart = tuple(factor for factor in term.factors if factor.inner.columns != {j})
                carriers.append(Term(term.without_column(j).powers, apart))
            # A curve of a product may have been mimicked with a power of that product, as tanh(q)/q can be.
            for argument in self._arguments()[:1] if len(term.factors) == 1 else ():
                carriers += [term.without(0).times(argument, k) for k in (0.5, -0.5, 1, -1)]
            rest = site._replace(total=site.total.without(i))
            for forecast, family, new, size in self._best(regression, site, carriers, self._curves):
                if new != term:
                    forecast -= self.score.cost(term)
                    yield Edit("replace", family, forecast, partial(_with_term, rest, new, Free(size)))

    def _regroupings(self, outer: Site) -> Iterator[Edit]:
        """One curve in place of all the terms that read a column, which are often a series for it."""
        for j in self.columns:
            replaced = [i for i, term in enumerate(self.formula.terms) if j in term.columns]
            if len(replaced) < 2:
                continue
            kept, is_kept = self.formula, np.ones(len(self._numbers), dtype=bool)
            for i in reversed(replaced):
                kept, is_kept = kept.without(i), is_kept & self._outside((i,))
            regression = self._regression(self._jacobian[is_kept], self.sample.residuals(kept))
            terms, rest = [self.formula.terms[i] for i in replaced], outer._replace(total=kept)
            carriers = [Term(_fixed_part(term).without_column(j).powers) for term in terms[:2]]
            carriers += [carrier.times(variable(j)) for carrier in carriers]
            for forecast, family, term, size in self._best(regression, outer, carriers, self._curves):
                forecast -= sum(map(self.score.cost, terms))
                yield Edit("regroup", family, forecast, partial(_with_term, rest, term, Free(size)))

    def _curve_pairs(self, families: Sequence[str]) -> Iterator[Edit]:
        """Two curves of one family added at once, such as two peaks. Shorter formulas beat either alone."""
        sample, curves = self.sample, self._curves
        basis, _ = orthonormal(sample.directions(self.values.of_terms(self.formula.terms)))
        target = sample.target - (basis @ sample.target) @ basis
        for family in families:
            for span in curves.positions_of(family):
                rows = sample.directions(curves.values[span].astype(float))
                rows -= rows @ basis.T @ basis
                for pair in best_pairs(rows, target, np.zeros(len(rows)), 1):
                    terms = (*self.formula.terms, *(curves.at(span.start + i) for i in pair))
                    yield self._pair_edit(family, terms, rows[pair,], target)

    def _pair_edit(self, family: str, terms: tuple[Term, ...], rows: Floats, target: Floats) -> Edit:
        left = float(squared_lengths(projection(rows, target)[2]))
        forecast = self.sample.n * np.log(max(left, self.sample.floor) / self._squares)
        return Edit("pair", family, forecast, partial(self.sample.fit, terms))

    def _decay_pairs(self) -> Iterator[Edit]:
        """Two exponentials in place of a lone term. Either alone fits too badly to be grown."""
        if len(self.formula.terms) != 1:
            return
        (term,), curves = self.formula.terms, self._curves
        target = self.sample.y * self.sample.root
        plain = Term(_fixed_part(term).powers)
        for carrier in dict.fromkeys([plain, *(plain.without_column(j) for j, _ in plain.powers)]):
            for span in curves.positions_of("exp"):
                rows = curves.values[span] * self.values.of_term(carrier) * self.sample.root
                rows = np.nan_to_num(rows / np.sqrt(squared_lengths(rows))[:, None])
                for pair in best_pairs(rows, target, np.zeros(len(rows)), 1):
                    terms = tuple(carrier.times(curves.at(span.start + i)) for i in pair)
                    yield self._pair_edit("exp", terms, rows[pair,], target)

    def _outside(self, path: Path) -> np.ndarray:
        """Which free numbers do not belong to the term at `path`."""
        return np.array([number.path[: len(path)] != path for number in self._numbers], dtype=bool)

    def _regression(self, rows: Floats, residuals: Floats) -> _Regression:
        basis, _ = orthonormal(rows)
        return _Regression(basis, residuals - (basis @ residuals) @ basis)

    def _best(
        self,
        regression: _Regression,
        site: Site,
        carriers: list[Term],
        shapes: Shapes,
        count: int = tuning.CURVES_LISTED,
    ) -> Iterator[tuple[float, str, Term, float]]:
        """The best products of a carrier and a shape to add at a site: forecast, family, term and weight."""
        carriers = list(dict.fromkeys(carriers))
        columns = site.derivative * self.values.of_terms(carriers) * self.sample.root
        scales = np.abs(columns).max(axis=1)
        columns = np.nan_to_num(columns / scales[:, None], nan=0)
        forecasts, weights = self._forecasts(regression, shapes.values, shapes.squares, columns)
        forecasts += shapes.costs + 2 * np.array([[self.score.length(carrier)] for carrier in carriers])
        ends = [*shapes.starts[1:], len(shapes.costs)]
        listed: Counter[str] = Counter()
        for flat in least(np.fmin.reduceat(forecasts, shapes.starts, axis=1).ravel()):
            i, family = divmod(flat, len(ends))
            name = shapes.families[family].name
            if listed[name] < 2:
                listed[name] += 1
                first = shapes.starts[family]
                best = first + int(forecasts[i, first : ends[family]].argmin())
                weight = weights[i, best] / scales[i] / shapes.scales[best]
                yield forecasts[i, best], name, carriers[i].times(shapes.at(best)), weight
                if listed.total() == count:
                    return

    def _forecasts(
        self, regression: _Regression, values: Floats, squares: Floats, columns: Floats
    ) -> tuple[Floats, Floats]:
        """For each of `columns` times each of `values`: the change in n·log(squares), and the weight."""
        basis, residuals = regression
        before, precision = residuals @ residuals, values.dtype.type
        length = np.sqrt(before) or 1.0
        columns = for_products(columns, precision)
        probes = for_products(np.vstack([residuals / length, basis]), precision)[:, None] * columns
        products = (probes.reshape(-1, self.sample.n) @ values.T).reshape(len(probes), len(columns), -1)
        lengths = columns**2 @ squares.T
        outside = lengths - np.einsum("ijk,ijk->jk", products[1:], products[1:])
        least_outside = tuning.DEPENDENT if precision == np.float64 else tuning.DEPENDENT_IN_SINGLE
        along = length * products[0].astype(float)
        weights = along / np.where(outside > least_outside * lengths, outside, np.inf)
        left = np.maximum(before - weights * along, 1e-12 * before + self.sample.floor)
        return self.sample.n * np.log(left / self._squares), weights


def _with_term(site: Site, term: Term, weight: float) -> Sum:
    return site.rebuild(site.total.plus(term, weight))


def _commonest_factors(formula: Sum) -> list[Term]:
    """The two functions without a free number that a formula has most often."""
    factors = (
        wrapped(f.function, f.inner)
        for term in formula.walk()
        for f in term.factors
        if f.function != IDENTITY
    )
    return [term for term, _ in Counter(term for term in factors if not has_free(term)).most_common(2)]


def _fixed_part(term: Term) -> Term:
    """A term less the powers and factors that hold a free number."""
    powers = tuple((j, k) for j, k in term.powers if not isinstance(k, Free))
    return Term(powers, tuple(factor for factor in term.factors if not has_free(Term((), (factor,)))))


def loosened(total: Sum, grammar: Grammar, is_outer: bool = True) -> Sum:
    """The formula with an intercept, and every exponent of a column and every scale of a function set free.

    From there a fit can move to other whole exponents, all at once.
    """
    terms = []
    for term in total.terms:
        powers = monomial((j, Free(k) if grammar.can_raise(j) else k) for j, k in term.powers).powers
        terms.append(Term(powers, tuple(_loosened_factor(factor, grammar) for factor in term.factors)))
    return Sum(tuple(terms), total.weights, Free(total.constant) if is_outer else total.constant)


def _loosened_factor(factor: Factor, grammar: Grammar) -> Factor:
    inner = loosened(factor.inner, grammar, is_outer=factor.function in WAVES)
    if factor.function != IDENTITY or not isinstance(inner.constant, Free):
        inner = inner._replace(weights=tuple(map(Free, inner.weights)))
    return factor._replace(inner=inner)
