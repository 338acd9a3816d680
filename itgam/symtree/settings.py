"""From the estimator's parameters to what the searches take, with each one checked."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from itgam.checks import check_number
from itgam.errors import InputError, unknown_name
from itgam.symtree.expression.functions import PAPER_FUNCTIONS, WIDE_FUNCTIONS, Function, resolve_functions
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.parsing import Written
from itgam.symtree.expression.terms import Term
from itgam.symtree.expression.units import PhysicalUnits, parsed_unit
from itgam.symtree.guesses import Guess
from itgam.symtree.inputs import Variable, start_term
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.paper.search import PaperSettings

_DEFAULTS: dict[str, dict[str, Any]] = {
    "beam": {
        "functions": WIDE_FUNCTIONS,
        "exponent_range": (-12, 12),
        "max_terms": 10,
        "poles": "law",
        "max_nodes": None,
    },
    "paper": {
        "functions": PAPER_FUNCTIONS,
        "exponent_range": (-np.inf, np.inf),
        "max_terms": 100,
        "poles": "always",
        "max_nodes": 500,
        "paper_settings": PaperSettings(),
    },
}
_POLES = ("law", "exact", "never", "always")
_NOT_IN_THE_PAPER = {"loss": "squared", "units": None, "guesses": None, "effort": 1}
MAX_FEATURES = 2000


def checked_settings(given: dict[str, Any]) -> dict[str, Any]:
    """The parameters, with each None replaced by the default of the chosen search."""
    if str(given["search"]) not in _DEFAULTS:
        raise unknown_name("search", given["search"], _DEFAULTS)
    settings = given | {k: v for k, v in _DEFAULTS[given["search"]].items() if given[k] is None}
    if settings["poles"] not in _POLES:
        raise unknown_name("rule for poles", settings["poles"], _POLES)
    for name in ("max_terms", "beam_width", "max_nodes", "max_time"):
        if settings[name] is not None or name == "beam_width":
            check_number(name, settings[name], least=int(name != "max_time"), whole=name != "max_time")
    check_number("effort", settings["effort"], least=1)
    if not isinstance(settings["n_jobs"], Integral) or not settings["n_jobs"]:
        raise InputError(
            "n_jobs must be a number of processes, or -1 for one on each core, "
            f"and is {settings['n_jobs']!r}."
        )
    if settings["search"] == "paper":
        for name, default in _NOT_IN_THE_PAPER.items():
            if settings.get(name, default) != default:
                raise InputError(f"{name} is not part of search='paper'. Use the default search='beam'.")
    bounds = settings["exponent_range"]
    if (
        np.shape(bounds) != (2,)
        or not all(isinstance(k, Real) for k in bounds)
        or not bounds[0] <= 1 <= bounds[1]
    ):
        raise InputError(
            f"exponent_range must be a pair (least, greatest) that includes 1, and is {bounds!r}."
        )
    if not isinstance(settings.get("paper_settings"), PaperSettings | None):
        raise InputError("paper_settings must be an itgam.symtree.PaperSettings, or None.")
    return settings | {"functions": resolve_functions(settings["functions"])}


def check_width(features: Sequence[Variable], rows: int) -> None:
    """Refuse a table too wide to search, before any memory is spent on it."""
    if len(features) > MAX_FEATURES:
        raise InputError(
            f"The table gives {len(features):,} variables, counting each level of a text column. The "
            f"limit is {MAX_FEATURES:,}. Their first candidate terms alone would need about "
            f"{16 * 8e-9 * len(features) * rows:.2g} GB. Leave out some columns, or group rare levels."
        )


def grammar_for(settings: dict[str, Any], sample: Sample, units: PhysicalUnits | None = None) -> Grammar:
    """The formulas that these settings allow on these rows."""
    is_indicator = ((sample.X == 0) | (sample.X == 1)).all(axis=0)
    return Grammar(
        Box(sample.X),
        settings["functions"],
        tuple(settings["exponent_range"]),
        settings["max_terms"],
        wide=bool(settings["wide_forms"]) and settings["search"] == "beam",
        poles=settings["poles"],
        indicators=frozenset(np.flatnonzero(is_indicator).tolist()),
        units=units,
    )


def start_for(given: Any, features: Sequence[Variable], grammar: Grammar, sample: Sample) -> list[Term]:
    """The terms to start from, each checked against the grammar and the rows."""
    given = [] if given is None else [given] if isinstance(given, str | dict) else given
    terms = [start_term(item, features, grammar.functions) for item in given]
    for item, term in zip(given, terms, strict=True):
        if not grammar.allows(term):
            raise InputError(
                f"The start term {item!r} has an exponent that is not allowed. Exponents lie in "
                "exponent_range, and are whole on a column that can be negative. "
                "With units, a term must be consistent."
            )
        if not (grammar.is_safe(term) and np.isfinite(sample.values.of_term(term)).all()):
            raise InputError(
                f"The start term {item!r} is undefined within the range of the training rows. Leave it out, "
                "or set poles='always' if no row lies on its pole."
            )
    if len(terms) > grammar.max_terms:
        raise InputError(
            f"There are {len(terms)} start terms and max_terms is {grammar.max_terms}. Raise it."
        )
    return terms


def units_for(
    given: Any, target: str | None, features: Sequence[Variable], names: Sequence[str]
) -> PhysicalUnits | None:
    """The units of the features. A column, among `names`, that is given none is a pure number."""
    if given is None and target is None:
        return None
    if not isinstance(given, Mapping) or target is None:
        raise InputError(
            "Units need both units, such as {'mass': 'kg'}, and target_unit, "
            "such as 'J' or '' for a pure number."
        )
    for name in given:
        if name not in names:
            raise unknown_name("column", name, names)
    units = {name: parsed_unit(text, repr(name)) for name, text in given.items()}
    pure = parsed_unit("", "an indicator")
    return PhysicalUnits(
        [units.get(feature.name, pure) for feature in features], parsed_unit(target, "the target")
    )


def guesses_for(given: Any, features: Sequence[Variable], functions: Sequence[Function]) -> list[Guess]:
    """The user's formulas, each from its text or from a pair of that and its starting values."""
    guesses = []
    start: Mapping[str, float]
    for item in [] if given is None else [given] if isinstance(given, str) else given:
        match item:
            case str():
                text, start = item, {}
            case (str() as text, Mapping() as start) if all(
                isinstance(value, Real) for value in start.values()
            ):
                pass
            case _:
                raise InputError(
                    f"guesses holds {item!r}. Write one as 'a*x**b', or as ('a*x**b', {{'b': 2}})."
                )
        guesses.append(Guess(Written(text, [feature.name for feature in features], functions), start))
    return guesses
