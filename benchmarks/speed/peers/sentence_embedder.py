"""sentence-transformers, which sorts its input: `python sentence_embedder.py FOLDER WORKERS THREADS`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import onnxruntime
import torch
from piped import answer_requests
from sentence_transformers import SentenceTransformer

folder, workers, threads = sys.argv[1], *map(int, sys.argv[2:])
torch.set_num_threads(threads)
session_options = onnxruntime.SessionOptions()
session_options.intra_op_num_threads = threads
SETTINGS = {
    "torch": {},
    "onnx": {"session_options": session_options, "provider": "CPUExecutionProvider"},
    # Pinned workers would all take the first core.
    "openvino": {"ov_config": {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": workers == 1}},
}
FILES = {
    "onnx O3": "onnx/model_O3.onnx",
    "onnx int8": "onnx/model_int8.onnx",
    "openvino": "openvino/openvino_model.xml",
    "openvino int8": "openvino/openvino_model_int8.xml",
}
pool = ThreadPoolExecutor(workers)


@lru_cache(1)
def load(backend):
    """A model for each worker, since one cannot be shared between threads."""
    kind = backend.split()[0]
    options = SETTINGS[kind] | ({"file_name": FILES[backend]} if backend in FILES else {})
    return [
        SentenceTransformer(folder, device="cpu", backend=kind, model_kwargs=dict(options))
        for _ in range(workers)
    ]


def prepare(backend, max_batch_size):
    models = load(backend)

    def embed(texts):
        vectors = [None] * len(texts)

        def share(worker):
            vectors[worker::workers] = models[worker].encode(
                texts[worker::workers], batch_size=max_batch_size
            )

        list(pool.map(share, range(workers)))
        return vectors

    return embed


answer_requests(prepare)
