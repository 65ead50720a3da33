"""The permutation and length checks: does a shuffle move the answer, in a short text and far into a long?"""

import re
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from orderguard.audit.checks.remote.truncation import Limit, long_text
from orderguard.audit.effects import (
    LINKS,
    Effect,
    answers,
    as_input,
    as_logits,
    design_for,
    draw_words,
    effect_of,
    length,
    shown,
)
from orderguard.audit.report import Check
from orderguard.runtime.remote import Input, RefusedError, RemoteModel

SHORT_WINDOW, FAR_WINDOW = 8, 24
"""How many words are shuffled."""
FRAME = 3
"""The words that stay in place around them: a link, and one at each end, since a model may pool an end."""
NEGLIGIBLE = 0.005
"""An effect below this share of what other words do is none. Half precision's rounding can repeat."""
SMALL = 0.05
"""An effect that does not repeat is blindness only below this share. Above it, noise may hide order."""
LANGUAGE_MODELS = re.compile(r"qwen|llama|mistral|gemma|gpt|smollm|\bphi\b", re.IGNORECASE)
LOPSIDED = 1.8
UNSEEN = "shuffles cannot judge a causal model, whose mask tells some order even with no positions"


class Shuffled(NamedTuple):
    outcome: Literal["read", "blind", "undecided"]
    effect: Effect
    inputs: list[str]

    def __str__(self) -> str:
        return f"by {self.effect.size:.2g} of what other words do, with noise of {self.effect.noise:.2g}"


def shuffle_short(model: RemoteModel, rng: np.random.Generator) -> Shuffled:
    texts = [draw_words(SHORT_WINDOW + FRAME, rng) for _ in range(design_for(model).trials)]
    return _shuffle_end(model, texts, SHORT_WINDOW, rng)


def _shuffle_far(model: RemoteModel, count: int, window: int, rng: np.random.Generator) -> Shuffled:
    # Each is a rotation of the text that found the limit, so that it has as many tokens.
    words, starts = long_text(count), rng.choice(count, design_for(model).trials, replace=False)
    found = _shuffle_end(model, [words[start:] + words[:start] for start in starts], window, rng)
    return found if found.effect.scale else found._replace(outcome="undecided")


def _shuffle_end(
    model: RemoteModel, texts: Sequence[list[str]], window: int, rng: np.random.Generator
) -> Shuffled:
    """Shuffles `window` words before each text's last, in more and more repeats until the result is clear."""
    design, span = design_for(model), slice(-window - 1, -1)
    shuffles = [_shuffled(text[span], rng) for text in texts]

    def asked(text: list[str], link: str, words: Sequence[str]) -> Input:
        return as_input(
            model, [*text[: -window - FRAME], link, text[-window - 2], *words, text[-1]], text[span]
        )

    def run(links: Sequence[str], *others: list[str]) -> list[list[Input]]:
        return [
            [asked(text, link, words) for link in links for words in (text[span], shuffle)]
            + [asked(text, LINKS[0], words) for words in others]
            for text, shuffle in zip(texts, shuffles, strict=True)
        ]

    def ask(trials: list[list[Input]]) -> np.ndarray:
        rows = answers(model, [each for trial in trials for each in trial])
        return rows.reshape(len(trials), len(trials[0]), -1)

    first = run(LINKS[: design.repeats[0]], draw_words(window, rng))
    rows = ask(first)
    rows, replaced = rows[:, :-1], rows[:, -1:]
    for repeats in design.repeats:
        if more := LINKS[rows.shape[1] // 2 : repeats]:
            rows = np.concatenate([rows, ask(run(more))], axis=1)
        found = as_logits(model, np.concatenate([rows, replaced], axis=1))
        effect = effect_of(found[:, :-1:2] - found[:, 1::2], length(found[:, 0] - found[:, -1]), design)
        if effect.is_repeatable or effect.size <= NEGLIGIBLE:
            break
    is_read = effect.is_repeatable and effect.size > NEGLIGIBLE
    outcome: Literal["read", "blind", "undecided"] = (
        "read" if is_read else "blind" if effect.size < SMALL else "undecided"
    )
    return Shuffled(outcome, effect, [shown(each) for each in first[0][:2]])


def _shuffled(words: list[str], rng: np.random.Generator) -> list[str]:
    """Of a few shuffles, the one that leaves the fewest words in place."""
    shuffles = [[words[at] for at in rng.permutation(len(words))] for _ in range(4)]
    return min(shuffles, key=lambda shuffle: sum(a == b for a, b in zip(words, shuffle, strict=True)))


def looks_causal(model: RemoteModel, rng: np.random.Generator) -> str | None:
    """Why the model seems to be causal, if it does. Answers cannot prove that it is not."""
    if family := LANGUAGE_MODELS.search(model.served_name.rpartition("/")[2]):
        return f"its name says {family[0]}"
    if model.profile.task != "embedding":
        return None
    # Under a mask the first word reaches every token and the last only itself, which may be the one pooled.
    nouns = [word for word in dict.fromkeys(long_text(2000)) if len(word) > 4]
    texts = [list(rng.choice(nouns, 7, replace=False)) for _ in range(10)]
    variants = [words for other, *text in texts for words in (text, [other, *text[1:]], [*text[:-1], other])]
    rows = answers(model, [(" ".join(words), None) for words in variants])
    first, last = (length(rows[::3] - rows[changed::3]) for changed in (1, 2))
    if max(first, last) > LOPSIDED * min(first, last):
        return f"a text's first word moves its answer by {first:.2g}, and its last by {last:.2g}"
    return None


def permutation(short: Shuffled, causal: str | None) -> Check:
    """`causal` is the reason to think that the model is."""
    detail = f"shuffling {SHORT_WINDOW} words moves the answer {short}"
    check = _passing("permutation", short, detail)
    if short.outcome == "blind":
        return check.failing(
            f"the model is order-blind: {detail}",
            "Its positions are missing or all alike. Convert the model again, or try another server.",
            short.inputs,
            from_token=1,
        )
    if causal:
        return _skipped("permutation", f"{UNSEEN}, and this one seems to be causal: {causal}")
    return check if short.outcome == "read" else _skipped("permutation", f"noise hides the result: {detail}")


def why_length_is_hidden(model: RemoteModel, short: Shuffled, causal: str | None) -> str | None:
    if short.outcome != "read":
        return "no order was seen even in a short text: see the permutation check"
    if model.profile.task == "translation":
        return "a translator splits a long text, or loses its way in it, so its output shows no positions"
    return UNSEEN if causal else None


def far_order(model: RemoteModel, limit: Limit, rng: np.random.Generator) -> Check:
    count = limit.words - 4 - limit.words // 100  # The other words of a trial may take more tokens.
    window = min(FAR_WINDOW, count // 3)
    if window < SHORT_WINDOW // 2:
        return _skipped("length", f"the server reads only {limit.words} words")
    try:
        far = _shuffle_far(model, count, window, rng)
    except RefusedError:
        count = count * 4 // 5
        far = _shuffle_far(model, count, window, rng)
    detail = f"shuffling the last {window} of {count} words moves the answer {far}"
    if far.outcome == "undecided":
        return _skipped("length", f"noise hides the result: {detail}")
    check = _passing("length", far, detail)
    if far.outcome == "read":
        return check
    read, lost = SHORT_WINDOW + FRAME + 1, count
    # Only a server with next to no noise settles each step in one round.
    while far.effect.size <= NEGLIGIBLE and lost - read > max(SHORT_WINDOW, lost // 8):
        middle = (read + lost) // 2
        is_lost = _shuffle_far(model, middle, SHORT_WINDOW, rng).outcome == "blind"
        read, lost = (read, middle) if is_lost else (middle, lost)
    start = lost - (window if lost == count else SHORT_WINDOW)
    return check.failing(
        f"order is lost in a long text, by word {start} at the latest: {detail}",
        "Late positions are all alike, as when the position table is shorter than the server's limit. "
        "Convert the model again, or lower that limit.",
        far.inputs,
        from_token=start,
    )


def _passing(name: Literal["permutation", "length"], found: Shuffled, detail: str) -> Check:
    threshold = NEGLIGIBLE if found.effect.is_repeatable or found.effect.size <= NEGLIGIBLE else SMALL
    check = partial(Check, name=name, component="model", status="pass")
    return check(value=min(found.effect.size, 1e9), threshold=threshold, detail=detail)


def _skipped(name: Literal["permutation", "length"], detail: str) -> Check:
    return Check(name=name, component="model", status="skipped", detail=detail)
