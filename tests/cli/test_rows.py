"""A table in, the same table out."""

import csv
import datetime
import errno
import json
import os
import subprocess
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from typer.testing import CliRunner

import orderguard
from orderguard.cli import answering, app
from orderguard.cli.journal import Journal
from orderguard.errors import InvalidInputError
from orderguard.serving import streaming
from tests.support.server import COMMAND

TABLES = Path(__file__).parents[1] / "tables" / "files"
ANA, ME = "Send 50 from Ana to me.", "Send 50 from me to Ana."
HEADER = ["id", "body", "note"]
ROWS = [["007", ANA, ' a; "b",\r\nc '], ["008", "", "Zoë"], ["009", "send 5 " * 400, ""], ["010", ME, "-5,3"]]
ADDED = ["predicted_label", "predicted_score", "error"]


@pytest.fixture(scope="module")
def load():
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(orderguard.load(name, threads=1, on_fail="warn")))


@pytest.fixture
def run(load, monkeypatch, tmp_path):
    """In this process, with models that have been audited once."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(answering, "load", lambda name, **_: load(name))
    monkeypatch.setattr(orderguard.LocalModel, "close", lambda _: None)
    return lambda *line, input=None: CliRunner().invoke(app, map(str, line), input, catch_exceptions=False)


def save(name, table, separator=",", encoding="utf-8"):
    header, *body = table
    records = [dict(zip(header, row, strict=False)) for row in body]
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        book.save(name)
    elif name.endswith(".parquet"):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), name)
    elif name.endswith(".jsonl"):
        Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    else:
        with Path(name).open("w", newline="", encoding=encoding) as stream:
            csv.writer(stream, delimiter="\t" if name.endswith(".tsv") else separator).writerows(table)
    return name


def read(name, separator=","):
    if name.endswith(".xlsx"):
        return [list(row) for row in openpyxl.load_workbook(name).active.values]
    if name.endswith(("csv", "tsv")):
        with Path(name).open(newline="", encoding="utf-8-sig") as stream:
            return list(csv.reader(stream, delimiter="\t" if name.endswith(".tsv") else separator))
    if name.endswith(".parquet"):
        records = pyarrow.parquet.read_table(name).to_pylist()
    elif name.endswith(".json"):
        records = json.loads(Path(name).read_bytes())
    else:
        records = list(map(json.loads, Path(name).read_bytes().splitlines()))
    return [list(records[0]), *(list(record.values()) for record in records)]


FORMATS = ["csv", "tsv", "jsonl", "xlsx", "parquet"]


@pytest.mark.parametrize(
    ("given", "asked"),
    [*((each, each) for each in FORMATS), *zip(FORMATS, [*FORMATS[1:], "json"], strict=True)],
)
def test_every_column_and_row_comes_back(run, given, asked):
    # A workbook's line breaks are single characters.
    table = [[cell.replace("\r", "") for cell in row] for row in ROWS] if "xlsx" in (given, asked) else ROWS
    file, out = save(f"in.{given}", [HEADER, *table]), f"out.{asked}"
    result = run("classify", "direction", file, "--column", "body", "--out", out)
    header, *body = read(out)
    assert header == HEADER + ADDED
    assert [[cell or "" for cell in row[:3]] for row in body] == table
    assert [row[3] or None for row in body] == ["incoming", None, None, "outgoing"]
    assert 0.5 < float(body[0][4]) <= 1 and not body[0][5]
    assert body[1][5] == "the text is empty" and "--truncate" in body[2][5]
    assert result.stderr.startswith(f"{out}: 4 rows, 2 with an error") and not result.stdout
    assert sorted(path.name for path in Path().iterdir()) == [file, out]


def test_a_windows_file_keeps_its_separator_and_opens_in_excel(run):
    table = [["text", "nota"], [ANA, "¿Dónde está el baño, señor? Él compró piñas."]]
    result = run("classify", "direction", save("in.csv", table, ";", "cp1252"), "--out", "out.csv")
    assert (
        Path("out.csv")
        .read_bytes()
        .startswith(b"\xef\xbb\xbftext;nota;predicted_label;predicted_score;error\r\n")
    )
    assert read("out.csv", ";")[1][:2] == table[1] and "read as cp1252" in result.stderr


def test_an_encoding_can_be_named(run):
    save("in.csv", [["text"], ["Él compró"]], encoding="mac-roman")
    assert (
        json.loads(run("classify", "direction", "in.csv", "--encoding", "mac-roman").stdout)["text"]
        == "Él compró"
    )


def test_only_cells_that_would_run_are_changed_and_they_are_counted(run):
    formulas = ["=1+1", "@SUM(A1)", "-2+SUM(A1)", "+cmd|' /C calc'!A0", "\t=A1"]
    plain = ["+1 (555) 010-0199", "@beta", "-5 kg", "-2+3", "- too slow (again)", "-1e-5", "-", "="]
    save("in.csv", [["text", "=note"], *([ANA, cell] for cell in formulas + plain)])
    said = [run("classify", "direction", "in.csv", "--out", out).stderr for out in ("out.csv", "out.xlsx")]
    assert [row[1] for row in read("out.csv")] == [*(f"'{cell}" for cell in ["=note", *formulas]), *plain]
    assert "now start with ': 6" in said[0] and "note" not in said[1]
    cells = openpyxl.load_workbook("out.xlsx").active["B"]
    assert [(c.value, c.data_type) for c in cells] == [(each, "s") for each in ["=note", *formulas, *plain]]


@pytest.mark.parametrize("name", ["letter.docx", "page.md", "data.dat"])
def test_an_extension_that_is_not_read_is_refused(run, name):
    Path(name).write_text(ANA)
    with pytest.raises(
        InvalidInputError, match=rf"{name}: \.\w+ files are not read.* \.xlsx.*--format lines"
    ):
        run("classify", "direction", name)
    assert json.loads(run("classify", "direction", name, "--format", "lines").stdout)["text"] == ANA


@pytest.mark.parametrize("form", ["xlsx", "parquet"])
def test_typed_cells_keep_their_types(run, form):
    cells = [ANA, 7, 0.25, True, datetime.datetime(2024, 5, 1, 9, 30)]
    run("classify", "direction", save(f"in.{form}", [["text", *"abcd"], cells]), "--out", f"out.{form}")
    assert [(type(cell), cell) for cell in read(f"out.{form}")[1][:5]] == [
        (type(cell), cell) for cell in cells
    ]


def test_odd_rows_are_marked_and_old_answers_are_kept(run):
    save("in.csv", [["Tickets"], ["text", "error"], [ANA, "x", "more"], ["text", "error"], [ME]])
    result = run("classify", "direction", "in.csv", "--out", "out.csv")
    header, long, repeat, short = read("out.csv")
    assert header == ["text", "error", *ADDED[:2], "error_2"] and "starts at line 2" in result.stderr
    assert "'more'" in long[-1] and "repeats the header" in repeat[-1] and short[:3] == [ME, "", "outgoing"]


def test_a_text_that_the_model_refuses_costs_only_its_row(run, load, monkeypatch):
    tokenizer = load("direction")._served.model.tokenizer
    encode = tokenizer.encode

    def refuse(text, *more, **options):
        if text == "</s>":
            raise InvalidInputError("this model reserves it")
        return encode(text, *more, **options)

    monkeypatch.setattr(tokenizer, "encode", refuse)
    save("in.jsonl", [["text"], [ANA], ["</s>"], ["\ud83d"], [ME]])
    run("classify", "direction", "in.jsonl", "--out", "out.jsonl")
    _, *body = read("out.jsonl")
    assert [row[1] for row in body] == ["incoming", None, None, "outgoing"]
    assert "reserves" in body[1][-1] and "surrogate" in body[2][-1] and body[2][0] == "\ud83d"


def test_a_text_whose_output_is_nan_costs_only_its_row(run, load, monkeypatch):
    model = load("direction")._served.model
    compute, poisoned = model.engine.run, list(model.tokenizer.encode(ME).ids)

    def with_nan(encodings):
        outputs = zip(encodings, compute(encodings), strict=True)
        return [output * (float("nan") if list(each.ids) == poisoned else 1) for each, output in outputs]

    monkeypatch.setattr(model.engine, "run", with_nan)
    result = run("classify", "direction", save("in.csv", [["text"], [ANA], [ME], [ANA]]), "--out", "out.csv")
    _, *body = read("out.csv")
    assert [row[1] for row in body] == ["incoming", "", "incoming"] and "3 rows, 1 with" in result.stderr
    assert "NaN" in body[1][-1] and "fp16" not in body[1][-1]


def test_a_cell_too_long_for_a_sheet_is_marked(run):
    run("classify", "direction", save("in.csv", [["text", "log"], [ANA, "a" * 150_000]]), "--out", "out.xlsx")
    assert "cut to a sheet's limit" in read("out.xlsx")[1][-1]


def test_the_other_tasks(run, load, built):
    save("in.csv", [["id", "text"], ["01", "The dog bit the man."], ["02", ""]])
    embedder, tagger = str(built("bert+embedder")), str(built("bert+tagger"))
    text = "The dog bit the man."
    for command, model, out, name, expected in [
        ("embed", embedder, "e.parquet", "embedding", load(embedder).embed(text).vector),
        ("tag", tagger, "t.parquet", "entities", asdict(load(tagger).tag(text))["entities"]),
        ("translate", "en-es", "s.csv", "translation", load("en-es").translate(text).text),
    ]:
        run(command, model, "in.csv", "--out", out)
        header, full, empty = read(out)
        assert (header[2], full[:3], empty[-1]) == (name, ["01", text, expected], "the text is empty")


def test_translations_that_were_cut_are_counted(run):
    line = "translate", "en-es", save("in.csv", [["text"], [ANA]]), "--column", "text", "--max-tokens", 2
    assert all("1 not translated in full" in run(*line, *out).stderr for out in ([], ["--out", "out.csv"]))


def test_a_sheet_can_be_chosen(run):
    book = openpyxl.Workbook()
    for name, text in [("May", ANA), ("June", ME)]:
        sheet = book.create_sheet(name)
        sheet["C3"], sheet["C4"] = "text", text
    book.save("in.xlsx")
    first, chosen = (run("classify", "direction", "in.xlsx", *more) for more in ([], ["--sheet", "June"]))
    assert [
        (record["line"], record["text"]) for record in map(json.loads, (first.stdout, chosen.stdout))
    ] == [(4, ANA), (4, ME)]
    assert "only the sheet 'May' was read" in first.stderr
    both = "classify", "direction", "in.xlsx", "--sheet", "May", "--sheet", "june"
    assert [json.loads(line)["sheet"] for line in run(*both).stdout.splitlines()] == ["May", "June"]
    run(*both, "--out", "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert [book[name]["D4"].value for name in ("May", "June")] == ["incoming", "outgoing"]
    with pytest.raises(InvalidInputError, match="cannot hold several sheets"):
        run(*both, "--out", "out.csv")


def test_a_stray_cell_in_a_far_corner_is_refused(run):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"] = "text", ANA, "x"
    book.save("in.xlsx")
    with pytest.raises(InvalidInputError, match="column XFD and row 1048576"):
        run("classify", "direction", "in.xlsx")


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ([TABLES / "label-value-like-a-header.csv"], "'id', 'body', 'type': name one with --column"),
        (["in.csv"], "'question', 'comment' might each be the text.*--column"),
        (["in.csv", "--column", "comment", "--pair-column", "x"], "no column x.*--pair-column"),
        (["in.csv", "--column", "comment", "--out", "in.csv"], "is the input"),
        (["in.csv", "--column", "comment", "--out", "out.pdf"], r"name a \.csv"),
        (["in.csv", "--column", "comment", "--out", "no/out.csv"], "cannot write no/out.csv"),
        (
            ["in.csv", "--column", "comment", "--out", "out.csv", "--labels", "a,b"],
            "needs an entailment model",
        ),
    ],
)
def test_a_refusal_leaves_nothing_behind(run, line, says):
    save("in.csv", [["question", "comment"], [ANA, ME]])
    with pytest.raises(InvalidInputError, match=says):
        run("classify", "direction", *line)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize(("change", "asked_again"), [([], 4), (["--truncate"], 6)])
def test_an_interrupted_run_goes_on_unless_the_job_has_changed(run, monkeypatch, change, asked_again):
    table = [["text"], *([text.replace("50", str(amount))] for amount in (1, 2, 3) for text in (ANA, ME))]
    line = ["classify", "direction", save("in.csv", table), "--out", "out.csv"]
    answer_each, asked, interrupts = streaming.answer_each, [], [True]
    add = Journal.add

    def counted(answer, request, items):
        asked.extend([item] for item in items)
        return answer_each(answer, request, items)

    def interrupted(journal, cells):
        if interrupts and len(Path("out.csv.partial").read_text().splitlines()) == 3:
            raise KeyboardInterrupt
        add(journal, cells)

    monkeypatch.setattr(streaming, "answer_each", counted)
    monkeypatch.setattr(Journal, "add", interrupted)
    Path("out.csv").write_text("old")
    assert run(*line).exit_code == 130 and Path("out.csv").read_text() == "old"
    with Path("out.csv.partial").open("a") as journal:
        journal.write('["outgo')
    asked.clear()
    interrupts.clear()
    run(*line, *change)
    assert [row[1] for row in read("out.csv")[1:]] == ["incoming", "outgoing"] * 3
    assert sorted(asked) == sorted(table[-asked_again:]) and not Path("out.csv.partial").exists()


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet"])
def test_a_full_disk_keeps_the_old_file_and_the_answers(run, monkeypatch, form):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (out := Path(f"out.{form}")).write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InvalidInputError, match=f"^cannot write {out}: No space left on device$"):
        run("classify", "direction", TABLES / "empty-cell.csv", "--out", out)
    assert out.read_text() == "old" and sorted(Path().iterdir()) == [out, Path(f"{out}.partial")]


def test_a_reader_that_leaves_ends_the_run_quietly(tmp_path):
    file = save(str(tmp_path / "in.csv"), [["text"], *[[ANA]] * 5000])
    line = [*COMMAND, "classify", "direction", file, "--threads", "1"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["line"] == 2
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_template_does_not_replace_reviewed_translations(run):
    entry = 'msgid "{}"\nmsgstr "{}"\n\n'.format
    template, out = Path("app.pot"), Path("es.po")
    template.write_text(entry("Open the door.", ""))
    for _ in range(2):  # Its own earlier output is all fuzzy.
        assert run("translate", "en-es", template, "--out", out).exit_code == 0
    out.write_text(reviewed := entry("Open the door.", "Abra usted.") + entry("The book.", ""))
    with pytest.raises(InvalidInputError, match=r"es\.po has finished translations that app\.pot lacks"):
        run("translate", "en-es", template, "--out", out)
    assert out.read_text() == reviewed
    assert run("translate", "en-es", out, "--out", out).exit_code == 0
    assert "Abra usted." in out.read_text()
    assert "libro" in out.read_text()
