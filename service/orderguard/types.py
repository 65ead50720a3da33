"""Small types that every layer shares."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

Task = Literal["classification", "translation"]
Precision = Literal["int8", "fp32", "fp16"]
PrecisionChoice = Literal["auto", "int8", "fp32", "fp16"]
TextFormat = Literal["text", "html"]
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
