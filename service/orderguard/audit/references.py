"""The file that `orderguard reference` writes. It is a stored format: a change to it needs a new version."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import FiniteFloat, model_validator

from orderguard.audit.stored import read_stored
from orderguard.errors import InvalidInputError
from orderguard.inference.pooling import unit
from orderguard.runtime.manifest import Reference
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Record
from orderguard.runtime.remote import RemoteModel
from orderguard.types import Floats, TaskName

KEPT_VALUES = 128
"""How many of an answer's first values are recorded. A mistake moves them all."""
Rows = Sequence[Sequence[FiniteFloat]]


class RecordedText(Record):
    text: str
    pair: str | None = None
    tokens: int


class Mistake(Record):
    """The source's answers to the same texts, had it been served with one mistake."""

    cause: str
    detail: str
    answers: Rows


class ReferenceFile(Reference):
    """A source's answers to token ids, for a graph, and to texts, for a classifier or embedder anywhere."""

    reference_version: Literal[1]
    source: str
    task: TaskName
    labels: tuple[str, ...] = ()
    causal: bool = False
    max_words: int
    """How many words of the audit's long text the source reads."""
    width: int = 0
    texts: Sequence[RecordedText] = ()
    text_answers: Rows = ()
    mistakes: Sequence[Mistake] = ()

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        for rows in (self.text_answers, *(mistake.answers for mistake in self.mistakes)):
            if list(map(len, rows)) != [min(self.width, KEPT_VALUES)] * len(self.texts):
                raise ValueError("its answers do not match its texts")
        return self


def comparable(answers: Floats, labels: tuple[str, ...]) -> Floats:
    """What is recorded of answers. A vector's length and the offset of several logits vary by protocol."""
    if not labels:
        answers = np.stack([unit(row) for row in answers])
    elif answers.shape[1] > 1:
        answers = answers - answers.mean(axis=1, keepdims=True)
    return answers[:, :KEPT_VALUES]


def load_reference(path: Path) -> ReferenceFile:
    return read_stored(path, ReferenceFile, "a file from `orderguard reference`")


def check_kinds(source: str, task: TaskName, labels: tuple[str, ...], model: Model | RemoteModel) -> None:
    """Raises InvalidInputError if a source with this task and these labels cannot judge the model."""
    name, own = model.name, model.profile.labels
    if task != model.profile.task:
        raise InvalidInputError(f"{source} is for {task}, and {name} for {model.profile.task}")
    if isinstance(model, RemoteModel):
        if model.profile.directions:
            raise InvalidInputError("a translator's reference is for its ONNX folder, and cannot judge a URL")
        if len(own) != len(labels) or (len(own) > 1 and set(own) != set(labels)):
            raise InvalidInputError(
                f"{name} has the labels {', '.join(own)}, and {source} {', '.join(labels)}"
            )
    elif own != labels and sorted(own) == sorted(labels):
        ours, theirs = next(pair for pair in zip(own, labels, strict=True) if pair[0] != pair[1])
        raise InvalidInputError(
            f"{name} has the labels of {source} in another order, so it says {ours!r} where that says "
            f"{theirs!r}: correct id2label in its config.json"
        )
