"""A network as plain data: what a reader produces and the graph builder consumes."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from orderguard.types import Floats, Integers

Activation = Literal["relu", "gelu", "gelu_tanh", "silu", "tanh"]


@dataclass(frozen=True)
class Smoothing:
    """Replaces a layer's input by (input - centre) * factors, which suits int8 better."""

    centre: Floats
    factors: Floats


@dataclass(frozen=True)
class Linear:
    weight: Floats  # [outputs, inputs], as torch keeps it
    bias: Floats | None = None
    smoothing: Smoothing | None = None


@dataclass(frozen=True)
class Norm:
    weight: Floats
    bias: Floats | None  # None makes it an RMS norm
    epsilon: float


@dataclass(frozen=True, eq=False)
class Rotary:
    """Rotary position embeddings, which pair each head's first half with its second."""

    frequencies: Floats  # [head size / 2], in radians a position. Angles are computed in their precision.
    length: int

    @property
    def angles(self) -> Floats:
        return np.outer(np.arange(self.length, dtype=self.frequencies.dtype), self.frequencies)


@dataclass(frozen=True)
class RelativeEmbeddings:
    """A query and a key for each distance. A score gains query · distance's key + distance's query · key."""

    queries: Floats  # [buckets, width]
    keys: Floats
    buckets: Integers
    """For each query position minus key position, in rising order. All of a stack's layers have the same."""


@dataclass(frozen=True)
class Attention:
    """With fewer keys and values than queries, each of their heads serves a group of query heads."""

    query: Linear
    key: Linear
    value: Linear
    output: Linear
    norm: Norm | None
    rotary: Rotary | None = None
    relative: RelativeEmbeddings | None = None
    window: int | None = None
    """In an encoder, a token sees only those that are fewer than this many places away."""
    head_norms: tuple[Norm, Norm] | None = None
    """RMS norms of each head's query and key, before the rotation."""
    output_norm: Norm | None = None


@dataclass(frozen=True)
class FeedForward:
    """down(activation(up(x)) * gate(x)), with or without the gate."""

    up: Linear
    down: Linear
    norm: Norm
    gate: Linear | None = None
    output_norm: Norm | None = None
    exact_columns: tuple[tuple[int, Floats], ...] = ()
    """Channels of a gate's product that `down` leaves out, each with its weights, which stay in fp32."""


@dataclass(frozen=True)
class Block:
    attention: Attention
    feedforward: FeedForward
    cross_attention: Attention | None = None


@dataclass(frozen=True)
class PositionTable:
    """Added to the token embeddings. Row 0 belongs to the first token: readers drop any offset."""

    rows: Floats
    skipped_token: int | None = None
    """A token that gets no position, as M2M100's pad token does when the decoder writes it."""


@dataclass(frozen=True)
class RelativeBias:
    """Added to self-attention scores, by key position minus query position, clipped to the reach."""

    by_distance: Floats  # [heads, 2 * reach + 1]; distance 0 is the middle column


@dataclass(frozen=True, kw_only=True)
class Stack:
    """An encoder or a translator's decoder. A decoder-only model is a causal encoder."""

    tokens: Floats  # [vocabulary, width]
    token_scale: float = 1.0
    positions: PositionTable | None = None
    relative_bias: RelativeBias | None = None
    segments: Floats | None = None
    embedding_norm: Norm | None = None
    blocks: tuple[Block, ...]
    final_norm: Norm | None = None
    heads: int
    norm_first: bool
    activation: Activation
    scales_scores: bool = True  # by 1/sqrt(head size); T5 does not
    causal: bool = False

    @property
    def head_size(self) -> int:
        return len(self.blocks[0].attention.query.weight) // self.heads

    @property
    def kv_heads(self) -> int:
        return len(self.blocks[0].attention.key.weight) // self.head_size


@dataclass(frozen=True, kw_only=True)
class EncoderSpec:
    """An encoder and its head. With no pooling the head reads every token; with no layers it gives them."""

    encoder: Stack
    pooling: Literal["first", "mean", "last"] | None = None
    pad_token: int | None = None
    """Pooling by the last token passes over this one, as transformers' classifiers do."""
    hidden: tuple[Linear, Activation] | None = None
    hidden_norm: Norm | None = None
    output: Linear | None = None

    def limited_to(self, length: int) -> "EncoderSpec":
        """The network for texts of up to `length` tokens. Longer rotary tables can take 100 MB."""

        @cache  # Layers that share their embeddings still do.
        def limited(rotary: Rotary | None) -> Rotary | None:
            return rotary and replace(rotary, length=min(rotary.length, length))

        blocks = tuple(
            replace(block, attention=replace(block.attention, rotary=limited(block.attention.rotary)))
            for block in self.encoder.blocks
        )
        return replace(self, encoder=replace(self.encoder, blocks=blocks))

    @property
    def has_outliers(self) -> bool:
        """Whether it has gates, whose products reach the thousands in channels that vary by token."""
        return self.encoder.blocks[0].feedforward.gate is not None


@dataclass(frozen=True)
class Shortlist:
    """estimate(sketch(x)) picks `size` tokens for the output layer to score. x is its smoothed input."""

    sketch: Linear
    estimate: Linear
    size: int


@dataclass(frozen=True, kw_only=True)
class TranslatorSpec:
    encoder: Stack
    decoder: Stack
    output: Linear
    shortlist: Shortlist | None = None


Spec = EncoderSpec | TranslatorSpec
