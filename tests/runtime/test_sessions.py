import io
import os

import numpy as np
import pytest
from onnx import helper

from orderguard.runtime.devices import Device, available_cores
from orderguard.runtime.manifest import WEIGHTS
from orderguard.runtime.sessions import Session
from orderguard_models.graphs.graph import Graph, WeightFile
from orderguard_models.graphs.quantized import QuantizedLayers, quantize_rows
from orderguard_models.graphs.traced import OPSET


def run(build, x, **options):
    weights = io.BytesIO()
    graph = Graph(WeightFile(weights), OPSET)
    graph.output("y", build(graph, graph.input("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)))
    session = Session(graph.serialize(), Device(threads=1), external={WEIGHTS: weights.getvalue()}, **options)
    return session.run({"x": x}, ["y"])[0]


def test_other_people_s_full_range_int8_does_not_saturate():
    """Without VNNI, the default kernel would give about half of this."""
    operands = np.full((256, 64), 127, np.int8), 1.0, 1.0, np.uint8(0), np.int8(0)
    x = np.full((4, 256), 255, np.uint8)
    y = run(lambda graph, x: graph.op("com.microsoft.MatMulIntegerToFloat", x, *operands), x)
    assert (y == 256 * 255 * 127).all()


@pytest.mark.parametrize("inputs", [255, 256, 1030])
def test_a_traced_graph_s_int8_is_exact_on_the_fast_kernel(inputs):
    rng = np.random.default_rng(0)
    weight = np.vstack([np.ones((2, inputs)), -np.ones((2, inputs)), rng.uniform(-1, 1, (60, inputs))])
    x = np.vstack([np.ones(inputs), np.zeros(inputs), rng.choice([-1, 1], (8, inputs))]).astype(np.float32)
    integers, scales = quantize_rows(weight.astype(np.float32), in_pairs=True)
    y = run(
        lambda graph, x: QuantizedLayers(graph, "int8").multiply(x, weight.astype(np.float32)),
        x,
        may_saturate=False,
    )
    np.testing.assert_allclose(y, x @ integers.T * scales, atol=1e-3)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "10000 100000"}, 1),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_threads_follow_the_container_s_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    assert available_cores(tmp_path) == cores
