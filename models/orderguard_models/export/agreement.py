"""Compares a lower precision with fp32 on the figures that users measure, which a distance can hide."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import sacrebleu

from orderguard.audit.checks.paired_order import paired_order
from orderguard.audit.probes import sample_sentences
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.encoder import outputs
from orderguard.inference.search import Search
from orderguard.inference.tasks import answer, task_of
from orderguard.inference.templates import prompted
from orderguard.runtime.model import Model
from orderguard.types import Floats
from orderguard_models.export.recording import PROSE

TEXTS = 128
TRANSLATIONS = 32
TRANSLATED_TOKENS = 48
NEIGHBOURS = 10
LEAST_BLEU = 85
LEAST_NEIGHBOURS = 0.95
LEAST_LABELS = 0.98
LEAST_RANKINGS = 0.98
MOST_PAIRS_LOST = 0.05


@dataclass(frozen=True)
class Figure:
    holds: bool
    statement: str


def figures(lower: Model, exact: Model) -> list[Figure]:
    """The task's own figure, and then the score on order pairs if any fit the model."""
    task = {"translation": _bleu, "embedding": _neighbours}.get(exact.profile.task, _labels)
    found = [task(lower, exact)]
    ours, theirs = _pair_accuracy(lower), _pair_accuracy(exact)
    if ours is not None and theirs is not None:
        statement = f"it gets {ours:.1%} of order pairs right, and fp32 {theirs:.1%}"
        found.append(
            Figure(theirs - ours < MOST_PAIRS_LOST, f"{statement} (it may lose {MOST_PAIRS_LOST:.0%})")
        )
    return found


def shared_neighbours(these: Floats, those: Floats) -> float:
    """The share of each unit vector's nearest neighbours that the two sets agree on."""
    ours, theirs = (np.argsort(-(each @ each.T), axis=1)[:, 1 : NEIGHBOURS + 1] for each in (these, those))
    return float((ours[:, :, None] == theirs[:, None, :]).any(axis=2).mean())


def _texts(count: int) -> list[str]:
    samples = sample_sentences()
    return [*PROSE, *samples[:: max(1, len(samples) // count)]][:count]


def _bleu(lower: Model, exact: Model) -> Figure:
    rules, tokenizer = exact.generation, exact.tokenizer
    texts = [prefix + text for prefix, text in zip(cycle(exact.profile.prefixes), _texts(TRANSLATIONS))]
    rows = [tokenizer.encode(text, limit=exact.profile.max_length) for text in texts]

    def translations(model: Model) -> list[str]:
        jobs = [Job(row, Search(rules, min(TRANSLATED_TOKENS, rules.max_tokens - 1))) for row in rows]
        # Token ids stand in for words, which some scripts do not set apart.
        return [" ".join(map(str, written.ids)) for written in run_jobs(model, jobs)]

    bleu = sacrebleu.corpus_bleu(translations(lower), [translations(exact)], tokenize="none").score
    return Figure(
        bleu >= LEAST_BLEU, f"its BLEU against fp32's output is {bleu:.1f} (the least is {LEAST_BLEU})"
    )


def _neighbours(lower: Model, exact: Model) -> Figure:
    request = EmbedRequest(texts=_texts(TEXTS), normalize=True, truncate=True)
    ours, theirs = (np.array([each.vector for each in answer(model, request)]) for model in (lower, exact))
    return _share(shared_neighbours(ours, theirs), f"{NEIGHBOURS} nearest neighbours", LEAST_NEIGHBOURS)


def _labels(lower: Model, exact: Model) -> Figure:
    texts, profile = _texts(TEXTS), exact.profile
    # Every other text has a pair, since a classifier does not say which of the two it is for.
    pairs: Sequence[str | None] = [
        texts[at - 1] if at % 2 and task_of(profile).takes_pairs else None for at in range(len(texts))
    ]
    encode = prompted(exact).tokenizer.encode
    rows = [encode(text, pair, limit=profile.max_length) for text, pair in zip(texts, pairs, strict=True)]
    ours, theirs = (np.vstack(outputs(model, rows)) for model in (lower, exact))
    if len(profile.labels) == 1:
        return _share(
            float(np.mean((ours > ours.T) == (theirs > theirs.T))), "rankings of two texts", LEAST_RANKINGS
        )
    same = ours.argmax(axis=1) == theirs.argmax(axis=1)
    if profile.head == "sigmoid":
        same &= ((ours > 0) == (theirs > 0)).all(axis=1)
    return _share(float(same.mean()), "labels", LEAST_LABELS)


def _share(share: float, what: str, least: float) -> Figure:
    return Figure(share >= least, f"it keeps {share:.1%} of fp32's {what} (the least is {least:.0%})")


def _pair_accuracy(model: Model) -> float | None:
    check, _ = paired_order(model, probes=None, min_pair_accuracy=None, require_probes=False, baseline=None)
    return check.value
