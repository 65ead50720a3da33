"""How each kind of model answers a table's rows, and how its answers are scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from orderguard.audit.effects import as_logits
from orderguard.audit.probes.choose import find_label
from orderguard.errors import InvalidInputError
from orderguard.evaluation.dataset import Dataset, Row, Span, read_spans, spans_cell
from orderguard.evaluation.measures import Measure, ranks, spearman
from orderguard.evaluation.shuffling import UNSPACED
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.pooling import unit
from orderguard.inference.tagging import OUTSIDE, TagRequest, split_label
from orderguard.inference.tasks import answer
from orderguard.inference.translation import TranslateRequest
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.remote import RemoteModel
from orderguard.tables.reading import show
from orderguard.types import Floats, TaskName

Key = tuple[str, str]
"""A figure's metric, and its class or slice. That is empty for the whole table."""


@dataclass(frozen=True, kw_only=True)
class Asking:
    """The options of every request."""

    truncate: bool = False
    source: str | None = None
    target: str | None = None


class Scoring(ABC):
    """Making one checks the table's answers. An answer is a label, a number, a translation or entities."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @abstractmethod
    def answers(self, model: Model | RemoteModel, rows: Sequence[Row], asking: Asking) -> list[Any]: ...

    @abstractmethod
    def measures(self, answers: Sequence[Any], rows: Sequence[Row]) -> dict[Key, Measure]:
        """The task's own score comes first."""

    def shown(self, answer: Any) -> str | float:
        return answer  # type: ignore[no-any-return]

    def expected(self, row: Row) -> str:
        return row.expected


class Labels(Scoring):
    """Every model's answers are given in the first model's labels. A single logit's are 0 and 1."""

    def __init__(self, dataset: Dataset, profile: Profile, *, knows_order: bool) -> None:
        super().__init__(dataset)
        self.labels = profile.labels if len(profile.labels) > 1 else ("0", "1")
        self._names = dataset.find_labels(self.labels)
        numbered = [name for name, label in self._names.items() if name[:1].isdigit() and name not in label]
        if numbered and not knows_order and find_label("positive", self.labels[1:]) != self.labels[-1]:
            raise InvalidInputError(
                f"{dataset.name} gives labels by number, and a server does not say which is which: "
                f"write them as {show(self.labels)}"
            )

    def answers(self, model: Model | RemoteModel, rows: Sequence[Row], asking: Asking) -> list[Any]:
        logits = _logits(model, rows, asking)
        labels = self._as_first(model) if logits.shape[1] > 1 else self.labels
        best = logits.argmax(axis=1) if logits.shape[1] > 1 else (logits[:, 0] > 0).astype(int)
        return [labels[index] for index in best]

    def _as_first(self, model: Model | RemoteModel) -> list[str]:
        """Each of a model's labels as the first model spells it: by name, or through the table's labels."""
        own = model.profile.labels
        names = {label: find_label(label, self.labels) for label in own}
        if set(self._names.values()) - set(names.values()):
            names = {label: self._names[name] for name, label in self.dataset.find_labels(own).items()}
        return [names.get(label) or label for label in own]

    def expected(self, row: Row) -> str:
        return self._names.get(row.expected, "")

    def measures(self, answers: Sequence[Any], rows: Sequence[Row]) -> dict[Key, Measure]:
        given, wanted = np.array(answers), np.array([self.expected(row) for row in rows])
        right = given == wanted
        return {
            ("accuracy", ""): Measure.share(right),
            **{("recall", label): Measure.share(right, wanted == label) for label in self.labels},
            **{("precision", label): Measure.share(right, given == label) for label in self.labels},
        }


class Scores(Scoring):
    """A reranker's or a regressor's single score, ranked against the table's."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        self._wanted = list(map(dataset.number, dataset.rows)) if dataset.has_answers else []
        if len(set(self._wanted)) == 1:
            raise InvalidInputError(f"{dataset.name} gives every row the same score, so none ranks higher")

    def answers(self, model: Model | RemoteModel, rows: Sequence[Row], asking: Asking) -> list[Any]:
        return list(map(float, _logits(model, rows, asking)[:, 0]))

    def measures(self, answers: Sequence[Any], rows: Sequence[Row]) -> dict[Key, Measure]:
        # As ranks, two models' scores are on one scale, so that a test can swap them.
        values = np.column_stack([ranks(list(map(self.shown, answers))), self._wanted])
        return {("spearman", ""): Measure(np.arange(len(rows)), values, spearman)}


class Similarities(Scores):
    """An embedder's answer is the text's vector, and its cosine with the pair's."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        if lone := next((row for row in dataset.rows if row.expected and not row.pair), None):
            raise dataset.error(lone, "has a score, and no pair to measure its text against")

    def answers(self, model: Model | RemoteModel, rows: Sequence[Row], asking: Asking) -> list[Any]:
        vectors = _vectors(model, [row.text for row in rows], asking)
        if not any(row.pair for row in rows):
            return [(vector, "") for vector in vectors]
        others = _vectors(model, [row.pair or row.text for row in rows], asking)
        return [(vector, float(vector @ other)) for vector, other in zip(vectors, others, strict=True)]

    def shown(self, answer: Any) -> str | float:
        return answer[1]  # type: ignore[no-any-return]


class Entities(Scoring):
    def __init__(self, dataset: Dataset, profile: Profile) -> None:
        super().__init__(dataset)
        kinds = sorted({split_label(label)[1] for label in profile.labels} - {OUTSIDE})
        for row in dataset.rows:
            try:
                spans = read_spans(row.expected)
            except (KeyError, TypeError, ValueError) as error:
                fault = "needs a JSON list as its entities, each with label, start and end"
                raise dataset.error(row, fault) from error
            if unknown := sorted({span.label for span in spans}.difference(kinds)):
                fault = f"has the label {show(unknown)}, which is unknown; the model's are {show(kinds)}"
                raise dataset.error(row, fault)
            if not all(0 <= span.start < span.end <= len(row.text) for span in spans):
                raise dataset.error(row, "has an entity whose start and end are not within its text")

    def answers(self, model: Model | RemoteModel, rows: Sequence[Row], asking: Asking) -> list[Any]:
        assert isinstance(model, Model)  # No protocol of another server's tags.
        tagged = answer(model, TagRequest(texts=[row.text for row in rows]))
        return [{Span(each.start, each.end, each.label) for each in text.entities} for text in tagged]

    def measures(self, answers: Sequence[Any], rows: Sequence[Row]) -> dict[Key, Measure]:
        wanted = [read_spans(row.expected) for row in rows]
        right = [found & spans for found, spans in zip(answers, wanted, strict=True)]

        def count(column: Sequence[set[Span]], label: str | None = None) -> Floats:
            return np.array([sum(label in (None, span.label) for span in spans) for spans in column])

        labels = sorted({span.label for spans in (*wanted, *answers) for span in spans})
        return {
            ("f1", ""): Measure.share(2 * count(right), count(answers) + count(wanted)),
            **{("recall", each): Measure.share(count(right, each), count(wanted, each)) for each in labels},
            **{
                ("precision", each): Measure.share(count(right, each), count(answers, each))
                for each in labels
            },
        }

    def shown(self, answer: Any) -> str:
        return spans_cell(answer)


class Translations(Scoring):
    def answers(self, model: Model | RemoteModel, rows: Sequence[Row], asking: Asking) -> list[Any]:
        texts = [row.text for row in rows]
        if isinstance(model, RemoteModel):
            return model.translations(texts)
        request = TranslateRequest(texts=texts, source=asking.source, target=asking.target)
        return [translation.text for translation in answer(model, request)]

    def measures(self, answers: Sequence[Any], rows: Sequence[Row]) -> dict[Key, Measure]:
        from sacrebleu.metrics.bleu import BLEU  # Imported here to keep it out of every other command.
        from sacrebleu.metrics.chrf import CHRF

        targets = [row.expected for row in rows]
        has_no_spaces = 2 * sum(bool(UNSPACED.search(target)) for target in targets) > len(targets)
        metrics = {"bleu": BLEU(tokenize="char" if has_no_spaces else "13a", force=True), "chrf": CHRF()}
        return {(name, ""): _corpus_measure(metric, answers, targets) for name, metric in metrics.items()}


def scoring_for(dataset: Dataset, profile: Profile, *, is_remote: bool = False) -> Scoring:
    """Raises InvalidInputError if the table's answers do not suit such a model."""
    scorings: dict[TaskName, Callable[[], Scoring]] = {
        "classification": lambda: _labels_or_scores(dataset, profile, is_remote),
        "embedding": lambda: Similarities(_with_every_answer(dataset)),
        "tagging": lambda: Entities(dataset, profile),
        "translation": lambda: Translations(_with_every_answer(dataset)),
    }
    return scorings[profile.task]()


def _labels_or_scores(dataset: Dataset, profile: Profile, is_remote: bool) -> Scoring:
    answers = {row.expected for row in _with_every_answer(dataset).rows}
    if len(profile.labels) == 1 and not answers <= {"", "0", "1"}:
        return Scores(dataset)
    return Labels(dataset, profile, knows_order=not is_remote)


def _with_every_answer(dataset: Dataset) -> Dataset:
    if dataset.has_answers and (blank := next((row for row in dataset.rows if not row.expected), None)):
        raise dataset.error(blank, "has no answer, and other rows do")
    return dataset


def _logits(model: Model | RemoteModel, rows: Sequence[Row], asking: Asking) -> Floats:
    if isinstance(model, RemoteModel):
        return as_logits(model, model.scores([(row.text, row.pair) for row in rows]))
    texts, pairs = [row.text for row in rows], [row.pair for row in rows]
    results = answer(
        model, ClassifyRequest(texts=texts, pairs=pairs, head="identity", truncate=asking.truncate)
    )
    return np.array([[result.scores[label] for label in model.profile.labels] for result in results])


def _vectors(model: Model | RemoteModel, texts: Sequence[str], asking: Asking) -> list[Floats]:
    if isinstance(model, RemoteModel):
        return [unit(vector).astype(np.float32) for vector in model.scores([(text, None) for text in texts])]
    embeddings = answer(model, EmbedRequest(texts=texts, normalize=True, truncate=asking.truncate))
    return [np.array(embedding.vector, np.float32) for embedding in embeddings]


def _corpus_measure(metric: Any, translations: Sequence[str], targets: Sequence[str]) -> Measure:
    """sacreBLEU's own significance tests resample these counts, for which it has no public call."""
    counts = np.array(metric._extract_corpus_statistics(translations, [targets]), np.float64)
    return Measure(
        np.arange(len(counts)),
        counts,
        lambda values: float(metric._compute_score_from_stats(values.sum(axis=0).tolist()).score),
    )
