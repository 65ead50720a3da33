"""Traces the encoder or the decoder in the same way, so that a check is written once for both."""

from collections.abc import Sequence

import numpy as np

from orderguard.audit.report import Component
from orderguard.runtime.engine import Encoding, Trace
from orderguard.runtime.model import Model

Case = tuple[Encoding, Sequence[int]]
"""An input, and the tokens that a decoder is fed for it."""


def observe(model: Model, component: Component, cases: Sequence[Case]) -> list[Trace]:
    """Traces one batch. A decoder's tensors have a row for each step."""
    rows, targets = zip(*cases, strict=True)
    if component == "encoder":
        return model.engine.trace(rows)
    decoding = model.engine.start()
    decoding.admit(rows)
    steps = [decoding.trace(tokens) for tokens in zip(*targets, strict=True)]
    return [stack([select(step, slot) for step in steps]) for slot in range(len(cases))]


def select(trace: Trace, index: int | slice | tuple[int | slice, ...]) -> Trace:
    return {hook: tensor[index] for hook, tensor in trace.items()}


def stack(traces: Sequence[Trace]) -> Trace:
    return {hook: np.stack([trace[hook] for trace in traces]) for hook in traces[0]}
