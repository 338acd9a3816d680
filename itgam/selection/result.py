"""What a selection found, as data: all that is kept when the model is saved."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from itgam.schema import stored
from itgam.selection.explain.price import Price
from itgam.selection.explain.reasons import rejection
from itgam.selection.proof.certificate import Certificate
from itgam.selection.scorer import Rules, Scorer

_MOST_NAMED = 5


@stored(
    "Selection",
    *("features", "rules", "score", "score_name", "certificate", "n_fits", "n_tried", "candidates"),
    *("history", "price", "frees_forced", "derived"),
)
@dataclass(frozen=True, eq=False)
class Selection:
    """The result of a search.

    Attributes
    ----------
    features : tuple of str
        The candidates, in the user's order.
    score_name : str
        What the score is called.
    n_tried : int
        The pairs of columns that were tried for the derived features, which are ``rules.proposed``.
    price : Price, optional
    frees_forced : bool
        Whether the forced features stand outside the concurvity limit.
    derived : dict
        Why each derived feature that was selected is there.
    """

    features: tuple[str, ...]
    rules: Rules
    score: float
    score_name: str
    certificate: Certificate
    n_fits: int
    n_tried: int
    candidates: pd.DataFrame
    history: pd.DataFrame
    price: Price | None = None
    frees_forced: bool = False
    derived: dict[str, str] = field(default_factory=dict)

    def found(self, n_selected: int) -> str:
        """What was selected, and under which rules."""
        rules, count = self.rules, len(self.features)
        limits = f"a p-value below {rules.level_at(n_selected):.2g} and "
        limits += f"{rules.measure} concurvity of at most {rules.max_concurvity:g}"
        if n_selected > len(rules.forced):
            waived = "the p-value and the concurvity" if self.frees_forced else "the p-value"
            forced = f" Forced in, whatever {waived}: {', '.join(rules.forced)}." if rules.forced else ""
            return f"Selected {n_selected} of {count} features, each with {limits}.{forced}"
        least = "the forced features" if rules.forced else "an intercept"
        is_larger = self.candidates["features"].map(len) > n_selected
        if (is_larger & self.candidates["admissible"]).any():
            return (
                f"Some subsets of the {count} features have {limits} for each, but none that was fitted "
                f"scores higher than the model with only {least}."
            )
        return (
            f"No subset of the {count} features was found in which each has {limits}, "
            f"so the model has only {least}."
        )

    def findings(self, n_selected: int) -> list[str]:
        """That, the score, and whether it is proved."""
        rules = self.rules
        lines = [
            self.found(n_selected),
            f"Score ({self.score_name}): {self.score:.6f}.",
            str(self.certificate),
        ]
        if self.price:
            lines.append(self._price_of_limit(self.price))
        if self.n_tried:
            count = f"{len(rules.proposed) or 'no'} derived feature{'s' * (len(rules.proposed) != 1)}"
            lines.append(
                f"From {self.n_tried:,} pairs of columns, {count} joined the candidates. "
                "A certificate covers no others."
            )
        return lines

    def reasons(self) -> list[str]:
        """Why each derived feature is there."""
        return [f"{name}: {why}" for name, why in self.derived.items()]

    def _price_of_limit(self, price: Price) -> str:
        if not price.kept_out:
            return (
                f"Without the concurvity limit no better model was found: the score stays {price.score:.6f}."
            )
        sentence = f"Without the concurvity limit, a model scores {price.score:.6f}."
        if not price.is_large:
            return sentence
        names = ", ".join(price.kept_out[:_MOST_NAMED]) + " and others" * (len(price.kept_out) > _MOST_NAMED)
        way_out = (
            " or force those features in"
            if self.n_tried
            else ", force those features in, or try interactions"
        )
        return (
            f"{sentence} That is much higher: the limit keeps out {names}. If prediction matters more than "
            f"separate effects, raise max_concurvity{way_out}."
        )

    def notes(self) -> list[str]:
        """Caveats."""
        notes = ["The p-values are optimistic, because the same rows were used to select the features."]
        failed = self.candidates.loc[self.candidates["edf"].isna(), "features"]
        if len(failed):
            shown = "; ".join(" + ".join(names) for names in failed[:3]) + "; ..." * (len(failed) > 3)
            notes.append(f"{len(failed)} subset(s) could not be fitted ({shown}). See candidates_.")
        return notes


def candidate_table(scorer: Scorer, order: list[str]) -> pd.DataFrame:
    """Every subset that was fitted: the admissible ones first, and each group by falling score."""
    rows = [
        {
            "features": tuple(sorted(scorer.fitter.table.feature_names(candidate.subset), key=order.index)),
            "score": candidate.score,
            "admissible": candidate.admissible,
            "reason": rejection(scorer, candidate),
            "edf": candidate.fit.edf,
            "max_concurvity": scorer.largest_concurvity(candidate.fit) if candidate.subset else np.nan,
            "max_p_value": max(candidate.fit.p_values, default=np.nan),
            "method": candidate.fit.method,
            "warnings": "; ".join(candidate.fit.warnings),
        }
        for candidate in scorer.candidates()
    ]
    return pd.DataFrame(rows).sort_values(["admissible", "score"], ascending=False, ignore_index=True)
