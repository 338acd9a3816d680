"""The scikit-learn estimator for symbolic regression."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from itgam.arrays import Floats
from itgam.data.columns import describe_columns
from itgam.data.frames import prediction_frame, training_frame
from itgam.data.targets import sample_weights, target_series
from itgam.errors import InputError, unknown_name
from itgam.estimators.formula_export import export
from itgam.progress import progress_bar
from itgam.records.writing import save
from itgam.schema import stored
from itgam.summary import Summary, notebook_display
from itgam.symtree.budget import Budget
from itgam.symtree.fitting import Outcome, search_beam, search_paper
from itgam.symtree.formula import Formula
from itgam.symtree.inputs import Variable, checked_target, feature_matrix, features_of, standard_sample
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.paper.search import PaperSettings
from itgam.symtree.settings import check_width, checked_settings, grammar_for, start_for
from itgam.symtree.tables import equations_table, terms_table

_STOPPED = "The search was stopped by {}. The formula is the best found until then."

# Finding the loaded libraries takes longer than a small fit, so it is done once.
_thread_pools = cache(ThreadpoolController)


@stored(
    "SymTreeRegressor",
    *("formula_", "formulas_", "equations_", "terms_", "n_terms_", "target_name_", "left_out_", "n_dropped_"),
    *("reweighted_", "n_nodes_", "stopped_", "n_features_in_", "feature_names_in_"),
)
@dataclass(repr=False, eq=False)
class SymTreeRegressor(RegressorMixin, BaseEstimator):
    """Find a short formula for a target: an intercept plus Σ wᵢ·tᵢ(∏ xⱼ^kᵢⱼ), or a wider form.

    The same data and settings give the same formula, unless `max_time` or Ctrl-C ends the search. Either
    keeps the best formula so far.

    Parameters
    ----------
    search : {"beam", "paper"}
        ``"beam"`` weighs error against length, and suits noisy data. ``"paper"`` is the algorithm of
        de França (2018).
    max_terms : int, optional
        The most terms, counting those inside brackets and not the intercept. 10, or 100 for ``"paper"``.
    functions : sequence, optional
        The transformations: names, functions of an array, or `Function` objects. By default sin, cos, tan,
        sqrt, log and log1p, and for ``"beam"`` also exp, tanh and asin. With sqrt among them, ``"beam"``
        gives positive columns half-integer exponents.
    exponent_range : (int, int), optional
        The least and the greatest exponent. (-8, 8), or unbounded for ``"paper"``.
    wide_forms : bool
        Whether ``"beam"`` may go beyond plain IT terms, to products, inner constants and ratios.
    start_terms : sequence, optional
        Terms to start from, such as ``["x", {"x": 2, "y": -1}, ("sin", "t")]``. The search may drop them.
    keep : sequence of str, optional
        Columns to use though they look like row numbers or identifiers.
    poles : {"exact", "never", "always"}, optional
        When a term may be unbounded inside the range of the training rows. ``"exact"``, the default for
        ``"beam"``, allows it only in a formula that fits exactly. ``"paper"`` has ``"always"``.
    reweight : bool
        Whether ``"beam"`` may weight the rows when its errors plainly grow with the target. It does so only
        where that gives a shorter formula.
    beam_width : int
        How many formulas of each size ``"beam"`` keeps.
    paper_settings : PaperSettings, optional
        τ, minI, minT, the depth and the folds of ``"paper"``.
    max_nodes : int, optional
        A budget of nodes. None for ``"beam"``, which ends by itself, and 500 for ``"paper"``.
    max_time : float, optional
        A budget of seconds for the search.
    verbose : bool, optional
        Whether to show progress. By default it is shown in a terminal or a notebook.

    Attributes
    ----------
    formula_ : Formula
        The chosen formula.
    n_terms_ : int
        Its number of terms, not counting the intercept.
    terms_ : DataFrame
        Its ``term``, ``weight`` and ``std_error``. The errors take the form as given, so they are optimistic.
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

    search: str = "beam"
    _: KW_ONLY
    max_terms: int | None = None
    functions: Sequence[Any] | None = None
    exponent_range: tuple[float, float] | None = None
    wide_forms: bool = True
    start_terms: Sequence[Any] | None = None
    keep: Sequence[str] | None = None
    poles: str | None = None
    reweight: bool = True
    beam_width: int = 4
    paper_settings: PaperSettings | None = None
    max_nodes: int | None = None
    max_time: float | None = None
    verbose: bool | None = None

    save = save
    export = export
    _repr_mimebundle_ = notebook_display

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for formulas.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            Text columns become indicators, and dates become days since 1970. No value may be missing.
        y : array of shape (rows,)
            Rows where it is missing are dropped, with a warning.
        sample_weight : array of shape (rows,), optional
            Proportional to the inverse of each row's variance. Only the ratios matter.

        Returns
        -------
        self
        """
        settings = checked_settings(self.get_params(deep=False))
        features, sample = self._read(X, y, sample_weight)
        # The matrices are small, and BLAS threads would cost more than they save.
        with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
            outcome = self._search(settings, features, sample)
            self.formulas_ = {total.size: Formula(total, features) for total in outcome.formulas}
            self.formula_ = Formula(outcome.formulas[outcome.chosen], features)
            self.equations_ = equations_table(outcome, sample, self.formula_.names)
            self.terms_ = terms_table(self.formula_.total, outcome.sample, self.formula_.names)
        self.n_terms_, self.stopped_ = self.formula_.n_terms, outcome.stopped
        self.reweighted_ = outcome.sample is not sample
        if outcome.stopped:
            warnings.warn(_STOPPED.format(outcome.stopped), ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any, n_terms: int | None = None) -> Floats:
        """The formula's value on each row. Where a term is undefined, an error names it and the rows.

        Parameters
        ----------
        X : DataFrame or array
        n_terms : int, optional
            Use that row of `equations_` in place of the chosen one.

        Returns
        -------
        ndarray of shape (rows,)
        """
        formula, frame = self._formula(n_terms), prediction_frame(self, X)
        if not hasattr(self, "feature_names_in_"):
            # An array must hold every column, and scikit-learn expects all of them to be checked.
            feature_matrix(formula.features, frame)
        return formula.predict(frame)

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

        Returns
        -------
        sympy.Expr
        """
        return self._formula(n_terms).sympy(digits)

    def latex(self, n_terms: int | None = None, *, digits: int | None = None) -> str:
        """The formula as LaTeX for math mode. The parameters are those of `sympy`."""
        return self._formula(n_terms).latex(digits)

    def summary(self) -> Summary:
        """The formula, its weights with their standard errors, and whatever should be known about it."""
        formula, fit = self.text(digits=4), self.equations_[self.equations_["chosen"]].iloc[0]
        headline = [
            f"{self.target_name_} = {formula}",
            f"With {self.n_terms_} term{'s' * (self.n_terms_ != 1)}, it has R² {fit['r2']:.4f} and RMSE "
            f"{fit['rmse']:.4g} on the training rows.",
        ]
        notes = ["The standard errors are optimistic, because the same rows were used to find the terms."]
        notes += [f"Left out {name}: {why}." for name, why in self.left_out_.items()]
        if self.n_dropped_:
            notes.append(f"Dropped {self.n_dropped_:,} rows with no target.")
        if self.reweighted_:
            notes.append("The errors grow with the target, so the rows were weighted to match.")
        if self.stopped_:
            notes.append(_STOPPED.format(self.stopped_))
        return Summary.of(headline, self.terms_, notes)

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

    def _read(self, X: Any, y: Any, sample_weight: Any) -> tuple[tuple[Variable, ...], Sample]:
        frame = training_frame(self, X)
        y = target_series(y, frame)
        target, weights = checked_target(y), sample_weights(sample_weight, frame)
        self.target_name_ = str(y.name)
        self.n_dropped_ = int(np.isnan(target).sum())
        kept = ~np.isnan(target) & (weights > 0)
        if not kept.any():
            raise InputError("No row has both a target and a weight: y is missing (NaN) in all that count.")
        if self.n_dropped_:
            warnings.warn(f"Dropped {self.n_dropped_:,} of {len(frame):,} rows with no target.", stacklevel=3)
        frame = frame[kept]
        columns, self.left_out_ = describe_columns(frame, keep=self._kept_columns(frame), target=target[kept])
        features = features_of(columns)
        check_width(features, len(frame))
        rows = feature_matrix(features, frame), target[kept], weights[kept]
        # The paper's folds are unshuffled, so its rows stay as they came.
        return features, Sample(*rows) if self.search == "paper" else standard_sample(*rows)

    def _kept_columns(self, frame: pd.DataFrame) -> list[str]:
        if self.keep is None:
            return []
        names = [self.keep] if isinstance(self.keep, str) else [str(name) for name in self.keep]
        for name in names:
            if name not in frame.columns:
                raise unknown_name("column", name, frame.columns)
        return names

    def _search(self, settings: dict[str, Any], features: Sequence[Variable], sample: Sample) -> Outcome:
        grammar = grammar_for(settings, sample)
        start = start_for(self.start_terms, features, grammar, sample)
        with progress_bar(self.verbose, "Searching for a formula", "nodes") as bar:
            budget = Budget(settings["max_nodes"], self.max_time, bar.update)
            if self.search == "paper":
                outcome = search_paper(sample, grammar, budget, start, settings["paper_settings"])
            else:
                outcome = search_beam(sample, grammar, budget, start, self.beam_width, self.reweight)
        self.n_nodes_ = budget.nodes
        return outcome
