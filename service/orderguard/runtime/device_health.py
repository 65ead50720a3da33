"""Tells a GPU's faults from a model's, by a small graph whose right answers are known."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx.parser

from orderguard.errors import DeviceError, first_line
from orderguard.runtime.devices import PROVIDERS, Device

log = logging.getLogger(__name__)

# One kernel of each kind: a card can run cuBLAS's matrix products and yet lack ONNX Runtime's own kernels.
GRAPH = onnx.parser.parse_model("""
<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
probe (float[8, 8] table, float[8] scale, int64[4] ids, int64[1, 1] cells)
    => (float[4, 4] attention, float[8, 8] written, float[8, 1] peaks, float[8, 2] best)
    <float zero = {0}, float masked = {-30}, int64[1] two = {2}, int64[1] first = {0}>
{
    embedded = Gather(table, ids)
    normed = LayerNormalization(embedded, scale, scale)
    product = MatMul(normed, table)
    activated = com.microsoft.Gelu(product)
    queries, keys = Split<axis = 1>(activated)
    columns = Transpose(keys)
    scores = Add(queries, columns)
    hidden = Less(scores, zero)
    visible = Where(hidden, masked, scores)
    attention = Softmax(visible)
    row = Gather(normed, first)
    written = ScatterND(table, cells, row)
    peaks = ReduceMax<axes = [1]>(written)
    best, places = TopK(written, two)
}
""").SerializeToString()
FEEDS = {
    "table": np.sin(np.arange(64, dtype=np.float32)).reshape(8, 8),
    "scale": np.linspace(0.5, 1, 8, dtype=np.float32),
    "ids": np.array([5, 0, 7, 2], np.int64),
    "cells": np.array([[3]], np.int64),
}
OUTPUTS = ["attention", "written", "peaks", "best"]
TOLERANCE = 1e-3

Run = Callable[[Sequence[str], Mapping[str, Any]], list[Any]]
"""The `run` of one of ONNX Runtime's sessions."""


class Probe:
    """The graph on one GPU. It stays loaded, so it needs no new memory when a model has taken it all."""

    def __init__(self, gpu: Device, on_gpu: Run, on_cpu: Run) -> None:
        self.gpu, self._run, self._wanted = gpu, on_gpu, on_cpu(OUTPUTS, FEEDS)

    def fault(self) -> str | None:
        """What is wrong with the device now, if anything."""
        try:
            with PROVIDERS[self.gpu.kind].lock:
                found = self._run(OUTPUTS, FEEDS)
        except Exception as error:  # ONNX Runtime's exception classes share no other base.
            return f"it cannot run a test graph: {first_line(error)}"
        pairs = zip(found, self._wanted, strict=True)
        if all(np.allclose(ours, right, rtol=0, atol=TOLERANCE) for ours, right in pairs):
            return None
        return "it gives wrong answers on a test graph"


_probes: dict[tuple[str, int], Probe] = {}
_losses: dict[str, str] = {}
"""By provider. A lost device takes the weights with it, so only a new process recovers."""


def watch(probe: Probe) -> None:
    _probes[probe.gpu.provider, probe.gpu.index] = probe


def any_lost() -> bool:
    return bool(_losses)


def is_lost(provider: str) -> bool:
    return provider in _losses


def refuse_if_lost(provider: str) -> None:
    if is_lost(provider):
        raise DeviceError(_losses[provider])


def check(provider: str) -> None:
    """Raises DeviceError if the provider's device has stopped working. Call it before blaming a model."""
    for probe in list(_probes.values()):
        if probe.gpu.provider == provider and not is_lost(provider) and (fault := probe.fault()):
            title = PROVIDERS[probe.gpu.kind].title
            _losses[provider] = f"the {title} device has failed, and needs a restart of orderguard: {fault}"
            log.critical("%s", _losses[provider])
    refuse_if_lost(provider)
