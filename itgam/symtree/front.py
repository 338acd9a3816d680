"""The best formula of each size."""

from itgam.symtree import tuning
from itgam.symtree.expression.terms import Sum
from itgam.symtree.judge import Judge, Scored
from itgam.symtree.verdict import has_idle_weight, is_series


class Front:
    """Keeps the best formula of each size that its judge allows.

    Parameters
    ----------
    judge : Judge

    Attributes
    ----------
    by_size : dict
        From the number of terms to a `Scored`. It always holds the constant.
    contenders : list of Sum
        The formulas that came near the best of their time. The verdict looks among them for a rival.
    """

    def __init__(self, judge: Judge) -> None:
        self.judge, self.sample = judge, judge.sample
        self.by_size = {0: judge.scored(self.sample.fit([]))}
        self.contenders: list[Sum] = []

    @property
    def best(self) -> Scored:
        """The formula with the lowest score."""
        return min(self.by_size.values(), key=lambda scored: scored.score)

    @property
    def formulas(self) -> list[Sum]:
        """The formulas, the smallest first."""
        return [scored.formula for _, scored in sorted(self.by_size.items())]

    @property
    def is_solved(self) -> bool:
        """Whether the best formula is exact, and is neither a series nor a shorter law in disguise."""
        formula, _, is_exact = self.best
        return is_exact and not is_series(formula, self.sample) and not has_idle_weight(formula, self.sample)

    def offer(self, formula: Sum) -> Scored:
        """Fit a formula, simplify it if it shows promise, and keep it if it earns a place."""
        scored = self.judge.fitted(formula)
        self.keep(scored)
        to_beat = min(other.score for size, other in self.by_size.items() if size <= scored.formula.size)
        if scored.score < to_beat + tuning.POLISH_MARGIN or scored.is_exact:
            for simpler in self.judge.simpler(scored):
                self.keep(scored := simpler)
        return scored

    def keep(self, scored: Scored) -> None:
        """Keep a formula if it is allowed and the best of its size."""
        size = scored.formula.size
        if scored.score < self.best.score + tuning.CONTENDING:
            self.contenders.append(scored.formula)
        is_best = size not in self.by_size or scored.score < self.by_size[size].score - 1e-6
        if size and is_best and self.judge.is_allowed(scored):
            self.by_size[size] = scored
