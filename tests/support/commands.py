"""Runs a command in the test's own process, which saves importing torch again."""

import shlex
import sys

import pytest

from orderguard import cli


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line in a scratch folder. Gives its exit status, and its output or else its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "configure_logs", lambda: None)
    monkeypatch.setenv("COLUMNS", "200")

    def run(line):
        monkeypatch.setattr(
            sys, "argv", ["orderguard", *shlex.split(line), "--threads", "1", "--device", "cpu"]
        )
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capsys.readouterr()
        return stop.value.code, printed.err if stop.value.code == 2 else printed.out

    return run
