"""Classifiers written in plain torch, as people write their own, exported beside a tiny tokenizer."""

import json
import shutil
import warnings

import torch
from torch import nn

from tests.support.checkpoints import MAX_LENGTH

WIDTH = 32
VOCABULARY = 300


class Toy(nn.Module):
    """`order` names what carries order, or the mistake that was made instead."""

    def __init__(self, order, cut=MAX_LENGTH):
        super().__init__()
        self.order, self.cut = order, cut
        self.tokens, self.table = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(MAX_LENGTH, WIDTH)
        self.convolution = nn.Conv1d(WIDTH, WIDTH, 3, padding=1)
        self.recurrence = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.projections = nn.ModuleList(nn.Linear(WIDTH, 3 * WIDTH) for _ in range(2))
        self.outputs = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.head = nn.Linear(WIDTH, 2)

    def forward(self, input_ids, attention_mask):
        if self.order == "sliced":
            input_ids, attention_mask = input_ids[:, : self.cut], attention_mask[:, : self.cut]
        mask = (input_ids != 0 if self.order == "mask from pad id" else attention_mask).float()
        hidden = self.tokens(input_ids) * mask[..., None]
        positions = self.table(torch.arange(input_ids.shape[1]).clamp(max=self.cut - 1))
        if self.order == "convolution":
            hidden = hidden + self.convolution(hidden.transpose(1, 2)).transpose(1, 2)
        elif self.order == "recurrence":
            hidden = self.recurrence(hidden)[0]
        elif self.order not in ("never added", "later"):
            hidden = hidden + positions
        if self.order != "averaged away":
            hidden = self._attend(hidden, mask, 0)
            hidden = self._attend(hidden + positions if self.order == "later" else hidden, mask, 1)
        if self.order == "pools padding":
            return self.head(hidden.mean(1))
        return self.head((hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    def _attend(self, hidden, mask, layer):
        """Time first, and flat for the output projection, as inside torch's own attention module."""
        query, key, value = self.projections[layer](hidden.transpose(0, 1)).chunk(3, -1)
        if self.order == "across the batch":
            context = torch.softmax(query @ key.transpose(1, 2), -1) @ value
        else:
            scores = query.transpose(0, 1) @ key.permute(1, 2, 0) + (mask[:, None] - 1) * 1e9
            context = (torch.softmax(scores, -1) @ value.transpose(0, 1)).transpose(0, 1)
        return hidden + self.outputs[layer](context.reshape(-1, WIDTH)).view_as(context).transpose(0, 1)


def export_toy(order, folder, tokenizer_from, cut=MAX_LENGTH):
    """`tokenizer_from` is a tiny BERT checkpoint."""
    folder.mkdir()
    shutil.copy(tokenizer_from / "tokenizer.json", folder)
    (folder / "config.json").write_text(json.dumps({"max_position_embeddings": MAX_LENGTH}))
    torch.manual_seed(0)
    example, names = torch.ones(1, 5, dtype=torch.long), ["input_ids", "attention_mask"]
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Toy(order, cut).eval(),
            (example, example.clone()),
            folder / "model.onnx",
            input_names=names,
            output_names=["logits"],
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names} | {"logits": {0: "batch"}},
            dynamo=False,
        )
    return folder
