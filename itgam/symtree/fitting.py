"""Run either search on arrays, and finish its formulas on all rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.budget import Budget, OutOfBudgetError
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.reading import monic
from itgam.symtree.expression.terms import Sum, Term
from itgam.symtree.front import Front
from itgam.symtree.judge import Judge
from itgam.symtree.likelihood import Likelihood
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.score import Score
from itgam.symtree.numerics.snapping import snapped_weights
from itgam.symtree.paper.search import IMPROVEMENT, Node, PaperSearch, PaperSettings
from itgam.symtree.search import search
from itgam.symtree.state import SearchOptions, SearchState
from itgam.symtree.verdict import Verdict, has_rival, verdict_on


class Findings(NamedTuple):
    """What a search found.

    Attributes
    ----------
    formulas : list of Sum
        The best of each size, the smallest first.
    scores : list of float
    chosen : int
        The position of the best of them.
    stopped : str or None
        What ended the search early, if anything did.
    judge : Judge
        It holds the rows, with the weights under which the chosen formula was fitted.
    verdict : {"exact", "law", "approximation"}
        On the chosen formula.
    """

    formulas: list[Sum]
    scores: list[float]
    chosen: int
    stopped: str | None
    judge: Judge
    verdict: Verdict


def search_beam(sample: Sample, grammar: Grammar, budget: Budget, options: SearchOptions) -> Findings:
    """The default search. Lower scores are better."""
    state = SearchState(sample.spanning(tuning.SEARCH_ROWS), grammar, budget, options)
    stopped = _until_stopped(partial(search, state))
    front = state.front
    if sample.n > state.rows.n:
        front = Front(front.judge.on(state.noise.applied_to(sample) if state.noise else sample))
        for formula in state.front.formulas:
            scored = front.judge.fitted(formula, hasty=True)
            front.keep(scored)
            # One term that the other rows show to be wild must not take the whole formula with it.
            for position in range(len(formula.terms)) if not front.judge.is_allowed(scored) else ():
                front.keep(front.judge.fitted(formula.without(position), hasty=True))
    best, judge = front.best, front.judge
    kept = [
        one for size, one in sorted(front.by_size.items()) if size <= best.formula.size or not best.is_exact
    ]
    formulas, verdict = [scored.formula for scored in kept], verdict_on(best.formula, judge)
    chosen = kept.index(best)
    if verdict == "approximation":
        chosen = _readable(formulas, list(map(judge.sample.unexplained, formulas)), chosen)
    elif verdict == "law" and has_rival(best.formula, state.front.contenders, judge):
        verdict = "approximation"
    formulas = [_snapped(formula, judge) for formula in formulas]
    return Findings(formulas, [scored.score for scored in kept], chosen, stopped, judge, verdict)


def search_likelihood(
    likelihood: Likelihood, grammar: Grammar, budget: Budget, options: SearchOptions
) -> Findings:
    """The default search under another likelihood than the normal. Lower scores are better."""
    options = replace(options, reweight=False)
    state_on = partial(SearchState, grammar=grammar, budget=budget, options=options)
    best = null = likelihood.null
    # The working response misjudges formulas far from the pilot, and the plain ones must not be lost to that.
    plain = likelihood.linear_path(grammar.max_terms)
    state = state_on(likelihood.working_part(best, tuning.SEARCH_ROWS))

    def run() -> None:
        nonlocal best, state
        best = likelihood.pilot(state_on)
        # Near a strong pilot, the working response understates how far the constant is behind.
        scores = [
            likelihood.score(formula, state.front.judge.score, best) for formula in [null, best, *plain]
        ]
        has_signal = min(scores) < scores[0]
        for _ in range(tuning.LIKELIHOOD_ROUNDS):
            working, earlier = likelihood.working(best), state.front.formulas
            rows = likelihood.informative_rows(best)
            state = state_on(
                likelihood.working_part(best, tuning.SEARCH_ROWS),
                options=replace(options, informative_rows=rows, has_signal=has_signal),
            )
            for formula in [best, *earlier]:
                state.front.offer(formula)
            search(state)
            best = min(best, likelihood.maximised(state.front.best.formula, best), key=likelihood.deviance)
            if np.std(np.log(likelihood.working(best).weights / working.weights)) < tuning.NEW_WEIGHTS / 2:
                return

    stopped = _until_stopped(run)
    score = state.front.judge.score
    found = [
        likelihood.maximised(formula, best if formula.terms else null) for formula in state.front.formulas
    ]
    found += [*plain, best]
    by_size: dict[int, tuple[float, Sum]] = {}
    for formula in found:
        value = likelihood.score(formula, score, best)
        is_allowed = all(grammar.allows(term) and grammar.is_safe(term) for term in formula.terms)
        is_usable = not formula.terms or (value < np.inf and is_allowed)
        if is_usable and (formula.size not in by_size or value < by_size[formula.size][0]):
            by_size[formula.size] = value, formula
    scores, formulas = map(list, zip(*(by_size[size] for size in sorted(by_size)), strict=True))
    chosen = int(np.argmin(scores))
    judges = [state.front.judge.on(likelihood.working(formula)) for formula in formulas]
    verdict = verdict_on(formulas[chosen], judges[chosen])
    if verdict == "law" and has_rival(formulas[chosen], state.front.contenders + formulas, judges[chosen]):
        verdict = "approximation"
    return Findings(list(map(_snapped, formulas, judges)), scores, chosen, stopped, judges[chosen], verdict)


def search_paper(
    sample: Sample, grammar: Grammar, budget: Budget, start: Sequence[Term], settings: PaperSettings
) -> Findings:
    """The paper's search. The score is 1/(1 + MAE), so higher is better."""
    best: dict[int, tuple[float, Node]] = {}

    def record() -> None:
        for node, error in PaperSearch(sample, grammar, settings, budget).nodes(start):
            if len(node) not in best or error < best[len(node)][0] * IMPROVEMENT:
                best[len(node)] = error, node

    stopped = _until_stopped(record)
    if not best:
        raise KeyboardInterrupt
    errors, nodes = zip(*(best[size] for size in sorted(best)), strict=True)
    chosen = next(i for i, error in enumerate(errors) if error * IMPROVEMENT <= min(errors))
    formulas, scores = list(map(sample.fit, nodes)), [1 / (1 + error) for error in errors]
    judge = Judge(Score(sample), grammar)
    return Findings(formulas, scores, chosen, stopped, judge, verdict_on(formulas[chosen], judge))


def _readable(formulas: list[Sum], unexplained: list[float], best: int) -> int:
    """The position of the shortest formula with nearly the best R², or nearly the error of a precise one."""
    is_precise = unexplained[best] <= tuning.PRECISE
    most = (
        tuning.PRECISE_SLACK * unexplained[best] if is_precise else unexplained[best] + tuning.LEAST_R2_GAIN
    )
    for position, formula in enumerate(formulas[:best]):
        if formula.size >= tuning.EASY_TERMS and unexplained[position] < most:
            return position
    return best


def _snapped(formula: Sum, judge: Judge) -> Sum:
    """The formula with simple weights, unless that moves a pole into the range of the rows."""
    snapped = snapped_weights(monic(formula), judge.sample)
    is_safe = judge.grammar.is_safe
    return snapped if all(map(is_safe, snapped.terms)) or not all(map(is_safe, formula.terms)) else formula


def _until_stopped(run: Callable[[], None]) -> str | None:
    try:
        run()
    except OutOfBudgetError as limit:
        return str(limit)
    except KeyboardInterrupt:
        return "Ctrl-C"
    return None
