"""A table's rows through a loaded model, where one bad row must not stop the rest."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from orderguard.errors import InvalidInputError, InvalidTextError, TextTooLongError
from orderguard.inference.columns import Method
from orderguard.serving.local import LocalModel


def answer_each(
    model: LocalModel, method: Method, rows: Sequence[Sequence[str]], options: Mapping[str, Any]
) -> list[Any]:
    """For each text, or text and pair, its answer or the InvalidTextError that it raised."""

    def call(texts: Iterable[Sequence[str]]) -> Any:
        return getattr(model, method)(*zip(*texts, strict=True), **options)

    results: list[Any] = [_fault(row) for row in rows]
    groups = [[index for index, fault in enumerate(results) if fault is None]]
    # A call stops at its first bad text. Those before it are put off, so that they share batches.
    put_off: list[int] = []
    while groups or put_off:
        if not groups:
            groups, put_off = [put_off], []
        if not (group := groups.pop()):
            continue
        try:
            for index, answer in zip(group, call(rows[index] for index in group), strict=True):
                results[index] = answer
        except InvalidTextError as error:
            results[group[error.index]] = error.with_traceback(None)
            put_off += group[: error.index]
            groups.append(group[error.index + 1 :])
        except InvalidInputError as error:  # It does not say which text, as when a tokenizer refuses one.
            if len(group) > 1:
                groups += group[: len(group) // 2], group[len(group) // 2 :]
            else:
                call([["a"] * len(rows[0])])  # Raises if an option is at fault.
                results[group[0]] = InvalidTextError(0, f"was refused: {error}")
    return results


def describe(error: InvalidTextError, *, truncate: str) -> str:
    """What a row's `error` says. `truncate` is how its reader would ask for that."""
    cure = f": shorten it, or {truncate}" if isinstance(error, TextTooLongError) else ""
    return f"the text {error.fault}{cure}"


def _fault(texts: Sequence[str]) -> InvalidTextError | None:
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        return InvalidTextError(0, "has a lone surrogate")
    return None if texts[0].strip() else InvalidTextError(0, "is empty")
