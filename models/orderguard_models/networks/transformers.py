"""A translator and a classifier. Token ids are [batch, length], padded on the right."""

import math

from torch import Tensor, nn

from orderguard_models.networks.blocks import DecoderBlock, Dropout, EncoderBlock, Shape
from orderguard_models.networks.positions import AddedPositions

PAD, START, END = 0, 1, 2


class Stack(nn.Module):
    """An encoder or a decoder: embedded tokens, then positions, then blocks."""

    def __init__(self, shape: Shape, block: type[EncoderBlock | DecoderBlock]) -> None:
        super().__init__()
        self.token_scale = math.sqrt(shape.width)
        self.positions = (
            AddedPositions(shape.max_length, shape.width, learned=shape.positions == "learned")
            if shape.positions in ("learned", "sinusoidal")
            else nn.Identity()
        )
        self.dropout = Dropout(shape.dropout)
        self.blocks = nn.ModuleList(block(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, tokens: Tensor, *context: Tensor) -> Tensor:
        x = self.dropout(self.positions(tokens * self.token_scale))
        for block in self.blocks:
            x = block(x, *context)
        states: Tensor = self.norm(x)
        return states


def embedding(shape: Shape) -> nn.Embedding:
    tokens = nn.Embedding(shape.vocabulary, shape.width)
    nn.init.normal_(tokens.weight, std=shape.width**-0.5)
    return tokens


class Translator(nn.Module):
    """An encoder and a decoder, with one embedding for the source, the target and the output."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.tokens = embedding(shape)
        self.encoder = Stack(shape, EncoderBlock)
        self.decoder = Stack(shape, DecoderBlock)

    def forward(self, source: Tensor, written: Tensor, wanted: Tensor | None = None) -> Tensor:
        """Logits for the token after each of `written`: [batch, length, vocabulary].

        A `wanted` mask gives [tokens wanted, vocabulary], which spares the largest multiply the padding.
        """
        real = source != PAD
        memory = self.encoder(self.tokens(source), real)
        states = self.decoder(self.tokens(written), memory, real)
        return nn.functional.linear(states if wanted is None else states[wanted], self.tokens.weight)


class Classifier(nn.Module):
    def __init__(self, shape: Shape, labels: int) -> None:
        super().__init__()
        self.tokens = embedding(shape)
        self.encoder = Stack(shape, EncoderBlock)
        self.output = nn.Linear(shape.width, labels)

    def forward(self, ids: Tensor) -> Tensor:
        """Logits, [batch, labels], from the mean of the real tokens."""
        real = ids != PAD
        states = self.encoder(self.tokens(ids), real)
        logits: Tensor = self.output((states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True))
        return logits
