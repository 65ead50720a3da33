"""FastEmbed on sorted batches: `python fastembed_embedder.py FOLDER WORKERS THREADS`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from batches import by_length
from fastembed import TextEmbedding
from piped import answer_requests

folder, workers, threads = sys.argv[1], *map(int, sys.argv[2:])
model = TextEmbedding("sentence-transformers/all-MiniLM-L6-v2", threads=threads, specific_model_path=folder)
# Its own `parallel` starts new processes on every call, which costs more than these calls take.
run = partial(ThreadPoolExecutor(workers).map, lambda texts: list(model.embed(texts)))


def prepare(max_batch_size):
    return lambda texts: by_length(texts, max_batch_size, run)


answer_requests(prepare)
