"""A network's shape, and its encoder and decoder blocks. Tensors are [batch, length, width].

Each part normalises its own input, and its block adds the result back (a residual connection).
"""

import math
from typing import Literal, Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from orderguard.runtime.profile import Record
from orderguard_models.networks.positions import rotate

PositionKind = Literal["none", "learned", "sinusoidal", "rotary"]


class Shape(Record):
    positions: PositionKind = "learned"
    width: PositiveInt = 192
    heads: PositiveInt = 4
    layers: PositiveInt = 3
    """Of the encoder, and again of the decoder."""
    feedforward: PositiveInt = 768
    vocabulary: PositiveInt = 8000
    max_length: int = Field(default=128, ge=2)
    dropout: float = Field(default=0.1, ge=0, le=0.9)

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        # Rotary positions turn pairs of numbers, and fused attention kernels load eight at a time.
        if self.width % (8 * self.heads):
            raise ValueError(f"width {self.width} must be a multiple of 8 times the {self.heads} heads")
        return self


class Dropout(nn.Module):
    """nn.Dropout to the nearest 1/256, several times faster on a CPU: one draw serves eight numbers."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(rate * 256)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return x
        draws = torch.empty(x.numel() // 8, dtype=torch.int64, device=x.device).random_(-(2**63), None)
        kept = draws.view(torch.uint8).view(x.shape).to(x.dtype).ge_(self.dropped)
        return x * kept.mul_(256 / (256 - self.dropped))


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.rotary = shape.positions == "rotary"
        self.norm = nn.LayerNorm(shape.width)
        self.query = nn.Linear(shape.width, shape.width)
        self.key = nn.Linear(shape.width, shape.width)
        self.value = nn.Linear(shape.width, shape.width)
        self.output = nn.Linear(shape.width, shape.width)

    def forward(self, x: Tensor, visible: Tensor, memory: Tensor | None = None) -> Tensor:
        """Lets x attend to itself, or to `memory`. `visible` is [batch or 1, queries or 1, keys]."""
        x = self.norm(x)
        source = x if memory is None else memory
        query, key, value = map(self._split, (self.query(x), self.key(source), self.value(source)))
        if self.rotary and memory is None:
            query, key = rotate(query), rotate(key)
        scores = query @ key.mT / math.sqrt(query.shape[-1])
        weights = scores.masked_fill(~visible[:, None], -math.inf).softmax(dim=-1)
        mixed: Tensor = self.output((weights @ value).transpose(1, 2).flatten(2))
        return mixed

    def _split(self, x: Tensor) -> Tensor:
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)


class FeedForward(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(shape.width)
        self.up = nn.Linear(shape.width, shape.feedforward)
        self.down = nn.Linear(shape.feedforward, shape.width)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.down(self.up(self.norm(x)).relu())
        return result


class EncoderBlock(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = Attention(shape)
        self.feedforward = FeedForward(shape)
        self.dropout = Dropout(shape.dropout)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        """Every token sees every token that `real`, [batch, length], does not mark as padding."""
        x = x + self.dropout(self.attention(x, real[:, None]))
        result: Tensor = x + self.dropout(self.feedforward(x))
        return result


class DecoderBlock(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = Attention(shape)
        self.cross_attention = Attention(shape)
        self.feedforward = FeedForward(shape)
        self.dropout = Dropout(shape.dropout)

    def forward(self, x: Tensor, memory: Tensor, real: Tensor) -> Tensor:
        """Every token sees itself, those before it, and the real tokens of the source."""
        length = x.shape[1]
        earlier = torch.ones(1, length, length, dtype=torch.bool, device=x.device).tril()
        x = x + self.dropout(self.attention(x, earlier))
        x = x + self.dropout(self.cross_attention(x, real[:, None], memory))
        result: Tensor = x + self.dropout(self.feedforward(x))
        return result
