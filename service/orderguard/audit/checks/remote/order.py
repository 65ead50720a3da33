"""The permutation and length checks: does a shuffle move the answer, in a short text and far into a long?"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from orderguard.audit.checks.remote.truncation import Limit
from orderguard.audit.effects import (
    LINKS,
    Effect,
    answers,
    as_input,
    as_logits,
    design_for,
    draw_words,
    effect_of,
    long_text,
    rms_length,
    shown,
)
from orderguard.audit.report import Check, CheckName
from orderguard.runtime.remote import Input, RefusedError, RemoteModel
from orderguard.types import Floats

WINDOW = 8
"""How many words are shuffled."""
SHORT = WINDOW + 3
"""The words at both ends stay in place, since a model may pool one, and so does a link."""
NEGLIGIBLE = 0.005
"""An effect below this share of what other words do proves nothing, even if it repeats."""
SMALL = 0.05
"""An effect that does not repeat is blindness only below this share. Above it, noise may hide order."""
ONE_TOKEN_WORDS = (
    "dog",
    "man",
    "king",
    "water",
    "red",
    "school",
    "money",
    "good",
    "night",
    "car",
    "war",
    "old",
)
UNSEEN = "shuffles cannot judge a causal model, whose mask tells some order even with no positions"


class Trial(NamedTuple):
    plain: list[str]
    reordered: list[str]
    replaced: list[str]
    """With other words in place of those that move."""
    topic: list[str]


class Shuffled(NamedTuple):
    outcome: Literal["read", "blind", "undecided"]
    effect: Effect
    inputs: list[str]

    def __str__(self) -> str:
        return f"by {self.effect.size:.2g} of what other words do, with noise of {self.effect.noise:.2g}"

    def check(self, name: CheckName, change: str) -> Check:
        """A pass, or a skip where noise hides the result."""
        detail = f"{change} moves the answer {self}"
        if self.outcome == "undecided":
            return skipped(name, f"noise may hide the result: {detail}")
        value, threshold = min(self.effect.size, 1e9), NEGLIGIBLE if self.outcome == "read" else SMALL
        return Check(
            name=name, component="model", status="pass", value=value, threshold=threshold, detail=detail
        )


def skipped(name: CheckName, detail: str) -> Check:
    return Check(name=name, component="model", status="skipped", detail=detail)


def shuffle_short(model: RemoteModel, rng: np.random.Generator) -> Shuffled:
    return _measure(
        model, [_end_shuffled(draw_words(SHORT, rng), rng) for _ in range(design_for(model).trials)]
    )


def permutation(short: Shuffled, causal: str | None) -> Check:
    """`causal` is the reason to think that the model is."""
    check = short.check("permutation", f"shuffling {WINDOW} words")
    if short.outcome == "blind":
        advice = "Its positions are missing or all alike. Convert the model again, or try another server."
        return check.failing(f"the model is order-blind: {check.detail}", advice, short.inputs, from_token=1)
    return skipped("permutation", f"{UNSEEN}, and this one seems to be causal: {causal}") if causal else check


def why_length_is_hidden(model: RemoteModel, short: Shuffled, causal: str | None) -> str | None:
    if short.outcome != "read":
        return "no order was seen even in a short text: see the permutation check"
    if model.profile.directions:
        return "a translator splits a long text, or loses its way in it, so its output shows no positions"
    return UNSEEN if causal else None


def far_order(model: RemoteModel, limit: Limit, rng: np.random.Generator) -> Check:
    count = limit.words - 4 - limit.words // 100  # A trial's other words may take more tokens.
    if count <= SHORT:
        return skipped("length", f"the server reads only {limit.words} words")
    try:
        far = _shuffle_far(model, count, rng)
    except RefusedError:
        far = _shuffle_far(model, count := max(SHORT, count * 4 // 5), rng)
    check = far.check("length", f"shuffling the last {WINDOW} of {count} words")
    if far.outcome != "blind":
        return _wrapping(model, count, rng) or check
    read, lost = SHORT, count
    # Only a server with next to no noise settles each step in one round.
    while far.effect.size <= NEGLIGIBLE and lost - read > max(WINDOW, lost // 8):
        middle = (read + lost) // 2
        read, lost = (read, middle) if _shuffle_far(model, middle, rng).outcome == "blind" else (middle, lost)
    return check.failing(
        f"order is lost in a long text, by word {lost - WINDOW} at the latest: {check.detail}",
        "Late positions are all alike, as when the position table is shorter than the server's limit. "
        "Convert the model again, or lower that limit.",
        far.inputs,
        from_token=lost - WINDOW,
    )


def _wrapping(model: RemoteModel, count: int, rng: np.random.Generator) -> Check | None:
    """Fails if words a power of two apart share positions, as they do for any smaller such period."""
    distance, trials = 1 << (count - WINDOW).bit_length() - 1, []
    for _ in range(design_for(model).trials):
        a, b, other = np.reshape(rng.permutation(ONE_TOKEN_WORDS), (3, -1)).tolist()
        gap = ["the"] * (distance - len(a))
        plain, swapped, replaced = (["the", *x, *gap, *y, "", "the"] for x, y in ((a, b), (b, a), (other, b)))
        trials.append(Trial(plain, swapped, replaced, a))
    if (found := _measure(model, trials)).outcome != "blind" or not found.effect.scale:
        return None
    check = found.check("length", f"exchanging words that are {distance} apart")
    advice = "The position table is repeated, or indexed modulo its length. Convert the model again."
    return check.failing(f"positions wrap: {check.detail}", advice, found.inputs)


def _shuffle_far(model: RemoteModel, count: int, rng: np.random.Generator) -> Shuffled:
    # Each text is a rotation of the one that found the limit, so that it has as many tokens.
    words, starts = long_text(count), rng.choice(count, design_for(model).trials, replace=False)
    found = _measure(model, [_end_shuffled(words[start:] + words[:start], rng) for start in starts])
    return found if found.effect.scale else found._replace(outcome="undecided")


def _end_shuffled(text: list[str], rng: np.random.Generator) -> Trial:
    before, window, after = text[: -WINDOW - 2], text[-WINDOW - 2 : -2], text[-2:]
    shuffles = [[window[at] for at in rng.permutation(WINDOW)] for _ in range(4)]
    shuffled = min(shuffles, key=lambda words: sum(a == b for a, b in zip(window, words, strict=True)))
    return Trial(text, [*before, *shuffled, *after], [*before, *draw_words(WINDOW, rng), *after], window)


def _measure(model: RemoteModel, trials: Sequence[Trial]) -> Shuffled:
    """Repeats the trials, in rounds, until the result is clear."""
    design = design_for(model)

    def linked(trial: Trial, words: list[str], link: str) -> Input:
        # After the words that move, since a link of two tokens would give them other positions.
        return as_input(model, [*words[:-2], link, words[-1]], trial.topic)

    def both_orders(trial: Trial, links: Sequence[str]) -> list[Input]:
        return [linked(trial, words, link) for link in links for words in (trial.plain, trial.reordered)]

    def ask(inputs: list[list[Input]]) -> Floats:
        return answers(model, [each for own in inputs for each in own]).reshape(
            len(trials), len(inputs[0]), -1
        )

    links = LINKS[: min(design.rounds)]
    rows = ask([[linked(trial, trial.replaced, links[0]), *both_orders(trial, links)] for trial in trials])
    for repeats, critical in design.rounds.items():
        if links := LINKS[rows.shape[1] // 2 : repeats]:
            rows = np.concatenate([rows, ask([both_orders(trial, links) for trial in trials])], axis=1)
        found = as_logits(model, rows)
        effect = effect_of(found[:, 1::2] - found[:, 2::2], rms_length(found[:, 1] - found[:, 0]), critical)
        if effect.is_repeatable == (effect.size > NEGLIGIBLE):
            break
    inputs = [shown(each) for each in both_orders(trials[0], LINKS[:1])]
    if effect.is_repeatable:
        return Shuffled("read" if effect.size > NEGLIGIBLE else "undecided", effect, inputs)
    return Shuffled("blind" if effect.size < SMALL else "undecided", effect, inputs)
