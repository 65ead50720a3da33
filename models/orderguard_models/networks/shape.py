"""The shape of a network."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from orderguard.runtime.profile import Record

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
