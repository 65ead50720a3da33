"""The ways in which order ends part of the way along a row, and what to say of each."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from orderguard.audit.report import Check, Component
from orderguard.audit.samples import Words
from orderguard.errors import ModelError


@dataclass(frozen=True)
class Loss:
    """In a row of `length` tokens, those at the indices `first` and `second` have one position."""

    shape: Literal["stop", "wrap", "skip", "shared"]
    first: int
    second: int
    length: int


def first_true(start: int, end: int, test: Callable[[int], bool]) -> int:
    """The least number from `start` that passes a test which `end` is known to pass."""
    return start + bisect_left(range(start, end), True, key=test)


def blind_everywhere(component: Component) -> Check:
    detail = f"the {component} has no order to lose, even in short rows: see the permutation check"
    return Check(name="length", component=component, status="skipped", detail=detail)


def _cure(component: Component, safe: int) -> str:
    if component == "encoder":
        return f"serve with --max-length {safe}"
    return f"lower the number of positions in config.json to {safe}"


def lost(check: Check, loss: Loss, words: Words, *, limit: int, lead: int, special: int) -> Check:
    """`lead` of a row's `special` tokens come before its words."""
    if loss.shape == "stop":
        token = loss.first + 1
        detail = (
            f"positions stop at token {token}: only the first {loss.first} tokens have a position of their "
            f"own, and all later ones, up to the limit of {limit}, share one"
        )
        cause, safe = (
            "The table is shorter than the limit and its index is clamped, or its end is zero",
            loss.first,
        )
    elif loss.shape == "wrap":
        safe = loss.second - loss.first
        token = safe + 1
        detail = f"positions wrap every {safe} tokens: from token {token} on they start again"
        cause = "The table is shorter than the limit, and is repeated or indexed modulo its length"
    elif loss.shape == "skip":
        token, safe = loss.length, loss.length - 1
        detail = f"positions are skipped in rows longer than {safe} tokens: shorter rows have them"
        cause = "The code leaves positions out, or squeezes them, when a row outgrows the table"
    else:
        token = safe = loss.second
        detail = f"tokens {loss.first + 1} and {loss.second + 1} share one position"
        cause = "Rows of the table are zero or copied, or positions were computed in too low a precision"

    filler, *pair = words.phrase(3)
    shown = []
    for a, b in (pair, pair[::-1]):
        tokens = [filler] * (
            max(loss.second + 2, loss.length if loss.shape == "skip" else 0) - special + lead
        )
        tokens = tokens[: limit - special]
        tokens[max(0, loss.first - lead)], tokens[loss.second - lead] = a, b
        shown.append(words.text(tokens))
    advice = (
        f"{cause}. Export again with positions for all {limit} tokens, or {_cure(check.component, safe)}."
    )
    return check.failing(f"in the {check.component}, {detail}", advice, shown, from_token=token)


def unrunnable(component: Component, shortest: int, longest: int, limit: int, error: ModelError) -> Check:
    """A graph that runs only on rows from `shortest` to `longest` tokens."""
    check = Check(
        name="length", component=component, status="fail", value=longest, threshold=limit, detail=""
    )
    if shortest == longest:
        return check.failing(
            f"a length of {longest} tokens is baked into the {component}'s graph ({error})",
            "The exporter recorded the example's length as a constant. Export again with a dynamic sequence "
            "axis, and without turning shapes into Python numbers.",
        )
    cure = _cure(component, longest)
    return check.failing(
        f"the {component} handles at most {longest} tokens, though the model claims {limit} ({error})",
        f"Its table, or a constant baked in at export, is shorter than the limit. Export again, or {cure}.",
        from_token=longest + 1,
    )
