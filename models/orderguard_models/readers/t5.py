"""T5, with its gated descendants."""

from typing import Any

import torch

from orderguard_models.readers.modules import activation, array, linear
from orderguard_models.spec import (
    Attention,
    Block,
    FeedForward,
    Linear,
    Norm,
    RelativeBias,
    Stack,
    TranslatorSpec,
)


def read_t5(model: Any) -> TranslatorSpec:
    config = model.config
    scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
    return TranslatorSpec(
        encoder=_stack(model.encoder, config),
        decoder=_stack(model.decoder, config),
        output=Linear(array(model.lm_head.weight * scale)),
    )


def _stack(stack: Any, config: Any) -> Stack:
    return Stack(
        tokens=array(stack.embed_tokens.weight),
        relative_bias=_bias(stack.block[0].layer[0].SelfAttention, config.relative_attention_max_distance),
        blocks=tuple(map(_block, stack.block)),
        final_norm=_norm(stack.final_layer_norm),
        heads=config.num_heads,
        norm_first=True,
        activation=activation(config.dense_act_fn),
        scales_scores=False,
    )


def _bias(attention: Any, reach: int) -> RelativeBias:
    """Every distance past `reach` shares the last bucket, so one query in the middle sees them all."""
    with torch.no_grad():
        return RelativeBias(array(attention.compute_bias(reach + 1, 2 * reach + 1)[0, :, reach]))


def _block(block: Any) -> Block:
    own, *cross, last = block.layer
    dense, norm = last.DenseReluDense, _norm(last.layer_norm)
    if hasattr(dense, "wi"):
        feedforward = FeedForward(linear(dense.wi), linear(dense.wo), norm)
    else:
        feedforward = FeedForward(linear(dense.wi_0), linear(dense.wo), norm, gate=linear(dense.wi_1))
    cross_attention = _attention(cross[0].EncDecAttention, cross[0].layer_norm) if cross else None
    return Block(_attention(own.SelfAttention, own.layer_norm), feedforward, cross_attention)


def _attention(heads: Any, norm: Any) -> Attention:
    return Attention(linear(heads.q), linear(heads.k), linear(heads.v), linear(heads.o), _norm(norm))


def _norm(module: Any) -> Norm:
    return Norm(array(module.weight), None, module.variance_epsilon)
