"""What the encoder peers share: batches of texts of similar length, padded."""

from itertools import chain

import numpy as np
from tokenizers import Tokenizer


def load_tokenizer(folder):
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    return tokenizer


def by_length(rows, size, run):
    """The rows' answers, in their order. `run` takes all the batches, longest first, and answers each."""
    order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
    batches = [[rows[index] for index in order[start : start + size]] for start in range(0, len(rows), size)]
    answers = dict(zip(order, chain.from_iterable(run(batches)), strict=True))
    return [answers[index] for index in range(len(rows))]


def padded(rows):
    """The feeds of a model whose pad token is 0."""
    ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for line, row in zip(ids, rows, strict=True):
        line[: len(row)] = row
    return {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64)}


def feeds_for(model, rows):
    """The feeds that an OpenVINO model takes."""
    known = padded(rows)
    known["token_type_ids"] = 0 * known["input_ids"]
    known["position_ids"] = known["token_type_ids"] + np.arange(known["input_ids"].shape[1])
    return {port.any_name: known[port.any_name] for port in model.inputs}


def log_odds(logits):
    return (logits[:, 1] - logits[:, 0]).tolist()
