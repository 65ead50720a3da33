"""What the offline commands share: their options, loading the model, and answering a document in chunks."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from rich.console import Console
from rich.progress import Progress as Bar

from orderguard.cli import options
from orderguard.cli.inputs import Entry
from orderguard.errors import InvalidInputError, InvalidTextError
from orderguard.serving.local import LocalModel, Progress, load

T = TypeVar("T")

CHUNK_CHARACTERS, CHUNK_SECONDS = 100_000, 5
"""The most input that is answered at a time, and about the most work that Ctrl-C loses."""

File = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Standard input, if left out.")]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Write here. A table comes back whole, with the answers as new columns, "
        "as .csv, .tsv, .jsonl, .json, .xlsx or .parquet.",
    ),
]
ColumnName = Annotated[str | None, typer.Option(metavar="NAME", help="The table's column with the texts.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's encoding, if it is detected wrongly.")
]
loads_a_model = options.with_settings("on_fail", *options.MODEL_FLAGS, *options.GRAPH_FLAGS, "cache_dir")

stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def load_model(source: str, **settings: Any) -> LocalModel:
    # The audit's outcome is told below, in one line.
    logging.getLogger("orderguard").setLevel(logging.CRITICAL)
    with stderr.status("Loading and auditing the model"):
        model = load(source, **settings)
    if (report := model.report).verdict != "pass":
        stderr.print(f"warning: the audit of {model.name} says {report.verdict}: {report.diagnosis}")
    return model


def in_chunks(
    items: Iterable[T], size: Callable[[T], int], *, total: int, done: int = 0
) -> Iterator[tuple[list[T], Bar, Progress]]:
    """The items a chunk at a time, each with the progress bar and the function that moves it.

    Show the bar only while answering, since the answers may go to the same terminal.
    """
    bar = Bar(console=stderr, transient=True, disable=not stderr.is_terminal, redirect_stdout=False)
    task = bar.add_task("", total=total, completed=done)

    def show(start: int, end: int, share: float) -> None:
        bar.update(task, completed=start + share * (end - start))

    chunk, end, limit = [], done, CHUNK_CHARACTERS // 16
    for item in items:
        chunk.append(item)
        end += size(item)
        if end - done >= limit:
            began = time.monotonic()
            yield chunk, bar, partial(show, done, end)
            if time.monotonic() - began < CHUNK_SECONDS / 2:
                limit = min(2 * limit, CHUNK_CHARACTERS)
            chunk, done = [], end
    if chunk:
        yield chunk, bar, partial(show, done, end)


def answers(
    name: str, entries: Sequence[Entry], answer: Callable[[Sequence[Entry], Progress | None], list[T]]
) -> Iterator[tuple[Entry, T]]:
    """Each entry of the file called `name`, with its answer. An entry that is refused stops the run."""
    answer([], None)  # A wrong option or model is no line's fault.
    total = sum(len(entry.text) for entry in entries)
    for chunk, bar, progress in in_chunks(entries, lambda entry: len(entry.text), total=total):
        try:
            with bar:
                results = answer(chunk, progress)
        except InvalidTextError as error:
            raise InvalidInputError(f"{name}, {chunk[error.index].place} {error.fault}") from error
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}: {error}") from error
        yield from zip(chunk, results, strict=True)
