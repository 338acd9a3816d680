import shlex
import sys

import pytest

from itgam.cli import main, output
from tests.tables import mixed


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, so that it shares the cluster. Returns its status and both streams."""
    monkeypatch.chdir(tmp_path)
    X, y = mixed()
    X.assign(y=y).to_csv("table.csv", index=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["itgam", *shlex.split(" ".join(arguments))])
        monkeypatch.setattr(output, "notes", [])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
