"""The scikit-learn estimators for symbolic regression."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from itgam.arrays import Floats
from itgam.data.columns import Column, first_cell
from itgam.data.frames import prediction_frame
from itgam.data.targets import two_classes
from itgam.errors import InputError, unknown_name
from itgam.estimators.formula_export import export
from itgam.estimators.inputs import column_name, given_rows
from itgam.estimators.symtree_fit import FormulaSearch
from itgam.estimators.symtree_summary import formula_summary
from itgam.records.writing import save
from itgam.schema import stored
from itgam.summary import Summary, notebook_display
from itgam.symtree.formula import Formula
from itgam.symtree.inputs import checked_target
from itgam.symtree.numerics.losses import LOSSES, Logistic
from itgam.symtree.paper.search import PaperSettings

_STORED = (
    *("formula_", "formulas_", "equations_", "terms_", "n_terms_", "verdict_", "constants_"),
    *("guesses_", "guess_formulas_", "guess_constants_", "target_name_", "left_out_", "n_dropped_"),
    *("reweighted_", "n_nodes_", "stopped_", "n_features_in_", "feature_names_in_"),
)


@dataclass(repr=False, eq=False)
class _SymTree(BaseEstimator):
    """The settings of the search, and the ways to show its result."""

    search: str = "beam"
    _: KW_ONLY
    effort: int = 1
    max_terms: int | None = None
    functions: Sequence[Any] | None = None
    exponent_range: tuple[float, float] | None = None
    wide_forms: bool = True
    start_terms: Sequence[Any] | None = None
    guesses: Sequence[Any] | None = None
    units: Mapping[str, str] | None = None
    keep: Sequence[str] | None = None
    poles: str | None = None
    beam_width: int = 4
    max_nodes: int | None = None
    max_time: float | None = None
    n_jobs: int = -1
    verbose: bool | None = None

    save = save
    export = export
    _repr_mimebundle_ = notebook_display

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def text(self, n_terms: int | None = None, *, digits: int | None = None) -> str:
        """The formula as plain text. The parameters are those of `sympy`."""
        return self._formula(n_terms).text(digits)

    def sympy(self, n_terms: int | None = None, *, digits: int | None = None) -> Any:
        """The formula as a SymPy expression, whose symbols are the column names or else x0, x1, ...

        Parameters
        ----------
        n_terms : int, optional
            Use that row of `equations_` in place of the chosen one.
        digits : int, optional
            Round the constants to this many significant digits. By default they are given in full.
            ``formula_.digits`` is the number that reproduces the predictions.

        Returns
        -------
        sympy.Expr
        """
        return self._formula(n_terms).sympy(digits)

    def latex(self, n_terms: int | None = None, *, digits: int | None = None) -> str:
        """The formula as LaTeX for math mode. The parameters are those of `sympy`."""
        return self._formula(n_terms).latex(digits)

    def summary(self) -> Summary:
        """The formula, whether it looks like a law, its weights, and whatever should be known about it."""
        check_is_fitted(self, "formula_")
        return formula_summary(self)

    def plot(self, ax: Any = None) -> Any:
        """Plot the error of each row of `equations_` against its size, and return the matplotlib figure."""
        from itgam.plots import plot_equations

        check_is_fitted(self, "equations_")
        return plot_equations(self.equations_, ax)

    def _formula(self, n_terms: int | None) -> Formula:
        check_is_fitted(self, "formula_")
        if n_terms is not None and n_terms not in self.formulas_:
            raise InputError(f"No formula has {n_terms!r} terms. The sizes are {list(self.formulas_)}.")
        return self.formula_ if n_terms is None else self.formulas_[n_terms]


@stored("SymTreeRegressor", *_STORED)
@dataclass(repr=False, eq=False, kw_only=True)
class SymTreeRegressor(RegressorMixin, _SymTree):
    """Find a short formula for a target: an intercept plus Σ wᵢ·tᵢ(∏ xⱼ^kᵢⱼ), or a wider form.

    The same data and settings give the same formula, unless `max_time` or Ctrl-C ends the search. Either
    keeps the best formula so far.

    Parameters
    ----------
    search : {"beam", "paper"}
        ``"beam"`` weighs error against length, and suits noisy data. ``"paper"`` is the algorithm of
        de França (2018).
    loss : {"squared", "robust", "poisson"}
        ``"robust"`` is Student's t, which a few wild rows do not sway. With ``"poisson"`` the target counts
        events, and the formula is the exponential of a sum.
    exposure : str, optional
        With ``"poisson"``, a column such as the time at risk, to which the counts are proportional.
    effort : int
        Each unit beyond the first adds a search of a few seconds for a law.
    max_terms : int, optional
        The most terms, counting those inside brackets and not the intercept. 10, or 100 for ``"paper"``.
    functions : sequence, optional
        The transformations: names, functions of an array, or `Function` objects. By default sin, cos, tan,
        sqrt, log and log1p, and for ``"beam"`` also exp, tanh, asin and max. With sqrt among them,
        ``"beam"`` gives any exponent to what is never negative.
    exponent_range : (int, int), optional
        The least and the greatest exponent. (-12, 12), or unbounded for ``"paper"``.
    wide_forms : bool
        Whether ``"beam"`` may go beyond plain IT terms, to products, inner constants and ratios.
    start_terms : sequence, optional
        Terms to start from, such as ``["x", "x**2/y", ("sin", "t")]``. The search may drop them.
    guesses : sequence, optional
        Formulas of your own, such as ``"Vmax*S/(Km + S)"``, to fit and score beside those found. A name that
        is no column is a free constant. A pair such as ``("a*sin(w*t)", {"w": 7})`` gives starting values.
    units : mapping, optional
        The physical unit of each column that has one, such as ``{"speed": "m/s"}``.
    target_unit : str, optional
        Needed with `units`.
    keep : sequence of str, optional
        Columns to use though they look like row numbers or identifiers.
    poles : {"law", "exact", "never", "always"}, optional
        When a term may be unbounded inside the range of the training rows. ``"law"``, the default for
        ``"beam"``, allows it only in a formula that is exact, or short and very close. ``"paper"`` has
        ``"always"``.
    reweight : bool
        Whether ``"beam"`` may weight the rows when its errors plainly grow with the target.
    beam_width : int
        How many formulas of each size ``"beam"`` keeps.
    paper_settings : PaperSettings, optional
        τ, minI, minT, the depth and the folds of ``"paper"``.
    max_nodes : int, optional
        A budget of nodes. None for ``"beam"``, which ends by itself, and 500 for ``"paper"``.
    max_time : float, optional
        A budget of seconds for the search.
    n_jobs : int
        The processes that share the `effort`. -1 is one for each core. The result does not depend on it.
    verbose : bool, optional
        Whether to show progress. By default it is shown in a terminal or a notebook.

    Attributes
    ----------
    formula_ : Formula
        The chosen formula.
    n_terms_ : int
        Its number of terms, not counting the intercept.
    terms_ : DataFrame
        Its ``term``, ``weight``, ``std_error`` and ``stability``, which is the share of resamples in which
        the term beats its rivals. The errors take the form as given, so they are optimistic.
    verdict_ : {"exact", "law", "approximation"}
        Whether it fits exactly, looks like a law with noise, or is one approximation among many.
    constants_ : DataFrame or None
        With `units`, each ``constant``, its ``unit`` and what it ``multiplies``.
    guesses_, guess_constants_ : DataFrame or None
        With `guesses`, a row like those of `equations_` for each, and the estimates of their constants.
    guess_formulas_ : list of Formula
    equations_ : DataFrame
        The best formula of each size: ``n_terms``, ``rmse``, ``r2``, ``score``, ``chosen`` and ``formula``.
    formulas_ : dict
        From the number of terms to each of those formulas.
    left_out_ : dict
        The columns that could not be used, and why.
    target_name_ : str
    n_dropped_ : int
        The rows dropped for having no target.
    reweighted_ : bool
        Whether the rows were weighted for errors that grow with the target.
    n_nodes_ : int
        The nodes searched.
    stopped_ : str or None
        The budget, or ``"Ctrl-C"``, if one ended the search.
    n_features_in_ : int
    feature_names_in_ : ndarray

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 2))
    >>> SymTreeRegressor().fit(X, X[:, 0] * X[:, 1] ** 2 / 2).text()
    'x0*x1**2/2'
    """

    loss: str = "squared"
    exposure: str | None = None
    target_unit: str | None = None
    reweight: bool = True
    paper_settings: PaperSettings | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for formulas.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            Text columns become indicators, and dates become days since 1970. A column with gaps is filled
            with its median, and gets an indicator of the gaps.
        y : array of shape (rows,)
            Rows where it is missing are dropped, with a warning.
        sample_weight : array of shape (rows,), optional
            Proportional to the inverse of each row's variance. Only the ratios matter.

        Returns
        -------
        self
        """
        if str(self.loss) not in LOSSES:
            raise unknown_name("loss", self.loss, LOSSES)
        given, loss = given_rows(self, X, y, sample_weight), LOSSES[self.loss]
        target, exposure, target_unit = checked_target(given.y), None, self.target_unit
        if loss and loss.link == "log":
            _check_counts(given.y, target)
            exposure = None if self.exposure is None else Column(column_name(self, self.exposure), "number")
            target_unit = None if self.units is None else ""
        elif self.exposure is not None:
            raise InputError("An exposure is for counts. Set loss='poisson', or leave it out.")
        FormulaSearch(self, given, target, loss, exposure, target_unit).run()
        return self

    def predict(self, X: Any, n_terms: int | None = None) -> Floats:
        """The formula's value on each row.

        Where a term is undefined, an error names it and the rows. A warning names the rows that lie far
        outside the range of the training rows.

        Parameters
        ----------
        X : DataFrame or array
        n_terms : int, optional
            Use that row of `equations_` in place of the chosen one.

        Returns
        -------
        ndarray of shape (rows,)
        """
        return self._formula(n_terms).predict(prediction_frame(self, X))


@stored("SymTreeClassifier", *_STORED, "classes_")
@dataclass(repr=False, eq=False)
class SymTreeClassifier(ClassifierMixin, _SymTree):
    """Find a short formula for the log odds of the second of two classes, by the binomial likelihood.

    The parameters and attributes are those of `SymTreeRegressor`, without ``loss``, ``exposure``,
    ``target_unit``, ``reweight`` and the paper's search. `text`, `sympy` and `latex` give the probability,
    `terms_` the log odds, and the errors in `equations_` are those of the probabilities.

    Attributes
    ----------
    classes_ : ndarray
        The two labels, in sorted order.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for formulas. The parameters are those of `SymTreeRegressor.fit`, with two labels in `y`."""
        if self.search == "paper":
            raise InputError("The paper's search has no classifier. Use the default search='beam'.")
        given = given_rows(self, X, y, sample_weight)
        classes = two_classes(given.y)
        target = (given.y.to_numpy() == classes[1]).astype(float)
        FormulaSearch(self, given, target, Logistic(), None, None if self.units is None else "").run()
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any, n_terms: int | None = None) -> Floats:
        """The probability of each of `classes_`, a column each. `n_terms` picks a row of `equations_`."""
        second = self._formula(n_terms).predict(prediction_frame(self, X))
        return np.column_stack([1 - second, second])

    def predict(self, X: Any, n_terms: int | None = None) -> np.ndarray:
        """The likelier class of each row."""
        likelier = self.predict_proba(X, n_terms).argmax(axis=1)
        return self.classes_[likelier]


def _check_counts(y: pd.Series, counts: Floats) -> None:
    if (counts < 0).any():
        raise InputError(f"{first_cell(y, counts < 0)}. With loss='poisson' the target must be 0 or more.")
    if not counts.any():
        raise InputError(f"The target {y.name!r} is 0 in every row, so there is no rate to model.")
