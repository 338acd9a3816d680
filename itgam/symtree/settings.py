"""From the estimator's parameters to what the searches take, with each one checked."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from itgam.checks import check_number
from itgam.errors import InputError, unknown_name
from itgam.symtree.expression.functions import PAPER_FUNCTIONS, WIDE_FUNCTIONS, resolve_functions
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import Term
from itgam.symtree.inputs import Variable, start_term
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.paper.search import PaperSettings

_DEFAULTS: dict[str, dict[str, Any]] = {
    "beam": {
        "functions": WIDE_FUNCTIONS,
        "exponent_range": (-8, 8),
        "max_terms": 10,
        "poles": "exact",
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
_POLES = ("exact", "never", "always")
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
    bounds = settings["exponent_range"]
    if (
        np.shape(bounds) != (2,)
        or not all(isinstance(k, Real) for k in bounds)
        or not bounds[0] <= 1 <= bounds[1]
    ):
        raise InputError(
            f"exponent_range must be a pair (least, greatest) that includes 1, and is {bounds!r}."
        )
    if not isinstance(settings["paper_settings"], PaperSettings | None):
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


def grammar_for(settings: dict[str, Any], sample: Sample) -> Grammar:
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
    )


def start_for(given: Any, features: Sequence[Variable], grammar: Grammar, sample: Sample) -> list[Term]:
    """The terms to start from, each checked against the grammar and the rows."""
    given = [] if given is None else [given] if isinstance(given, str | dict) else given
    terms = [start_term(item, features, grammar.functions) for item in given]
    for item, term in zip(given, terms, strict=True):
        if not grammar.spells(term):
            raise InputError(
                f"The start term {item!r} has an exponent that is not allowed. Exponents lie in "
                "exponent_range, and are whole, or halves on positive columns."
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
