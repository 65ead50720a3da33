"""The encoders of BERT, RoBERTa, XLM-R, DistilBERT and MPNet."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import torch

from orderguard_models.readers.modules import activation, array, layer_norm, linear
from orderguard_models.spec import Attention, Block, FeedForward, PositionTable, RelativeBias, Stack

MPNET_REACH = 128
"""The distance past which MPNet's relative bias no longer changes."""


def read_bert(base: Any) -> Stack:
    return _stack(base, map(_block, base.encoder.layer), base.config.hidden_act)


def read_roberta(base: Any) -> Stack:
    first = base.config.pad_token_id + 1
    return _stack(base, map(_block, base.encoder.layer), base.config.hidden_act, first_position=first)


def read_distilbert(base: Any) -> Stack:
    return _stack(base, map(_distilbert_block, base.transformer.layer), base.config.activation)


def read_mpnet(base: Any) -> Stack:
    first = base.embeddings.padding_idx + 1
    stack = _stack(base, map(_mpnet_block, base.encoder.layer), base.config.hidden_act, first_position=first)
    with torch.no_grad():
        bias = base.encoder.compute_position_bias(torch.zeros(1, 2 * MPNET_REACH + 1))
    return replace(stack, relative_bias=RelativeBias(array(bias[0, :, MPNET_REACH])))


def _stack(base: Any, blocks: Iterable[Block], activation_name: str, first_position: int = 0) -> Stack:
    embeddings = base.embeddings
    segments = getattr(embeddings, "token_type_embeddings", None)
    return Stack(
        tokens=array(embeddings.word_embeddings.weight),
        positions=PositionTable(array(embeddings.position_embeddings.weight[first_position:])),
        segments=None if segments is None else array(segments.weight),
        embedding_norm=layer_norm(embeddings.LayerNorm),
        blocks=tuple(blocks),
        heads=base.config.num_attention_heads,
        norm_first=False,
        activation=activation(activation_name),
    )


def _block(layer: Any) -> Block:
    heads, merge = layer.attention.self, layer.attention.output
    query, key, value, output = map(linear, (heads.query, heads.key, heads.value, merge.dense))
    return Block(Attention(query, key, value, output, layer_norm(merge.LayerNorm)), read_feedforward(layer))


def _mpnet_block(layer: Any) -> Block:
    heads, norm = layer.attention.attn, layer_norm(layer.attention.LayerNorm)
    query, key, value, output = map(linear, (heads.q, heads.k, heads.v, heads.o))
    return Block(Attention(query, key, value, output, norm), read_feedforward(layer))


def read_feedforward(layer: Any) -> FeedForward:
    up, down = linear(layer.intermediate.dense), linear(layer.output.dense)
    return FeedForward(up, down, layer_norm(layer.output.LayerNorm))


def _distilbert_block(layer: Any) -> Block:
    heads = layer.attention
    query, key, value, output = map(linear, (heads.q_lin, heads.k_lin, heads.v_lin, heads.out_lin))
    return Block(
        Attention(query, key, value, output, layer_norm(layer.sa_layer_norm)),
        FeedForward(linear(layer.ffn.lin1), linear(layer.ffn.lin2), layer_norm(layer.output_layer_norm)),
    )
