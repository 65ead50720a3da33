"""Stock int8 on sorted batches: `python classifier.py FOLDER WORKERS THREADS`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from piped import answer_requests
from stock import Stock

folder, workers, threads = sys.argv[1], *map(int, sys.argv[2:])
model, pool = Stock(folder, threads), ThreadPoolExecutor(workers)


def prepare(max_batch_size):
    def classify(texts):
        rows = [model.tokenize(text) for text in texts]
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        batches = [
            [rows[index] for index in order[start : start + max_batch_size]]
            for start in range(0, len(rows), max_batch_size)
        ]
        labels = dict(zip(order, chain.from_iterable(pool.map(model.labels, batches)), strict=True))
        return [labels[index] for index in range(len(rows))]

    return classify


answer_requests(prepare)
