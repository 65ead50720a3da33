"""Rescales a network's channels for int8, without changing what it computes.

A few channels after a norm dwarf the rest, and would take up a token's whole int8 range: in t5-small
those before the output cause nine tenths of the error. And an int8 cache has one range for all its
channels. Both are smoothed here, as in SmoothQuant, by shifts and factors that cancel in the weights.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orderguard.runtime.model import Model
from orderguard.types import Floats
from orderguard_models.export.samples import Samples, decoder_samples, encoder_samples
from orderguard_models.export.shortlisting import fit_shortlist
from orderguard_models.spec import Attention, Block, EncoderSpec, FeedForward, Linear, Smoothing, Spec, Stack

HEADROOM = 2
"""The cache's range, as a multiple of the largest value seen."""
MASSIVE, MOST_MASSIVE = 4, 8
"""A channel is massive if it reaches this many times a usual token's length. A layer has only a few."""


def calibrate(spec: Spec, exact: Model) -> Spec:
    """The network with smoothed inputs, and keys and values within ±1. `exact` is its fused fp32 build."""
    encoder = spec.encoder
    if isinstance(spec, EncoderSpec) and spec.has_outliers:
        encoder = _smooth_gated(encoder, encoder_samples(exact, encoder, first_tokens_only=False))
    elif not encoder.norm_first:
        pools_first = isinstance(spec, EncoderSpec) and spec.pooling == "first"
        encoder = _smooth_inputs(encoder, encoder_samples(exact, encoder, first_tokens_only=pools_first))
    if isinstance(spec, EncoderSpec):
        return replace(spec, encoder=encoder)
    samples = decoder_samples(exact, len(spec.encoder.tokens))
    (output,) = _smoothed(samples["hidden"], spec.output)
    decoder = spec.decoder if spec.decoder.norm_first else _smooth_inputs(spec.decoder, samples)
    decoder = _fit_caches(decoder, samples)
    shortlist = fit_shortlist(output, exact, len(spec.encoder.tokens))
    return replace(spec, encoder=encoder, decoder=decoder, output=output, shortlist=shortlist)


def _smooth_inputs(stack: Stack, samples: Samples) -> Stack:
    """Smooths what the norms give to the linear layers."""

    def smooth(layer: int, block: Block) -> Block:
        own, cross, network = block.attention, block.cross_attention, block.feedforward
        entering = samples[f"attention.{layer}" if layer else "embedded"]
        query, key, value = _smoothed(entering, own.query, own.key, own.value)
        (up,) = _smoothed(samples[f"feedforward.{layer}"], network.up)
        if cross:
            cross = replace(cross, query=_smoothed(samples[f"cross_attention.{layer}"], cross.query)[0])
        own = replace(own, query=query, key=key, value=value)
        return Block(own, replace(network, up=up), cross)

    return replace(stack, blocks=tuple(smooth(*numbered) for numbered in enumerate(stack.blocks)))


def _smooth_gated(stack: Stack, samples: Samples) -> Stack:
    """Smooths the input of every linear layer, for the Hadamard transform that follows."""

    def smooth(layer: int, block: Block) -> Block:
        own, network = block.attention, block.feedforward
        assert network.gate
        entering, padded = samples[f"attention.{layer}" if layer else "embedded"], samples[f"context.{layer}"]
        context = padded.reshape(len(padded), stack.heads, -1)[..., : stack.head_size]
        query, key, value = _balanced(entering, own.query, own.key, own.value)
        (output,) = _balanced(context.reshape(len(context), -1), own.output)
        up, gate = _balanced(samples[f"feedforward.{layer}"], network.up, network.gate)
        network = _smooth_down(replace(network, up=up, gate=gate), samples[f"gated.{layer}"])
        return Block(replace(own, query=query, key=key, value=value, output=output), network)

    return replace(stack, blocks=tuple(smooth(*numbered) for numbered in enumerate(stack.blocks)))


def _smooth_down(network: FeedForward, products: Floats) -> FeedForward:
    """Smooths the layer after a gate, and takes its massive channels out of int8, as LLM.int8() does.

    They mark the tokens on which attention rests, such as a text's first. A late layer cancels them, but
    would not cancel their rounding (Sun et al., "Massive Activations in Large Language Models", 2024).
    """
    peaks = np.abs(products).max(axis=0)
    largest = np.argsort(-peaks)[:MOST_MASSIVE]
    massive = largest[peaks[largest] > MASSIVE * np.median(np.linalg.norm(products, axis=1))]
    kept, weight = ~np.isin(np.arange(len(peaks)), massive), network.down.weight
    (down,) = _balanced(products * kept, replace(network.down, weight=weight * kept))
    assert down.smoothing
    down = replace(down, smoothing=replace(down.smoothing, factors=down.smoothing.factors * kept))
    return replace(network, down=down, exact_columns=tuple((int(at), weight[:, at]) for at in massive))


def _balanced(inputs: Floats, *layers: Linear) -> list[Linear]:
    """Smooths layers that have one input, so that each channel is as large in it as in the weights.

    Once channels are mixed, rounding errors follow their mean squares, not their peaks. Every token has
    its own scale, so each counts alike: else a text's first, which can be a thousand times larger, decides.
    """
    counts = 1 / np.maximum(np.square(inputs).sum(axis=1), 1e-12)
    centre = np.average(inputs, axis=0, weights=counts)
    spreads = np.sqrt(np.average(np.square(inputs - centre), axis=0, weights=counts))
    sizes = np.sqrt(sum(np.square(layer.weight).sum(axis=0) for layer in layers))
    return _rescaled(layers, centre, np.sqrt(_floored(spreads) / _floored(sizes)))


def _smoothed(inputs: Floats, *layers: Linear) -> list[Linear]:
    """Smooths layers that have one input, so that each channel's range is shared with the weights."""
    centre = inputs.mean(axis=0)
    sizes = np.max([np.abs(layer.weight).max(axis=0) for layer in layers], axis=0)
    return _rescaled(layers, centre, np.sqrt(_floored(np.abs(inputs - centre).max(axis=0)) / _floored(sizes)))


def _rescaled(layers: Sequence[Linear], centre: Floats, shares: Floats) -> list[Linear]:
    return [
        Linear(
            layer.weight * shares,
            layer.weight @ centre + (0 if layer.bias is None else layer.bias),
            Smoothing(centre, 1 / shares),
        )
        for layer in layers
    ]


def _fit_caches(decoder: Stack, samples: Samples) -> Stack:
    def fit(attention: Attention | None, kind: str, layer: int) -> Attention:
        assert attention
        size = len(attention.key.weight) // decoder.heads
        keys, values = (samples[f"{kind}.{2 * layer + part}"][:, :size] for part in (0, 1))
        if attention.rotary:
            keys = np.tile(np.hypot(*np.split(keys, 2, axis=1)), 2)
        keys, values = (HEADROOM * _floored(side.ravel()) for side in (keys, values))
        return replace(
            attention,
            query=_scale_outputs(attention.query, keys),
            key=_scale_outputs(attention.key, 1 / keys),
            value=_scale_outputs(attention.value, 1 / values),
            output=Linear(attention.output.weight * values, attention.output.bias),
        )

    blocks = (
        Block(
            fit(block.attention, "self", layer), block.feedforward, fit(block.cross_attention, "cross", layer)
        )
        for layer, block in enumerate(decoder.blocks)
    )
    return replace(decoder, blocks=tuple(blocks))


def _floored(peaks: Floats) -> Floats:
    """The peaks with a floor, so that a channel that happened to stay quiet still gets some room."""
    return np.maximum(peaks, max(float(np.median(peaks)) / 4, 1e-12))


def _scale_outputs(layer: Linear, factors: Floats) -> Linear:
    bias = None if layer.bias is None else layer.bias * factors
    return replace(layer, weight=layer.weight * factors[:, None], bias=bias)
