"""Answers each row of a table, or each line of a file: as JSON Lines, or as the table with new columns."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any, cast

from orderguard.cli.answering import in_chunks, load_model, stderr
from orderguard.cli.inputs import Input
from orderguard.cli.journal import journal_path, open_journal
from orderguard.cli.outputs import output
from orderguard.errors import InvalidInputError, InvalidTextError
from orderguard.inference.columns import Method, answer_columns
from orderguard.serving.local import LocalModel, Progress
from orderguard.serving.rows import answer_each, describe
from orderguard.tables.grids import cell_text
from orderguard.tables.headers import Wanted
from orderguard.tables.reading import Table, UnclearColumnError, open_lines, open_table, show
from orderguard.tables.writers import SHEET_CELL_CHARACTERS, choose_writer, distinct, json_line, overflows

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
    sheet: str | None = None


@dataclass(slots=True)
class Row:
    line: int
    cells: list[Any]
    texts: list[str]
    error: str | None
    answer: Any = None

    def size(self) -> int:
        """Its share of a chunk. Every row counts for something, and so do the cells that it carries."""
        return 16 + sum(map(len, self.texts)) + sum(map(sys.getsizeof, self.cells)) // 64


@dataclass
class Tally:
    rows: int = 0
    failed: int = 0
    first: str = ""

    def count(self, line: int, error: str | None) -> None:
        self.rows += 1
        if error:
            self.failed += 1
            self.first = self.first or f"line {line}: {error[:200]}"

    def __str__(self) -> str:
        counts = f"{self.rows:,} row{'s' * (self.rows != 1)}, {self.failed:,} with an error"
        return f"{counts} (first at {self.first})" if self.failed else counts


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
            table = _open(stack, given, reading)
            # A damaged file is found now, and not after hours of answers.
            count = sum(1 for _ in table.rows())
        for note in table.notes:
            stderr.print(f"note: {given.name}: {note}")
        run = Run(method, options, given, table, reading, count)
        if out is None or out == Path("-"):
            tally = run.print(stack.enter_context(load_model(model, **flags)))
            if tally.failed:
                stderr.print(f"warning: {given.name}: {tally}")
        else:
            stderr.print(f"{out}: {run.save(out, model, flags)}")


def read_texts(given: Input, reading: Reading) -> list[tuple[str, str | None]]:
    """Each row's text and its pair. Rows that are damaged or empty are counted on standard error."""
    tally, texts = Tally(), []
    with ExitStack() as stack, given.reading():
        table = _open(stack, given, reading)
        for row in _rows(table, reading):
            text, pair, *_ = *row.texts, ""
            tally.count(row.line, error := row.error or (None if text else "the text is empty"))
            if not error:
                texts.append((text, pair or None))
    for note in [*table.notes, *([tally] if tally.failed else [])]:
        stderr.print(f"note: {given.name}: {note}")
    if not texts:
        raise InvalidInputError(f"{given.name} holds no text")
    return texts


@dataclass(frozen=True)
class Run:
    method: Method
    options: Mapping[str, Any]
    given: Input
    table: Table
    reading: Reading
    count: int
    """How many rows there are."""

    def print(self, model: LocalModel) -> Tally:
        """Writes a line of JSON for each row, with its texts and the whole answer."""
        tally = Tally()
        with output(None) as stream:
            for chunk in self._answered(model, skip=0):
                for row in chunk:
                    if row.error and len(row.cells) > 1 and not "".join(map(cell_text, row.cells)).strip():
                        continue
                    tally.count(row.line, row.error)
                    texts = dict(zip(("text", "text_pair"), row.texts, strict=False))
                    answer = {"error": row.error} if row.error else _fields(row.answer)
                    stream.write(json_line({"line": row.line, **texts, **answer}))
                stream.flush()
        return tally

    def save(self, out: Path, model: str, flags: Mapping[str, Any]) -> Tally:
        """Answers into the journal, and then writes the table from that."""
        given, table, tally = self.given, self.table, Tally()
        if given.is_at(out):
            raise InvalidInputError(f"{out} is the input: give --out another name")
        write = choose_writer(out, table, rows=self.count, same_suffix=out.suffix.lower() == given.suffix)
        with output(out) as stream, open_journal(out) as journal:
            with load_model(model, **flags) as loaded:
                getattr(loaded, self.method)([], **self.options)
                columns = answer_columns(self.method, self.options, loaded.profile)
                examples = {column.name: column.example for column in columns} | {"error": ""}
                added = dict(zip(distinct(examples, table.names), examples.values(), strict=True))
                if renamed := [name for name in added if name not in examples]:
                    stderr.print(
                        f"note: {given.name} has columns with the usual names, so {out} gains {show(renamed)}"
                    )
                if done := journal.resume(self._identity(loaded)):
                    stderr.print(f"resuming: {done:,} of {self.count:,} rows were answered by an earlier run")
                for chunk in self._answered(loaded, skip=done):
                    cells = (
                        [None if row.error else each.value(row.answer) for row in chunk] for each in columns
                    )
                    journal.add(list(zip(*cells, (row.error for row in chunk), strict=True)))

            def rows() -> Iterator[list[Any]]:
                for (line, cells), answers in zip(table.rows(), journal, strict=True):
                    whole = [*cells[: len(table.names)], *answers]
                    if overflows(write, whole):
                        cut = f"a cell was cut to a sheet's limit of {SHEET_CELL_CHARACTERS:,} characters"
                        whole[-1] = "; ".join(filter(None, (cut, whole[-1])))
                    tally.count(line, whole[-1])
                    yield whole

            write(stream, table, added, rows())
        journal_path(out).unlink(missing_ok=True)
        return tally

    def _identity(self, model: LocalModel) -> str:
        """A digest of all that the answers depend on."""
        self.given.stream.seek(0)
        digest = hashlib.file_digest(cast(BufferedReader, self.given.stream), "sha256")
        how = asdict(self.reading), self.given.encoding, self.method, dict(self.options)
        digest.update(json_line([model.digest, model.profile.model_dump(mode="json"), *how]))
        return digest.hexdigest()

    def _answered(self, model: LocalModel, *, skip: int) -> Iterator[list[Row]]:
        getattr(model, self.method)([], **self.options)  # A wrong option or model is no row's fault.
        cure = "--windows or --truncate" if self.options.get("windows", "") is None else "--truncate"

        def answer(chunk: list[Row], progress: Progress) -> list[Row]:
            sound, options = [row for row in chunk if not row.error], {**self.options, "progress": progress}
            results = answer_each(model, self.method, [row.texts for row in sound], options)
            for row, result in zip(sound, results, strict=True):
                if isinstance(result, InvalidTextError):
                    row.error = describe(result, truncate=f"pass {cure}")
                else:
                    row.answer = result
            return chunk

        rows = islice(_rows(self.table, self.reading), skip, None)
        return in_chunks(rows, Row.size, answer, total=self.count, done=skip)


def _fields(answer: Any) -> dict[str, Any]:
    """An answer's fields that are set. A translation's `text` must not hide the row's own."""
    fields = asdict(answer).items()
    return {"translation" if name == "text" else name: value for name, value in fields if value is not None}


def _open(stack: ExitStack, given: Input, reading: Reading) -> Table:
    if not reading.as_table:
        return open_lines(given.stream, given.encoding)
    names = {"text": reading.column, "pair": reading.pair_column}
    chosen = {column: name for column, name in names.items() if name is not None}
    required = ["text", "pair"] if "pair" in chosen else ["text"]
    optional = ["pair"] if reading.with_pairs and "pair" not in chosen else []
    try:
        table = stack.enter_context(
            open_table(
                given.stream,
                required,
                optional=optional,
                chosen=chosen,
                sheet=reading.sheet,
                encoding=given.encoding,
            )
        )
    except UnclearColumnError as error:
        raise InvalidInputError(f"{error}: name one with {FLAGS[error.column]}") from error
    rivals = set(Wanted(required, optional, chosen).matches("text", table.names)) - {
        table.indices.get("pair")
    }
    if len(rivals) > 1:
        raise InvalidInputError(
            f"{show([table.names[index] for index in sorted(rivals)])} might each be the text; "
            f"its header is {show(table.names)}: name one with --column"
        )
    return table


def _rows(table: Table, reading: Reading) -> Iterator[Row]:
    columns = [column for column in FLAGS if column in table.indices]
    for line, cells in table.rows():
        texts = [table.text(cells, column) for column in columns]
        error = None
        if surplus := table.surplus(cells):
            error = f"the row {surplus}. The cells left over are {cells[len(table.names) :]}"
        elif table.repeats_header(cells):
            error = "the row repeats the header"
        elif reading.pair_column is not None and not texts[1]:
            error = "the second text is empty"
        yield Row(line, cells, texts, error)
