"""The program of a fitted GAM."""

from dataclasses import dataclass, field

import numpy as np

from itgam import __version__
from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.data.date_parts import DatePart
from itgam.errors import InputError
from itgam.export.language import Language, Program
from itgam.export.outputs import outputs_of
from itgam.export.r import R
from itgam.export.refit import refit_script
from itgam.export.sources import by_level, has_gap, value_of, wrapped
from itgam.export.thinning import thinned
from itgam.gam.adaptive.scales import Curve
from itgam.gam.basis import Basis, Lookup
from itgam.gam.cardinal import Tensor
from itgam.gam.contrasts import term_profile
from itgam.gam.model import FittedGAM, FittedTerm

_GRID = 2001  # where pieces may end. The error is then measured on a grid four times as fine


def gam_program(model: FittedGAM, tolerance: float, language: Language) -> Program:
    """Each curve is within `tolerance` on the link's scale, or that share of the largest effect."""
    profiles = [term_profile(term) for term in model.terms]
    ratio_name = model.response.family.ratio_name
    unit = 1.0 if ratio_name else max((profile.importance for profile in profiles), default=1.0)
    writer = _Writer(
        language, tolerance * unit, language.undefined if model.is_strict else language.number(0)
    )
    predictors = {"": model}
    if model.response.family.n_predictors > 1:
        predictors = {f" for {name}": part for name, part in model.by_class().items()}
    parts = []
    for suffix, predictor in predictors.items():
        parts.append([language.number(float(predictor.intercept))])
        for term in predictor.terms:
            effect = term.basis.times(term.coefficients[:, None])
            parts[-1].append(language.step(term.name + suffix, writer.term(term, effect)))
    novel = "no number" if model.is_strict else "the average effect"
    remarks = [
        f"A GAM from itgam {__version__}: {model.response.family.describe(model.shape)}.",
        f"A new level, or a gap where the training rows had none, gets {novel}.",
        f"Its curves are cubic pieces. The linear predictor is within {writer.error:.2g} of the model's.",
    ]
    example = {term.name: p.values[p.reference] for term, p in zip(model.terms, profiles, strict=True)}
    example |= {
        c.name: value for c, value in ((model.response.offset, 0.0), (model.response.exposure, 1.0)) if c
    }
    example |= {model.response.trials.name: 1.0} if model.response.trials else {}
    appendix = refit_script(model) if isinstance(language, R) else ""
    return Program(outputs_of(model.response, parts, language), remarks, example, appendix)


@dataclass
class _Writer:
    """Writes terms, and adds up the errors of their curves. `novel` is the effect of what is new."""

    language: Language
    tolerance: float
    novel: str
    errors: list[float] = field(default_factory=list)

    @property
    def error(self) -> float:
        """Their sum, with room for its rounding to two digits."""
        return 1.06 * sum(self.errors)

    def term(self, term: FittedTerm, effect: Basis) -> str:
        """`effect` is the term's basis with its coefficients multiplied in."""
        language, source = self.language, term.source
        gap = self.novel if effect.missing is None else language.number(effect.missing.item())
        cases = [(has_gap(source, language), gap)]
        if term.kind.is_categorical:
            return language.cases(cases, self._levels(term, effect))
        if isinstance(effect.functions, Tensor):
            return language.cases(cases, self._tensor(term, effect.functions))
        x = value_of(source, language)
        if term.kind.cycle and not isinstance(source, DatePart):
            x = wrapped(x, *term.kind.cycle, language)
        if effect.codes is not None:
            codes = zip(effect.codes.keys, effect.codes.values[:, 0], strict=True)
            cases += [(language.equal(x, code), language.number(value)) for code, value in codes]
        return language.cases(cases, self._curve(term, effect, x))

    def _levels(self, term: FittedTerm, effect: Basis) -> str:
        codes = term.level_codes
        values = dict(zip(codes, effect(codes)[:, 0], strict=True))
        return by_level(term.source, values, self.novel, self.language)

    def _tensor(self, term: FittedTerm, tensor: Tensor) -> str:
        """A sum of products of curves, or with a factor the curve of the row's level."""
        language, (first, second) = self.language, term.source.columns
        count, largest = tensor.second.width, float(np.abs(tensor.weights).max()) or 1.0
        assert isinstance(tensor.first, Curve)
        is_surface = isinstance(tensor.second, Curve)
        tolerance = self.tolerance / (2 * count if is_surface else 1)
        curves = [
            self._margin(first, tensor.first.times(tensor.weights[:, j]), tolerance) for j in range(count)
        ]
        if isinstance(tensor.second, Curve):
            self.errors.append(self.tolerance)
            shares = (
                self._margin(second, tensor.second.times(row[:, None]), tolerance / largest)
                for row in np.eye(count)
            )
            return (
                f"({' + '.join(f'{curve} * {share}' for curve, share in zip(curves, shares, strict=True))})"
            )
        assert isinstance(tensor.second, Lookup)
        self.errors.append(tolerance)
        level = language.variable(second)
        if second.kind == "category":
            codes = {name: float(code) for code, name in enumerate(second.levels)}
            level = self._step(second, language.lookup(second, codes, language.number(-1)))
        conditions = (language.equal(level, key) for key in tensor.second.keys)
        return language.cases(list(zip(conditions, curves, strict=True)), self.novel)

    def _margin(self, column: Column, curve: Curve, tolerance: float) -> str:
        pieces = thinned(lambda x: curve(x)[:, 0], curve.grid(_GRID), tolerance, True)
        return self._step(column, self.language.curve(self.language.variable(column), pieces))

    def _step(self, column: Column, expression: str) -> str:
        """A step is computed for every row, so it must be safe at a gap, where its value is not used."""
        language = self.language
        return language.step(
            column.name, language.cases([(language.is_missing(column), language.number(0))], expression)
        )

    def _curve(self, term: FittedTerm, effect: Basis, x: str) -> str:
        def function(values: Floats) -> Floats:
            return effect.functions(values)[:, 0]

        fine = term.kind.grid(term.basis, 4 * _GRID - 3)
        pieces = thinned(function, fine[::4], self.tolerance, term.kind.is_bounded)
        beyond = fine[[0, -1]] + 0.37 * np.ptp(fine) * np.array([-1, 1])
        if not term.kind.cycle and np.abs(pieces(beyond) - function(beyond)).max() > self.tolerance:
            raise InputError(f"The curve of {term.name!r} cannot be exported: it bends beyond the data.")
        self.errors.append(float(np.abs(pieces(fine) - function(fine)).max()))
        return self.language.curve(x, pieces)
