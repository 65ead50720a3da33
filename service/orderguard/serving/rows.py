"""A table's rows through a loaded model, where one bad row must not stop the rest."""

from collections.abc import Mapping, Sequence
from typing import Any

from orderguard.errors import InvalidTextError
from orderguard.inference.columns import Method
from orderguard.serving.local import LocalModel


def answer_each(
    model: LocalModel, method: Method, rows: Sequence[Sequence[str]], options: Mapping[str, Any]
) -> list[Any]:
    """For each text, or text and pair, its answer or the InvalidTextError that it raised."""
    results: list[Any] = [_fault(row) for row in rows]
    untried = [index for index, fault in enumerate(results) if fault is None]
    # A call stops at its first bad text. Those before it are put off, so that they share batches.
    put_off: list[int] = []
    while untried or put_off:
        if not untried:
            untried, put_off = put_off, []
        try:
            answers = getattr(model, method)(
                *zip(*(rows[index] for index in untried), strict=True), **options
            )
        except InvalidTextError as error:
            results[untried[error.index]] = error.with_traceback(None)
            put_off += untried[: error.index]
            untried = untried[error.index + 1 :]
        else:
            for index, answer in zip(untried, answers, strict=True):
                results[index] = answer
            untried = []
    return results


def _fault(texts: Sequence[str]) -> InvalidTextError | None:
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        return InvalidTextError(0, "has a lone surrogate")
    return None if texts[0].strip() else InvalidTextError(0, "is empty")
