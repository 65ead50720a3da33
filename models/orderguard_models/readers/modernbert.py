"""The encoder of ModernBERT."""

from typing import Any

import numpy as np

from orderguard_models.readers.modules import UnsupportedError, activation, array, layer_norm, linear
from orderguard_models.spec import Attention, Block, FeedForward, Linear, Rotary, Stack


def read_modernbert(base: Any) -> Stack:
    config, rotary = base.config, base.rotary_emb
    if set(rotary.rope_type.values()) != {"default"}:
        raise UnsupportedError("this ModernBERT scales its rotary positions")
    rotaries = {
        kind: Rotary(array(getattr(rotary, f"{kind}_inv_freq")), config.max_position_embeddings)
        for kind in rotary.layer_types
    }
    return Stack(
        tokens=array(base.embeddings.tok_embeddings.weight),
        embedding_norm=layer_norm(base.embeddings.norm),
        blocks=tuple(_block(layer, rotaries[layer.attention_type]) for layer in base.layers),
        final_norm=layer_norm(base.final_norm),
        heads=config.num_attention_heads,
        norm_first=True,
        activation=activation(config.hidden_activation),
    )


def _block(layer: Any, rotary: Rotary) -> Block:
    query, key, value = _split(layer.attn.Wqkv, 3)
    up, gate = _split(layer.mlp.Wi, 2)
    norm = layer_norm(layer.attn_norm) if layer.layer_idx else None
    window = layer.config.sliding_window + 1 if layer.attention_type == "sliding_attention" else None
    return Block(
        Attention(query, key, value, linear(layer.attn.Wo), norm, rotary=rotary, window=window),
        FeedForward(up, linear(layer.mlp.Wo), layer_norm(layer.mlp_norm), gate),
    )


def _split(module: Any, count: int) -> list[Linear]:
    whole = linear(module)
    biases = [None] * count if whole.bias is None else np.split(whole.bias, count)
    return [Linear(*part) for part in zip(np.split(whole.weight, count), biases, strict=True)]
