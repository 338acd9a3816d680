"""An option for each setting of the GAM estimators. A field has the name and default of its parameter."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from itgam.cli import options
from itgam.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# A family is named as its file is. Importing them would make --help slow.
_FAMILY_FILES = Path(__file__).parents[1].glob("gam/families/[!_]*.py")
_FAMILIES = sorted(
    {path.stem for path in _FAMILY_FILES} - {"base", "bounds", "distributions", "links", "units"}
)

_model = options.in_panel("The model")
_rule = options.in_panel("What to select")
_search = options.in_panel("The search")
_cluster = options.in_panel("Cluster")


@dataclass(frozen=True)
class Model:
    """The settings of every GAM."""

    family: Annotated[str, _model(f"{', '.join(_FAMILIES)}, or auto to infer it.")] = "auto"
    offset: Annotated[str | None, _model("A column to add to the linear predictor.")] = None
    exposure: Annotated[str | None, _model("A column whose logarithm is the offset.")] = None
    trials: Annotated[str | None, _model("A column of trials, out of which the target counts successes.")] = (
        None
    )
    positive_class: Annotated[str | None, _model("Which of two classes to model. Else the second.")] = None
    kinds: Annotated[
        list[str] | None,
        _model(
            "How a column enters: smooth, linear, factor, increasing, decreasing or cyclic:FROM:TO.",
            "--kind",
            metavar="NAME=KIND",
        ),
    ] = None
    groups: Annotated[str | None, _model("A column of groups, each with a random intercept.", "--group")] = (
        None
    )
    pairs: Annotated[list[str] | None, _model("Two columns that act together.", "--pair", metavar="A,B")] = (
        None
    )
    basis: Annotated[str, _model("adaptive or dissertation.")] = "adaptive"
    max_k: Annotated[int, _model("The largest basis size of a curve.")] = 30
    strict: Annotated[bool | None, _model("Whether predict stops at a new level or a new gap.")] = None
    n_jobs: options.Jobs = -1
    client: options.Scheduler = None
    timeout: Annotated[float | None, _cluster("Seconds after which a fit counts as hung.")] = None
    verbose: Annotated[bool | None, _cluster("Whether to show progress.", "--verbose/--quiet")] = None

    def parameters(self, X: "pd.DataFrame") -> dict[str, Any]:
        """The estimator's parameters, with columns spelled as the table spells them."""
        from itgam.data.reading import find_column

        kinds = {find_column(X, name): kind for name, kind in map(parse_kind, self.kinds or ())}
        pairs = [tuple(find_column(X, name) for name in pair.split(",")) for pair in self.pairs or ()]
        return asdict(self) | {
            "offset": self.offset and find_column(X, self.offset),
            "exposure": self.exposure and find_column(X, self.exposure),
            "trials": self.trials and find_column(X, self.trials),
            "kinds": kinds or None,
            "groups": self.groups and find_column(X, self.groups),
            "pairs": pairs or None,
        }


@dataclass(frozen=True)
class Search:
    """The settings that HGHS adds."""

    max_concurvity: Annotated[float, _rule("How far other features may explain one.")] = 0.5
    measure: Annotated[str, _rule("Of concurvity: worst, observed or estimate.")] = "worst"
    alpha: Annotated[float, _rule("The significance level.")] = 0.05
    correction: Annotated[str, _rule("auto, fdr, bonferroni or none.")] = "auto"
    criterion: Annotated[str, _rule("The score: auto, gcv, adjusted, aic, bic or r.sq.")] = "auto"
    force_in: Annotated[list[str] | None, _rule("A column that the model must have.")] = None
    keep_out: Annotated[list[str] | None, _rule("A column that it may not have.")] = None
    max_features: Annotated[int | None, _rule("The most features to select.")] = None
    interactions: Annotated[bool, _rule("Try ratios, sums and pairs.", "--interactions")] = False
    search: Annotated[str, _search("guided or dissertation.")] = "guided"
    population: Annotated[int, _search("The subsets in a generation.")] = 20
    generations: Annotated[int, _search("The most generations.")] = 20
    patience: Annotated[int, _search("The generations without a gain that end the search.")] = 5
    restarts: Annotated[int, _search("How many times to search.")] = 1
    hmcr: Annotated[tuple[float, float], _search("The chance of descent, first and last.")] = (0.05, 0.35)
    bandwidth: Annotated[tuple[float, float], _search("That of a flipped bit, first and last.")] = (0.9, 0.1)
    certify: Annotated[bool, _search("Prove that the answer is the best.")] = True
    proof_budget: Annotated[int | None, _search("The fits that the proof may make.")] = None
    checkpoint: Annotated[Path | None, _search("A file to resume from. Else one inside --out.")] = None
    random_state: options.Seed = 0

    def parameters(self, X: "pd.DataFrame") -> dict[str, Any]:
        """As `Model.parameters`."""
        from itgam.data.reading import find_column

        return asdict(self) | {
            "correction": None if self.correction == "none" else self.correction,
            "force_in": self.force_in and [find_column(X, name) for name in self.force_in],
            "keep_out": self.keep_out and [find_column(X, name) for name in self.keep_out],
        }


def parse_kind(text: str) -> tuple[str, str | tuple[Any, ...]]:
    """``hour=cyclic:0:24`` as ``("hour", ("cyclic", 0, 24))``. The column's name may hold any sign."""
    column, _, kind = text.rpartition("=")
    if not (column and kind):
        raise InputError(f"--kind needs a column and its kind, as in age=linear, and has {text!r}.")
    name, *arguments = kind.split(":")
    try:
        return column, (name, *map(float, arguments)) if arguments else name
    except ValueError:
        raise InputError(f"--kind {text} needs numbers after its colons, as in hour=cyclic:0:24.") from None
