"""The threads that help the kernels on idle cores."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from orderguard.runtime import kernels
from orderguard.runtime.kernels.packing import pack_layers
from orderguard_models.graphs.quantized import QuantizedLayers
from orderguard_models.spec import Linear
from tests.support.kernels import normal, with_linear
from tests.support.server import wait_for


@pytest.fixture
def lend(build):
    """Goes around `lend_cores`, which lends none on a CPU with AMX."""
    yield kernels._load(build).set_spare_cores
    kernels._load(build).set_spare_cores(0)


@pytest.fixture
def layers(session, build):
    rng = np.random.default_rng(0)
    up, down = Linear(normal(rng, 520, 128)), Linear(normal(rng, 128, 520))
    x = normal(rng, 3000, 128)

    def network(graph, x):
        return [QuantizedLayers(graph, "int8").feedforward(x, up, "gelu", down)]

    opened = session(build, network, [x], rewrite=pack_layers)
    return lambda tokens: opened.run({"x0": x[:tokens]}, list(opened.outputs))[0]


def thread_ids():
    return {thread.id for thread in psutil.Process().threads()} - {
        thread.native_id for thread in threading.enumerate()
    }


@with_linear
@pytest.mark.parametrize("callers", [1, 5, 40])
def test_outputs_are_the_same_while_callers_share_helpers_that_come_and_go(lend, layers, callers):
    rng = np.random.default_rng(0)
    lend(0)
    expected = layers(1000)

    def check(tokens, spare):
        lend(spare)
        np.testing.assert_array_equal(layers(tokens), expected[:tokens])

    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(check, rng.choice([1, 2, 30, 300, 1000], 400), rng.choice([0, 1, 3, 15], 400).tolist()))


@with_linear
def test_there_are_as_many_helpers_as_cores_were_lent_and_they_leave_when_idle(lend, layers):
    lend(0)
    layers(1)
    others = thread_ids()

    def helpers_after_a_run():
        layers(3000)
        return len(thread_ids() - others)

    assert {helpers_after_a_run() for _ in range(20)} == {0}
    lend(3)
    wait_for(lambda: helpers_after_a_run() == 3, pause=0)
    # One that has just left may still be listed.
    assert np.median([helpers_after_a_run() for _ in range(50)]) <= 3
    wait_for(lambda: not thread_ids() - others)
