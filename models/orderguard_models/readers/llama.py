"""Llama, and the decoder-only models that follow it: Mistral, Qwen2, Qwen3 and Gemma 3."""

from dataclasses import replace
from typing import Any

from orderguard_models.readers.modules import UnsupportedError, activation, array, linear
from orderguard_models.spec import Attention, Block, FeedForward, Linear, Norm, Rotary, Stack

FIXED_ROPE_TYPES = ("default", "linear", "dynamic", "yarn", "llama3", "proportional")
"""Those whose frequencies are the same for a text of any length, up to `max_position_embeddings`."""
SLIDING, FULL = "sliding_attention", "full_attention"


def read_llama(base: Any) -> Stack:
    config = base.config
    causal = getattr(config, "is_causal", True) and not (
        _is_gemma(config) and config.use_bidirectional_attention
    )
    kinds = _layer_kinds(config)
    rotaries = {kind: _rotary(base, kind) for kind in set(kinds)}
    blocks = []
    for layer, kind in zip(base.layers, kinds, strict=True):
        # A causal window counts the token itself, and the other kind counts those on each side of it.
        window = config.sliding_window + (not causal) if kind == SLIDING else None
        blocks.append(_block(layer, *rotaries[kind], window))
    return Stack(
        tokens=array(base.embed_tokens.weight),
        token_scale=float(getattr(base.embed_tokens, "embed_scale", 1)),
        blocks=tuple(blocks),
        final_norm=_norm(base.norm, config),
        heads=config.num_attention_heads,
        norm_first=True,
        activation=activation(config.hidden_activation if _is_gemma(config) else config.hidden_act),
        causal=causal,
    )


def _is_gemma(config: Any) -> bool:
    return bool(config.model_type == "gemma3_text")


def _layer_kinds(config: Any) -> list[str]:
    """Llama and Mistral ignore `layer_types`, and Llama `sliding_window` too."""
    if config.model_type not in ("llama", "mistral"):
        return list(config.layer_types)
    slides = config.model_type == "mistral" and config.sliding_window
    return [SLIDING if slides else FULL] * config.num_hidden_layers


def _rotary(base: Any, kind: str) -> tuple[Rotary, float]:
    """The embeddings of one kind of layer, and the factor by which they scale both queries and keys."""
    module, config = base.rotary_emb, base.config
    prefix, rope_type = (f"{kind}_", module.rope_type[kind]) if _is_gemma(config) else ("", module.rope_type)
    if rope_type not in FIXED_ROPE_TYPES:
        raise UnsupportedError(f"the rope type {rope_type!r} is not supported")
    frequencies = array(getattr(module, f"{prefix}inv_freq"))
    return Rotary(frequencies, config.max_position_embeddings), getattr(module, f"{prefix}attention_scaling")


def _block(layer: Any, rotary: Rotary, rotary_scale: float, window: int | None) -> Block:
    heads, mlp, config = layer.self_attn, layer.mlp, layer.self_attn.config
    query, key, value, output = map(linear, (heads.q_proj, heads.k_proj, heads.v_proj, heads.o_proj))
    norm, next_norm = _norm(layer.input_layernorm, config), _norm(layer.post_attention_layernorm, config)
    attention = Attention(query, key, value, output, norm, rotary=rotary, window=window)
    if hasattr(heads, "q_norm"):
        attention = replace(attention, head_norms=(_norm(heads.q_norm, config), _norm(heads.k_norm, config)))
    # What transformers calls the gate is the half that is activated.
    network = FeedForward(linear(mlp.gate_proj), linear(mlp.down_proj), next_norm, gate=linear(mlp.up_proj))
    if _is_gemma(config):
        attention = replace(attention, output_norm=next_norm)
        network = replace(
            network,
            norm=_norm(layer.pre_feedforward_layernorm, config),
            output_norm=_norm(layer.post_feedforward_layernorm, config),
        )
    return Block(_scale_scores(attention, rotary_scale**2 * heads.scaling / heads.head_dim**-0.5), network)


def _scale_scores(attention: Attention, factor: float) -> Attention:
    """Multiplies the scores by scaling the last weights that the queries pass through."""
    if factor == 1:
        return attention
    if attention.head_norms:
        queries, keys = attention.head_norms
        return replace(attention, head_norms=(replace(queries, weight=queries.weight * factor), keys))
    weight, bias = attention.query.weight, attention.query.bias
    return replace(attention, query=Linear(weight * factor, None if bias is None else bias * factor))


def _norm(module: Any, config: Any) -> Norm:
    """Gemma stores each weight as its difference from 1."""
    return Norm(array(module.weight) + _is_gemma(config), None, config.rms_norm_eps)
