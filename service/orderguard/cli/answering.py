"""What the offline commands share: their options, loading the model, and a bar for its answers."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress as Bar

from orderguard.cli import options
from orderguard.cli.inputs import Entry
from orderguard.errors import InvalidInputError, InvalidTextError, ModelError, OrderguardError
from orderguard.inference.types import Answer, Request
from orderguard.serving.local import LocalModel, load
from orderguard.serving.streaming import Item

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
Sheet = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="The workbook's sheet to read. Repeat it for more.")
]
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


def with_bar(
    model: LocalModel, request: Request[Answer], items: Iterable[Item], *, total: int, done: int = 0
) -> Iterator[Answer | OrderguardError]:
    """Streams the items through the model, under a bar. `total` and `done` count items."""
    if not stderr.is_terminal:
        yield from model.stream(request, items)
        return
    bar = Bar(console=stderr, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=total, completed=done)

    def show(count: float) -> None:
        bar.update(task, completed=done + count)
        bar.start()

    try:
        for answer in model.stream(request, items, show):
            if bar.live.is_started:  # Only while waiting, since the answers may go to the same terminal.
                bar.stop()
            yield answer
    finally:
        bar.stop()


def answers(
    model: LocalModel, request: Request[Answer], name: str, entries: Sequence[Entry]
) -> Iterator[tuple[Entry, Answer]]:
    """The entries of the file called `name`, with their answers. One that fails stops the run."""
    results = with_bar(model, request, (entry.text for entry in entries), total=len(entries))
    for result, entry in zip(results, entries, strict=True):
        if isinstance(result, InvalidTextError):
            raise InvalidInputError(f"{name}, {entry.place} {result.fault}") from result
        if isinstance(result, InvalidInputError):
            raise InvalidInputError(f"{name}: {result}") from result
        if isinstance(result, OrderguardError):
            raise ModelError(f"{name}, {entry.place}: {result}") from result
        yield entry, result
