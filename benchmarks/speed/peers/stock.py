"""Optimum's export after `quantize_dynamic`, on plain ONNX Runtime."""

import onnxruntime
from batches import load_tokenizer, log_odds, padded


class Stock:
    def __init__(self, folder, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(f"{folder}/model.onnx", options)
        self.tokenizer = load_tokenizer(folder)

    def tokenize(self, text):
        return self.tokenizer.encode(text).ids

    def classify(self, rows):
        return log_odds(self.session.run(["logits"], padded(rows))[0])
