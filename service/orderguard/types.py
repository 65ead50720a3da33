"""Small types that every layer shares."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

TaskName = Literal["classification", "translation", "embedding", "tagging"]
Precision = Literal["int8", "fp32", "fp16"]
PrecisionChoice = Literal["auto", "int8", "fp32", "fp16"]
TextFormat = Literal["text", "html", "markdown", "json", "yaml", "po", "xliff", "srt", "vtt"]
Head = Literal["softmax", "sigmoid", "identity"]
Combination = Literal["mean", "max"]
"""How a long text's windows give one score for each label."""
Side = Literal["left", "right"]
FinishReason = Literal["stop", "length", "incomplete"]
