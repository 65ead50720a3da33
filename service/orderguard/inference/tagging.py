"""Tagging, or token classification: the entities in a text of any length, with their character offsets."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from statistics import fmean
from typing import Literal

import numpy as np
from pydantic import Field

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.sections import sections
from orderguard.inference.batching import Job
from orderguard.inference.encoder import check_logits
from orderguard.inference.types import Options, Plan, Request
from orderguard.inference.windows import Frame, windows
from orderguard.runtime.config import Config
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Alignment, Tokenizer
from orderguard.settings import ModelOptions
from orderguard.types import Floats, Integers

OUTSIDE = "O"
PREFIXED = re.compile(r"([BIELSU])-(.+)", re.DOTALL)
"""A label in the BIO, BIOES or BILOU scheme."""
HAN = re.compile("[\u3400-\u9fff]")


@dataclass(frozen=True, slots=True)
class Entity:
    label: str
    score: float
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class TaggedText:
    entities: list[Entity]


class TagOptions(Options):
    aggregation: Literal["first", "simple"] = Field(
        "first", description="first gives a word the label of its first token. simple labels each token."
    )


class TagRequest(TagOptions, Request[TaggedText]):
    task = "tagging"


class TaggingTask:
    auto_class = "AutoModelForTokenClassification"
    takes_pairs = False

    def is_declared(self, config: Config) -> bool:
        return config.head.endswith("ForTokenClassification")

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile:
        return config.profile(task="tagging", labels=config.labels)

    def check_graphs(self, model: Model) -> None:
        check_logits(model, per_token=True, optimum_task="token-classification")

    def plan(self, model: Model, request: TagRequest, limits: ModelOptions) -> Plan[TaggedText]:
        planned: list[list[tuple[int, Integers]]] = []
        """For each section of a text: its count of jobs, and its words in an array, to save memory."""

        def jobs() -> Iterator[Job]:
            for text in request.texts:
                planned.append([])
                for section in sections(text):
                    alignment = model.tokenizer.align(text[section])
                    found = find_words(text[section], alignment, by_token=request.aggregation == "simple")
                    words = np.array(found, np.int32).reshape(-1, 3)
                    words[:, 1:] += section.start
                    own = list(_jobs(alignment, model.profile.max_length))
                    planned[-1].append((len(own), words))
                    yield from own

        def answers(results: Sequence[Floats]) -> list[TaggedText]:
            remaining = iter(results)

            def labelled(parts: list[tuple[int, Integers]]) -> Iterator[tuple[int, int, int, float]]:
                for count, words in parts:
                    stop_if_cancelled()
                    predictions = [row for window in islice(remaining, count) for row in window.tolist()]
                    for first, start, end in words.tolist():
                        yield start, end, int(predictions[first][0]), predictions[first][1]

            return [
                TaggedText(list(_entities(text, labelled(parts), model.profile.labels)))
                for text, parts in zip(request.texts, planned, strict=True)
            ]

        return Plan(jobs(), answers)


def _jobs(alignment: Alignment, limit: int) -> Iterator[Job]:
    """A job for each window of a text, with the special tokens that the whole text has."""
    lead, count = alignment.lead, len(alignment.offsets)
    frame = Frame(alignment.encoding, range(lead, lead + count))
    tokens, size = frame.tokens, frame.room(limit)
    for window in windows(count, size):
        encoding = frame.around(tokens[window.start : window.start + size])
        first = lead + window.kept.start - window.start
        kept = slice(first, first + len(window.kept))
        yield Job(encoding, postprocess=partial(_predictions, kept), options=repr(kept))


def _predictions(kept: slice, logits: Floats) -> Floats:
    """For each token, its best label and that label's probability."""
    logits = logits[kept]
    probabilities = 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)
    return np.stack([logits.argmax(axis=1), probabilities], axis=1, dtype=np.float32)


def find_words(text: str, alignment: Alignment, *, by_token: bool = False) -> list[list[int]]:
    """Each word's first token, start and end, without the spaces that some tokenizers count in."""
    words: list[list[int]] = []
    for index, (start, end) in enumerate(alignment.offsets):
        # A SentencePiece word runs to the next space, through punctuation and through all of a Chinese text.
        continues = not by_token and index and alignment.words[index] == alignment.words[index - 1]
        if words and (start < words[-1][2] or (continues and not _is_boundary(text, words[-1][1], start))):
            words[-1][2] = max(words[-1][2], end)
        else:
            words.append([index, start, end])
    for word in words:
        spelled = text[word[1] : word[2]]
        word[1:] = word[2] - len(spelled.lstrip()), word[1] + len(spelled.rstrip())
    return [word for word in words if word[1] < word[2]]


def _is_boundary(text: str, word_start: int, place: int) -> bool:
    """Whether a new word begins at `place`. Nothing begins before the current one has a character."""
    if place == word_start + 1 and text[word_start].isspace():
        return False
    return any(
        character.isspace() or HAN.match(character) or unicodedata.category(character).startswith("P")
        for character in text[max(0, place - 1) : place + 1]
    )


def _entities(
    text: str, words: Iterable[tuple[int, int, int, float]], labels: Sequence[str]
) -> Iterator[Entity]:
    """Joins neighbouring words of one type, unless their labels' prefixes keep them apart."""
    kind, first, last, is_open = OUTSIDE, 0, 0, False
    scores: list[float] = []
    for start, end, label, score in words:
        prefix, name = split_label(labels[label])
        if not (is_open and name == kind and prefix in "IEL"):
            if kind != OUTSIDE:
                yield Entity(kind, fmean(scores), first, last, text[first:last])
            kind, first, scores = name, start, []
        scores.append(score)
        last, is_open = end, prefix in "BI"
    if kind != OUTSIDE:
        yield Entity(kind, fmean(scores), first, last, text[first:last])


@lru_cache(1024)
def split_label(label: str) -> tuple[str, str]:
    """A label's prefix and its type of entity. A label with no prefix continues an entity."""
    return (match[1], match[2]) if (match := PREFIXED.fullmatch(label)) else ("I", label)
