"""Rescales a translator's channels for int8, without changing what it computes.

A few channels of a decoder's last hidden state dwarf the rest (in t5-small they cause nine tenths of
int8's error), and an int8 cache has one range for all channels. Both are evened out here, by
factors that cancel in the next layer's weights.
"""

from dataclasses import replace

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.runtime.built.fused import FusedDecoding
from orderguard.runtime.engine import Row
from orderguard.runtime.model import Model
from orderguard.types import Floats
from orderguard_models.spec import Attention, Linear, Norm, Rotary, Stack, TranslatorSpec

ROWS = 12
STEPS = 24
HEADROOM = 2
"""The cache's range, as a multiple of the largest value seen."""


def calibrate(spec: TranslatorSpec, exact: Model) -> TranslatorSpec:
    """`exact` is the same network in fp32, fused. Afterwards cached keys and values lie within ±1."""
    peaks, decoder = _peaks(exact, vocabulary=len(spec.encoder.tokens)), spec.decoder

    def fitted(attention: Attention | None, kind: str, layer: int) -> Attention:
        assert attention
        size = len(attention.key.weight) // decoder.heads
        keys, values = (peaks[f"{kind}.{2 * layer + part}"][:, :size] for part in (0, 1))
        if kind == "self" and isinstance(decoder.positions, Rotary):
            keys = np.tile(np.hypot(*np.split(keys, 2, axis=1)), 2)
        return _fit_cache(attention, *(HEADROOM * _floored(side.ravel()) for side in (keys, values)))

    blocks = tuple(
        replace(
            block,
            attention=fitted(block.attention, "self", layer),
            cross_attention=fitted(block.cross_attention, "cross", layer),
        )
        for layer, block in enumerate(decoder.blocks)
    )
    # The square root shares the unevenness equally between the hidden state and the weights.
    shares = np.sqrt(_floored(peaks["hidden"]) / _floored(np.abs(spec.output.weight).max(axis=0)))
    return replace(
        spec,
        decoder=_scale_result(replace(decoder, blocks=blocks), 1 / shares),
        output=_scale_inputs(spec.output, shares),
    )


def _peaks(model: Model, vocabulary: int) -> dict[str, Floats]:
    """The largest size of each channel. Random tokens stand in for the languages that we have no text in."""
    random, rules, limit = np.random.default_rng(0), model.generation, model.profile.max_length
    prefixes = [direction.prefix for direction in model.profile.directions] or [""]
    texts = [random.choice(prefixes) + text for text in random.choice(sample_sentences(), ROWS)]
    rows = [model.tokenizer.encode(text, limit=limit) for text in texts]
    lengths = [min(limit, STEPS)] * (ROWS - 1) + [min(limit, 512)]
    rows += [Row([*random.integers(vocabulary, size=length - 1), rules.end_id]) for length in lengths]

    decoding = model.translator.start()
    assert isinstance(decoding, FusedDecoding)
    decoding.admit(rows)
    tokens, states = np.full(len(rows), rules.start_id), []
    for _ in range(min(STEPS, rules.max_tokens - 1)):
        logits, hidden = decoding.run(tokens.tolist(), "output", "hidden")
        states.append(hidden)
        tokens = logits.argmax(axis=1)
        tokens[::2] = random.integers(logits.shape[1], size=ROWS)
    caches = {name: value.numpy() for name, value in decoding.cache_feeds().items() if "." in name}
    peaks = {name: np.abs(cache).max(axis=(0, 2)) for name, cache in caches.items()}
    return peaks | {"hidden": np.abs(states).max(axis=(0, 1))}


def _floored(peaks: Floats) -> Floats:
    """A channel that happened to stay quiet still gets some room."""
    return np.maximum(peaks, max(float(np.median(peaks)) / 4, 1e-12))


def _fit_cache(attention: Attention, keys: Floats, values: Floats) -> Attention:
    return replace(
        attention,
        query=_scale_outputs(attention.query, keys),
        key=_scale_outputs(attention.key, 1 / keys),
        value=_scale_outputs(attention.value, 1 / values),
        output=_scale_inputs(attention.output, values),
    )


def _scale_result(stack: Stack, factors: Floats) -> Stack:
    """Through its last norm, which nothing else reads."""
    if stack.final_norm:
        return replace(stack, final_norm=_scale_norm(stack.final_norm, factors))
    assert not stack.norm_first
    *others, last = stack.blocks
    feedforward = replace(last.feedforward, norm=_scale_norm(last.feedforward.norm, factors))
    return replace(stack, blocks=(*others, replace(last, feedforward=feedforward)))


def _scale_norm(norm: Norm, factors: Floats) -> Norm:
    return replace(
        norm, weight=norm.weight * factors, bias=None if norm.bias is None else norm.bias * factors
    )


def _scale_outputs(layer: Linear, factors: Floats) -> Linear:
    return Linear(layer.weight * factors[:, None], None if layer.bias is None else layer.bias * factors)


def _scale_inputs(layer: Linear, factors: Floats) -> Linear:
    return Linear(layer.weight * factors, layer.bias)
