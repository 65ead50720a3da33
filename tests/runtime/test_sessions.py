import io
import os

import numpy as np
import pytest
from onnx import TensorProto

from orderguard.runtime.devices import Device, available_cores
from orderguard.runtime.manifest import WEIGHTS
from orderguard.runtime.sessions import Session
from orderguard_models.graphs.graph import Graph, WeightFile
from orderguard_models.graphs.layers import Layers


def test_int8_products_of_full_range_do_not_saturate():
    """Without VNNI, the default kernel sums pairs in 16 bits and would give about half of this."""
    weights = io.BytesIO()
    graph = Graph(WeightFile(weights))
    x = graph.input("x", TensorProto.FLOAT, ["rows", 256])
    graph.output("y", Layers(graph, "int8").multiply(x, np.ones((64, 256), np.float32)))
    session = Session(graph.serialize(), Device(threads=1), external={WEIGHTS: weights.getvalue()})
    (y,) = session.run({"x": np.outer([1, -1, 0, 3], np.ones(256)).astype(np.float32)}, ["y"])
    np.testing.assert_allclose(y, np.outer([256, -256, 0, 768], np.ones(64)), rtol=1e-6)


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
