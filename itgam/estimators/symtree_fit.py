"""From a checked table to the fitted attributes of a SymTree estimator."""

import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from itgam.arrays import Floats
from itgam.data.columns import Column, describe_columns
from itgam.data.frames import input_names
from itgam.estimators.inputs import Given, column_names
from itgam.estimators.symtree_summary import STOPPED
from itgam.progress import progress_bar
from itgam.symtree.budget import Budget
from itgam.symtree.expression.numbers import frozen
from itgam.symtree.expression.reading import familiar
from itgam.symtree.expression.rounding import digits_needed, rounded
from itgam.symtree.expression.terms import Sum
from itgam.symtree.fitting import Findings, search_beam, search_likelihood, search_paper
from itgam.symtree.formula import Formula, log_exposure
from itgam.symtree.guesses import Guess
from itgam.symtree.inputs import feature_matrix, features_of, standard_rows
from itgam.symtree.likelihood import Likelihood
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.losses import Loss
from itgam.symtree.settings import (
    check_width,
    checked_settings,
    grammar_for,
    guesses_for,
    start_for,
    units_for,
)
from itgam.symtree.stability import stability
from itgam.symtree.state import SearchOptions
from itgam.symtree.tables import constants_table, formulas_table, terms_table

# Finding the loaded libraries takes longer than a small fit, so it is done once.
_thread_pools = cache(ThreadpoolController)


class FormulaSearch:
    """One fit of a SymTree estimator. Its settings and its table are checked here, before any search.

    Parameters
    ----------
    model
        The estimator, whose attributes `run` sets.
    given : Given
    target : ndarray
        The target as numbers.
    loss : Loss or None
        None is squared error.
    exposure : Column or None
    target_unit : str or None
        That of the formula under its link.
    """

    def __init__(
        self,
        model: Any,
        given: Given,
        target: Floats,
        loss: Loss | None,
        exposure: Column | None,
        target_unit: str | None,
    ) -> None:
        self.model, self.given, self.exposure = model, given, exposure
        self.settings = checked_settings(model.get_params(deep=False))
        frame, weights = given.frame, given.weights
        inputs = frame.drop(columns=exposure.name) if exposure else frame
        columns, self.left_out = describe_columns(inputs, keep=column_names(model, model.keep), target=target)
        self.features = features_of(columns, frame)
        check_width(self.features, len(frame))
        X, offset = feature_matrix(self.features, frame), log_exposure(exposure, frame)
        # The paper's folds are unshuffled, so its rows stay as they came.
        if model.search != "paper":
            kept, weights = standard_rows(X, [target, offset], weights)
            X, target, offset = X[kept], target[kept], offset[kept]
        self.rows, self.offset = Sample(X, target, weights), offset
        self.likelihood = loss and Likelihood(loss, self.rows, offset)
        units = units_for(model.units, target_unit, self.features, input_names(model))
        self.grammar = grammar_for(self.settings, self.rows, units)

    def run(self) -> None:
        """Search, and set the estimator's attributes."""
        model = self.model
        guesses = guesses_for(model.guesses, self.features, self.grammar.functions)
        # The matrices are small, and BLAS threads would cost more than they save.
        with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
            # A guess that cannot be fitted should fail before the search and not after it.
            for guess in guesses:
                self._fitted(guess, self.rows)
            findings = self._search()
            self._describe(findings)
            self._describe_guesses(guesses, findings)
        model.target_name_, model.n_dropped_ = str(self.given.y.name), self.given.n_dropped
        model.left_out_, model.stopped_ = self.left_out, findings.stopped
        if findings.stopped:
            warnings.warn(STOPPED.format(findings.stopped), ConvergenceWarning, stacklevel=3)

    def _search(self) -> Findings:
        model, grammar = self.model, self.grammar
        start = start_for(model.start_terms, self.features, grammar, self.rows)
        options = SearchOptions(
            start, model.beam_width, self.settings.get("reweight", False), model.effort, model.n_jobs
        )
        with progress_bar(model.verbose, "Searching for a formula", "nodes") as bar:
            budget = Budget(self.settings["max_nodes"], model.max_time, bar.update)
            if model.search == "paper":
                findings = search_paper(self.rows, grammar, budget, start, self.settings["paper_settings"])
            elif self.likelihood:
                findings = search_likelihood(self.likelihood, grammar, budget, options)
            else:
                findings = search_beam(self.rows, grammar, budget, options)
        model.n_nodes_ = budget.nodes
        return findings

    def _describe(self, findings: Findings) -> None:
        model, sample, chosen = self.model, findings.judge.sample, findings.formulas[findings.chosen]
        formulas = [self._formula(total, sample) for total in findings.formulas]
        model.formulas_ = {formula.n_terms: formula for formula in formulas}
        model.formula_, model.n_terms_, model.verdict_ = (
            formulas[findings.chosen],
            chosen.size,
            findings.verdict,
        )
        model.equations_ = formulas_table(formulas, findings.scores, self.rows, self.offset)
        model.equations_.insert(4, "chosen", np.arange(len(formulas)) == findings.chosen)
        model.terms_ = terms_table(chosen, model.formula_, sample)
        if model.search != "paper":
            model.terms_["stability"] = np.r_[np.nan, stability(chosen, findings.judge)]
        model.constants_ = self.grammar.units and constants_table(model.formula_, self.grammar.units)
        model.reweighted_ = not self.likelihood and sample is not self.rows and findings.verdict != "exact"

    def _describe_guesses(self, guesses: Sequence[Guess], findings: Findings) -> None:
        """Fit the user's formulas under the weights and the score that the search ended with."""
        model, judge = self.model, findings.judge
        totals = [self._fitted(guess, judge.sample) for guess in guesses]
        model.guess_formulas_ = [self._formula(total, judge.sample) for total in totals]
        model.guesses_ = model.guess_constants_ = None
        if not guesses:
            return
        scores, constants = [], []
        for guess, total in zip(guesses, totals, strict=True):
            if self.likelihood:
                scores.append(self.likelihood.score(total, judge.score, findings.formulas[findings.chosen]))
            else:
                scores.append(judge.scored(judge.tidy(total)).score)
            errors = guess.standard_errors(
                self.likelihood.working(total) if self.likelihood else judge.sample
            )
            constants += [(guess.written.text, name, guess.values[name], errors[name]) for name in errors]
        model.guesses_ = formulas_table(model.guess_formulas_, scores, self.rows, self.offset)
        model.guesses_.insert(0, "guess", [guess.written.text for guess in guesses])
        model.guess_constants_ = pd.DataFrame(
            constants, columns=["guess", "constant", "estimate", "std_error"]
        )

    def _fitted(self, guess: Guess, sample: Sample) -> Sum:
        if not self.likelihood:
            return guess.fitted(sample)
        return guess.fitted(
            self.likelihood.working(self.likelihood.iterated(guess.fitted, self.likelihood.null))
        )

    def _formula(self, total: Sum, sample: Sample) -> Formula:
        """A finished formula, with the digits that it needs under the user's weights and the search's."""
        total, digits = familiar(frozen(total)), []
        for rows in [sample] if self.likelihood else dict.fromkeys([sample, self.rows]):
            spread = np.sqrt(np.mean(rows.target**2))
            error = np.sqrt(np.mean(rows.residuals(total) ** 2))
            digits.append(digits_needed(partial(_residuals_as_printed, total, rows), spread, error))
        link = self.likelihood.loss.link if self.likelihood else "identity"
        return Formula(total, self.features, max(digits), link, self.exposure)


def _residuals_as_printed(total: Sum, rows: Sample, digits: int) -> Floats:
    return rows.residuals(rounded(total, digits))
