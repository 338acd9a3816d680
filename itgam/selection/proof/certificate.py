"""The outcome of a proof."""

from dataclasses import dataclass, field

import numpy as np

from itgam.schema import stored


@stored("Certificate", "certified", "gap", "premise", "reason", "n_bounds", "among", "is_local_best")
@dataclass(frozen=True)
class Certificate:
    """What was proved about the selected subset.

    Attributes
    ----------
    certified : bool
        Whether no admissible subset scores higher, given the premise.
    gap : float
        How much higher an admissible subset might score, given the premise. NaN where there is no bound.
    premise : dict
        The largest basis size that the bounds allow each smooth.
    reason : str
        Why it is not certified.
    n_bounds : int
        The unpenalised fits made.
    among : tuple of str
        Without a full proof: the selected features and those that compete with them, if it is proved that no
        admissible subset of these scores higher.
    is_local_best : bool
        Without a full proof: whether it is proved that no admissible subset which adds, drops or swaps one
        feature scores higher.
    """

    certified: bool = False
    gap: float = np.nan
    premise: dict[str, int] = field(default_factory=dict)
    reason: str = ""
    n_bounds: int = 0
    among: tuple[str, ...] = ()
    is_local_best: bool = False

    def __str__(self) -> str:
        if self.certified:
            proviso = ", provided that no curve needs a larger basis than the search found" * bool(
                self.premise
            )
            return f"Certified: no admissible subset scores higher on these rows{proviso}."
        sentences = [f"Not certified: {self.reason}."]
        if self.among:
            sentences.append(
                f"It is proved the best subset of the {len(self.among)} features that compete most."
            )
        if self.is_local_best:
            sentences.append("No admissible model that adds, drops or swaps any one feature scores higher.")
        if np.isfinite(self.gap):
            sentences.append(f"Another subset could score at most {self.gap:.3g} higher.")
        if self.among or self.is_local_best:
            sentences.append("For a full proof, keep out columns that cannot matter, or raise proof_budget.")
        return " ".join(sentences)
