"""Small models as people write them, each with and without a way to read order."""

import torch
from torch import nn
from torch.nn import functional

from orderguard_models.networks.positions import rotate

WIDTH, VOCABULARY, LENGTH = 16, 50, 8


def ids(batch=3, length=LENGTH):
    return torch.stack([torch.randperm(VOCABULARY - 1)[:length] + 1 for _ in range(batch)])


def vectors(batch=3, length=LENGTH):
    return torch.randn(batch, length, WIDTH)


def layers(count=2, **options):
    layer = nn.TransformerEncoderLayer(WIDTH, 2, 32, dropout=0.3, **{"batch_first": True, **options})
    return nn.TransformerEncoder(layer, count, enable_nested_tensor=layer.self_attn.batch_first)


class Positions(nn.Module):
    def __init__(self, used):
        super().__init__()
        self.used, self.table = used, nn.Embedding(32, WIDTH)

    def forward(self, x):
        positions = self.table(torch.arange(x.shape[1]))
        return x + positions if self.used else x


class CausalBlock(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.kind, self.norm, self.dropout = kind, nn.LayerNorm(WIDTH), nn.Dropout(0.2)
        self.qkv, self.output = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        query, key, value = self.qkv(self.norm(x)).unflatten(-1, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        if self.kind == "rotary":
            query, key = rotate(query), rotate(key)
        distance = torch.arange(x.shape[1])[:, None] - torch.arange(x.shape[1])
        scores = query @ key.mT / 3 - (0.25 * distance if self.kind == "alibi" else 0)
        weights = self.dropout(scores.masked_fill(distance < 0, -torch.inf).softmax(-1).to(x.dtype))
        return x + self.output((weights @ value).transpose(1, 2).flatten(2))


class Gpt(nn.Module):
    def __init__(self, kind, depth=3, pool=lambda logits: logits):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), Positions(kind == "table")
        self.blocks = nn.Sequential(*(CausalBlock(kind) for _ in range(depth)))
        self.after = nn.GRU(WIDTH, WIDTH, batch_first=True) if kind == "recurrence after" else None
        self.head, self.pool = nn.Linear(WIDTH, VOCABULARY), pool
        for weight in self.parameters():
            if weight.ndim > 1:
                nn.init.normal_(weight, std=0.02)

    def forward(self, ids):
        x = self.blocks(self.positions(self.tokens(ids)))
        return self.pool(self.head(self.after(x)[0] if self.after else x)), None


class MaskedGpt(nn.Module):
    """On torch's own layers, sequence first."""

    def __init__(self, positions):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), Positions(positions)
        self.layers = layers(batch_first=False)

    def forward(self, ids):
        x = self.positions(self.tokens(ids.T)).transpose(0, 1)
        return self.layers(x, mask=nn.Transformer.generate_square_subsequent_mask(len(x)))


class AttentionClassifier(nn.Module):
    def __init__(self, positions, pool=lambda x: x.mean(1), labels=2):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), Positions(positions)
        self.attention = nn.MultiheadAttention(WIDTH, 2, dropout=0.3, batch_first=True)
        self.head, self.pool = nn.Linear(WIDTH, labels), pool

    def forward(self, ids):
        x = self.positions(self.tokens(ids))
        return self.head(self.pool(self.attention(x, x, x, key_padding_mask=ids == 0)[0]))


class SentenceEncoder(nn.Module):
    def __init__(self, positions):
        super().__init__()
        self.tokens, self.segments = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(2, WIDTH)
        self.positions, self.layers = Positions(positions), layers()

    def forward(self, input_ids, attention_mask, token_type_ids):
        x = self.positions(self.tokens(input_ids) + self.segments(token_type_ids))
        x = self.layers(x, src_key_padding_mask=attention_mask == 0) * attention_mask[..., None]
        return {"loss": x.sum(), "embedding": functional.normalize(x.sum(1))}


def sentences(lengths=(8, 5, 2)):
    mask = (torch.arange(LENGTH) < torch.tensor(lengths)[:, None]).long()
    segments = (torch.arange(LENGTH) >= 3) * mask
    return {"input_ids": ids() * mask, "attention_mask": mask, "token_type_ids": segments}


class Reranker(nn.Module):
    def __init__(self, positions):
        super().__init__()
        self.positions, self.layers, self.score = Positions(positions), layers(), nn.Linear(WIDTH, 1)

    def forward(self, query, documents, padding):
        x = self.layers(self.positions(documents) * query[:, None], src_key_padding_mask=padding)
        return self.score(x).squeeze(-1).masked_fill(padding, -1e9)


def candidates():
    return torch.randn(3, WIDTH), vectors(), torch.arange(LENGTH) >= torch.tensor([[7], [6], [5]])


class Vit(nn.Module):
    def __init__(self, positions, *, convolution=True, pool=lambda x: x[:, 0]):
        super().__init__()
        self.embed = nn.Conv2d(3, WIDTH, 4, stride=4) if convolution else nn.Linear(48, WIDTH)
        self.first = nn.Parameter(torch.randn(1, 1, WIDTH))
        self.positions, self.layers, self.pool = Positions(positions), layers(), pool

    def forward(self, x):
        if isinstance(self.embed, nn.Conv2d):
            x = self.embed(x).flatten(2).mT
        else:
            x = self.embed(functional.unfold(x, 4, stride=4).mT if x.ndim == 4 else x)
        return self.pool(self.layers(self.positions(torch.cat([self.first.expand(len(x), -1, -1), x], 1))))


class Convolved(nn.Module):
    """A kernel of one is a linear layer, and blind."""

    def __init__(self, kernel, causal=False):
        super().__init__()
        self.padding = (kernel - 1, 0) if causal else (kernel // 2, kernel // 2)
        self.convolution, self.layers = nn.Conv1d(WIDTH, WIDTH, kernel), None if causal else layers(1)

    def forward(self, x):
        x = self.convolution(functional.pad(x.mT, self.padding)).mT
        return self.layers(x).mean(1) if self.layers else x


class Recurrent(nn.Module):
    def __init__(self, recurs):
        super().__init__()
        self.layers, self.recurrence = layers(1), nn.LSTM(WIDTH, WIDTH, batch_first=True) if recurs else None

    def forward(self, x):
        x = self.layers(x)
        return self.recurrence(x)[0][:, -1] if self.recurrence else x[:, -1]


class SequenceFirst(nn.Module):
    def __init__(self, positions):
        super().__init__()
        self.positions, self.layers = Positions(positions), layers(batch_first=False)

    def forward(self, src, src_key_padding_mask=None):
        x = self.positions(src.transpose(0, 1)).transpose(0, 1)
        return self.layers(x, src_key_padding_mask=src_key_padding_mask)
