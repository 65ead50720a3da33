"""Translators of whole words, with a vocabulary a side. They give states, which `predict` scores."""

import math

import torch
from torch import nn

from orderguard_models.networks import PAD, Translator
from orderguard_models.networks.transformers import embedding
from orderguard_models.training.fit import predict_tokens

COMMON_WORDS = 1000
RARE_SHARE = 1 / 16


def predict(network, batch, device):
    """Scoring 15,000 words is half of a step, so training scores a sample of the rare ones that are absent.

    Each of those stands for the ones left out. Outside training, every word is scored.
    """
    states, wanted = predict_tokens(network, batch, device)
    table = network.tokens.weight
    if not network.training:
        return states @ table.T, wanted
    certain = (torch.arange(len(table), device=device) < COMMON_WORDS).index_fill(0, wanted, True)
    scored = certain | (torch.rand(len(table), device=device) < RARE_SHARE)
    weights = torch.where(certain[scored], 0.0, -math.log(RARE_SHARE))
    rows = table.index_select(0, scored.nonzero()[:, 0])
    return nn.functional.linear(states, rows, weights), scored.cumsum(0)[wanted] - 1


class Transformer(Translator):
    def __init__(self, shape):
        super().__init__(shape)
        self.source_tokens = embedding(shape)

    def encode(self, source):
        return self.encoder(self.source_tokens(source), source != PAD)

    def forward(self, source, written, wanted):
        return self.decoder(self.tokens(written), self.encode(source), source != PAD)[wanted]


class Gru(nn.Module):
    """The published design: a two-way encoder gives the decoder its first state, and nothing attends.

    A state of twice the width makes it the size of a Transformer with two layers a side.
    """

    def __init__(self, shape):
        super().__init__()
        self.source_tokens, self.tokens = embedding(shape), embedding(shape)
        self.token_scale = shape.width**0.5
        self.encoder = nn.GRU(shape.width, 2 * shape.width, batch_first=True, bidirectional=True)
        self.decoder = nn.GRU(shape.width, 2 * shape.width, batch_first=True)
        self.output = nn.Sequential(nn.Linear(2 * shape.width, shape.width), nn.LayerNorm(shape.width))

    def encode(self, source):
        tokens, lengths = self.source_tokens(source) * self.token_scale, (source != PAD).sum(dim=1).cpu()
        packed = nn.utils.rnn.pack_padded_sequence(tokens, lengths, batch_first=True, enforce_sorted=False)
        return self.encoder(packed)[1].sum(dim=0)

    def forward(self, source, written, wanted):
        states, _ = self.decoder(self.tokens(written) * self.token_scale, self.encode(source)[None])
        return self.output(states[wanted])
