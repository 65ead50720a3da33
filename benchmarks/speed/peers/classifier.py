"""Stock int8 on sorted batches: `python classifier.py FOLDER WORKERS THREADS`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from batches import by_length
from piped import answer_requests
from stock import Stock

folder, workers, threads = sys.argv[1], *map(int, sys.argv[2:])
model, pool = Stock(folder, threads), ThreadPoolExecutor(workers)


def prepare(max_batch_size):
    run = partial(pool.map, model.classify)
    return lambda texts: by_length([model.tokenize(text) for text in texts], max_batch_size, run)


answer_requests(prepare)
