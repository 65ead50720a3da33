"""Chooses a run's paired-order probes, and scores a torch network on them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from rich.console import Console
from torch import nn

from orderguard.audit.probes import (
    Pair,
    Probes,
    Side,
    choose_probes,
    probe_file,
    score_logits,
    score_translations,
)
from orderguard.errors import InvalidInputError
from orderguard.runtime.profile import Profile
from orderguard.tables.reading import show
from orderguard_models.training.corpus import Corpus, words
from orderguard_models.training.fit import Encode, Predict, Prediction

MAX_PAIRS = 200
ENOUGH_PAIRS = 10
ROWS_PER_CALL = 32


def fitted(probes: Probes, profile: Profile) -> Probes:
    """The pairs in the model's own labels. All of them must fit."""
    chosen = choose_probes(profile, probes)
    if chosen.left_out:
        raise InvalidInputError(f"{probes.source} does not fit this model: {chosen.explain_left_out()}")
    return chosen


def unseen(probes: Probes, trained_on: Iterable[tuple[str, str | None]], console: Console) -> Probes:
    """The probes with no side among the training texts. It prints the others."""

    def key(text: str, pair: str | None) -> tuple[str, ...]:
        return (*words(text), "|", *words(pair or ""))

    seen = {key(*each) for each in trained_on}

    def judge(pair: Pair) -> Pair | str:
        known = [side for side in pair.sides if key(side.text, side.pair) in seen]
        return f"({show([str(known[0])])})" if known else pair

    kept = replace(probes, left_out=()).sift(judge)
    if kept.left_out:
        console.out(
            f"{len(kept.left_out)} pairs of {probes.source} are also in the training data, so this run's "
            f"figures leave them out, and the audit's are too kind: {kept.explain_left_out()}",
            highlight=False,
        )
    return replace(probes, pairs=kept.pairs)


def own_probes(corpus: Corpus, profile: Profile, given: Probes | None) -> bytes | None:
    """The probe file that travels with the model: the user's pairs, or pairs among the held-out rows."""
    if given is not None:
        if any(side.pair for side in given.sides):
            raise InvalidInputError(f"{given.source} has second sentences, and these networks read one text")
        return probe_file(fitted(given, profile))
    found = _held_out_pairs(corpus) if corpus.labels else []
    if not found or (len(found) < ENOUGH_PAIRS and choose_probes(profile).pairs):
        return None
    return probe_file(Probes("held-out rows", "labels", tuple(found[:MAX_PAIRS])))


def _held_out_pairs(corpus: Corpus) -> list[Pair]:
    """Rows with the same words in another order and another label. Each text is used once."""
    waiting: dict[tuple[str, ...], dict[str, list[Side]]] = defaultdict(lambda: defaultdict(list))
    pairs = []
    for entry in {tuple(words(entry.text)): entry for entry in corpus.held_out}.values():
        side, by_label = Side(entry.text, entry.answer), waiting[tuple(sorted(words(entry.text)))]
        others = next((sides for label, sides in by_label.items() if sides and label != side.expected), None)
        if others:
            pairs.append(Pair(others.pop(), side))
        else:
            by_label[side.expected].append(side)
    return pairs


@torch.no_grad()
def pair_accuracy(
    network: nn.Module, predict: Predict, encode: Encode, profile: Profile, probes: Probes
) -> float | None:
    """The pair accuracy as the audit scores it, leaving out pairs beyond the length limit."""
    device = next(network.parameters()).device

    def run(trials: Iterable[tuple[Side, str]]) -> Iterable[Prediction]:
        examples = [encode(side.text, answer) for side, answer in trials]
        for start in range(0, len(examples), ROWS_PER_CALL):
            batch = examples[start : start + ROWS_PER_CALL]
            sizes = [len(example.answer) for example in batch]
            logits, targets = predict(network, batch, device)
            yield from zip(torch.split(logits, sizes), torch.split(targets, sizes), strict=True)

    def logits(sides: Sequence[Side]) -> list[list[float]]:
        return [row[0].tolist() for row, _ in run((side, side.expected) for side in sides)]

    def likelihoods(trials: Sequence[tuple[Side, str]]) -> list[float]:
        return [-float(nn.functional.cross_entropy(*answers, reduction="sum")) for answers in run(trials)]

    def fits(side: Side) -> bool:
        return encode(side.text, side.expected).length <= profile.max_length

    probes = replace(probes, pairs=tuple(pair for pair in probes.pairs if all(map(fits, pair.sides))))
    if not probes.pairs:
        return None
    if profile.labels:
        return score_logits(probes, logits, profile.labels).slices[0].pair_accuracy
    return score_translations(probes, likelihoods).slices[0].pair_accuracy
