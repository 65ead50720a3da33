"""BART, Marian, mBART and M2M100 (which NLLB is too). They differ only in their embeddings and norms."""

import copy
from typing import Any

import torch

from orderguard_models.readers.modules import activation, array, layer_norm, linear
from orderguard_models.spec import Attention, Block, FeedForward, Linear, PositionTable, Stack, TranslatorSpec


def read_bart(model: Any) -> TranslatorSpec:
    config, bias = model.config, getattr(model, "final_logits_bias", None)
    return TranslatorSpec(
        encoder=_stack(model.base_model.encoder, config, config.encoder_attention_heads),
        decoder=_stack(model.base_model.decoder, config, config.decoder_attention_heads),
        output=Linear(array(model.lm_head.weight), None if bias is None else array(bias[0])),
    )


def _stack(stack: Any, config: Any, heads: int) -> Stack:
    table = stack.embed_positions
    if hasattr(table, "weights"):  # M2M100 computes its sinusoids, and counts from the pad id.
        positions = PositionTable(array(table.weights[table.padding_idx + 1 :]), table.padding_idx)
    else:
        positions = PositionTable(array(table.weight[getattr(table, "offset", 0) :]))
    norm_first = hasattr(stack, "layer_norm")
    return Stack(
        tokens=array(stack.embed_tokens.weight),
        token_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
        positions=positions,
        embedding_norm=layer_norm(stack.layernorm_embedding)
        if hasattr(stack, "layernorm_embedding")
        else None,
        blocks=tuple(map(_block, stack.layers)),
        final_norm=layer_norm(stack.layer_norm) if norm_first else None,
        heads=heads,
        norm_first=norm_first,
        activation=activation(config.activation_function),
    )


def _block(layer: Any) -> Block:
    crosses = hasattr(layer, "encoder_attn")
    return Block(
        _attention(layer.self_attn, layer.self_attn_layer_norm),
        FeedForward(linear(layer.fc1), linear(layer.fc2), layer_norm(layer.final_layer_norm)),
        _attention(layer.encoder_attn, layer.encoder_attn_layer_norm) if crosses else None,
    )


def _attention(heads: Any, norm: Any) -> Attention:
    query, key, value, output = map(linear, (heads.q_proj, heads.k_proj, heads.v_proj, heads.out_proj))
    return Attention(query, key, value, output, layer_norm(norm))


def reading_last_token(classifier: Any) -> Any:
    """A BART classifier that reads each row at its last token, which is always an end token.

    transformers finds that token in a way that needs every row of a batch to hold equally many of them.
    """

    def forward(input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor]:
        states = classifier.model(input_ids, attention_mask=attention_mask, use_cache=False)[0]
        last = (attention_mask.sum(dim=1) - 1)[:, None, None].expand(-1, 1, states.shape[-1])
        return (classifier.classification_head(states.gather(1, last)[:, 0]),)

    changed = copy.copy(classifier)
    changed.forward = forward
    return changed
