"""What can be shown of Windows and macOS from any system."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import run_command, serve_command

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.skipif(sys.platform == "win32", reason="every other test shows this")
def test_it_serves_without_what_only_posix_has():
    command = [sys.executable, "-P", CHECKOUT / "tests" / "support" / "as_windows.py"]
    with serve_command("direction", "--threads", 1, "--drain-delay", 0, command=command) as client:
        classified = client.post("/v1/classify", json={"text": ["send 50 from Ana to me"] * 100}).json()
        assert {result["label"] for result in classified["results"]} == {"incoming"}
        assert {client.get(route).status_code for route in ("/", "/health", "/metrics")} == {200}
        client.process.terminate()
        assert client.process.wait(60) == 0


def test_a_pipe_gets_utf8_whatever_the_code_page():
    windows = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "utf-8"}
    assert "at ./模型" in run_command("audit", "./模型", **windows).stderr


def test_a_clone_that_converts_line_endings_leaves_the_bundled_models_whole():
    def checked_out(path, convert):
        git = ["git", "-c", f"core.autocrlf={json.dumps(convert)}", "cat-file", "--filters", f"HEAD:{path}"]
        return subprocess.run(git, cwd=CHECKOUT, capture_output=True, check=True).stdout

    assert checked_out("README.md", True) != checked_out("README.md", False)
    probes = "models/bundled/direction/built/probes.tsv"
    assert checked_out(probes, True) == checked_out(probes, False)


@pytest.mark.large
@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_the_source_uses_nothing_that_the_platform_lacks(platform, tmp_path):
    mypy = [sys.executable, "-m", "mypy", "--platform", platform, "--cache-dir", tmp_path]
    checked = subprocess.run(mypy, cwd=CHECKOUT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.large
@pytest.mark.parametrize("platform", ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"])
def test_every_dependency_has_a_wheel(platform):
    """uv, since pip would judge the dependencies' markers by this machine."""
    uv = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--only-binary", ":all:"]
    uv += ["--extra", "webgpu", "--extra", "export", "--python-platform", platform]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    resolved = subprocess.run(uv, cwd=CHECKOUT, capture_output=True, text=True, env=environment)
    assert resolved.returncode == 0, resolved.stderr
    assert ("winloop==" in resolved.stdout) == ("windows" in platform)
