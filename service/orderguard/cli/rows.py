"""Answers each row of a table, or each line of a file: as JSON Lines, or as the table with new columns."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from io import BufferedReader
from itertools import islice, tee
from pathlib import Path
from typing import Any, cast

from orderguard.cli.answering import load_model, stderr, with_bar
from orderguard.cli.inputs import Input
from orderguard.cli.journal import Journal, journal_path, open_journal
from orderguard.cli.outputs import output
from orderguard.errors import InvalidInputError, OrderguardError
from orderguard.inference.columns import Method, answer_columns, row_error, row_item, row_request
from orderguard.inference.types import Request
from orderguard.serving.local import LocalModel
from orderguard.serving.streaming import Item
from orderguard.tables.formats.records import json_line
from orderguard.tables.headers import Wanted
from orderguard.tables.reading import UnclearColumnError, open_lines, open_tables, show
from orderguard.tables.table import Answered, Row, Table, cell_text, distinct
from orderguard.tables.writers import Writer

FLAGS = {"text": "--column", "pair": "--pair-column"}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to find the texts in a file."""

    as_table: bool = True
    """Otherwise each line is a text."""
    column: str | None = None
    pair_column: str | None = None
    with_pairs: bool = False
    """Whether a column such as `text_pair` is read without being asked for."""
    sheet: Sequence[str] | None = None


@dataclass(slots=True)
class Question:
    """What a row asks of the model."""

    place: dict[str, object]
    """Its line, after its sheet if several are read."""
    texts: list[str]
    item: Item
    is_blank: bool


@dataclass
class Tally:
    rows: int = 0
    failed: int = 0
    first: str = ""
    unfinished: int = 0

    def count(self, place: Mapping[str, object], error: str | None, finish_reason: str | None = None) -> None:
        self.rows += 1
        self.unfinished += finish_reason not in (None, "stop")
        if error:
            self.failed += 1
            self.first = self.first or f"{', '.join(f'{k} {v}' for k, v in place.items())}: {error[:200]}"

    def __str__(self) -> str:
        counts = f"{self.rows:,} row{'s' * (self.rows != 1)}, {self.failed:,} with an error"
        if self.failed:
            counts += f" (first at {self.first})"
        if self.unfinished:
            counts += f", {self.unfinished:,} not translated in full (see finish_reason)"
        return counts


def answer_rows(
    method: Method,
    model: str,
    given: Input,
    reading: Reading,
    *,
    out: Path | None,
    options: Mapping[str, Any],
    flags: Mapping[str, Any],
) -> None:
    """Calls a model's `method` with `options` on each row. `flags` are the settings to load it with."""
    with ExitStack() as stack:
        with given.reading():
            tables = _open(stack, given, reading)
            # A damaged file is found now, and not after hours of answers.
            count = sum(1 for table in tables for _ in table.rows())
        _tell_notes(given, tables)
        run = Run(method, options, given, tables, reading, count)
        if out is None or out == Path("-"):
            tally = run.print(stack.enter_context(load_model(model, **flags)))
            if tally.failed or tally.unfinished:
                stderr.print(f"warning: {given.name}: {tally}")
        else:
            tally = run.save(out, model, flags)
            _tell_notes(given, tables)
            stderr.print(f"{out}: {tally}")


def read_texts(given: Input, reading: Reading) -> list[tuple[str, str | None]]:
    """Each row's text and its pair. Rows that are damaged or empty are counted on standard error."""
    tally, texts = Tally(), []
    if not reading.as_table:
        given.is_table("if it has one text a line, name it .txt")
    with ExitStack() as stack, given.reading():
        tables = _open(stack, given, reading)
        for row in _questions(tables, reading):
            error = row_error(row.item, truncate="") if isinstance(row.item, OrderguardError) else None
            tally.count(row.place, error)
            if not error:
                texts.append((row.texts[0], "".join(row.texts[1:]) or None))
    _tell_notes(given, tables)
    if tally.failed:
        stderr.print(f"note: {given.name}: {tally}")
    if not texts:
        raise InvalidInputError(f"{given.name} holds no text")
    return texts


@dataclass(frozen=True)
class Run:
    method: Method
    options: Mapping[str, Any]
    given: Input
    tables: Sequence[Table]
    reading: Reading
    count: int
    """How many rows there are."""

    def print(self, model: LocalModel) -> Tally:
        """Writes a line of JSON for each row, with its texts and the whole answer."""
        tally = Tally()
        with output(None) as stream:
            for row, answer, error in self._answered(model, skip=0):
                if not row.is_blank:
                    tally.count(row.place, error, getattr(answer, "finish_reason", None))
                    texts = dict(zip(("text", "text_pair"), row.texts, strict=False))
                    stream.write(
                        json_line(row.place | texts | ({"error": error} if error else _fields(answer)))
                    )
                    stream.flush()
        return tally

    def save(self, out: Path, model: str, flags: Mapping[str, Any]) -> Tally:
        """Answers into the journal, and then writes the tables from that."""
        given, tally = self.given, Tally()
        if given.is_at(out):  # Only its content tells, if it came through `cat`.
            raise InvalidInputError(f"{out} is the input: give --out another name")
        with given.reading():
            writer = Writer(out, self.tables, rows=self.count, same_suffix=out.suffix.lower() == given.suffix)
        with output(out) as stream, open_journal(out) as journal:
            with load_model(model, **flags) as loaded:
                examples = self._answer_into(journal, loaded)
            answers = iter(journal)

            def rows(table: Table) -> Iterator[tuple[Row, list[Any]]]:
                for row, added in zip(table.rows(), answers, strict=False):
                    added[-1] = "; ".join(filter(None, (writer.loss(row, added), added[-1]))) or None
                    reason = dict(zip(examples, added, strict=True)).get("finish_reason")
                    tally.count(_place(self.tables, table, row), added[-1], reason)
                    yield row, added

            writer.write(stream, [Answered(each, _added(each, examples), rows(each)) for each in self.tables])
        journal_path(out).unlink(missing_ok=True)
        return tally

    def _answer_into(self, journal: Journal, model: LocalModel) -> dict[str, object]:
        """Returns each new column's usual name, and a value of its type."""
        model.stream(self._request(), [])  # A wrong option must not cost an earlier run's answers.
        columns = answer_columns(self.method, self.options, model.profile)
        if done := journal.resume(self._identity(model)):
            stderr.print(f"resuming: {done:,} of {self.count:,} rows were answered by an earlier run")
        for _, answer, error in self._answered(model, skip=done):
            journal.add([*(None if error else column.value(answer) for column in columns), error])
        return {column.name: column.example for column in columns} | {"error": ""}

    def _request(self) -> Request[Any]:
        return row_request(self.method, self.options, pairs=any("pair" in t.indices for t in self.tables))

    def _identity(self, model: LocalModel) -> str:
        """A digest of all that the answers depend on."""
        self.given.stream.seek(0)
        digest = hashlib.file_digest(cast(BufferedReader, self.given.stream), "sha256")
        how = asdict(self.reading), self.given.encoding, self._request().model_dump()
        digest.update(json_line([model.digest, model.profile.model_dump(mode="json"), *how]))
        return digest.hexdigest()

    def _answered(self, model: LocalModel, *, skip: int) -> Iterator[tuple[Question, Any, str | None]]:
        """Each row, with its answer or its error."""
        request = self._request()
        cure = "--windows or --truncate" if getattr(request, "windows", "") is None else "--truncate"
        rows, asked = tee(islice(_questions(self.tables, self.reading), skip, None))
        results = with_bar(model, request, (row.item for row in asked), total=self.count, done=skip)
        for result, row in zip(results, rows, strict=True):
            failed = isinstance(result, OrderguardError)
            yield row, result, row_error(result, truncate=f"pass {cure}") if failed else None


def _fields(answer: Any) -> dict[str, Any]:
    """An answer's fields that are set. A translation's `text` must not hide the row's own."""
    fields = asdict(answer).items()
    return {"translation" if name == "text" else name: value for name, value in fields if value is not None}


def _added(table: Table, examples: Mapping[str, object]) -> dict[str, object]:
    """The new columns, under names that the table does not have in any letter case."""
    names = distinct(examples, map(str.lower, table.names))
    if renamed := [name for name in names if name not in examples]:
        table.notes.append(f"it has columns with the usual names, so it gains {show(renamed)}")
    return dict(zip(names, examples.values(), strict=True))


def _tell_notes(given: Input, tables: Sequence[Table]) -> None:
    for table in tables:
        sheet = f", sheet {table.grid.sheet}" if len(tables) > 1 else ""
        while table.notes:
            stderr.print(f"note: {given.name}{sheet}: {table.notes.pop(0)}")


def _open(stack: ExitStack, given: Input, reading: Reading) -> list[Table]:
    if not reading.as_table:
        return [open_lines(given.stream, given.encoding)]
    names = {"text": reading.column, "pair": reading.pair_column}
    chosen = {column: name for column, name in names.items() if name is not None}
    required = ["text", "pair"] if "pair" in chosen else ["text"]
    optional = ["pair"] if reading.with_pairs and "pair" not in chosen else []
    opening = open_tables(
        given.stream,
        required,
        optional=optional,
        chosen=chosen,
        sheets=reading.sheet or (),
        encoding=given.encoding,
    )
    try:
        tables = stack.enter_context(opening)
    except UnclearColumnError as error:
        raise InvalidInputError(f"{error}: name one with {FLAGS[error.column]}") from error
    for table in tables:
        rivals = set(Wanted(required, optional, chosen).matches("text", table.names))
        if len(rivals := rivals - {table.indices.get("pair")}) > 1:
            raise InvalidInputError(
                f"{show([table.names[index] for index in sorted(rivals)])} might each be the text; "
                f"its header is {show(table.names)}: name one with --column"
            )
    return tables


def _place(tables: Sequence[Table], table: Table, row: Row) -> dict[str, object]:
    return {"sheet": table.grid.sheet, "line": row.line} if len(tables) > 1 else {"line": row.line}


def _questions(tables: Sequence[Table], reading: Reading) -> Iterator[Question]:
    for table in tables:
        columns = [column for column in FLAGS if column in table.indices]
        for row in table.rows():
            texts = [table.text(row, column) for column in columns]
            item, is_blank = row_item(texts), False
            if fault := table.fault(row):
                item = InvalidInputError(f"the row {fault}")
            elif table.repeats_header(row):
                item = InvalidInputError("the row repeats the header")
            elif not texts[0]:
                is_blank = len(row.cells) > 1 and not "".join(map(cell_text, row.cells)).strip()
            elif reading.pair_column is not None and not texts[1]:
                item = InvalidInputError("the second text is empty")
            yield Question(_place(tables, table, row), texts, item, is_blank)
