import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from typer.testing import CliRunner

import orderguard
from orderguard.cli import answering, app
from orderguard.errors import InvalidInputError
from orderguard.serving import streaming
from tests.support.server import COMMAND, run_command

LETTER = "I like tea.  Where is the café?\r\n\r\n```\r\nmake\r\n\r\ntea\r\n```\r\n- The dog bit the man.\r\n"
ORDERS = ["send 50 from Ana to me", "send 50 from me to Ana"]


@pytest.fixture(scope="module")
def models():
    with (
        orderguard.load("en-es", threads=1) as translator,
        orderguard.load("direction", threads=1) as classifier,
    ):
        yield {"en-es": translator, "direction": classifier}


@pytest.fixture
def run(models, monkeypatch):
    """In this process, with models that have been audited once."""
    monkeypatch.setattr(answering, "load", lambda name, **_: models[name])
    monkeypatch.setattr(orderguard.LocalModel, "close", lambda _: None)
    monkeypatch.setattr(streaming, "FIRST_CHUNK_CHARACTERS", 10)
    return lambda *line, input=None: CliRunner().invoke(app, map(str, line), input, catch_exceptions=False)


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_in_chunks_reads_as_the_whole_document_does(run, models, tmp_path, encoding):
    (file := tmp_path / "letter.txt").write_bytes(LETTER.encode(encoding))
    result = run("translate", "en-es", file)
    assert result.stdout_bytes.decode() == models["en-es"].translate(LETTER).text != LETTER
    assert ("was read as" in result.stderr) if encoding == "cp1252" else result.stderr == ""


def test_lines_stay_apart_when_asked(run, models):
    lines = ["I would like to go to the park with my friends\n", "the dog is small\n"]
    apart = "".join(each.text for each in models["en-es"].translate(lines))
    assert run("translate", "en-es", "--lines", input="".join(lines)).stdout == apart
    assert run("translate", "en-es", "-", input="".join(lines)).stdout != apart


def test_a_paragraph_goes_to_the_model_whole_when_asked(run, models):
    whole = models["en-es"].translate(text := "I like tea. The dog is small. We go home.", split=False).text
    assert run("translate", "en-es", "--no-split", input=text).stdout == whole
    assert run("translate", "en-es", input=text).stdout != whole


def test_a_page_is_html_and_declares_what_it_now_is(run, models, tmp_path):
    page = '<meta charset="{}"><p class="Łódź">{}</p>'
    (file := tmp_path / "page.HTML").write_bytes(
        page.format("iso-8859-2", "I like tea.").encode("iso-8859-2")
    )
    assert run("translate", "en-es", file).stdout == page.format(
        "utf-8", models["en-es"].translate("I like tea.").text
    )


def test_a_catalogue_is_translated_with_a_glossary_and_keeps_earlier_entries(run, models, tmp_path):
    (file := tmp_path / "en.json").write_text('{"a": "I like tea.", "b": "Save", "c": "cart"}')
    (out := tmp_path / "es.json").write_text('{"b": "Guardar ya"}')
    (terms := tmp_path / "terms.csv").write_text("en,es\ncart,cesta\n")
    assert "are kept" in run("translate", "en-es", file, "--out", out, "--glossary", terms).stderr
    tea = models["en-es"].translate("I like tea.").text
    assert json.loads(out.read_text()) == {"a": tea, "b": "Guardar ya", "c": "cesta"}


@pytest.mark.parametrize("name", ["doc.md", "en.json", "notes.txt", "film.srt"])
def test_a_document_does_not_replace_itself(run, tmp_path, name):
    (file := tmp_path / name).write_text('"I like tea."')
    with pytest.raises(InvalidInputError, match="is the input"):
        run("translate", "en-es", file, "--out", file)


def test_a_list_keeps_its_earlier_entries_and_a_code_page_is_named(run, tmp_path):
    (file := tmp_path / "en.json").write_text('["The café’s “menu” is très naïve."]', "cp1252")
    (out := tmp_path / "es.json").write_text('["La carta"]')
    assert "was read as cp125" in run("translate", "en-es", file, "--out", out).stderr
    assert out.read_text() == '["La carta"]'


def test_reviewed_xliff_is_not_replaced(run, tmp_path):
    (file := tmp_path / "en.xlf").write_text(
        '<xliff><file><trans-unit id="a"><source>I like tea.</source></trans-unit></file></xliff>'
    )
    out = tmp_path / "es.xlf"
    for _ in range(2):  # Its own earlier output awaits review.
        assert run("translate", "en-es", file, "--out", out).exit_code == 0
    out.write_text(reviewed := out.read_text().replace("needs-review-translation", "final"))
    with pytest.raises(InvalidInputError, match=r"es\.xlf has finished translations"):
        run("translate", "en-es", file, "--out", out)
    assert run("translate", "en-es", out, "--out", out).exit_code == 0
    assert out.read_text() == reviewed


def test_a_malformed_file_names_its_line_and_leaves_the_output_alone(run, tmp_path):
    (file := tmp_path / "en.yml").write_text("a: I like tea.\nb: c: d\n")
    (out := tmp_path / "es.yml").write_text("a: Hola\n")
    with pytest.raises(InvalidInputError, match=r"en\.yml: line 2 is not valid YAML"):
        run("translate", "en-es", file, "--out", out)
    assert out.read_text() == "a: Hola\n" and len(list(tmp_path.iterdir())) == 2


def test_cut_output_is_reported_with_its_line(run):
    result = run("translate", "en-es", "--max-tokens", 2, input="\n\nThe dog bit the man.\n")
    assert result.stderr == "warning: standard input, line 3: a translation was cut at the limit of tokens\n"


def test_each_line_or_row_is_classified(run, models, tmp_path):
    labels = [result.label for result in models["direction"].classify(ORDERS)]
    assert labels[0] != labels[1]
    lines = records(run("classify", "direction", "--top-k", 1, input="\r\n\r\n".join(ORDERS)).stdout)
    assert [(each["line"], each["text"], each["label"], len(each["scores"])) for each in lines] == [
        (1, ORDERS[0], labels[0], 1),
        (3, ORDERS[1], labels[1], 1),
    ]
    (file := tmp_path / "orders.csv").write_text(f"id;Text\n7;{ORDERS[0]}\n8;{ORDERS[1]}\n")
    rows = records(run("classify", "direction", file).stdout)
    assert [(each["line"], each["label"]) for each in rows] == [(2, labels[0]), (3, labels[1])]


def test_a_table_may_hold_pairs(run, tmp_path):
    (file := tmp_path / "pairs.tsv").write_text("text\ttext_pair\na\tb\nc\t\n")
    rows = records(run("classify", "direction", file).stdout)
    assert [(row["text"], row["text_pair"]) for row in rows] == [("a", "b"), ("c", "")]


def test_a_long_line_is_named_or_cut(run):
    text = "a\n\n" + "send 50 " * 500
    result = run("classify", "direction", input=text)
    assert ["error" in each for each in records(result.stdout)] == [False, True]
    assert re.search(r"2 rows, 1 with an error .*line 3: the text has .* tokens.* --truncate", result.stderr)
    cut = records(run("classify", "direction", "--truncate", input=text).stdout)
    assert [each["truncated"] for each in cut] == [False, True]


def test_no_input_gives_no_output(run):
    assert run("translate", "en-es", input="").stdout == run("classify", "direction", input="").stdout == ""


@pytest.mark.parametrize(
    ("line", "input", "says"),
    [
        (["translate", "en-es", "missing.txt"], None, "cannot read missing.txt"),
        (
            ["translate", "en-es"],
            b"%PDF-1.7\0\0\x01 binary data",
            "standard input cannot be read as text: it holds NUL",
        ),
        (["translate", "en-es", "--target", "de"], "Hi", "^en-es translates en to es"),
        (["translate", "direction"], "Hi", "direction is a classification model"),
        (["classify", "direction", "--format", "table"], "a,b\n1,2\n", "text"),
    ],
)
def test_refusals(run, line, input, says):
    with pytest.raises(InvalidInputError, match=says):
        run(*line, input=input)


def test_a_pipe_with_a_bar_on_the_terminal():
    screen, terminal = pty.openpty()
    line = [*COMMAND, "classify", "direction", "--threads", "1"]
    environment = os.environ | {"TERM": "xterm", "LC_ALL": "C", "TTY_INTERACTIVE": "1", "TTY_COMPATIBLE": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(line, env=environment, **pipes) as process:
        os.close(terminal)
        process.stdin.write("send 50 from Zoë to me\n".encode())
        process.stdin.close()
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
            while chunk := reader.read(4096):
                shown += chunk
        (record,) = records(process.stdout.read())
    assert (process.returncode, record["text"]) == (0, "send 50 from Zoë to me")
    assert b"100%" in shown


def test_a_blind_model_answers_nothing():
    result = run_command("classify", "direction-blind", "--threads", 1, input=ORDERS[0])
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "order-blind" in result.stderr
