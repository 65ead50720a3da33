"""What the offline commands share: their options, loading the model, and answering a document in chunks."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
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
R = TypeVar("R")

CHUNK_CHARACTERS, CHUNK_SECONDS = 50_000, 10
"""The most input of a chunk, and about the most work that Ctrl-C loses."""
CHUNKS_AT_ONCE = 3
"""The later ones keep a decoder's batch full while the first one's longest texts finish."""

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
    items: Iterable[T],
    size: Callable[[T], int],
    answer: Callable[[list[T], Progress], R],
    *,
    total: int,
    done: int = 0,
) -> Iterator[R]:
    """The answer to each chunk of the items, in order. `total` and `done` count items, for the bar."""
    bar = Bar(console=stderr, transient=True, disable=not stderr.is_terminal, redirect_stdout=False)
    task, stopped = bar.add_task("", total=total, completed=done), threading.Event()

    def run(chunk: list[T]) -> tuple[R, float]:
        began, shown = time.monotonic(), 0.0

        def show(share: float) -> None:
            nonlocal shown
            if stopped.is_set():
                raise CancelledError
            bar.advance(task, (share - shown) * len(chunk))
            shown = share

        return answer(chunk, show), time.monotonic() - began

    remaining, limit, running = iter(items), CHUNK_CHARACTERS // 8, deque[Future[tuple[R, float]]]()
    with ThreadPoolExecutor(CHUNKS_AT_ONCE) as pool:
        try:
            while True:
                while len(running) < CHUNKS_AT_ONCE and (chunk := _take(remaining, size, limit)):
                    running.append(pool.submit(run, chunk))
                if not running:
                    return
                with bar:  # Only while waiting, since the answers may go to the same terminal.
                    result, seconds = running.popleft().result()
                if seconds < CHUNK_SECONDS / 2:
                    limit = min(limit + limit // 2, CHUNK_CHARACTERS)
                yield result
        finally:
            stopped.set()


def _take(items: Iterator[T], size: Callable[[T], int], limit: int) -> list[T]:
    chunk = []
    for item in items:
        chunk.append(item)
        if (limit := limit - size(item)) <= 0:
            break
    return chunk


def answers(
    name: str, entries: Sequence[Entry], answer: Callable[[Sequence[Entry], Progress | None], list[T]]
) -> Iterator[Iterator[tuple[Entry, T]]]:
    """The entries of the file called `name` in chunks, with their answers. A refused one stops the run."""

    def paired(chunk: list[Entry], progress: Progress) -> Iterator[tuple[Entry, T]]:
        try:
            return zip(chunk, answer(chunk, progress), strict=True)
        except InvalidTextError as error:
            raise InvalidInputError(f"{name}, {chunk[error.index].place} {error.fault}") from error
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}: {error}") from error

    answer([], None)  # A wrong option or model is no line's fault.
    return in_chunks(entries, lambda entry: len(entry.text), paired, total=len(entries))
