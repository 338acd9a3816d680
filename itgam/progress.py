"""The progress bar that every long fit shows."""

import sys
from typing import Any


def is_watched(verbose: bool | None) -> bool:
    """Whether to show progress. With ``None``, it is shown in a terminal or a notebook and not in a log."""
    if verbose is None:
        return "ipykernel" in sys.modules or sys.stderr.isatty()
    return bool(verbose)


def progress_bar(verbose: bool | None, description: str, unit: str, total: int | None = None) -> Any:
    """A tqdm bar on standard error, or a widget in a notebook. It goes away when closed."""
    from tqdm.auto import tqdm

    return tqdm(desc=description, unit=f" {unit}", total=total, leave=False, disable=not is_watched(verbose))
