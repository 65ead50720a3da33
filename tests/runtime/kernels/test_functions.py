"""Each build of the fused kernels against the standard operators that it stands in for."""

import sys

import numpy as np
import onnx
import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.errors import ModelError
from orderguard.inference.loading import open_model
from orderguard.inference.ranking import rank
from orderguard.runtime.devices import Device
from orderguard_models.graphs.fused import CACHE_STEP, cached_attention, packed_attention
from orderguard_models.graphs.quantized import (
    QuantizedLayers,
    add_and_normalize,
    dequantize,
    gate,
    hadamard_quantize,
    quantize,
    requantize,
)
from orderguard_models.graphs.shortlist import GROUP, PADDING_LOGIT, score_best
from orderguard_models.spec import Linear
from tests.support.kernels import BUILDS, each_build, normal, with_and_without

BODIES = {
    "Quantize": quantize,
    "HadamardQuantize": hadamard_quantize,
    "Gate": gate,
    "AddAndNormalize": add_and_normalize,
    "ScoreBest": score_best,
    "Requantize": requantize,
    "Dequantize": dequantize,
    "PackedAttention": packed_attention,
    "GroupedAttention": packed_attention,
    "CachedAttention": cached_attention,
}
SEEDS = range(12)


def calling(name, **attributes):
    return lambda graph, *inputs: graph.call(name, BODIES[name], *inputs, **attributes)


def product(rng):
    tokens, width = rng.choice([1, 7, 300]), rng.choice([1, 13, 64, 1001])
    sums = rng.integers(-(10**6), 10**6, (tokens, width), np.int32)
    bias = normal(rng, width) if rng.random() < 0.5 else None
    return [sums, np.abs(normal(rng, tokens, 1)), np.abs(normal(rng, width)) * 1e-5, bias]


def packed(rng):
    heads, size = int(rng.choice([1, 3])), rng.choice([8, 24, 64])
    lengths = rng.integers(1, rng.choice([2, 20, 200]), rng.integers(1, 6))
    columns = np.arange(longest := lengths.max())
    real = columns < lengths[:, None]
    grid, cells = (np.cumsum(lengths) - lengths)[:, None] + columns * real, np.flatnonzero(real)
    bias = normal(rng, rng.choice([1, len(lengths)]), rng.choice([1, heads]), longest, longest)
    qkv, last = normal(rng, len(cells), 3 * heads * size), (lengths - 1).astype(np.int32)
    inputs = [qkv, grid, cells, last, np.int32(longest), bias if rng.random() < 0.7 else None]
    return calling("PackedAttention", heads=heads, scale=float(size**-0.5)), inputs


def grouped(rng):
    _, (_, grid, cells, last, longest, bias) = packed(rng)
    kv_heads, group, size = int(rng.choice([1, 2])), int(rng.choice([1, 3])), rng.choice([8, 24, 64])
    mask = {"causal": int(rng.integers(2)), "window": int(rng.choice([0, 1, 5, 40]))}
    make = calling("GroupedAttention", heads=group * kv_heads, kv_heads=kv_heads, scale=0.2, **mask)
    qkv = normal(rng, len(cells), (group + 2) * kv_heads * size)
    return make, [qkv, grid, cells, last, longest, None if bias is None else bias[:, :1]]


def cached(rng, *, writes=True):
    rows, heads, size, capacity = rng.integers(1, 9), int(rng.choice([1, 3])), rng.choice([8, 24, 64]), 96
    last = rng.integers(0, rng.choice([1, 20, capacity]), rows, np.int32)
    longest = np.int32(last.max() + 1)
    x = normal(rng, rows, (3 if writes else 1) * heads * size) / 2
    keys, values = rng.integers(-128, 128, (2, rows, heads, capacity, size), np.int8)
    nothing = None if writes else np.zeros((rows, 0, heads * size), np.float32)
    bias = normal(rng, rows, heads, 1, longest) if writes and rng.random() < 0.5 else None
    make = calling("CachedAttention", heads=heads, scale=0.5, cache_step=CACHE_STEP)
    return make, [x, keys, values, last, longest, nothing, bias]


def first_tokens(rng):
    make, (qkv, grid, cells, *others) = (grouped if rng.random() < 0.5 else packed)(rng)
    return make, [qkv, grid, cells[grid[:, 0]], *others]


def residual(rng):
    tokens, width = rng.choice([1, 7, 300]), rng.choice([13, 64, 1001])
    x, update = normal(rng, 2, tokens, width)
    return calling("AddAndNormalize", epsilon=0.01), [x + 3, update, *normal(rng, 2, width)]


def shortlist(rng):
    rows, vocabulary, width = rng.choice([1, 9]), rng.choice([200, 1001, 4096]), rng.choice([13, 64])
    spare = -vocabulary % GROUP
    estimates = np.pad(normal(rng, rows, vocabulary), [(0, 0), (0, spare)], constant_values=PADDING_LOGIT)
    weights = rng.integers(-127, 128, (vocabulary, width), np.int8)
    make = calling("ScoreBest", best=int(rng.choice([1, 12])), groups=int(vocabulary + spare) // GROUP)
    return make, [estimates, normal(rng, rows, width) / 100, weights, *normal(rng, 2, vocabulary)]


def assert_same_bytes(found, expected):
    """A value that lies halfway may round either way."""
    differences = np.abs(found.astype(int) - expected)
    assert differences.max() <= 1
    assert differences.sum() <= 1 + differences.size / 500


@pytest.mark.skipif(sys.platform != "linux", reason="it may have no kernels")
def test_installing_compiles_the_kernels():
    assert BUILDS


@each_build
@pytest.mark.parametrize("seed", SEEDS)
def test_quantize(run, build, seed):
    rng = np.random.default_rng(seed)
    x = normal(rng, *product(rng)[0].shape)
    inputs = [x, *(normal(rng, 2, x.shape[1]) if seed % 2 else [None, None])]
    found, expected = (run(each, calling("Quantize", zero_point=128), inputs, 3) for each in (build, None))
    assert_same_bytes(found[0], expected[0])
    np.testing.assert_array_equal(found[1], expected[1])


@each_build
@pytest.mark.parametrize("seed", SEEDS)
def test_hadamard_quantize(run, build, seed):
    rng = np.random.default_rng(seed)
    x = normal(rng, rng.choice([1, 7, 300]), rng.choice([64, 576]))
    inputs = [x, *(normal(rng, 2, x.shape[1]) if seed % 2 else [None, None])]
    make = calling("HadamardQuantize", zero_point=128)
    found, expected = (run(each, make, inputs, 3) for each in (build, None))
    assert_same_bytes(found[0], expected[0])
    np.testing.assert_allclose(found[1], expected[1], rtol=1e-5)


@each_build
@pytest.mark.parametrize("activation", ["silu", "gelu_tanh"])
@pytest.mark.parametrize("shape", [(1, 2), (7, 26), (300, 2002)])
def test_gate(run, build, shape, activation):
    inputs = [5 * normal(np.random.default_rng(0), *shape)]
    found, expected = (run(each, calling("Gate", activation=activation), inputs, 3) for each in (build, None))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=5e-5)


@each_build
@pytest.mark.parametrize("seed", SEEDS)
def test_add_and_normalize(run, build, seed):
    case = residual(np.random.default_rng(seed))
    np.testing.assert_allclose(run(build, *case, threads=3), run(None, *case), atol=2e-5)


@each_build
@pytest.mark.parametrize("seed", SEEDS)
def test_score_best(run, build, seed):
    case = shortlist(np.random.default_rng(seed))
    found, expected = (
        [dict(zip(*row, strict=True)) for row in zip(*run(each, *case, threads=3), strict=True)]
        for each in (build, None)
    )
    assert found == [pytest.approx(row, abs=2e-5) for row in expected]


@each_build
@pytest.mark.parametrize("seed", SEEDS)
def test_requantize_and_dequantize(run, build, seed):
    inputs = product(np.random.default_rng(seed))
    found, expected = (run(each, calling("Dequantize"), inputs, 3) for each in (build, None))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
    for options in [
        {"zero_point": 0, "least_peak": 0.001},
        {"zero_point": 32, "least_peak": 1.2, "activation": "gelu_tanh"},
        {"zero_point": 32, "least_peak": 2.0, "activation": "silu"},
    ]:
        found, expected = (run(each, calling("Requantize", **options), inputs, 3) for each in (build, None))
        assert_same_bytes(found[0], expected[0])
        np.testing.assert_allclose(found[1], expected[1], rtol=1e-5, atol=1e-5)


@each_build
@pytest.mark.parametrize(
    ("kind", "seed"),
    [*((kind, n) for kind in (packed, first_tokens) for n in SEEDS), *((grouped, n) for n in range(48))],
)
def test_packed_attention(run, build, kind, seed):
    case = kind(np.random.default_rng(seed))
    found = run(build, *case)
    np.testing.assert_allclose(found, run(None, *case), atol=2e-5)
    np.testing.assert_array_equal(found, run(build, *case, threads=3))


@each_build
@pytest.mark.parametrize("writes", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_cached_attention(run, build, seed, writes):
    make, inputs = cached(np.random.default_rng(seed), writes=writes)
    (context, *caches), (expected, *expected_caches) = (run(each, make, inputs, 3) for each in (build, None))
    np.testing.assert_allclose(context, expected, atol=2e-5)
    for row, last in enumerate(inputs[3]):
        for found, written in zip(caches, expected_caches, strict=True):
            assert_same_bytes(found[row, :, : last + 1], written[row, :, : last + 1])


@each_build
@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_spoils_its_own_token_alone(run, build, value):
    rng = np.random.default_rng(0)
    x, layer = normal(rng, 3, 100), Linear(normal(rng, 8, 100), None)
    x[1, 50] = value
    (y,) = run(build, lambda graph, x: [QuantizedLayers(graph, "int8").linear(x, layer)], [x])
    assert np.isfinite(y).any(axis=1).tolist() == [True, False, True]


@each_build
@pytest.mark.parametrize("case", [packed, cached])
@pytest.mark.parametrize("part", range(3), ids=["query", "key", "value"])
def test_attention_does_not_hide_a_nan(run, build, case, part):
    make, inputs = case(np.random.default_rng(1))
    inputs[0][0, part * inputs[0].shape[1] // 3] = np.nan
    context = run(build, make, inputs)[0]
    assert np.isnan(context[0]).any()
    assert np.isfinite(context[-1]).all()


@each_build
@pytest.mark.parametrize(
    ("case", "place", "change"),
    [
        (packed, 0, lambda qkv: qkv[:-1]),
        (packed, 0, lambda qkv: qkv[:, :-1]),
        (packed, 1, lambda grid: grid - 1),
        (packed, 2, lambda cells: cells + 10**6),
        (packed, 2, lambda cells: cells * 0 - 1),
        (packed, 3, lambda last: last + 1),
        (packed, 3, lambda last: -1 - last),
        (packed, 5, lambda _: np.zeros((1, 1, 0, 0), np.float32)),
        (grouped, 0, lambda qkv: qkv[:, :-8]),
        (lambda rng: (calling("Gate", activation="silu"), [normal(rng, 2, 8)]), 0, lambda x: x[:, :-1]),
        (
            lambda rng: (calling("HadamardQuantize", zero_point=128), [normal(rng, 2, 64), None, None]),
            0,
            np.transpose,
        ),
        *((residual, at, lambda x: x[:-1]) for at in range(4)),
        *((shortlist, at, lambda x: x[:-1]) for at in range(5)),
        (shortlist, 0, lambda estimates: estimates[:, :100]),
        (cached, 0, lambda x: x[:-1]),
        (cached, 0, lambda x: x[:, :-1]),
        (cached, 2, lambda values: values[:, :, :-1]),
        (cached, 3, lambda last: last + 96),
        (cached, 3, lambda last: last * 0 + np.iinfo(np.int32).max),
        (cached, 6, lambda _: np.zeros((1, 1, 1, 0), np.float32)),
        *((lambda rng: (calling("Dequantize"), product(rng)), at, lambda x: x[:-1]) for at in range(3)),
    ],
)
def test_inputs_that_would_lead_outside_a_tensor_are_refused(run, build, case, place, change):
    make, inputs = case(np.random.default_rng(1))
    inputs[place] = change(inputs[place])
    with pytest.raises(ModelError, match="the inputs do not satisfy"):
        run(build, make, inputs)


@each_build
@pytest.mark.parametrize(("vocabulary", "count"), [(3, 5), (100, 2), (257, 5), (58101, 9)])
def test_ranking(use, build, vocabulary, count):
    logits = 10 * normal(np.random.default_rng(0), 6, vocabulary)
    logits[1], logits[2, 0] = np.sort(logits[1]), -np.inf
    apart = np.array([[0, logits[0].argmax()], [3, 1]])
    use(build)
    found = rank(logits.copy(), apart, count)
    use(None)
    for ours, expected in zip(found, rank(logits.copy(), apart, count), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-6)


@with_and_without
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_ranking_does_not_hide_a_logit_that_is_not_finite(use, build, value):
    logits = normal(np.random.default_rng(0), 2, 5000)
    logits[1, 4321] = value
    use(build)
    assert np.isfinite(rank(logits, np.zeros((0, 2), int), 3).totals).tolist() == [True, False]


@with_and_without
@pytest.mark.parametrize("family", ["bert", "deberta-v2", "modernbert", "t5", "marian"])
def test_a_folder_passes_its_audit_whichever_runs_it(built, use, build, family):
    folder = built(family, "int8")
    use(build)
    model = open_model(folder, device=Device(threads=1))
    checks = ["permutation", "length", "padding", "batch", "causality", "cache", "reference"]
    report = run_audit(model, AuditOptions(), seed=0, trigger="manual", only=checks)
    assert {check.status for check in report.checks} - {"skipped"} == {"pass"}


def test_a_graph_with_functions_is_valid_onnx(built):
    path = built("bert", "int8") / "classifier.fused.onnx"
    onnx.checker.check_model(path)
    defined = {function.name for function in onnx.load(path, load_external_data=False).functions}
    assert defined == {"Quantize", "Requantize", "Dequantize", "AddAndNormalize", "PackedAttention"}
