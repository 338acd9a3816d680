"""A GAM written as a formula."""

import os
import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column, date_names
from itgam.data.frames import prediction_frame
from itgam.data.sources import covered, shown_value
from itgam.errors import InputError, NoveltyWarning
from itgam.gam.evaluation import Predictor, prediction_table, table_metrics
from itgam.gam.families.links import IDENTITY
from itgam.gam.model import FittedGAM
from itgam.gam.novelty import novelty_warning
from itgam.gam.response import Response
from itgam.hybrid.pieces import Piece, name_text
from itgam.metrics import LABELS
from itgam.records.writing import save
from itgam.schema import stored
from itgam.summary import Summary, notebook_display
from itgam.symtree.expression.export import to_latex, to_sympy
from itgam.symtree.expression.terms import Sum
from itgam.symtree.expression.text import sum_text
from itgam.symtree.inputs import named_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DIGITS_OF_A_CONSTANT = 4


@stored(
    "GAMFormula",
    *(
        "response",
        "intercept",
        "pieces",
        "terms_",
        "scores_",
        "curves_",
        "n_features_in_",
        "feature_names_in_",
    ),
)
@dataclass(eq=False, repr=False)
class GAMFormula:
    """What ``to_formula()`` returns: an intercept and an expression for each feature, under the GAM's link.

    Attributes
    ----------
    terms_ : DataFrame
        For each feature, its ``formula`` and how closely that follows the GAM's term over the training rows:
        the root mean square ``distance`` in half-widths of the 95% band, the share of rows ``within_band``,
        and the ``loss``, the share of the null deviance that it is expected to cost in new rows. It
        ``follows`` at a distance of at most 1 and a loss of at most 0.002. Beyond the range that the feature
        is ``held_within``, the formula has its value at the nearest end.
    scores_ : DataFrame
        The metrics of the GAM and of the formula, on the training rows and on any test rows.
    curves_ : DataFrame
        The GAM's effects, with the ``formula`` beside each.
    """

    response: Response
    intercept: float
    pieces: tuple[Piece, ...]
    terms_: pd.DataFrame
    scores_: pd.DataFrame
    curves_: pd.DataFrame

    save = save
    _repr_mimebundle_ = notebook_display

    def __repr__(self) -> str:
        return self.text(digits=self.digits, clip=False)

    @property
    def digits(self) -> int | None:
        """The significant digits that reproduce the predictions, with which it is shown. None is all."""
        return self.pieces[0].formula.digits if self.pieces else _DIGITS_OF_A_CONSTANT

    @property
    def n_terms_(self) -> int:
        """The number of terms, not counting the intercept."""
        return sum(
            piece.formula.n_terms + len(piece.codes) + (piece.missing is not None) for piece in self.pieces
        )

    @property
    def columns(self) -> list[Column]:
        """The input columns that a prediction needs."""
        return self.response.needed_with(piece.source for piece in self.pieces)

    def predict(self, X: Any) -> np.ndarray:
        """The expected target, or for a classifier's formula the likelier class."""
        frame = prediction_frame(self, X)
        predicted = self.response.predict(self._with_warning(frame))
        return predicted * self.response.n_trials(frame) if self.response.trials else predicted

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class."""
        eta = self._with_warning(prediction_frame(self, X))
        return self.response.probabilities(self.response.family.link.inverse(eta))

    def _with_warning(self, frame: pd.DataFrame) -> Floats:
        """The linear predictor. A warning names the rows that are unlike those of training."""
        eta = self.linear_predictor(frame)
        if novelties := [novelty for piece in self.pieces for novelty in piece.novelties(frame)]:
            warnings.warn(novelty_warning(novelties, frame), NoveltyWarning, stacklevel=3)
        return eta

    def linear_predictor(self, frame: pd.DataFrame) -> Floats:
        """The formula under the link. Where a piece is undefined, an error names it and the rows."""
        is_strict = any(piece.average is None for piece in self.pieces)
        eta = self.intercept + self.response.offsets(frame, allow_unexposed=not is_strict)
        for piece in self.pieces:
            part = piece.effect(frame)
            if not np.isfinite(part).all():
                raise InputError(
                    f"{piece.formula!r} is undefined in {named_rows(frame.index, ~np.isfinite(part))}, "
                    f"where {piece.source.name} is missing or out of range. Correct or drop those rows."
                )
            eta += part
        return eta

    def text(self, *, digits: int | None = None, clip: bool = True) -> str:
        """The expected target as plain text, with constants to `digits` significant digits or in full.

        With `clip`, each feature is held within its range by min and max, as in `predict`. Without it the
        formula is shorter, and right only inside those ranges.
        """
        parts = [sum_text(Sum(constant=self.intercept), [], digits)]
        for piece in self.pieces:
            part = piece.text(digits, clip)
            for code, value in piece.codes.items():
                level = sum_text(Sum(constant=value), [], digits)
                part = f"({level} if {piece.source.name} is {shown_value(piece.source, code)} else {part})"
            if piece.missing is not None:
                level = sum_text(Sum(constant=piece.missing), [], digits)
                part = f"({level} if {piece.source.name} is missing else {part})"
            parts += [part] * (part != "0")
        for column, form in ((self.response.offset, "{}"), (self.response.exposure, "log({})")):
            parts += [form.format(name_text(column.name))] if column else []
        total = parts[0] + "".join(f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in parts[1:])
        return self.response.family.link.inverse_text.format(total)

    def sympy(self, *, digits: int | None = None, link: bool = False, clip: bool = True) -> Any:
        """The expected target as a SymPy expression, or with `link` the linear predictor.

        Symbols are the column names. ``name[level]`` is 1 in the rows with that level, ``name[missing]`` is
        true where the feature is missing, and ``name[-999]`` at that code. A date counts days since 1970.
        A date's parts, such as ``season(name)``, are symbols. `clip` is as in `text`.
        """
        import sympy

        total = to_sympy(Sum(constant=self.intercept), [], digits)
        for piece in self.pieces:
            part = piece.sympy(digits, clip)
            for code, value in piece.codes.items():
                is_code = sympy.Symbol(f"{piece.source.name}[{shown_value(piece.source, code)}]")
                part = sympy.Piecewise((to_sympy(Sum(constant=value), [], digits), is_code), (part, True))
            if piece.missing is not None:
                is_missing = sympy.Symbol(f"{piece.source.name}[missing]")
                part = sympy.Piecewise(
                    (to_sympy(Sum(constant=piece.missing), [], digits), is_missing), (part, True)
                )
            total += part
        for column, form in ((self.response.offset, sympy.Id), (self.response.exposure, sympy.log)):
            total += form(sympy.Symbol(column.name)) if column else 0
        return total if link else self.response.family.link.inverse_expression(total)

    def latex(self, *, digits: int | None = None, link: bool = False, clip: bool = True) -> str:
        """The expression of `sympy` as LaTeX for math mode."""
        return to_latex(self.sympy(digits=digits, link=link, clip=clip))

    def export(
        self, to: str, path: str | os.PathLike[str] | None = None, *, X: Any = None, overwrite: bool = False
    ) -> Any:
        """The formula in another language, exactly. See `itgam.GAMRegressor.export`."""
        from itgam.export import export
        from itgam.export.formulas import gam_formula_program

        rows = None if X is None else prediction_frame(self, X)
        return export(partial(gam_formula_program, self), to, path, rows, overwrite)

    def summary(self) -> Summary:
        """The formula, how closely it follows each term, and what it loses."""
        terms = self.terms_.drop(columns="formula")
        notes = [
            f"No short formula follows the effect of {name}. The one that is used {_cost(row.get('loss'))}."
            for name, row in terms[~terms["follows"].astype(bool)].iterrows()
        ]
        if any(piece.held for piece in self.pieces):
            notes.append(
                "Beyond the range that a feature is held within, take the nearest end of that range."
            )
        metric = next(name for name in ("auc", "mean_deviance", "rmse") if name in self.scores_)
        for rows, scores in self.scores_.groupby("rows", sort=False):
            gam, formula = scores[metric]
            notes.append(
                f"{LABELS[metric]} on the {rows} rows: {formula:.4g}, against {gam:.4g} for the GAM."
            )
        return Summary.of([self.equation()], terms, notes)

    def equation(self) -> str:
        """The formula with its left-hand side."""
        response = self.response
        target = f"P({response.name} = {response.classes[1]})" if response.classes else response.name
        target += f"/{response.trials.name}" if response.trials else ""
        return f"{target} = {self!r}"

    def plot(self) -> "Figure":
        """Draw each expression over the effect that it stands for."""
        from itgam.plots import plot_effects

        return plot_effects(self.curves_, scale=self.response.scale_name, dates=date_names(self.columns))

    def covers(self, frame: pd.DataFrame) -> Bools:
        """Which rows the formula is defined on."""
        rows = np.ones(len(frame), dtype=bool)
        for piece in self.pieces:
            if piece.average is None:
                rows &= covered(piece.source, frame, missing=piece.missing is not None)
            rows[rows] = np.isfinite(piece.effect(frame[rows]))
        return rows

    def score_beside(self, model: FittedGAM, X: Any, y: Any) -> None:
        """Add to `scores_` the metrics of the formula and its GAM, on the test rows that both can predict."""
        frame = prediction_frame(self, X)
        rows = self.covers(frame)
        models: dict[str, Predictor] = {"GAM": model, "formula": self}
        scores = []
        for name, one in models.items():
            table = prediction_table(one, frame, y, rows)
            deviance = mean_deviance(
                model, *(table[column].to_numpy() for column in ("observed", "link", "weight"))
            )
            scores.append(
                {"rows": "test", "model": name, **table_metrics(table, self.response.family), **deviance}
            )
        self.add_scores(pd.DataFrame(scores))

    def add_scores(self, scores: pd.DataFrame) -> None:
        """Add rows to `scores_`."""
        self.scores_ = pd.concat([self.scores_, scores], ignore_index=True)


def mean_deviance(model: FittedGAM, y: Floats, eta: Floats, weights: Floats) -> dict[str, float]:
    """That metric for counts, amounts and shares, whose squared errors are ruled by a few large rows."""
    family = model.response.family
    if model.response.classes or family.link is IDENTITY:
        return {}
    return {"mean_deviance": float(family.deviance(y, eta, weights, model.shape) / weights.sum())}


def _cost(loss: float | None) -> str:
    """What a formula that does not follow its term loses. An older model file does not hold that."""
    if loss is None:
        return "is the nearest"
    return f"loses about {loss:.2%} of the null deviance" if loss else "leaves its band, but predicts as well"
