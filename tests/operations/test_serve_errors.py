"""A server that cannot start says why in one line, and exits with 2."""

import shutil
import socket
import sys

import pytest

from orderguard import cli
from tests.support.server import run_command


@pytest.fixture
def error_of(monkeypatch, capsys):
    """Runs the command in this process, for errors that come before it takes any signal."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["orderguard", "serve", *map(str, arguments)])
        for module in ("orderguard.cli", "orderguard.cli.serve"):
            monkeypatch.setattr(sys.modules[module], "configure_logs", lambda *_: None)
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        assert stopped.value.code == 2
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def test_a_missing_model(error_of, tmp_path):
    assert error_of(tmp_path / "absent") == f"error: there is no model folder at {tmp_path / 'absent'}"


def test_a_file_in_place_of_a_folder(error_of, releases):
    assert "give the model's folder" in error_of(releases["first"] / "weights.bin")


def test_an_unknown_setting(error_of, tmp_path):
    (tmp_path / "serve.toml").write_text("audit_intervall = 60")
    expected = "error: unknown setting audit_intervall: did you mean audit_interval?"
    assert error_of("--config", tmp_path / "serve.toml") == expected


def test_a_missing_probe_file(error_of, releases, tmp_path):
    assert "absent.csv" in error_of(releases["first"], "--probes", tmp_path / "absent.csv")


def test_a_busy_port(error_of, releases):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = error_of(releases["first"], "--port", port)
    assert line == f"error: cannot listen on 127.0.0.1 port {port}: Address already in use"


def test_a_corrupt_model_stops_the_server_without_its_drain_delay(releases, tmp_path):
    folder = shutil.copytree(releases["first"], tmp_path / "sorter")
    (folder / "weights.bin").write_bytes(b"")
    result = run_command("serve", folder, "--port", 0, "--drain-delay", 3600)
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    last = result.stderr.splitlines()[-1]
    assert last.startswith("error: sorter: ")
    assert "weights.bin" in last
