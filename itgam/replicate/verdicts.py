"""Claims, and the rules that turn figures into verdicts."""

from math import hypot
from typing import NamedTuple

from scipy.stats import binomtest, fisher_exact

AGREES, DIFFERS, UNCLEAR = "agrees", "differs", "unclear"


class Claim(NamedTuple):
    """One statement of a paper, the figures on both sides, and ``agrees``, ``differs`` or ``unclear``."""

    claim: str
    published: str
    ours: str
    verdict: str


def verdict(holds: object) -> str:
    """The verdict on something that is either so or not."""
    return AGREES if holds else DIFFERS


class Share(NamedTuple):
    """The successes among independent runs."""

    hits: int
    runs: int

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:.2f} ({low:.2f} to {high:.2f})"

    @property
    def value(self) -> float:
        """The share itself."""
        return self.hits / self.runs

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        low, high = binomtest(int(self.hits), self.runs).proportion_ci(method="wilson")
        return float(low), float(high)

    def matches(self, other: "Share") -> str:
        """Agrees unless Fisher's exact test tells the two apart at the 5% level."""
        hits_and_misses = [[share.hits, share.runs - share.hits] for share in (self, other)]
        return verdict(fisher_exact(hits_and_misses).pvalue >= 0.05)

    def difference(self, other: "Share") -> tuple[float, float]:
        """Newcombe's 95% interval for this share less the other."""
        low, high = self.interval
        other_low, other_high = other.interval
        middle = self.value - other.value
        return (
            middle - hypot(self.value - low, other_high - other.value),
            middle + hypot(high - self.value, other.value - other_low),
        )

    def exceeds(self, other: "Share", published_gain: float = 0.0) -> str:
        """Agrees if this share is surely the larger. Else differs if the gain is surely below the paper's."""
        low, high = self.difference(other)
        if low > 0:
            return AGREES
        return DIFFERS if high < published_gain else UNCLEAR
