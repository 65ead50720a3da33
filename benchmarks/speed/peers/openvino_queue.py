"""What the OpenVINO peers share. Each is run as `python SCRIPT FOLDER STREAMS THREADS`."""

import sys

import openvino
from batches import by_length, feeds_for, load_tokenizer
from piped import answer_requests


def answer_with(read):
    """Runs sorted batches. `read(rows, output)` gives a batch's answers."""
    folder, streams, threads = sys.argv[1], *map(int, sys.argv[2:])
    settings = {
        "PERFORMANCE_HINT": "THROUGHPUT" if streams > 1 else "LATENCY",
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": streams * threads,
    }
    model = openvino.compile_model(f"{folder}/openvino_model.xml", "CPU", settings)
    # Two requests for each stream, so that none waits for Python.
    queue, tokenizer = openvino.AsyncInferQueue(model, 2 * streams), load_tokenizer(folder)

    def collect(request, batch):
        rows, answers = batch
        answers.extend(read(rows, request.get_output_tensor(0).data))

    def run(batches):
        if len(batches) == 1:  # A lone caller has no use for a queue.
            return [read(batches[0], queue[0].infer(feeds_for(model, batches[0]), share_outputs=True)[0])]
        answers = [[] for _ in batches]
        for rows, theirs in zip(batches, answers, strict=True):
            queue.start_async(feeds_for(model, rows), (rows, theirs))
        queue.wait_all()
        return answers

    def prepare(max_batch_size):
        return lambda texts: by_length(
            [row.ids for row in tokenizer.encode_batch_fast(texts)], max_batch_size, run
        )

    queue.set_callback(collect)
    answer_requests(prepare)
