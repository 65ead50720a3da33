"""A command for each task, which answers files and pipes with no server."""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer
from rich.console import Console
from rich.progress import Progress as Bar

from orderguard.cli import options
from orderguard.cli.inputs import HTML_SUFFIXES, TABLE_SUFFIXES, Entry, Input
from orderguard.errors import InvalidInputError, InvalidTextError, TextTooLongError
from orderguard.inference.classification import Classification
from orderguard.inference.embedding import Embedding
from orderguard.inference.tagging import TaggedText
from orderguard.inference.translation import Translation
from orderguard.serving.local import LocalModel, Progress, load
from orderguard.types import TextFormat

T = TypeVar("T")

CHUNK_CHARACTERS = 50_000
"""How much input is answered at a time: enough to fill batches, and little to lose to Ctrl-C."""

File = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Standard input, if left out.")]
RowFormat = Annotated[
    Literal["lines", "table"] | None,
    typer.Option(
        help="One text a line, or a table with a text column. "
        "The default is table for a .csv, .tsv, .jsonl or .xlsx file, else lines."
    ),
]
Truncate = Annotated[bool, typer.Option("--truncate", help="Cut texts that are too long.")]
loads_a_model = options.with_settings("on_fail", *options.MODEL_FLAGS, "cache_dir")

stderr = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@loads_a_model
def translate(
    model: options.ModelArgument,
    file: File = None,
    source: Annotated[str | None, typer.Option(help="The language to translate from.")] = None,
    target: Annotated[str | None, typer.Option(help="The language to translate to.")] = None,
    format: Annotated[
        TextFormat | None, typer.Option(help="The default is html for a .html file, else text.")
    ] = None,
    lines: Annotated[bool, typer.Option("--lines", help="Never join a line to the next one.")] = False,
    beam_size: Annotated[int | None, typer.Option(min=1, help="The default is the model's.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The most to write for a sentence.")] = None,
    **flags: Any,
) -> None:
    """Translate a text or HTML document to standard output, keeping its layout."""
    given = Input(file)
    format = format or ("html" if given.suffix in HTML_SUFFIXES else "text")
    entries = given.lines() if lines else [given.page()] if format == "html" else list(given.paragraphs())
    with _load(model, **flags) as translator:

        def answer(chunk: Sequence[Entry], progress: Progress | None) -> list[Translation]:
            return translator.translate(
                [entry.text for entry in chunk],
                source=source,
                target=target,
                beam_size=beam_size,
                max_tokens=max_tokens,
                format=format,
                progress=progress,
            )

        for entry, translation in _answers(given.name, entries, answer):
            _write(translation.text)
            if translation.finish_reason == "length":
                stderr.print(
                    f"warning: {given.name}, {entry.place}: a translation was cut at the limit of tokens"
                )


@loads_a_model
def classify(
    model: options.ModelArgument,
    file: File = None,
    format: RowFormat = None,
    top_k: Annotated[int | None, typer.Option(min=1, help="How many labels to give scores for.")] = None,
    truncate: Truncate = False,
    **flags: Any,
) -> None:
    """Classify each line of a file, or each row's text and text_pair. Writes JSON Lines."""

    def answer(loaded: LocalModel, chunk: Sequence[Entry], progress: Progress | None) -> list[Classification]:
        pairs = [entry.pair for entry in chunk if entry.pair is not None]
        texts = [entry.text for entry in chunk]
        return loaded.classify(texts, pairs or None, top_k=top_k, truncate=truncate, progress=progress)

    _answer_rows(model, file, format, flags, answer, with_pairs=True)


@loads_a_model
def embed(
    model: options.ModelArgument,
    file: File = None,
    format: RowFormat = None,
    truncate: Truncate = False,
    prompt_name: Annotated[str | None, typer.Option(help="One of the checkpoint's prompts.")] = None,
    normalize: Annotated[bool | None, typer.Option(help="The default is the checkpoint's.")] = None,
    dimensions: Annotated[int | None, typer.Option(min=1, help="Keep this many of the first values.")] = None,
    **flags: Any,
) -> None:
    """Give the vector of each line of a file, or of each row's text. Writes JSON Lines."""

    def answer(loaded: LocalModel, chunk: Sequence[Entry], progress: Progress | None) -> list[Embedding]:
        return loaded.embed(
            [entry.text for entry in chunk],
            truncate=truncate,
            prompt_name=prompt_name,
            normalize=normalize,
            dimensions=dimensions,
            progress=progress,
        )

    _answer_rows(model, file, format, flags, answer)


@loads_a_model
def tag(model: options.ModelArgument, file: File = None, format: RowFormat = None, **flags: Any) -> None:
    """Find the entities in each line of a file, or in each row's text. Writes JSON Lines."""

    def answer(loaded: LocalModel, chunk: Sequence[Entry], progress: Progress | None) -> list[TaggedText]:
        return loaded.tag([entry.text for entry in chunk], progress=progress)

    _answer_rows(model, file, format, flags, answer)


def _answer_rows(
    model: str,
    file: Path | None,
    format: str | None,
    flags: dict[str, Any],
    answer: Callable[[LocalModel, Sequence[Entry], Progress | None], list[Any]],
    *,
    with_pairs: bool = False,
) -> None:
    """Writes a line of JSON for each line or row of the file."""
    given = Input(file)
    if format == "table" or (not format and given.suffix in TABLE_SUFFIXES):
        entries = given.rows(with_pairs=with_pairs)
    else:
        entries = [replace(entry, text=text) for entry in given.lines() if (text := entry.text.strip())]
    with _load(model, **flags) as loaded:
        for entry, result in _answers(given.name, entries, partial(answer, loaded)):
            pair = {} if entry.pair is None else {"text_pair": entry.pair}
            record = {"line": entry.line, "text": entry.text, **pair, **asdict(result)}
            _write(json.dumps(record, ensure_ascii=False) + "\n")


def _load(source: str, **settings: Any) -> LocalModel:
    # The audit's outcome is told below, in one line.
    logging.getLogger("orderguard").setLevel(logging.CRITICAL)
    with stderr.status("Loading and auditing the model"):
        model = load(source, **settings)
    if (report := model.report).verdict != "pass":
        stderr.print(f"warning: the audit of {model.name} says {report.verdict}: {report.diagnosis}")
    return model


def _answers(
    name: str, entries: Sequence[Entry], answer: Callable[[Sequence[Entry], Progress | None], list[T]]
) -> Iterator[tuple[Entry, T]]:
    answer([], None)  # A wrong option or model is no line's fault.
    bar = Bar(console=stderr, transient=True, disable=not stderr.is_terminal, redirect_stdout=False)
    task, done = bar.add_task("", total=_size(entries)), 0

    def show(done: int, size: int, share: float) -> None:
        bar.update(task, completed=done + share * size)

    for chunk in _chunks(entries):
        try:
            # The bar is gone while answers are written, since both may go to one terminal.
            with bar:
                results = answer(chunk, partial(show, done, _size(chunk)))
        except InvalidInputError as error:
            raise _at_its_line(error, name, chunk) from error
        done += _size(chunk)
        yield from zip(chunk, results, strict=True)
        sys.stdout.flush()


def _at_its_line(error: InvalidInputError, name: str, chunk: Sequence[Entry]) -> InvalidInputError:
    """The error in a person's terms: a line of the file and a flag, not a text's index and an option."""
    if not isinstance(error, InvalidTextError):
        return InvalidInputError(f"{name}: {error}")
    cure = ": shorten it, or pass --truncate" if isinstance(error, TextTooLongError) else ""
    return InvalidInputError(f"{name}, {chunk[error.index].place} {error.fault}{cure}")


def _size(entries: Sequence[Entry]) -> int:
    return sum(len(entry.text) for entry in entries)


def _chunks(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += len(entry.text)
        if size >= CHUNK_CHARACTERS or end == len(entries):
            yield entries[start:end]
            start, size = end, 0


def _write(text: str) -> None:
    """Writes as UTF-8 and with the input's own line breaks, whatever the locale."""
    sys.stdout.buffer.write(text.encode())
