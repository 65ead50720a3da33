"""Without the new cells, a text file is its input, byte for byte."""

import csv
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tables import with_answers

seeded = settings(derandomize=True, max_examples=100, deadline=None)
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
CELLS = st.text("ab é0,;|'\"\t\n", max_size=6) | st.sampled_from(["007", "-5 kg", "+1 (555) 0", "@a", "1.50"])


def spelled(cell, separator, always):
    needed = always or any(mark in cell for mark in f'{separator}"\n')
    return '"' + cell.replace('"', '""') + '"' if needed else cell


@seeded
@given(
    st.lists(st.tuples(CELLS, CELLS, st.booleans(), ENDINGS), max_size=5),
    st.sampled_from(",;\t|"),
    st.booleans(),
)
def test_delimited_rows_keep_their_quotes_spaces_and_line_ends(rows, separator, marked):
    lines = [(separator.join(["id", " Text ", "note"]), "\n")]
    for text, note, always, ending in rows:
        lines.append((separator.join(spelled(c, separator, always) for c in ["01", text, note]), ending))
    encoding = "utf-8-sig" if marked else "utf-8"
    added = [f"{separator}answer{separator}error", *[f"{separator}x{separator}"] * len(rows)]
    expected = "".join(line + new + ending for (line, ending), new in zip(lines, added, strict=True))
    data = "".join(map("".join, lines)).encode(encoding)
    assert with_answers(data, ".csv", lambda _: "x") == expected.encode(encoding)


def test_a_tab_file_whose_quote_marks_are_text_stays_one():
    data = b'id\ttext\n1\t"Hi," I said.\n2\tA 5" nail\n'
    assert with_answers(data, ".tsv") == (
        b'id\ttext\tanswer\terror\n1\t"Hi," I said.\t"HI," I SAID.\t\n2\tA 5" nail\tA 5" NAIL\t\n'
    )


def test_an_answer_is_never_a_formula():
    out = with_answers(b"id,text\n1,a\n2,b\n3,c\n", ".csv", {"a": "=1", "b": "@beta", "c": -0.5}.get)
    assert [row[2] for row in csv.reader(io.StringIO(out.decode()))][1:] == ["'=1", "'@beta", "-0.5"]


VALUES = st.sampled_from(
    ["1.50", "1e3", "0.12345678901234567890", "null", '"\\u00e9"', '"é"', '{"a":[1, 2]}']
)


@seeded
@given(st.lists(st.tuples(CELLS, VALUES, st.sampled_from(["", " "])), min_size=1, max_size=5))
def test_json_objects_keep_their_spelling(rows):
    lines = [
        f'{{"n":{space}{value},{space}"text":{json.dumps(text)}{space}}}\n' for text, value, space in rows
    ]
    out = with_answers("".join(lines).encode(), ".jsonl", lambda _: "x")
    assert out.replace(b', "answer": "x", "error": null', b"").decode() == "".join(lines)
