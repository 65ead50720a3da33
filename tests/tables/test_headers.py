"""The header is the first full row under any titles, whatever the other rows look like."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from orderguard.errors import InvalidInputError
from orderguard.tables.reading import open_tables

TABLES = Path(__file__).parent / "files"
ANA, ME, BO = "Send 50 from Ana to me.", "Send 50 from me to Ana.", "Send 9 from Bo to me."
POLISH = ["Wyślij 50 złotych od Żanety do mnie, proszę.", "Dziękuję, świetna obsługa."]


def texts(data, column=None):
    """Each row's text, or its text and pair."""
    chosen = {"text": column} if column else {}
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    with open_tables(stream, ["text"], optional=["pair"], chosen=chosen) as [table]:
        rows = [tuple(table.text(row, name) for name in table.indices) for row in table.rows()]
    return [row if len(row) > 1 else row[0] for row in rows]


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("label-value-like-a-header", "body", [ANA, ME, BO]),
        ("row-like-a-header", None, [ANA, ME, "question", BO]),
        ("text-that-says-text", None, [ANA, "text", ME]),
        ("document-column", None, [ANA]),
        ("empty-cell", None, [ANA, "", ME]),
        ("windows-1250", None, POLISH),
    ],
)
def test_tables_that_were_misread(name, column, expected):
    assert texts((TABLES / f"{name}.csv").read_bytes(), column) == expected


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("query,document\na,b\n", [("a", "b")]),
        ("review,passage\na,b\n", ["a"]),
        ("text\nHello, world\nGood, question\n", ["Hello, world", "Good, question"]),
        ("text\nSend 1,000\nSend 2,000\n", ["Send 1,000", "Send 2,000"]),
        ('text\n"Hello, world"\n\nlast\n\n', ["Hello, world", "", "last"]),
        ("Tickets of May\n\nreview\na\nb\n", ["a", "b"]),
        ("May report\n\ntext\na\n", ["a"]),
        ("# Exported: today\n# By: Ana\ntext\na\n", ["a"]),
        ("Review\nid,text\n1,a\n2,b\n", ["a", "b"]),
        ("Review,,\n,,\nid,comment,label\n,a,\n,b,\n", ["a", "b"]),
        ("Exported,May\nid,text,label\n1,a,x\n", ["a"]),
        ("Exported,1 May\n\nid,text\n1,a\n", ["a"]),
        ("Tickets, May\nBy Ana, for Bo\nid;comment\n1,5;a\n2,5;b\n", ["a", "b"]),
        ("text;id;note\na, b;1\nc;2;x\nd;3;y\ne;4\n", ["a, b", "c", "d", "e"]),
        (",text\n0,a\n1,review\n", ["a", "review"]),
        (",text,kind\na,hi,text\nb,yo,call\n", ["hi", "yo"]),
        ('text\na\n""\nb\n', ["a", "", "b"]),
        ("id,text,,\n1,a,x,y\n2,b,x,y\n", ["a", "b"]),
        ('id, text\n1, "a, b"\n', ["a, b"]),
        ("id\ttext\n" + "1\ta\n" * 7000 + '2\t"b\nc"\n', ["a"] * 7000 + ["b\nc"]),
        ("id,text\n1," + "a" * 150_000, ["a" * 150_000]),
    ],
    ids=lambda value: repr(value[:24]) if isinstance(value, str) else "",
)
def test_layouts(data, expected):
    assert texts(data) == expected


@pytest.mark.parametrize(
    "data",
    [
        (TABLES / "label-value-like-a-header.csv").read_text(),
        "body\na\ntext\nb\n",
        "body\ntext\nb\n",
        "Review\nid,body\n1,a\n2,b\n",
        "Review,\nid,body\n1,a\n2,b\n",
        ",body\n0,review\n1,a\n",
        "id,body,\n1,a,text\n2,b,mail\n",
        "id,body\n1,a, text, b\n2,c\n",
        "id;body\n1;a, text\n2;b, c\n",
        "body,kind\na,chat\n\nb,text\nc,chat\n",
    ],
)
def test_a_later_row_is_not_taken_for_the_header(data):
    with pytest.raises(InvalidInputError, match=r"no column text; its header is .*'body'"):
        texts(data)


def test_a_named_column_is_found_under_a_block_of_remarks():
    assert texts("Author,Ana,Sales\nTeam,North,East\n\nid,body,2024\n1,a,5\n", "body") == ["a"]


LOOKALIKES = ["text", "Review", "question", "document", "label", "comment", "sentence"]
cells = st.sampled_from([*LOOKALIKES, "", "7", "Hello, text", "a; review", "a|text", 'say "text"', "a\ntext"])


@st.composite
def tables(draw):
    """A file, the name of its column of texts, and those texts."""
    name = draw(st.sampled_from(["text", "Text", "review", "body", "Ticket text"]))
    others = draw(st.lists(st.sampled_from(["id", "kind", "date", "label"]), max_size=3, unique=True))
    header = draw(st.permutations([name, *others]))
    row = st.lists(cells, min_size=len(header), max_size=len(header)).filter(any)
    rows = draw(st.lists(row, min_size=1, max_size=5))
    # Over a single column, a title that is a column's name could as well be the header.
    titles = draw(
        st.lists(st.sampled_from(["Tickets of May, 2024", *(LOOKALIKES if others else [])]), max_size=2)
    )
    # A single column in which every row holds one separator could as well be a title over a table.
    rows += [] if others else [["plain"]]
    padding = [""] * len(others) * draw(st.booleans())
    gap = [padding] * draw(st.integers(0, 1) if others else st.just(1)) if titles else []
    out = io.StringIO()
    writer = csv.writer(out, delimiter=draw(st.sampled_from(",;\t|") if others else st.just(",")))
    writer.writerows([*([title, *padding] for title in titles), *gap, header, *rows])
    return out.getvalue(), name, [row[header.index(name)] for row in rows]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(tables())
@example(("Ticket text,id\r\ntext,\r\n", "Ticket text", ["text"]))
def test_no_table_is_misread(table):
    data, name, expected = table
    assert texts(data, name) == expected
    if name in ("body", "Ticket text"):
        with pytest.raises(InvalidInputError, match="its header is"):
            texts(data)
    else:
        assert texts(data) == expected
