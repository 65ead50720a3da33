"""Finds how long a text the server reads, and what it does with a longer one."""

from collections.abc import Callable
from functools import cache, partial
from itertools import cycle, islice
from typing import Literal, NamedTuple

from orderguard.audit.effects import answers, as_input, long_text, rms_length, shown
from orderguard.audit.probes import sample_sentences
from orderguard.audit.report import Check
from orderguard.runtime.remote import RefusedError, RemoteModel
from orderguard.types import Floats

SHORTEST, REPEATS = 8, 4
TRANSLATED_WORDS = 256
"""The longest text for a translator, which has to write it all."""
TOPIC = ("the", "weather", "in", "the", "mountains", "today")
_check = partial(Check, name="truncation", component="model", status="pass")


class Limit(NamedTuple):
    words: int
    """The most words that were all read."""
    beyond: Literal["refused", "end cut", "start cut", "untried", "unknown"]


def _words(model: RemoteModel) -> list[str]:
    # Some words take two tokens.
    most = model.profile.max_length * 7 // 8
    if model.profile.directions:
        return " ".join(sample_sentences()).split()[: min(most, TRANSLATED_WORDS)]
    return long_text(most)


def find_limit(model: RemoteModel) -> Limit:
    """Doubles a text until it is refused or its answer stops changing, then bisects."""
    words = _words(model)

    def ask(text: list[str]) -> Floats:
        return answers(model, [as_input(model, text, TOPIC)])

    @cache
    def answer(count: int) -> Floats | None:
        try:
            return ask(words[:count])
        except RefusedError:
            return None

    first, *again = (ask(words[:SHORTEST]) for _ in range(REPEATS))
    noise = 2 * max(rms_length(first - each) for each in again)

    def same(a: Floats | None, b: Floats | None) -> bool:
        return a is not None and b is not None and rms_length(a - b) <= noise

    def is_cut(longer: int, count: int) -> bool:
        # Rounded scores are often equal by luck, but not also to one whose last words match the query.
        return same(answer(count), answer(longer)) and same(
            answer(longer), ask([*words[:count], *islice(cycle(TOPIC), longer - count)])
        )

    can_see_cuts = not all(same(first, ask(other)) for other in (list(TOPIC), words[-SHORTEST:]))
    doubled = [SHORTEST << power for power in range(1, len(words).bit_length())]
    last = [len(words) - 1 - len(words) // 32, len(words)]
    counts = [
        1,
        min(SHORTEST, last[0] - 1),
        *(count for count in doubled if SHORTEST < count < last[0]),
        *last,
    ]
    for shorter, read, longer in zip(counts, counts[1:], counts[2:], strict=False):
        if answer(longer) is None:
            return Limit(_last_false(read, longer, lambda count: answer(count) is None), "refused")
        if can_see_cuts and is_cut(longer, read):
            return Limit(_last_false(shorter, read, partial(is_cut, longer)), "end cut")
    if not can_see_cuts:
        return Limit(len(words), "unknown")
    without_start = ask([*TOPIC, *words[SHORTEST:]])
    return Limit(len(words), "start cut" if same(without_start, answer(len(words))) else "untried")


def _last_false(low: int, high: int, test: Callable[[int], bool]) -> int:
    """The last count that fails `test`, to about 2%."""
    while high - low > max(1, low // 50):
        middle = (low + high) // 2
        low, high = (low, middle) if test(middle) else (middle, high)
    return low


def truncation(model: RemoteModel, limit: Limit, source_words: int | None) -> Check:
    """`source_words` is how many of the same words a reference's source reads."""
    count = limit.words
    if limit.beyond == "unknown":
        return _check(status="skipped", detail="other words do not move the answer, so a cut would not show")
    if limit.beyond == "untried":
        return _check(value=count, detail=f"a text of {count} words, the longest tried, is read to both ends")
    if limit.beyond == "refused":
        return _check(value=count, detail=f"a text of over about {count} words is refused, so none is cut")
    advice = "Split long texts before you send them, or have the server refuse them."
    if limit.beyond == "start cut":
        detail = f"the start of a text of {count} words is cut off with no error"
        return _check(value=count, detail="").warning(detail, advice)
    detail = f"a text is cut after about {count} words with no error"
    check = _check(value=count, threshold=source_words and 0.9 * source_words, detail=detail)
    if not check.threshold:
        return check.warning(detail, advice)
    if count >= check.threshold:
        return check.model_copy(update={"detail": f"{detail}, no earlier than its source cuts it"})
    return check.failing(
        f"{detail}, though its source reads {source_words}: an early cut",
        "Raise the server's context or input length to the model's.",
        [
            shown(as_input(model, _words(model)[:words], TOPIC))
            for words in (count + count // 20 + 2, 2 * count)
        ],
        from_token=count + 1,
        cause="early cut",
    )
