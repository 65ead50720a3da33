"""OpenVINO on sorted batches: `python openvino_classifier.py FOLDER STREAMS THREADS`."""

import sys

import openvino
from batches import by_length, load_tokenizer, log_odds, padded
from piped import answer_requests

folder, streams, threads = sys.argv[1], *map(int, sys.argv[2:])
settings = {
    "PERFORMANCE_HINT": "THROUGHPUT",
    "NUM_STREAMS": streams,
    "INFERENCE_NUM_THREADS": streams * threads,
}
model = openvino.compile_model(f"{folder}/openvino_model.xml", "CPU", settings)
# Two requests for each stream, so that none waits for Python.
queue, tokenizer = openvino.AsyncInferQueue(model, 2 * streams), load_tokenizer(folder)
queue.set_callback(lambda request, answers: answers.extend(log_odds(request.get_output_tensor().data)))


def classify(batches):
    answers = [[] for _ in batches]
    for rows, theirs in zip(batches, answers, strict=True):
        queue.start_async(padded(rows), theirs)
    queue.wait_all()
    return answers


def prepare(max_batch_size):
    return lambda texts: by_length(
        [row.ids for row in tokenizer.encode_batch_fast(texts)], max_batch_size, classify
    )


answer_requests(prepare)
