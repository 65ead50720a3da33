"""Tagging, or token classification: the entities in a text of any length, with their character offsets."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import numpy as np

from orderguard.documents.sections import sections
from orderguard.errors import InvalidInputError
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.encoder import EncoderTask, check_logits, outputs, source_results
from orderguard.inference.types import Change, Plan, Probing, Request
from orderguard.inference.windows import Frame, windows
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Alignment, Tokenizer
from orderguard.settings import ModelOptions
from orderguard.tables.reading import TableRow, read_table
from orderguard.types import Floats, Integers

OUTSIDE = "O"
PREFIXED = re.compile(r"([BIELSU])-(.+)", re.DOTALL)
"""A label in the BIO, BIOES or BILOU scheme."""
HAN = re.compile("[\u3400-\u9fff]")

Span = tuple[str, int, int]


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


@dataclass(frozen=True, kw_only=True)
class TagRequest(Request[TaggedText]):
    task = "tagging"
    aggregation: Literal["first", "simple"] = "first"
    """As in transformers: a word takes the label of its first token, or each token keeps its own."""


class TaggingTask(EncoderTask):
    auto_class = "AutoModelForTokenClassification"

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
                    found = _words(text[section], alignment, by_token=request.aggregation == "simple")
                    words = np.array(found, np.int32).reshape(-1, 3)
                    words[:, 1:] += section.start
                    own = list(_jobs(alignment, model.profile.max_length))
                    planned[-1].append((len(own), words))
                    yield from own

        def answers(results: Sequence[Floats]) -> list[TaggedText]:
            remaining = iter(results)

            def labelled(parts: list[tuple[int, Integers]]) -> Iterator[tuple[int, int, int, float]]:
                for count, words in parts:
                    predictions = [row for window in islice(remaining, count) for row in window.tolist()]
                    for first, start, end in words.tolist():
                        yield start, end, int(predictions[first][0]), predictions[first][1]

            return [
                TaggedText(list(_entities(text, labelled(parts), model.profile.labels)))
                for text, parts in zip(request.texts, planned, strict=True)
            ]

        return Plan(jobs(), answers)

    def probing(self, profile: Profile) -> Probing:
        """A probe's pair is a word of its text, and its label that word's type of entity."""
        return Probing(
            kind="labels",
            builtin=("entities",),
            builtin_scope="people and places",
            labels=tuple(dict.fromkeys(_split_label(label)[1] for label in profile.labels)),
            noise={"fp32": 1e-3, "fp16": 0.05, "int8": 1.0},
            answer="labels",
        )

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        if _token_of(model, text, second) is None:
            return "has no pair that is a word of its text, once"
        return super().probe_flaw(model, text, second)

    def score_probes(self, model: Model, probes: Sequence[tuple[str, str | None]]) -> Floats:
        """The best logit of each type of entity, at the word's first token."""
        logits = outputs(model, [self.encode_probe(model, *probe) for probe in probes])
        at_word = np.stack([own[_token_of(model, *probe)] for own, probe in zip(logits, probes, strict=True)])
        types = np.array([_split_label(label)[1] for label in model.profile.labels])
        return np.stack(
            [at_word[:, types == name].max(axis=1) for name in self.probing(model.profile).labels], axis=1
        )

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        encodings = list(chain(*pairs))
        # Sorting by token id undoes the shuffle. A repeated token is told apart only by its label.
        logits = [
            own[np.lexsort((own.argmax(axis=1), encoding.ids))]
            for own, encoding in zip(outputs(model, encodings), encodings, strict=True)
        ]
        noise = self.probing(model.profile).noise[model.precision]
        moved = [
            (a.argmax(axis=1) != b.argmax(axis=1)) & (np.abs(a - b).max(axis=1) > noise)
            for a, b in zip(logits[::2], logits[1::2], strict=True)
        ]
        return [
            Change(bool(own.any()), float(own.mean()), f"other labels for {own.sum()} of {len(own)} tokens")
            for own in moved
        ]

    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        """Texts, and perhaps their right `entities`, in the form that `orderguard tag` writes."""
        rows = read_table(path, ["text"], optional=["entities"], headerless=False)
        for row in rows:
            try:
                _expected_spans(row)
            except (KeyError, TypeError, ValueError) as error:
                raise InvalidInputError(
                    f"{path}, line {row.line}: entities must be a JSON list, each with label, start and end"
                ) from error
        return rows

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        plan = self.plan(model, TagRequest(texts=[row["text"] for row in rows]), ModelOptions())
        ours, theirs = (
            [
                {(entity.label, entity.start, entity.end) for entity in text.entities}
                for text in plan.answers(results)
            ]
            for results in (run_jobs(model, plan.jobs), source_results(plan.jobs, source))
        )
        same = fmean(own == other for own, other in zip(ours, theirs, strict=True))
        agreement = f"the same entities as the source on {same:.2%}"
        if not any(row["entities"] for row in rows):
            return agreement
        expected = list(map(_expected_spans, rows))
        return f"F1 {_f1(ours, expected):.2%} (the source: {_f1(theirs, expected):.2%}); {agreement}"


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


def _words(text: str, alignment: Alignment, *, by_token: bool = False) -> list[list[int]]:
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
        prefix, name = _split_label(labels[label])
        if not (is_open and name == kind and prefix in "IEL"):
            if kind != OUTSIDE:
                yield Entity(kind, fmean(scores), first, last, text[first:last])
            kind, first, scores = name, start, []
        scores.append(score)
        last, is_open = end, prefix in "BI"
    if kind != OUTSIDE:
        yield Entity(kind, fmean(scores), first, last, text[first:last])


@lru_cache(1024)
def _split_label(label: str) -> tuple[str, str]:
    """A label's prefix and its type of entity. A label with no prefix continues an entity."""
    return (match[1], match[2]) if (match := PREFIXED.fullmatch(label)) else ("I", label)


def _token_of(model: Model, text: str, word: str | None) -> int | None:
    """The place among the model's tokens of a word that the text has exactly once."""
    found = list(re.finditer(rf"(?<![a-zA-Z]){re.escape(word)}(?![a-zA-Z])", text)) if word else []
    alignment = model.tokenizer.align(text)
    firsts = [
        first for first, start, _ in _words(text, alignment) if len(found) == 1 and start == found[0].start()
    ]
    return alignment.lead + firsts[0] if firsts else None


def _expected_spans(row: TableRow) -> set[Span]:
    entities: Any = json.loads(row["entities"] or "[]")
    return {(str(entity["label"]), int(entity["start"]), int(entity["end"])) for entity in entities}


def _f1(found: Sequence[set[Span]], expected: Sequence[set[Span]]) -> float:
    right = sum(len(own & other) for own, other in zip(found, expected, strict=True))
    return 2 * right / total if (total := sum(map(len, [*found, *expected]))) else 1.0
