"""What callers would notice if one version of a model replaced another."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from orderguard.audit.report import Report
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.languages import language_pairs
from orderguard.inference.tasks import answer
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Floats

SHOWN = 20
"""The most labels, prompts or pairs of languages that a message lists."""
NAMED_FALL = 0.05
ROUNDING, INT8_ROUNDING = 0.02, 0.15
"""How far precision alone may move a vector, as a share of the usual distance between two texts' vectors."""
TEXTS = (
    "The dog bit the man.",
    "How do I reset my password?",
    "Interest rates rose by 0.25% in March, the Central Bank said.",
    "Whisk the eggs with sugar, then fold in the flour.",
    "The battery lasts two days, but the screen scratches easily.",
    "cheap flights from Lisbon to Oslo",
    "Der Zug nach München fährt um acht Uhr ab.",
    "The river leaves the mountains through a narrow gorge, crosses a dry plain where farmers have dug "
    "canals for two thousand years, and reaches the sea in a delta that shifts after every flood, so that no "
    "map of its channels stays true for long and the pilots who guide ships learn them again each spring.",
)


def breaking_changes(running: Model, candidate: Model) -> Iterator[str]:
    """What would fail a request that works today, or spoil the answers that callers have stored."""
    old, new = running.profile, candidate.profile
    if new.max_length < old.max_length:
        yield f"the limit fell from {old.max_length} to {new.max_length} tokens"
    if old.generation and new.generation and new.generation.max_tokens < old.generation.max_tokens:
        most = old.generation.max_tokens, new.generation.max_tokens
        yield f"the limit on a translation fell from {most[0]} to {most[1]} tokens"
    if lost := _directions(old) - _directions(new):
        yield f"it no longer translates {_some(lost)}"
    if lost := _prompts(old) - _prompts(new):
        yield f"it no longer has the prompts {_some(lost)}"
    if old.head != new.head:
        yield f"the scores changed from {old.head} to {new.head}"
    if old.pooling and (moved := _moved_vectors(running, candidate)):
        yield f"{moved}, so stored vectors must be made again"


def label_changes(old: tuple[str, ...], new: tuple[str, ...]) -> list[str]:
    if old == new:
        return []
    what = "order of the labels" if set(old) == set(new) else "labels"
    # Among hundreds of labels, the ones that stayed in place would hide the change.
    if max(len(old), len(new)) > SHOWN:
        lost, gained = set(old) - set(new), set(new) - set(old)
        moved = {label or other for label, other in zip_longest(old, new) if label != other}
        named = lost | gained or moved
        old, new = (("…", *(label for label in labels if label in named)) for labels in (old, new))
    return [f"the {what} changed from [{', '.join(old)}] to [{', '.join(new)}]"]


def lower_scores(before: Report, after: Report) -> Iterator[str]:
    if before.probes and after.probes and before.probes.is_comparable(after.probes):
        now = {part.name: part.pair_accuracy for part in after.probes.slices}
        for part in before.probes.slices:
            if round(part.pair_accuracy - (score := now.get(part.name, 1)), 9) >= NAMED_FALL:
                yield f"the score on `{part.name}` pairs fell from {part.pair_accuracy:.1%} to {score:.1%}"


def _moved_vectors(running: Model, candidate: Model) -> str | None:
    """Compares the answers themselves, which covers weights, tokenizer, pooling, prompts and length alike."""
    limit = min(running.profile.max_length, candidate.profile.max_length)
    rounding = INT8_ROUNDING if "int8" in (running.precision, candidate.precision) else ROUNDING
    for prompt in (None, *sorted(_prompts(running.profile) & _prompts(candidate.profile))):
        old, new = (_embed(model, prompt, limit) for model in (running, candidate))
        if old.shape != new.shape:
            return f"the vectors' width changed from {old.shape[1]} to {new.shape[1]}"
        apart = np.linalg.norm(old[:, None] - old, axis=-1)[np.triu_indices(len(old), 1)].mean()
        if (moved := np.linalg.norm(old - new, axis=-1).max()) > rounding * apart:
            which = f" for the prompt {prompt}" if prompt else ""
            return f"the vectors{which} moved by {moved:.2g}, where unrelated texts are {apart:.2g} apart"
    return None


def _embed(model: Model, prompt: str | None, limit: int) -> Floats:
    request = EmbedRequest(texts=TEXTS, prompt_name=prompt, truncate=True)
    embeddings = answer(replace(model, profile=model.profile.limited_to(limit)), request)
    return np.array([embedding.vector for embedding in embeddings])


def _directions(profile: Profile) -> set[str]:
    pairs = language_pairs([profile])
    return {f"{source} to {target}" for source, targets in pairs.items() for target in targets}


def _prompts(profile: Profile) -> set[str]:
    return {*(profile.pooling.prompts if profile.pooling else ()), *profile.templates} - {""}


def _some(names: set[str]) -> str:
    more = f" and {len(names) - SHOWN} more" if len(names) > SHOWN else ""
    return ", ".join(sorted(names)[:SHOWN]) + more
