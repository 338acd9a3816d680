"""What the commands print and write. Results go to standard output, and all else to standard error."""

import io
import json
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

MODEL, REPORT, UNFINISHED = "model.itgam", "report.html", "unfinished.itgam"

notes: list[str] = []
_until_the_end = ExitStack()


@contextmanager
def command() -> Iterator[None]:
    """One run of a command. The files that it reserves are its own until the block ends."""
    for stream in (sys.stdout, sys.stderr):
        # A code page lacks signs such as ², and may lack the letters of the table's names and labels.
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    with _until_the_end:
        yield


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
    """Make sure, before any work is done, that these files can be written, and that no other run will."""
    from itgam.data.writing import check_free, reserve

    if folder is not None:
        for name in names:
            _until_the_end.enter_context(reserve(folder / name))
            if not force:
                check_free(folder / name, "pass --force")


def keep_model(folder: Path | None, model: Any) -> None:
    """Save what a search has found at once, so that no later failure loses it. `write_results` removes it."""
    if folder is None:
        return
    path = folder / UNFINISHED
    model.save(path, True)

    @_until_the_end.callback
    def say_where() -> None:
        if path.exists():
            say(f"The run did not finish, but its model is kept in {path}.")


def write_results(folder: Path, force: bool, models: dict[str, Any], report: str, **tables: bytes) -> None:
    """Write models under their file names, the report, and tables as CSV files: all of them or none."""
    from itgam.data.writing import write_together

    files = {name: model.save for name, model in models.items()} | {REPORT: report.encode()}
    files |= {f"{name}.csv": content for name, content in tables.items()}
    write_together(folder, files, force)
    (folder / UNFINISHED).unlink(missing_ok=True)
    say(f"Wrote {', '.join(str(folder / name) for name in files)}.")
