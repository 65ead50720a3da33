"""Records a checkpoint's answers, right and under the usual mistakes, for `orderguard reference`."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from orderguard.audit.checks.remote.truncation import TOPIC
from orderguard.audit.effects import long_text, rms_length
from orderguard.audit.mistakes import spread_of, text_answers
from orderguard.audit.references import Mistake, RecordedText, ReferenceFile, check_kinds, comparable
from orderguard.inference.probing import probing_of
from orderguard.inference.tasks import task_of
from orderguard.runtime.model import Model
from orderguard.runtime.profile import LONGEST_BY_DEFAULT
from orderguard.runtime.remote import Input
from orderguard.types import Floats
from orderguard_models.export.recording import record
from orderguard_models.readers import Checkpoint
from orderguard_models.references.mistakes import is_causal, mistaken_answers
from orderguard_models.references.source import source_model
from orderguard_models.references.texts import PASSAGES, REVIEWS

LONGEST_WORDS = 2048
"""Each mistake runs the long texts again, in torch."""
LEAST_EFFECT = 0.01
"""A mistake that moves answers by less than this share of their spread is none for this model."""


def record_reference(
    checkpoint: Checkpoint, name: str, judged: Model | None = None, max_length: int | None = None
) -> ReferenceFile:
    """`judged` is the one model that it is for, if that is known: its limits and added tokens are used."""
    profile = checkpoint.profile
    if judged:
        check_kinds(name, profile.task, profile.labels, judged)
    source = source_model(checkpoint, name, min(max_length or profile.default_length, profile.max_length))
    max_words = _max_words(source)
    return ReferenceFile(
        **dict(record(checkpoint, judged or source)),
        reference_version=1,
        source=name,
        task=profile.task,
        labels=profile.labels,
        causal=is_causal(checkpoint),
        max_words=max_words,
        **(
            _by_texts(checkpoint, source, max_words)
            if profile.pooling or task_of(profile).takes_pairs
            else {}
        ),
    )


def _by_texts(checkpoint: Checkpoint, source: Model, max_words: int) -> dict[str, Any]:
    labels, limit = source.profile.labels, source.profile.max_length
    inputs = [
        each for each in _inputs(source, min(max_words, LONGEST_WORDS)) if _tokens(source, each) <= limit
    ]
    if len(inputs) < 2:
        return {}
    whole = text_answers(source, inputs)
    right = comparable(whole, labels)
    mistakes = [
        Mistake(cause=cause, detail=detail, answers=_rounded(comparable(found, labels), 3))
        for cause, detail, found in mistaken_answers(checkpoint, source, inputs)
        if found.shape == whole.shape
        and rms_length(comparable(found, labels) - right) > LEAST_EFFECT * spread_of(right)
    ]
    texts = [
        RecordedText(text=text, pair=pair, tokens=_tokens(source, (text, pair))) for text, pair in inputs
    ]
    return {"width": whole.shape[1], "texts": texts, "text_answers": _rounded(right, 5), "mistakes": mistakes}


def _inputs(source: Model, most_words: int) -> Iterator[Input]:
    """Varied texts, and a few long ones. A reranker gets few queries, since a server takes one a request."""
    queries, passages = list(PASSAGES), list(PASSAGES.values())
    long = [" ".join(long_text(max(1, round(most_words * share) - 12))) for share in (0.25, 0.5, 1)]
    if len(source.profile.labels) == 1:
        for index, query in enumerate(queries):
            yield from ((query, passages[(index + step) % len(passages)]) for step in range(4))
        yield from ((" ".join(text.split()[-len(TOPIC) :]), text) for text in long)
        return
    yield from ((text, None) for text in (*queries[:4], *passages, *REVIEWS[:4], *long))
    if task_of(source.profile).takes_pairs:
        yield from ((text, None) for text in REVIEWS[4:])
        yield from zip(passages, queries, strict=True)


def _tokens(source: Model, asked: Input) -> int:
    return len(probing_of(source.profile).encode_probe(source, *asked).ids)


def _max_words(source: Model) -> int:
    limit = source.profile.max_length
    words, ranks = long_text(min(limit, LONGEST_BY_DEFAULT)), len(source.profile.labels) == 1

    def tokens(count: int) -> int:
        text = " ".join(words[: count + 1])
        return _tokens(
            source, (" ".join(TOPIC), text) if ranks else (source.profile.prefixes[0] + text, None)
        )

    return bisect_right(range(len(words)), limit, key=tokens)


def _rounded(rows: Floats, digits: int) -> Sequence[Sequence[float]]:
    return [[float(f"{value:.{digits}g}") for value in row] for row in rows.tolist()]
