"""Each task's score on a user's table, beside that of the checkpoint which the model was exported from."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, mean
from typing import Any, Protocol

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.pooling import unit
from orderguard.inference.tagging import TagRequest
from orderguard.inference.tasks import task_of
from orderguard.inference.translation import TranslateRequest
from orderguard.runtime.engine import SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.settings import ModelOptions
from orderguard.tables.reading import TableRow, read_table
from orderguard.types import Floats, TaskName

Span = tuple[str, int, int]


class Score(Protocol):
    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        """Reads and checks the table."""

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        """The model's score on the examples and its agreement with the source, in words."""


def source_results(jobs: Sequence[Job], source: SourceModel) -> list[Any]:
    """The results that the jobs would have if the source model ran them."""
    found = source([(job.encoding, ()) for job in jobs])
    return [
        job.postprocess(output) if job.postprocess else output
        for job, output in zip(jobs, found, strict=True)
    ]


class ClassifierScore:
    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        """Each row's label becomes its index. It is given by name or number; a single logit's are 0 and 1."""
        names = profile.labels if len(profile.labels) > 1 else ("0", "1")
        indices = {str(index): str(index) for index in range(len(names))}
        indices |= {name.casefold(): str(index) for index, name in enumerate(names)}
        rows = read_table(path, ["text", "label"], optional=["pair"])
        for row in rows:
            if row["label"].casefold() not in indices:
                raise InvalidInputError(
                    f"{path}, line {row.line}: the label {row['label']!r} is none of {', '.join(names)}"
                )
        return [TableRow(row.line, row.cells | {"label": indices[row["label"].casefold()]}) for row in rows]

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        texts, pairs = [row["text"] for row in rows], [row["pair"] or None for row in rows]
        jobs = (
            task_of(model.profile).plan(model, ClassifyRequest(texts=texts, pairs=pairs), ModelOptions()).jobs
        )
        labels = [int(row["label"]) for row in rows]
        ours = list(map(_best_label, run_jobs(model, jobs)))
        theirs = list(map(_best_label, source_results(jobs, source)))
        return (
            f"accuracy {_agreement(ours, labels):.2%} (the source: {_agreement(theirs, labels):.2%}); "
            f"the same label as the source on {_agreement(ours, theirs):.2%}"
        )


def _best_label(logits: Floats) -> int:
    return int(logits.argmax() if len(logits) > 1 else logits[0] > 0)


def _agreement(these: Sequence[int], those: Sequence[int]) -> float:
    return mean(this == that for this, that in zip(these, those, strict=True))


class TaggerScore:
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
        plan = task_of(model.profile).plan(
            model, TagRequest(texts=[row["text"] for row in rows]), ModelOptions()
        )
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


def _expected_spans(row: TableRow) -> set[Span]:
    entities: Any = json.loads(row["entities"] or "[]")
    return {(str(entity["label"]), int(entity["start"]), int(entity["end"])) for entity in entities}


def _f1(found: Sequence[set[Span]], expected: Sequence[set[Span]]) -> float:
    right = sum(len(own & other) for own, other in zip(found, expected, strict=True))
    return 2 * right / total if (total := sum(map(len, [*found, *expected]))) else 1.0


class TranslatorScore:
    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        return read_table(path, ["source", "target"])

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        from sacrebleu.metrics.bleu import BLEU  # It comes with the export extra.

        request = TranslateRequest(
            texts=[row["source"] for row in rows], target=target, beam_size=1, split=False
        )
        plan = task_of(model.profile).plan(model, request, ModelOptions())
        texts = [translation.text for translation in plan.answers(run_jobs(model, plan.jobs))]
        bleu = BLEU().corpus_score(texts, [[row["target"] for row in rows]]).score
        runs = [(job, job.search) for job in plan.jobs if job.search and not job.search.successor]
        inputs = [
            (job.encoding, [search.rules.start_id, *job.result.ids][: search.max_tokens])
            for job, search in runs
        ]
        same = [
            search.follow(logits) == job.result
            for (job, search), logits in zip(runs, source(inputs), strict=True)
        ]
        return f"greedy BLEU {bleu:.1f}; the same tokens as the source on {mean(same or [1]):.2%}"


class EmbedderScore:
    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        """Texts, and perhaps a pair and a similarity score for each."""
        rows = read_table(path, ["text"], optional=["pair", "score"], headerless=False)
        for row in rows if any(row["score"] for row in rows) else ():
            if not (row["pair"] and np.isfinite(_number(row["score"]))):
                raise InvalidInputError(f"{path}, line {row.line}: give a pair, and a number as its score")
        return rows

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        ours, theirs = [], []
        for column in ("text", "pair") if rows[0]["score"] else ("text",):
            plan = task_of(model.profile).plan(
                model, EmbedRequest(texts=[row[column] for row in rows]), ModelOptions()
            )
            ours.append(np.stack(list(map(unit, run_jobs(model, plan.jobs)))))
            theirs.append(np.stack(list(map(unit, source_results(plan.jobs, source)))))
        cosines = np.sum(np.multiply(ours, theirs), axis=-1)
        agreement = f"cosine to the source {cosines.mean():.5f} (the least: {cosines.min():.5f})"
        if not rows[0]["score"]:
            return agreement
        scores = np.array([_number(row["score"]) for row in rows])
        own, sources = (_spearman(np.sum(texts * pairs, axis=1), scores) for texts, pairs in (ours, theirs))
        return f"Spearman's correlation {own:.4f} (the source: {sources:.4f}); {agreement}"


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _spearman(first: Floats, second: Floats) -> float:
    def ranks(values: Floats) -> Any:
        _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
        return (np.cumsum(counts) - counts / 2)[inverse]

    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


SCORES: dict[TaskName, Score] = {
    "classification": ClassifierScore(),
    "tagging": TaggerScore(),
    "embedding": EmbedderScore(),
    "translation": TranslatorScore(),
}
