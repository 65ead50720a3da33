"""No command writes over a file that it reads, and none leaves a draft behind."""

import errno
import io
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from orderguard.cli import app
from orderguard.cli.outputs import output
from orderguard.errors import InvalidInputError
from tests.support.server import COMMAND

CONTENT = "en,es\ncart,cesta\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model").mkdir()
    mine = [Path(name) for name in ("a.txt", "g.csv", "b.csv.partial", "model/tokenizer.json")]
    for path in mine:
        path.write_text(CONTENT)
    Path("soft.csv").symlink_to("g.csv")
    Path("hard.csv").hardlink_to("g.csv")
    yield
    assert all(path.read_text() == CONTENT for path in mine)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("translate en-es a.txt --glossary g.csv --out g.csv", "g.csv is read as the glossary"),
        ("translate en-es a.txt --glossary g.csv --out soft.csv", "soft.csv is read as the glossary"),
        ("translate en-es g.csv --column en --out hard.csv", "hard.csv is the input"),
        ("translate en-es --column en --out g.csv", "g.csv is the input"),
        ("classify direction soft.csv --out model/../hard.csv", "hard.csv is the input"),
        ("classify direction b.csv.partial --out b.csv", "b.csv.partial is the input"),
        ("embed model a.txt --out model/tokenizer.json", "is read as the model"),
        ("audit direction --probes g.csv --junit hard.csv", "read as the probes: give --junit another"),
        ("audit direction --texts a.txt --html a.txt", "read as the texts: give --html another"),
        ("audit direction --baseline a.txt --html a.txt", "read as the baseline"),
        ("audit direction --junit r --html ./r", "--junit and --html name the same file"),
    ],
)
def test_an_output_that_is_also_read_is_refused(line, says):
    with pytest.raises(InvalidInputError, match=says):
        CliRunner().invoke(app, line, CONTENT, catch_exceptions=False)


@pytest.mark.parametrize("line", ["translate en-es --out a.txt < a.txt", "classify direction a.txt >> a.txt"])
def test_redirection_is_seen_through(line):
    result = subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *COMMAND], capture_output=True, text=True)
    assert result.returncode == 2 and "is the input" in result.stderr


def test_the_next_run_clears_up_after_one_that_was_killed():
    before = set(Path().iterdir())
    if not (child := os.fork()):
        with output(Path("out.txt")):
            os._exit(9)
    os.waitpid(child, 0)
    assert set(Path().iterdir()) > before
    with output(Path("out.txt")) as stream:
        with pytest.raises(InvalidInputError, match="another run is writing"), output(Path("out.txt")):
            pass
        stream.write(b"whole")
    assert set(Path().iterdir()) - before == {Path("out.txt")} and Path("out.txt").read_text() == "whole"


def test_a_full_temporary_folder_is_named(monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "TemporaryFile", Full)
    with pytest.raises(InvalidInputError, match=f"temporary folder {tempfile.gettempdir()} .No space left"):
        CliRunner().invoke(app, "classify direction", "some text", catch_exceptions=False)
