"""Tables through the reader and a writer, with no model."""

import io
from pathlib import Path

from orderguard.tables.reading import open_tables
from orderguard.tables.table import Answered
from orderguard.tables.writers import Writer


def with_answers(data, suffix, answer=str.upper, sheets=()):
    """The file that `--out` would write, with `answer` and `error` columns."""
    out = io.BytesIO()
    with open_tables(io.BytesIO(data), ["text"], sheets=sheets) as tables:
        writer = Writer(Path(f"out{suffix}"), tables, rows=0, same_suffix=True)

        def rows(table):
            for row in table.rows():
                error = table.fault(row) or writer.loss(row, [])
                yield row, [None if error else answer(table.text(row, "text")), error]

        writer.write(out, [Answered(table, {"answer": "", "error": ""}, rows(table)) for table in tables])
    return out.getvalue()
