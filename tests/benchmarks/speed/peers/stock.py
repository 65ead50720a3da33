"""Optimum's export after `quantize_dynamic`, on plain ONNX Runtime."""

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


class Stock:
    def __init__(self, folder, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(f"{folder}/model.onnx", options)
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self.tokenizer.no_padding()

    def tokenize(self, text):
        return self.tokenizer.encode(text).ids

    def labels(self, rows):
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        for padded, row in zip(ids, rows, strict=True):
            padded[: len(row)] = row
        feeds = {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64)}
        return self.session.run(["logits"], feeds)[0].argmax(axis=1).tolist()
