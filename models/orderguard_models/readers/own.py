"""The networks that `orderguard train` makes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from orderguard.runtime.engine import Encoding
from orderguard.runtime.files import Files
from orderguard.runtime.tokenizer import load_tokenizer
from orderguard.types import Floats
from orderguard_models.networks import Classifier, Shape, Translator
from orderguard_models.networks.positions import BASE
from orderguard_models.networks.saved import TOKENIZER, Saved
from orderguard_models.readers import Checkpoint
from orderguard_models.readers.modules import array, layer_norm, linear
from orderguard_models.spec import (
    Attention,
    Block,
    EncoderSpec,
    FeedForward,
    Linear,
    PositionTable,
    Rotary,
    Spec,
    Stack,
    TranslatorSpec,
)


def read(folder: Path) -> Checkpoint:
    saved = Saved.read(folder)
    network, shape = saved.network, saved.config.shape
    tokenizer = load_tokenizer(Files(folder))

    @torch.no_grad()
    def logits(row: Encoding, written: Sequence[int]) -> Floats:
        inputs = [row.ids, written] if isinstance(network, Translator) else [row.ids]
        return array(network(*(torch.tensor([ids]) for ids in inputs))[0])

    return Checkpoint(
        profile=saved.config.profile,
        tokenizer_files={TOKENIZER: saved.tokenizer},
        network=_spec(network, shape),
        tokenize=lambda text, pair, limit: tokenizer.encode(text, pair, limit=limit),
        logits=logits,
        probes=saved.probes,
    )


def _spec(network: Translator | Classifier, shape: Shape) -> Spec:
    tokens = array(network.tokens.weight)
    encoder = _stack(network.encoder, tokens, shape)
    if isinstance(network, Classifier):
        return EncoderSpec(encoder=encoder, pooling="mean", output=linear(network.output))
    return TranslatorSpec(
        encoder=encoder, decoder=_stack(network.decoder, tokens, shape), output=Linear(tokens)
    )


def _stack(stack: Any, tokens: Floats, shape: Shape) -> Stack:
    positions = rotary = None
    if shape.positions == "rotary":
        size = shape.width // shape.heads
        rotary = Rotary(BASE ** (-np.arange(0, size, 2) / size), shape.max_length)
    elif shape.positions != "none":
        positions = PositionTable(array(stack.positions.table))
    return Stack(
        tokens=tokens,
        token_scale=stack.token_scale,
        positions=positions,
        blocks=tuple(_block(block, rotary) for block in stack.blocks),
        final_norm=layer_norm(stack.norm),
        heads=shape.heads,
        norm_first=True,
        activation="relu",
    )


def _block(block: Any, rotary: Rotary | None) -> Block:
    feedforward = block.feedforward
    return Block(
        _attention(block.attention, rotary),
        FeedForward(linear(feedforward.up), linear(feedforward.down), layer_norm(feedforward.norm)),
        _attention(block.cross_attention) if hasattr(block, "cross_attention") else None,
    )


def _attention(heads: Any, rotary: Rotary | None = None) -> Attention:
    query, key, value, output = map(linear, (heads.query, heads.key, heads.value, heads.output))
    return Attention(query, key, value, output, layer_norm(heads.norm), rotary)
