"""What the commands print and write. Results go to standard output, and all else to standard error."""

import json
import math
import sys
from pathlib import Path
from typing import Any

MODEL, REPORT = "model.itgam", "report.html"

notes: list[str] = []


def say(text: str) -> None:
    """Tell the user something that is not the result."""
    print(text, file=sys.stderr)


def note(text: str) -> None:
    """Say something about the data, once, and keep it for the report."""
    if text not in notes:
        notes.append(text)
        say(f"Note: {text}")


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """A stand-in for `warnings.showwarning`."""
    note(str(message))


def print_json(result: dict[str, Any]) -> None:
    """Print strict JSON, which has null for NaN."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps(plain(result), indent=2, allow_nan=False, default=str))


def prepare_folder(folder: Path | None, force: bool, *names: str) -> None:
    """Make sure, before any work is done, that these files can be written."""
    from tempfile import TemporaryFile

    from itgam.data.writing import check_free

    if folder is not None:
        for name in () if force else names:
            check_free(folder / name, "pass --force")
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()


def write_results(folder: Path, force: bool, models: dict[str, Any], report: str) -> None:
    """Write models under their file names, and the report."""
    from itgam.data.writing import write_atomically

    for name, model in models.items():
        model.save(folder / name, force)
    write_atomically(folder / REPORT, report.encode(), force)
    say(f"Wrote {', '.join(str(folder / name) for name in (*models, REPORT))}.")
