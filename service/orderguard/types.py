"""Small types that every layer shares."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

TaskName = Literal["classification", "translation"]
Precision = Literal["int8", "fp32", "fp16"]
PrecisionChoice = Literal["auto", "int8", "fp32", "fp16"]
TextFormat = Literal["text", "html"]
Head = Literal["softmax", "sigmoid", "identity"]
Side = Literal["left", "right"]
FinishReason = Literal["stop", "length"]


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    finish_reason: FinishReason


@dataclass(frozen=True, slots=True)
class Classification:
    label: str
    score: float
    scores: dict[str, float]
    truncated: bool


Item = TypeVar("Item", Translation, Classification)


@dataclass(frozen=True)
class Answers(Generic[Item]):
    """One item for each text, in order, and the model that gave them."""

    model: str
    digest: str
    items: list[Item]
