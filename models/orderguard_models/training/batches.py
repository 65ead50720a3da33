"""Tokenised examples, in batches of like length."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from orderguard_models.networks import PAD


class Example(NamedTuple):
    ids: Sequence[int]
    answer: Sequence[int]
    """The target's tokens, or the one index of the label."""

    @property
    def length(self) -> int:
        return max(len(self.ids), len(self.answer))


Encode = Callable[[str, str], Example]
"""Takes a text, and its translation or label."""


def batches(examples: Sequence[Example], tokens: int, seed: str) -> list[list[Example]]:
    """Shuffled batches of at most `tokens` a side, padding included. Their count ignores the seed."""
    rng = random.Random(seed)
    shuffled = rng.sample(examples, len(examples))
    result: list[list[Example]] = []
    for example in sorted(shuffled, key=lambda example: example.length):
        if not result or (len(result[-1]) + 1) * example.length > tokens:
            result.append([])
        result[-1].append(example)
    rng.shuffle(result)
    return result


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[PAD] * (longest - len(row))] for row in rows], device=device)
