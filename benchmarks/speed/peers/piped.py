"""A peer in its own process: a line of JSON options in, a line of JSON results out."""

import json
import sys
import time


def answer_requests(prepare):
    """`prepare(**options)` gives a function from texts to answers. Only that function is timed."""
    for line in sys.stdin:
        options = json.loads(line)
        texts, one_by_one = options.pop("texts"), options.pop("one_by_one", False)
        run, answers, latencies = prepare(**options), [], []
        for group in [[text] for text in texts] if one_by_one else [texts]:
            began = time.perf_counter()
            answers += run(group)
            latencies.append(time.perf_counter() - began)
        results = {
            "seconds": sum(latencies),
            "answers": answers,
            "latencies": latencies if one_by_one else [],
        }
        print(json.dumps(results, default=lambda array: array.tolist()), flush=True)
