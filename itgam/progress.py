"""The progress bar that every long fit shows."""

import sys
import threading
from typing import Any

_LOCK = threading.RLock()


def is_watched(verbose: bool | None) -> bool:
    """Whether to show progress. With ``None``, it is shown in a terminal or a notebook and not in a log."""
    if verbose is None:
        return "ipykernel" in sys.modules or sys.stderr.isatty()
    return bool(verbose)


def progress_bar(verbose: bool | None, description: str, unit: str, total: int | None = None) -> Any:
    """A tqdm bar on standard error, or a widget in a notebook. It goes away when closed."""
    from tqdm.auto import tqdm

    class Bar(tqdm):
        # tqdm's own lock is shared between processes, and is reported as leaked when a worker is ended.
        _lock = _LOCK
        monitor_interval = 0  # else each bar starts a thread that never ends

    is_hidden = not is_watched(verbose)
    return Bar(desc=description, unit=f" {unit}", total=total, miniters=1, leave=False, disable=is_hidden)


def tell(text: str) -> None:
    """Print a line about progress. A notebook would show standard error as if something had gone wrong."""
    print(text, file=sys.stdout if "ipykernel" in sys.modules else sys.stderr)


_shown_links: set[str] = set()


def show_dashboard(verbose: bool | None, link: str | None) -> None:
    """Say where a cluster can be watched, the first time that it is used."""
    if link and verbose is not False and link not in _shown_links:
        _shown_links.add(link)
        tell(f"Dask dashboard: {link}")
