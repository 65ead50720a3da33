import io

import numpy as np
import pytest
from onnx import helper

from orderguard.runtime import kernels, sessions
from orderguard.runtime.devices import Device
from orderguard.runtime.manifest import WEIGHTS
from orderguard.runtime.sessions import Session
from orderguard_models.graphs.graph import Graph, WeightFile


def feeds(inputs):
    return {f"x{at}": np.asarray(x) for at, x in enumerate(inputs) if x is not None}


@pytest.fixture
def use(monkeypatch):
    return lambda build: monkeypatch.setattr(kernels, "libraries", lambda: [build] if build else [])


@pytest.fixture
def session(use, monkeypatch):
    def without_arena(*arguments, usual=sessions._options):
        """A sanitizer sees a tensor's bounds only if each has an allocation of its own."""
        options = usual(*arguments)
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        return options

    monkeypatch.setattr(sessions, "_options", without_arena)

    def session(build, make, inputs, threads=1, rewrite=lambda *unchanged: unchanged):
        """One that runs `make(graph, *inputs)`. Shapes are left open, as in a real graph."""
        use(build)
        graph = Graph(WeightFile(weights := io.BytesIO()))
        declared = {
            name: graph.input(name, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim)
            for name, x in feeds(inputs).items()
        }
        outputs = make(graph, *(declared.get(f"x{at}") for at in range(len(inputs))))
        graph.model.graph.outputs.extend(outputs)
        content, external = rewrite(graph.serialize(), {WEIGHTS: weights.getvalue()})
        return Session(content, Device(threads=threads), external=external, may_saturate=False)

    return session


@pytest.fixture
def run(session):
    def run(build, make, inputs, *more, **options):
        opened = session(build, make, inputs, *more, **options)
        return opened.run(feeds(inputs), list(opened.outputs))

    return run
