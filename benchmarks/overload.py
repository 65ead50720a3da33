"""Measures a classifier's capacity on one core, sends three times that, and then swaps it under load.

python -m benchmarks.overload [MODEL] [--texts 1] [--seconds 20] [--max-wait 2]
"""

import argparse
import itertools
import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from orderguard.audit.probes.choose import builtin_probes
from tests.support.server import serve_command
from tests.support.traffic import Call, traffic

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS_IN_FLIGHT = 32
CAPACITY_SECONDS = 6
PROBES_A_SECOND = 50


def make_calls(texts):
    sentences = [f"{pair.a.text} {pair.b.text}" for pair in builtin_probes("sentiment").pairs]
    return [Call("/v1/classify", {"text": (sentences * 2)[at : at + texts]}) for at in range(len(sentences))]


def capacity(server, calls, callers):
    """Requests a second, from callers who each wait for an answer before they ask again."""
    began = time.monotonic()

    def ask(first):
        mine = itertools.cycle(calls[first:] + calls[:first])
        in_time = itertools.takewhile(lambda _: time.monotonic() - began < CAPACITY_SECONDS, mine)
        return len([server.post(call.path, json=call.body).raise_for_status() for call in in_time])

    with ThreadPoolExecutor(callers) as pool:
        return sum(pool.map(ask, range(callers))) / (time.monotonic() - began)


def milliseconds(replies, percentile):
    return 1000 * np.percentile([reply.seconds for reply in replies], percentile)


def phase(title, server, calls, rate, during):
    """Prints and returns the statuses, the answers a second, and the liveness probes' p99."""
    with (
        traffic(server.url, itertools.repeat(Call("/health/live")), PROBES_A_SECOND) as probes,
        traffic(server.url, itertools.cycle(calls), rate) as replies,
    ):
        began = time.monotonic()
        during()
        ended = time.monotonic()
    answers = [reply for reply in replies if reply.status == 200]
    pace = sum(reply.sent_at + reply.seconds <= ended for reply in answers) / (ended - began)
    statuses = Counter(reply.status for reply in replies)
    print(f"{title}: {len(replies) / (ended - began):.0f} requests a second for {ended - began:.0f} s")
    print(f"  statuses {dict(statuses)}, {pace:.1f} answers a second, p99 {milliseconds(answers, 99):.0f} ms")
    print(f"  /health/live p99 {milliseconds(probes, 99):.0f} ms, slowest {milliseconds(probes, 100):.0f} ms")
    return statuses.keys() | {probe.status for probe in probes}, pace, milliseconds(probes, 99)


def run(model, texts, seconds, max_wait):
    calls, memory, cores = make_calls(texts), [], sorted(os.sched_getaffinity(0))

    def watch_memory():
        for _ in range(5):
            time.sleep(seconds / 5)
            memory.append(server.metric("process_resident_memory_bytes") / 1e6)

    os.sched_setaffinity(0, cores[-1:])  # The server inherits it.
    with serve_command(f"model={model}", "--device", "cpu", "--max-wait", max_wait) as server:
        os.sched_setaffinity(0, cores[:-1] or cores)
        full = capacity(server, calls, max(2, TEXTS_IN_FLIGHT // texts))
        print(f"capacity: {full:.1f} requests a second, of {texts} texts each")
        statuses, pace, live = phase("three times that", server, calls, 3 * full, watch_memory)
        print(f"  {pace / full:.0%} of capacity; MB after each fifth:", *(f"{each:.0f}" for each in memory))
        recovered, _, _ = phase("then a third of it", server, calls, full / 3, lambda: time.sleep(4))
        swapped, _, _ = phase(
            "and a swap",
            server,
            calls,
            full / 5,
            lambda: server.post("/v1/models/model/reload").raise_for_status(),
        )
    shed = statuses == {200, 429} and pace >= 0.8 * full and live < 100 and memory[-1] < 1.05 * memory[1]
    return shed and recovered == swapped == {200}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=SST2)
    parser.add_argument("--texts", type=int, default=1, help="in each request")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--max-wait", type=float, default=2, help="short, so that the queue fills early")
    passed = run(**vars(parser.parse_args()))
    print("passed" if passed else "FAILED")
    sys.exit(not passed)
