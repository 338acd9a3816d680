"""A derived feature stays only if the best model without it is clearly worse, so plain columns win ties."""

import numpy as np
from scipy.special import chdtri

from itgam.cluster.jobs import Job, run_all
from itgam.data.sources import Pair
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, fitted_eta
from itgam.gam.table import Subset
from itgam.hybrid.derived.reasons import reason_for
from itgam.hybrid.derived.sample import LEAST_GAIN, Proposal
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import Candidate, Rules, Scorer, minus, plus
from itgam.selection.search.guided import Guide

# Of the χ² by which a pair must lead in AIC: about what it has more than one curve. The others have 1.
_DEGREES_OF_PAIR = 6
_LEAST_Z = 2  # with even noise, about what the lead in AIC implies. A lead that few rows make falls short


class Contest:
    """Among the proposals, by name, all of which are features of the `fitter`'s table."""

    def __init__(self, fitter: Fitter, rules: Rules, proposals: dict[str, Proposal], seed: int) -> None:
        self._fitter, self._rules, self._seed = fitter, rules, seed
        features = fitter.table.features
        self._proposals = {j: proposals[f.name] for j, f in enumerate(features) if f.name in proposals}

    def winners(self) -> dict[str, str]:
        """Each one's name, and a sentence on why it is there."""
        barred: set[int] = set()
        best = self._best(barred, [(j,) for j in self._proposals])
        while True:
            rivals = {j: self._rival(j, best, barred) for j in best.subset if j in self._proposals}
            if not any(rival.admissible and rival.score > best.score + 1e-12 for rival in rivals.values()):
                if not (unearned := [j for j in rivals if not self._is_earned(j, best, rivals[j])]):
                    break
                barred |= self._barred_with(max(unearned, key=lambda j: rivals[j].score), best)
            best = self._best(barred, [])
        scorer, sources = Scorer(self._fitter, self._rules), [self._proposals[j].source for j in rivals]
        paired = [column.name for source in sources if isinstance(source, Pair) for column in source.columns]
        return {
            self._proposals[j].source.name: reason_for(self._proposals[j], paired, scorer, best, rival)
            for j, rival in rivals.items()
        }

    def _rival(self, j: int, best: Candidate, barred: set[int]) -> Candidate:
        """The best model without a feature."""
        barred, without = barred | self._barred_with(j, best), minus(best.subset, j)
        # A forecast may miss that a ratio can take a pair's place, so those models are fitted in any case.
        self._fitter.fit(
            plus(without, i) for i in self._proposals if i not in barred and i not in best.subset
        )
        return self._best(barred, [without])

    def _barred_with(self, j: int, best: Candidate) -> set[int]:
        """A feature, and the unselected ones that could take its turn. A pair must also beat its ratio."""
        source, others = self._proposals[j].source, set(self._proposals) - set(best.subset)
        if isinstance(source, Pair):
            others = {i for i in others if set(self._proposals[i].source.columns) != set(source.columns)}
        return others | {j}

    def _best(self, barred: set[int], starts: list[Subset]) -> Candidate:
        scorer = Scorer(self._fitter, self._rules, frozenset(barred))
        Guide(scorer, self._seed).evaluate([starts])
        return scorer.best()

    def _is_earned(self, j: int, best: Candidate, rival: Candidate) -> bool:
        degrees = _DEGREES_OF_PAIR if isinstance(self._proposals[j].source, Pair) else 1
        if rival.fit.failure:
            return True
        if Scorer(self._fitter, self._rules).objective.gain(rival.fit, best.fit) < LEAST_GAIN:
            return False
        if rival.fit.aic - best.fit.aic < chdtri(degrees, self._rules.proposed_level):
            return False
        (z,) = run_all(self._fitter.pool, _lead, [Job("compare two fits", (best.fit, rival.fit), 0.05)])
        return z > _LEAST_Z


def _lead(design: Design, fit: Fit, rival: Fit) -> float:
    """Vuong's (1989) z: one fit's lead in deviance, in its standard errors. This runs on a worker."""
    table, shape = design.table, np.array(fit.shape)
    own, other = (
        table.family.deviances(table.y, fitted_eta(design, f), table.weights, shape) for f in (fit, rival)
    )
    lead = np.sum(other - own) - fit.scale * (fit.edf - rival.edf)
    return float(lead / (np.std(other - own) * np.sqrt(table.n_rows) + 1e-300))
