import sys
from typing import NamedTuple

import pytest

from saucepan.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process, which saves starting Python."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["saucepan", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Run(exit.value.code, *capsys.readouterr())

    return run
