"""How often shuffling a text's words moves the answer. It needs no labels, and never gates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from orderguard.audit.probes import Side, choose_probes, sample_sentences
from orderguard.audit.probes.scoring import wilson_interval
from orderguard.audit.report import Check, Sensitivity, ShuffledText
from orderguard.audit.shuffling import Shuffler
from orderguard.errors import InvalidInputError
from orderguard.inference.probing import probing_of
from orderguard.inference.tasks import task_of
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model

TEXTS, DECODED_TEXTS = 32, 12
OWN_TEXTS, OWN_DECODED_TEXTS = 1000, 200
"""The most that are drawn from a user's file. A thousand put the share within about 3 points."""
SHOWN = 5
CHARACTERS_PER_TOKEN = 16
_check = partial(Check, name="order_sensitivity", component="model", gates=False)


@dataclass(frozen=True)
class Texts:
    """A user's own texts, each perhaps with its pair."""

    source: str
    rows: Sequence[tuple[str, str | None]]


@dataclass(frozen=True)
class _Trial:
    side: Side
    cut: bool
    rows: tuple[Encoding, Encoding]


def order_sensitivity(model: Model, rng: np.random.Generator) -> Check:
    trials = _trials(model, _samples(model), Shuffler(model, rng), rng)
    rows = [trial.rows for trial in islice(trials, DECODED_TEXTS if model.traits.has_decoder else TEXTS)]
    if not rows:
        return _check(status="skipped", detail="no sample text has words to shuffle")
    probing = probing_of(model.profile)
    changed = sum(change.changed for change in probing.compare_answers(model, rows))
    answer = probing.answer
    detail = f"shuffling the words changed the {answer} of {changed} of {len(rows)} texts"
    return _check(status="pass", value=changed / len(rows), detail=detail)


def on_own_texts(model: Model, texts: Texts, rng: np.random.Generator) -> Iterator[Check | Sensitivity]:
    probing, shuffler = probing_of(model.profile), Shuffler(model, rng)
    prefix = model.profile.prefixes[0]
    sides = [
        Side(text, "", pair if task_of(model.profile).takes_pairs else None, prefix)
        for text, pair in dict.fromkeys(texts.rows)
    ]
    most = OWN_DECODED_TEXTS if model.traits.has_decoder else OWN_TEXTS
    trials = list(islice(_trials(model, sides, shuffler, rng), most))
    if not trials:
        advice = "Check that the right column was read, and name another with --column."
        yield _check(
            status="warn", detail=f"no text in {texts.source} has two words to shuffle", advice=advice
        )
        return
    changes = probing.compare_answers(model, [trial.rows for trial in trials])
    ranked = [
        ShuffledText(text=str(trial.side), shuffled=shuffler.text(trial.rows[1]), **vars(change))
        for trial, change in sorted(zip(trials, changes, strict=True), key=lambda each: each[1], reverse=True)
    ]
    changed, count = sum(change.changed for change in changes), len(trials)
    (low, high), shown = wilson_interval(changed, count), min(SHOWN, (count + 1) // 2)
    sentences = [
        f"shuffling the words changed the {probing.answer} of {changed} of {count} texts "
        f"in {texts.source} ({changed / count:.1%}; 95% interval {low:.1%} to {high:.1%})"
    ]
    if count == most < len(sides):
        sentences.append(f"They were drawn at random from its {len(sides)} different texts")
    elif count < len(sides):
        sentences.append(f"{len(sides) - count} more were left out, for one word or a reserved token")
    if cut := sum(trial.cut for trial in trials):
        sentences.append(f"{cut} were first cut to the model's {model.profile.max_length} tokens")
    if not changed:
        sentences.append("No answer moved, so on these texts the model is doing a bag-of-words job")
    yield _check(status="pass", value=changed / count, detail=". ".join(sentences))
    yield Sensitivity(
        source=texts.source,
        texts=count,
        changed=changed,
        interval=(low, high),
        most_affected=ranked[:shown],
        median=ranked[count // 2],
        least_affected=ranked[shown:][::-1][:SHOWN],
    )


def _samples(model: Model) -> list[Side]:
    """The model's probes, which are in its language and come in pairs if it needs them, else English."""
    sides = choose_probes(model.profile, own=model.probes).sides
    sides = sides or [Side(text, "") for text in sample_sentences()]
    prefix = model.profile.prefixes[0]
    return [replace(side, prefix=side.prefix or prefix) for side in sides]


def _trials(
    model: Model, sides: Sequence[Side], shuffler: Shuffler, rng: np.random.Generator
) -> Iterator[_Trial]:
    """The texts that can be shuffled, in a random order."""
    for index in rng.permutation(len(sides)):
        try:
            row, cut = _encode(model, sides[index])
        except InvalidInputError:
            continue
        if len(row.ids) <= model.profile.max_length and (shuffled := shuffler.shuffle(row)):
            yield _Trial(sides[index], cut, (row, shuffled))


def _encode(model: Model, side: Side) -> tuple[Encoding, bool]:
    """The text's encoding within the model's limit, and whether characters had to be dropped for that."""
    limit, longest = model.profile.max_length, max(len(side.text), len(side.pair or ""))
    size = min(longest, CHARACTERS_PER_TOKEN * limit)
    while True:
        kept = slice(size) if model.tokenizer.truncation_side == "right" else slice(-size, None)
        row = probing_of(model.profile).encode_probe(
            model, side.prefix + side.text[kept], side.pair and side.pair[kept]
        )
        if len(row.ids) <= limit or size <= 1:
            return row, size < longest
        size = max(1, size * limit // (len(row.ids) + 1))
