"""Errors whose message is meant for the user: the command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ItgamError(Exception):
    """Something that the user can put right."""


class InputError(ItgamError, ValueError):
    """The data or a setting cannot be used as given."""


class SetupError(ItgamError, RuntimeError):
    """R, mgcv or the cluster is not as itgam needs it."""


class FitError(ItgamError, RuntimeError):
    """mgcv could not fit the model that was asked for."""


class NoveltyWarning(UserWarning):
    """Some rows to predict are unlike those that the model was trained on."""


def unknown_name(what: str, given: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    names = [str(name) for name in known]
    by_folded = {name.casefold(): name for name in names}
    nearest = get_close_matches(str(given).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    shown = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    return InputError(f"There is no {what} {given!r}.{hint} The choices are {shown}.")
