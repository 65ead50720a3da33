"""Rescales a network's channels for int8, without changing what it computes.

A few channels after a norm dwarf the rest, and would take up a token's whole int8 range: in t5-small
those before the output cause nine tenths of the error. And an int8 cache has one range for all its
channels. Both are smoothed here, as in SmoothQuant, by shifts and factors that cancel in the weights.
"""

from dataclasses import replace

import numpy as np

from orderguard.runtime.model import Model
from orderguard.types import Floats
from orderguard_models.export.samples import Samples, decoder_samples, encoder_samples
from orderguard_models.export.shortlisting import fit_shortlist
from orderguard_models.spec import Attention, Block, EncoderSpec, Linear, Smoothing, Spec, Stack

HEADROOM = 2
"""The cache's range, as a multiple of the largest value seen."""


def calibrate(spec: Spec, exact: Model) -> Spec:
    """The network with smoothed inputs, and keys and values within ±1. `exact` is its fused fp32 build."""
    # Of the pre-norm encoders, ModernBERT needs it: its gates make values in the thousands.
    encoder, gated = spec.encoder, isinstance(spec, EncoderSpec) and spec.encoder.blocks[0].feedforward.gate
    if gated or not encoder.norm_first:
        pools_first = isinstance(spec, EncoderSpec) and spec.pooling == "first"
        samples = encoder_samples(exact, encoder, first_tokens_only=pools_first and not gated)
        encoder = _smooth_inputs(encoder, samples)
        if gated:
            encoder = _smooth_products(encoder, samples)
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
        up, *gate = _smoothed(samples[f"feedforward.{layer}"], network.up, *filter(None, [network.gate]))
        if cross:
            cross = replace(cross, query=_smoothed(samples[f"cross_attention.{layer}"], cross.query)[0])
        own = replace(own, query=query, key=key, value=value)
        network = replace(network, up=up, gate=gate[0] if gate else None)
        return Block(own, network, cross)

    return replace(stack, blocks=tuple(smooth(*numbered) for numbered in enumerate(stack.blocks)))


def _smooth_products(stack: Stack, samples: Samples) -> Stack:
    """Smooths the attention's and the gate's results, at no cost: each is linear in an earlier layer's."""

    def smooth(layer: int, block: Block) -> Block:
        own, network = block.attention, block.feedforward
        assert network.gate
        padded = samples[f"context.{layer}"]
        context = padded.reshape(len(padded), stack.heads, -1)[..., : len(own.value.weight) // stack.heads]
        value, output = _shared(context.reshape(len(context), -1), own.value, own.output)
        gate, down = _shared(samples[f"gated.{layer}"], network.gate, network.down)
        return Block(replace(own, value=value, output=output), replace(network, gate=gate, down=down))

    return replace(stack, blocks=tuple(smooth(*numbered) for numbered in enumerate(stack.blocks)))


def _shared(between: Floats, before: Linear, after: Linear) -> tuple[Linear, Linear]:
    shares = _shares(between, after)
    return _scale_outputs(before, 1 / shares), replace(after, weight=after.weight * shares)


def _shares(inputs: Floats, *layers: Linear) -> Floats:
    """Factors that share each channel's range between the input and the weights."""
    sizes = np.max([np.abs(layer.weight).max(axis=0) for layer in layers], axis=0)
    return np.sqrt(_floored(np.abs(inputs).max(axis=0)) / _floored(sizes))


def _smoothed(inputs: Floats, *layers: Linear) -> list[Linear]:
    """Smooths layers that have one input."""
    centre = inputs.mean(axis=0)
    shares = _shares(inputs - centre, *layers)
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
