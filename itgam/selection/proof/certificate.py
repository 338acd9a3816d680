"""The outcome of a proof."""

from dataclasses import dataclass, field

import numpy as np

from itgam.schema import stored


@stored("Certificate", "certified", "gap", "premise", "reason", "n_bounds")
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
    """

    certified: bool = False
    gap: float = np.nan
    premise: dict[str, int] = field(default_factory=dict)
    reason: str = ""
    n_bounds: int = 0

    def __str__(self) -> str:
        if self.certified:
            raised = ", ".join(f"{k} for {name}" for name, k in self.premise.items() if k > 10)
            return (
                "Certified: no admissible subset scores higher on these rows, provided that none needs a "
                f"basis size above 10{f' (above {raised})' if raised else ''}."
            )
        gap = f" Another subset could score at most {self.gap:.3g} higher." if np.isfinite(self.gap) else ""
        return f"Not certified: {self.reason}.{gap}"
