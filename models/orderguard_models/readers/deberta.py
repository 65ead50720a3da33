"""The encoder of DeBERTa-v2 and -v3."""

from typing import Any

import numpy as np
import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from orderguard.types import Integers
from orderguard_models.readers.bert import read_feedforward
from orderguard_models.readers.modules import UnsupportedError, activation, array, layer_norm, linear
from orderguard_models.spec import Attention, Block, Linear, PositionTable, RelativeEmbeddings, Stack

TERMS = {"c2p", "p2c"}
"""The parts of a score beside the usual one: content to position, and position to content."""
QUERY_SCALE = 3**-0.5
"""A score is also divided by the root of the number of its parts, each of which has one query."""


@torch.no_grad()
def read_deberta(base: Any) -> Stack:
    embeddings, encoder = base.embeddings, base.encoder
    terms = {term for term in TERMS if term in encoder.layer[0].attention.self.pos_att_type}
    if encoder.conv or embeddings.embed_proj or not encoder.relative_attention or terms != TERMS:
        raise UnsupportedError("this DeBERTa has a convolution, projected embeddings or another attention")
    positions, segments = embeddings.position_embeddings, embeddings.token_type_embeddings
    relative, buckets = encoder.get_rel_embedding(), _buckets(encoder, base.config.max_position_embeddings)
    return Stack(
        tokens=array(embeddings.word_embeddings.weight),
        positions=PositionTable(array(positions.weight)) if positions else None,
        segments=array(segments.weight) if segments else None,
        embedding_norm=layer_norm(embeddings.LayerNorm),
        blocks=tuple(_block(layer, relative, buckets) for layer in encoder.layer),
        heads=base.config.num_attention_heads,
        norm_first=False,
        activation=activation(base.config.hidden_act),
    )


def _buckets(encoder: Any, length: int) -> Integers:
    distances, count = torch.arange(1 - length, length), encoder.rel_embeddings.num_embeddings
    if encoder.position_buckets > 0:
        distances = make_log_bucket_position(
            distances, encoder.position_buckets, encoder.max_relative_positions
        )
    return np.asarray((distances.long() + count // 2).clamp(0, count - 1))


def _block(layer: Any, relative: torch.Tensor, buckets: Integers) -> Block:
    heads, merge = layer.attention.self, layer.attention.output
    queries = (heads.query_proj if heads.share_att_key else heads.pos_query_proj)(relative)
    keys = (heads.key_proj if heads.share_att_key else heads.pos_key_proj)(relative)
    query = Linear(array(heads.query_proj.weight * QUERY_SCALE), array(heads.query_proj.bias * QUERY_SCALE))
    key, value, output = map(linear, (heads.key_proj, heads.value_proj, merge.dense))
    embeddings = RelativeEmbeddings(array(queries * QUERY_SCALE), array(keys), buckets)
    attention = Attention(query, key, value, output, layer_norm(merge.LayerNorm), relative=embeddings)
    return Block(attention, read_feedforward(layer))
