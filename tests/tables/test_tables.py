import csv
import gzip
import io
import json
import unicodedata
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.errors import InvalidInputError
from orderguard.tables import table
from orderguard.tables.reading import read_table

HEADER = ["text", "label"]
ROWS = [['"Olé", she said; twice', "1"], ["naïve – but fun", "0"], ["plain", "1"]]


def separated(rows, separator=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **options).writerows(rows)
    return out.getvalue()


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def zipped(**files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"spa-eng/{name}.txt", text)
    return out.getvalue()


def values(data, columns=HEADER):
    return [[row[column] for column in columns] for row in read_table(data, columns)]


CLEAN = separated([HEADER, *ROWS])
RECORDS = [{"Label": int(label), "text": text} for text, label in ROWS]
FORMS = {
    "commas": CLEAN.encode(),
    "semicolons": ("sep=;\n" + separated([HEADER, *ROWS], ";")).encode(),
    "quoted tabs": separated([HEADER, *ROWS], "\t").encode(),
    "all quoted": separated([HEADER, *ROWS], "\t", quoting=csv.QUOTE_ALL).encode(),
    "bare tabs": "\n".join("\t".join(row) for row in [HEADER, *ROWS]).encode(),
    "no header": separated(ROWS).encode(),
    "no header, semicolons": separated(ROWS, ";").encode(),
    "carriage returns": CLEAN.replace("\r\n", "\r").encode(),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN).encode(),
    "title and gaps": separated([["Reviews, May"], [], [" Sentence ", "LABEL"], ["", ""], *ROWS]).encode(),
    "joined files": separated([HEADER, ROWS[0], HEADER, *ROWS[1:]]).encode(),
    "other columns": separated([["id", "label", "text"], *(["7", b, a] for a, b in ROWS)]).encode(),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)).encode(),
    "json array": json.dumps(RECORDS, indent=2).encode(),
    "xlsx": workbook([["notes"]], [["Title"], [], HEADER, *([a, int(b)] for a, b in ROWS)]),
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(form):
    assert values(FORMS[form]) == ROWS


def test_tatoeba_zip_as_downloaded():
    credit = "CC-BY 2.0 (France) Attribution: tatoeba.org #1"
    data = zipped(_about="About", spa=f'Go.\tVe.\t{credit}\n"Hi," I said.\t"Hola", dije.\t{credit}\n')
    assert values(data, ["source", "target"]) == [["Go.", "Ve."], ['"Hi," I said.', '"Hola", dije.']]


def test_tabs_separate_sentences_that_all_hold_a_comma():
    rows = [["Go, now.", "Ve, ya."], ["Yes, sir.", "Sí, señor."]]
    assert values("\n".join(map("\t".join, rows)).encode(), ["source", "target"]) == rows


def test_a_header_of_two_languages_is_not_data():
    assert values(b"English,es\nGo.,Ve.\n", ["source", "target"]) == [["Go.", "Ve."]]


@pytest.mark.parametrize("texts", [['"It opens here.', 'It closes here."'], ['"Whole."', "Bare."]])
def test_quote_marks_in_a_bare_tab_file_are_text(texts):
    rows = [[text, "1"] for text in texts]
    assert values("\n".join("\t".join(row) for row in [HEADER, *rows]).encode()) == rows


def test_rows_keep_their_line_numbers():
    rows = read_table(b'Title\ntext,label\n"two\nlines",1\n\nlast,0\n', HEADER, optional=["slice"])
    assert [(row.line, row["text"], row["slice"]) for row in rows] == [(3, "two\nlines", ""), (6, "last", "")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"text,label\n", "no rows"),
        (b"text,stars\ngood,5\n", "no column label; its header is 'text', 'stars'"),
        (b"body,stars\ngood,5\nfine,5\n", "needs a header that names text, label"),
        (b"1\tgood\n1\tfine\n", "needs a header"),
        (b"a\tb\tc\nd, e\tf\tg\n", "needs a header"),
        (b"text,label,Label\na,1,0\n", "two columns named label"),
        (b"text,label\ngood, not bad,1\n", "line 2 has 3 cells"),
        (b"text,label\ngood,1\nbad,\n", "line 3 has no label"),
        (b'text,label\n"good,1\nbad,0\n', "line 2 cannot be read"),
        (b'{"text": "a", "label": 1}\n{"text": }\n', "line 2 is not valid JSON"),
        (zipped(one="a", two="b"), "2 data files"),
        (workbook([HEADER])[:200], "damaged"),
    ],
)
def test_a_fault_is_named(data, message):
    with pytest.raises(InvalidInputError, match=f"^data.csv: .*{message}"):
        read_table(data, HEADER, name="data.csv")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match=r"cannot read .*none\.csv: No such file"):
        read_table(tmp_path / "none.csv", HEADER)


@pytest.mark.parametrize("data", [zipped(big="a" * 9000), gzip.compress(b"a" * 9000), b"a" * 9000])
def test_the_size_limit_counts_unpacked_bytes(data, monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 1000)
    with pytest.raises(InvalidInputError, match="the limit for a table"):
        read_table(data, HEADER)


cells = st.text('ab é,;"\n\t|', min_size=1, max_size=8).map(str.strip).filter(bool)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=4), st.sampled_from(",;"))
def test_what_a_spreadsheet_writes_comes_back(rows, separator):
    assert values(separated([HEADER, *rows], separator).encode()) == rows


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from([b"", b"text,label\n", b'{"', b"PK\x03\x04", b"\xff\xfe", b"\x1f\x8b"]), st.binary())
def test_any_bytes_give_rows_or_a_message(start, rest):
    try:
        assert read_table(start + rest, HEADER)
    except InvalidInputError as error:
        assert "\n" not in str(error)
