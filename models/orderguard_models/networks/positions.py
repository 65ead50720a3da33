"""Position encodings. Attention is a weighted sum, so all that a network knows of order comes from here."""

import torch
from torch import Tensor, nn

from orderguard.errors import InvalidInputError

BASE = 10_000.0


def angles(length: int, width: int) -> Tensor:
    """Each position's angles, [length, width / 2], at frequencies that fall from column to column."""
    rates = BASE ** (-torch.arange(0, width, 2, dtype=torch.float64) / width)
    return torch.arange(length, dtype=torch.float64)[:, None] * rates


def sinusoids(length: int, width: int) -> Tensor:
    theta = angles(length, width)
    return torch.stack([theta.sin(), theta.cos()], dim=-1).flatten(1).float()


class AddedPositions(nn.Module):
    """A table with one row for each position, added to the token embeddings."""

    table: Tensor

    def __init__(self, length: int, width: int, *, learned: bool) -> None:
        super().__init__()
        if learned:
            # From sinusoids, so that rows beyond the longest training text still make sense.
            self.table = nn.Parameter(sinusoids(length, width))
        else:
            self.register_buffer("table", sinusoids(length, width), persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        if length > len(self.table):
            raise InvalidInputError(
                f"the input has {length} tokens, but only {len(self.table)} positions exist"
            )
        positions = self.table[:length]
        assert positions.shape == tokens.shape[1:], "one position vector for each token"
        return tokens + positions


def rotate(heads: Tensor) -> Tensor:
    """Rotary positions: rotates [batch, heads, length, size] so that a dot product depends on distance."""
    theta = angles(*heads.shape[-2:])
    cos, sin = theta.cos().to(heads), theta.sin().to(heads)
    first, second = heads.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1)
