"""Runs an evaluation: each model on the rows, on the shuffled rows and on the pairs."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from orderguard.audit.probes import Probes
from orderguard.errors import InvalidInputError, InvalidTextError
from orderguard.evaluation.comparing import CHANCE, changed_rows, differences, neighbour_overlap
from orderguard.evaluation.dataset import COLUMNS, Dataset, Row
from orderguard.evaluation.measures import Measure, change
from orderguard.evaluation.pairs import paired_measures
from orderguard.evaluation.results import Comparison, Evaluation, Figure, Scored
from orderguard.evaluation.shuffling import shuffled
from orderguard.evaluation.tasks import (
    Asking,
    Entities,
    Key,
    Labels,
    Scores,
    Scoring,
    Similarities,
    scoring_for,
)
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel
from orderguard.tables.reading import show

ROWS_PER_CALL = 256


@dataclass
class Run:
    """One model's answers, and its figures with each row's part in them."""

    model: Model | RemoteModel
    measures: dict[Key, Measure] = field(default_factory=dict)
    answers: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def evaluate(
    models: Sequence[Model | RemoteModel],
    dataset: Dataset | None = None,
    probes: Probes | None = None,
    asking: Asking | None = None,
) -> Evaluation:
    """Scores each model, and compares each later one with the first."""
    first = models[0]
    for model in models:
        if _kind(model) != _kind(first):
            raise InvalidInputError(
                f"{model.name} is for {_kind(model)}, and {first.name} for {_kind(first)}"
            )
    is_remote = isinstance(first, RemoteModel)
    scoring = scoring_for(dataset, first.profile, is_remote=is_remote) if dataset else None
    notes = []
    if dataset and not dataset.has_answers:
        lack = f"{dataset.name} has no column {COLUMNS[first.profile.task][1]}"
        if len(models) == 1:
            raise InvalidInputError(f"{lack}, so it can only compare two models")
        notes.append(f"{lack}, so its rows are compared, and not scored.")
    paired, on_pairs = paired_measures(models, probes)
    notes += on_pairs
    if not (dataset or any(paired)):
        raise InvalidInputError(" ".join(["there is nothing to score: give --data.", *notes]))
    runs = [_run(model, scoring, asking or Asking()) if scoring else Run(model) for model in models]
    for run, own in zip(runs, paired, strict=True):
        run.measures = {key: each for key, each in (run.measures | own).items() if not math.isnan(each.value)}
    scored = [_scored(run, scoring) for run in runs]
    if empty := [label for label, counts in scored[0].confusion.items() if not any(counts.values())]:
        notes.append(f"No row has the label {show(empty)}, so its recall is unknown.")
    return Evaluation(
        data=dataset.name if dataset else None,
        rows=dataset.rows if dataset else [],
        models=scored,
        comparisons=[
            _compare(scoring, runs[0], run, scored[0], own)
            for run, own in zip(runs[1:], scored[1:], strict=True)
        ],
        notes=[*notes, *(note for run in runs for note in run.notes)],
    )


def _kind(model: Model | RemoteModel) -> str:
    return "ranking" if len(model.profile.labels) == 1 else model.profile.task


def _run(model: Model | RemoteModel, scoring: Scoring, asking: Asking) -> Run:
    rows = scoring.dataset.rows
    run = Run(model, answers=_answers(model, scoring, rows, asking))
    if not scoring.dataset.has_answers:
        return run
    run.measures = scoring.measures(run.answers, rows)
    (metric, _), whole = next(iter(run.measures.items()))
    slices = np.array([row.slice for row in rows])
    for name in sorted({row.slice for row in rows} - {""}):
        run.measures[f"{metric}_by_slice", name] = whole.among(slices == name)
    if math.isnan(whole.value):
        run.notes.append(
            f"{model.name} has no {metric} here, since its answers or the table's are all alike."
        )
        return run
    # Another order can take a few more tokens.
    mixed = [shuffled(row, has_entities=isinstance(scoring, Entities)) for row in rows]
    answers = _answers(model, scoring, mixed, replace(asking, truncate=True))
    run.measures[f"shuffled_{metric}", ""] = without_order = scoring.measures(answers, mixed)[metric, ""]
    if (cost := change(whole, without_order)).size >= 0 or cost.p >= CHANCE:
        run.notes.append(
            f"{model.name}: shuffling the words costs nothing beyond chance, so this data cannot tell "
            "whether the model reads order. Order pairs can."
        )
    return run


def _answers(model: Model | RemoteModel, scoring: Scoring, rows: Sequence[Row], asking: Asking) -> list[Any]:
    answers, console = [], Console(stderr=True)
    # Only the range of all its scores tells whether a reranker's server gives logits or probabilities.
    step = len(rows) if isinstance(model, RemoteModel) and _kind(model) == "ranking" else ROWS_PER_CALL
    starts = range(0, len(rows), step)
    for start in track(starts, "Answering", console=console, transient=True, disable=not console.is_terminal):
        try:
            answers += scoring.answers(model, rows[start : start + step], asking)
        except InvalidTextError as error:
            raise scoring.dataset.error(rows[start + error.index], error.fault) from error
    return answers


def _scored(run: Run, scoring: Scoring | None) -> Scored:
    confusion = {}
    if isinstance(scoring, Labels) and scoring.dataset.has_answers:
        counts = Counter(zip(map(scoring.expected, scoring.dataset.rows), run.answers, strict=True))
        labels = dict.fromkeys([*scoring.labels, *run.answers])
        confusion = {right: {given: counts[right, given] for given in labels} for right in scoring.labels}
    return Scored(
        model=run.model.name,
        dtype=run.model.precision if isinstance(run.model, Model) else None,
        figures={
            key: Figure(each.value, each.interval(), len(each.rows)) for key, each in run.measures.items()
        },
        answers=list(map(scoring.shown, run.answers)) if scoring else [],
        confusion=confusion,
    )


def _compare(scoring: Scoring | None, old: Run, new: Run, before: Scored, after: Scored) -> Comparison:
    found, overlap = differences(old.measures, new.measures), None
    if isinstance(scoring, Similarities):
        vectors = ([vector for vector, _ in run.answers] for run in (old, new))
        overlap = neighbour_overlap([row.text for row in scoring.dataset.rows], *vectors)
    # A model with one answer for every row has no correlation, and so no difference to test.
    lost_its_score = ("spearman", "") in old.measures.keys() - new.measures.keys()
    return Comparison(
        baseline=before.model,
        model=after.model,
        differences=found,
        regression=lost_its_score or any(each.beyond_chance and each.difference < 0 for each in found),
        changed=changed_rows(scoring, before, after) if scoring and not isinstance(scoring, Scores) else None,
        neighbour_overlap=overlap,
    )
