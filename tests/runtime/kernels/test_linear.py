"""int8 layers, and the Linear kernel against ONNX Runtime's product."""

import numpy as np
import onnx
import pytest

from orderguard.errors import ModelError
from orderguard.inference.loading import open_model
from orderguard.runtime import kernels
from orderguard.runtime.devices import Device
from orderguard.runtime.kernels import packing
from orderguard.runtime.kernels.packing import pack_layers
from orderguard.runtime.manifest import WEIGHTS
from orderguard_models.graphs.quantized import (
    QuantizedLayers,
    quantize_rows,
)
from orderguard_models.spec import Linear
from tests.support.kernels import normal, with_and_without, with_linear


@with_and_without
@pytest.mark.parametrize("inputs", [255, 256, 1030])
def test_a_layer_neither_saturates_nor_scales_its_bias(run, build, inputs):
    rng = np.random.default_rng(0)
    weight = np.vstack([np.ones((2, inputs)), -np.ones((2, inputs)), rng.uniform(-1, 1, (60, inputs))])
    x = np.vstack([np.ones(inputs), np.zeros(inputs), 3 * rng.choice([-1, 1], (8, inputs))])
    layer = Linear(weight.astype(np.float32), normal(rng, len(weight)))
    integers, scales = quantize_rows(layer.weight, in_pairs=True)
    (y,) = run(
        build, lambda graph, x: [QuantizedLayers(graph, "int8").linear(x, layer)], [x.astype(np.float32)]
    )
    np.testing.assert_allclose(y, x @ integers.T * scales + layer.bias, atol=1e-3)


@with_linear
@pytest.mark.parametrize("seed", range(24))
def test_packed_layers_give_the_same_bits(run, build, seed):
    rng = np.random.default_rng(seed)
    tokens = [*range(8), 13, 64, 301, 1000][seed % 12]
    inputs, inner, outputs = (
        rng.choice([4, 72, 1536]),
        rng.choice([8, 30, 200]),
        rng.choice([1, 17, 64, 1001]),
    )
    up = Linear(normal(rng, inner, inputs), normal(rng, inner) if seed % 2 else None)
    down, activation = Linear(normal(rng, outputs, inner), normal(rng, outputs)), ["relu", "gelu"][seed // 12]

    def network(graph, x):
        return [QuantizedLayers(graph, "int8").feedforward(x, up, activation, down)]

    def pack(graph, external):
        graph, external = pack_layers(graph, external)
        kinds = [node.op_type for node in onnx.load_from_string(graph).graph.node]
        assert kinds.count("Linear") == (1 if inner % 4 else 2)
        return graph, external

    x = [normal(rng, tokens, inputs)]
    np.testing.assert_array_equal(
        run(build, network, x, threads=1 + seed % 3, rewrite=pack), run(build, network, x)
    )


def operands(build, x, weights, zero_point):
    """Linear's inputs, with scales that leave the sums as they are."""
    is_vnni, outputs = build.stem == kernels.VNNI, weights.shape[1]
    packed = packing._for_vnni(weights, zero_point) if is_vnni else packing._for_avx(weights)
    scaling = np.ones((len(x), 1), np.float32), np.ones(outputs, np.float32), np.zeros(outputs, np.float32)
    return [x, *map(np.ascontiguousarray, packed), *scaling]


def linear(zero_point):
    def make(graph, *inputs):
        graph.model.opset_imports[kernels.DOMAIN] = 1
        return graph.ops(f"{kernels.DOMAIN}.Linear", 1, *inputs, zero_point=zero_point)

    return make


@with_linear
@pytest.mark.parametrize("zero_point", [0, 32, 128])
@pytest.mark.parametrize("pair", [(64, 64), (-64, -64), (127, -127), (17, 16), (127, 0), (0, 0)])
def test_sums_are_exact_on_both_sides_of_what_16_bits_hold(run, build, zero_point, pair):
    """Tokens that are parallel to the weights reach the bound, and these have every size and both signs."""
    weights = np.tile(np.array(pair, np.int8), 34)[:, None]
    sizes = np.arange(-255, 256)[:, None] * weights.T / max(1, *map(abs, pair))
    x = np.clip(np.rint(sizes) + zero_point, 0, 255).astype(np.uint8)
    (y,) = run(build, linear(zero_point), operands(build, x, weights, zero_point))
    np.testing.assert_array_equal(y, (x.astype(int) - zero_point) @ weights)


@with_linear
@pytest.mark.parametrize("seed", range(12))
def test_sums_are_exact_where_a_few_inputs_and_weights_are_large(run, build, seed):
    rng, zero_point = np.random.default_rng(seed), [0, 32, 128][seed % 3]
    weights = rng.integers(-8, 9, (100, 37), np.int8)
    x = np.clip(rng.integers(-8, 9, (140, 100)) + zero_point, 0, 255).astype(np.uint8)
    # The inputs of one 16-bit sum, in one span.
    large = (32 * rng.integers(3) + 2 * rng.integers(2) + 4 * np.arange(8)[:, None] + [0, 1]).ravel()
    weights[large, rng.integers(37)], x[rng.integers(140), large] = rng.choice([-64, 64]), 255
    (y,) = run(build, linear(zero_point), operands(build, x, weights, zero_point))
    np.testing.assert_array_equal(y, (x.astype(int) - zero_point) @ weights)
    assert np.abs(y).max() > 2**16


@with_linear
def test_tokens_may_share_one_peak(run, build):
    inputs = operands(build, np.ones((13, 8), np.uint8), np.ones((8, 100), np.int8), 0)
    inputs[3] = np.float32(0.5)
    np.testing.assert_array_equal(run(build, linear(0), inputs), np.full((1, 13, 100), 4))


@with_linear
@pytest.mark.parametrize("place", range(6))
def test_linear_refuses_inputs_that_would_lead_outside_a_tensor(run, build, place):
    inputs = operands(build, np.ones((3, 8), np.uint8), np.ones((8, 100), np.int8), 0)
    np.testing.assert_array_equal(run(build, linear(0), inputs), np.full((1, 3, 100), 8))
    inputs[place] = inputs[place][:-1]
    with pytest.raises(ModelError, match="the inputs do not satisfy"):
        run(build, linear(0), inputs)


@with_linear
@pytest.mark.parametrize("name", ["classifier.fused.onnx", WEIGHTS])
def test_packing_refuses_a_damaged_folder(built, use, build, name):
    use(build)
    folder = built("bert", "int8")
    files = {each: (folder / each).read_bytes() for each in ("classifier.fused.onnx", WEIGHTS)}
    files[name] = files[name][: len(files[name]) // 3]
    graph = files.pop("classifier.fused.onnx")
    with pytest.raises(ModelError, match="damaged"):
        pack_layers(graph, files)


@with_linear
def test_products_run_in_the_kernel_unless_onnx_runtime_has_faster_instructions(
    built, use, monkeypatch, build
):
    def operators():
        session = open_model(built("bert", "int8"), device=Device(threads=1)).engine.session
        return {node.op_type for node in onnx.load_from_string(session._session._model_bytes).graph.node}

    use(build)
    flags = kernels._cpu_flags() - {"amx_int8", "avx_vnni"}
    monkeypatch.setattr(kernels, "_cpu_flags", lambda: flags)
    assert operators() & {"Linear", "MatMulInteger"} == {"Linear"}
    flags.add("amx_int8" if build.stem == kernels.VNNI else "avx_vnni")
    assert operators() & {"Linear", "MatMulInteger"} == {"MatMulInteger"}


@with_and_without
def test_a_layer_that_spreads_outliers_bears_one_in_any_channel(run, build):
    rng = np.random.default_rng(0)
    x, layer = normal(rng, 256, 256) + 100 * np.eye(256, dtype=np.float32), Linear(normal(rng, 64, 256))

    def error(spreads):
        (y,) = run(build, lambda graph, x: [QuantizedLayers(graph, "int8", spreads).linear(x, layer)], [x])
        return np.linalg.norm(y - x @ layer.weight.T) / np.linalg.norm(y)

    assert error(True) < 0.015 < 0.03 < error(False)
