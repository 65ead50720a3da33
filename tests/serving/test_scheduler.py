"""The scheduler's promises, for random requests, batch sizes, failures and cancellations."""

import threading
import time
from concurrent.futures import wait
from itertools import pairwise
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.errors import ModelError, OverloadedError
from orderguard.inference.batching import Job
from orderguard.runtime.engine import Encoding
from orderguard.serving import scheduler
from orderguard.serving.admission import Admission
from orderguard.serving.metrics import Metrics
from orderguard.serving.pool import Pool
from orderguard.settings import ModelOptions
from tests.support.server import wait_for

POISON = -1
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


class Steps(threading.Event):
    """Holds every step back until it is set, and counts the most that were under way at once."""

    def __init__(self):
        super().__init__()
        self.most, self._inside, self._lock = 0, 0, threading.Lock()

    def enter(self):
        with self._lock:
            self._inside += 1
            self.most = max(self.most, self._inside)
        self.wait()
        time.sleep(0)
        with self._lock:
            self._inside -= 1


class CountingBatch:
    """A job takes one step for each of its tokens, and its result is its first token."""

    def __init__(self, room, log, go):
        self._room, self._log, self._go, self._left = room, log, go, {}

    @property
    def running(self):
        return list(self._left)

    def has_room(self, joining, job):
        return len(self._left) + len(joining) < self._room

    def step(self, joining):
        self._go.enter()
        self._log += joining
        self._left |= {job: len(job.encoding.ids) for job in joining}
        assert 0 < len(self._left) <= self._room
        if any(POISON in job.encoding.ids for job in self._left):
            raise ValueError("poisoned")
        finished = [job for job, left in self._left.items() if left == 1 or job.abandoned]
        self._left = {job: left - 1 for job, left in self._left.items() if job not in finished}
        for job in finished:
            job.result = job.encoding.ids[0]
        return finished


def run(requests, room, workers=1, cancelled=(), hold=True, models=1):
    """Returns each request's future, and the jobs in the order that they joined a batch."""
    log, go = [], Steps()

    def new_batch(model):
        return CountingBatch(room, log, go)

    with (
        mock.patch.multiple(scheduler, new_batch=new_batch, IDLE_SECONDS=0.001),
        mock.patch("orderguard.serving.pool.OVERRUN_SECONDS", 600),
        mock.patch("orderguard.inference.batching.new_batch", new_batch),
    ):
        if not hold:
            go.set()
        meters = Metrics(list).add_model("model")
        model, pool = (
            SimpleNamespace(name="model", provider="CPU", on_gpu=False, threads=1),
            Pool(workers, workers),
        )
        queues = [scheduler.Scheduler(model, meters, ModelOptions(), pool) for _ in range(models)]
        futures = [
            queues[index % models].submit([Job(Encoding(ids)) for ids in request])
            for index, request in enumerate(requests)
        ]
        for index in cancelled:
            futures[index % len(futures)].cancel()
        go.set()
        wait([future for future in futures if not future.cancelled()], timeout=120)
        wait_for(lambda: not any(queue.busy or queue.longest_step_seconds for queue in queues), pause=0.001)
    assert not any(queue.waiting for queue in queues)
    assert go.most <= workers
    assert not (pool._queue.running or pool._queue.waiting)
    return futures, log


def numbered(lengths):
    return [
        [[1000 * request + text] * length for text, length in enumerate(texts)]
        for request, texts in enumerate(lengths)
    ]


requests = st.lists(st.lists(st.integers(1, 4), max_size=9), min_size=1, max_size=8).map(numbered)
rooms, workers, indexes = st.integers(1, 6), st.integers(1, 3), st.sets(st.integers(0, 7), max_size=3)
models = st.integers(1, 3)


@seeded
@given(requests, rooms, workers, indexes, st.booleans(), models)
def test_each_caller_who_stays_gets_its_results_in_order(requests, room, workers, cancelled, hold, models):
    futures, log = run(requests, room, workers, cancelled, hold, models)
    assert len(set(log)) == len(log)
    for request, future in zip(requests, futures, strict=True):
        assert future.cancelled() or future.result(0) == [ids[0] for ids in request]


@seeded
@given(requests, rooms, workers, indexes, models)
def test_only_the_requests_with_a_bad_text_fail(requests, room, workers, poisoned, models):
    for index in poisoned & set(range(len(requests))):
        requests[index].append([POISON])
    futures, _ = run(requests, room, workers, models=models)
    for index, (request, future) in enumerate(zip(requests, futures, strict=True)):
        if index in poisoned:
            assert isinstance(future.exception(0), ModelError)
        else:
            assert future.result(0) == [ids[0] for ids in request]


@seeded
@given(requests, rooms)
def test_requests_take_turns(requests, room):
    """While one has texts waiting, no other gets two places for its one."""
    _, log = run(requests, room)
    order = [job.encoding.ids[0] // 1000 for job in log][room:]
    for request in set(order):
        places = [-1, *(place for place, owner in enumerate(order) if owner == request)]
        for start, end in pairwise(places):
            assert len(set(order[start + 1 : end])) == end - start - 1


@seeded
@given(requests, rooms, workers)
def test_cancelled_requests_cost_no_more_than_the_batches_already_formed(requests, room, workers):
    _, log = run(requests, room, workers, cancelled=range(len(requests)))
    assert len(log) <= room * workers


@pytest.mark.parametrize(
    ("limits", "queue", "texts", "admitted"),
    [
        ({}, [1] * 299, 1, True),
        ({}, [1] * 301, 1, False),
        ({}, [2000], 1, True),
        ({}, [2000], 299, True),
        ({}, [2000], 2000, False),
        ({}, [], 2000, True),
        ({}, [32] * 9, 32, True),
        ({}, [32] * 10, 32, False),
        ({"max_queue": 5}, [1] * 5, 1, False),
        ({"timeout": 3}, [1] * 11, 1, False),
    ],
)
def test_admission_at_ten_texts_a_second(limits, queue, texts, admitted):
    admission = Admission("model", ModelOptions(**limits), batches=1)
    for _ in range(10):
        admission.observe(0.8, finished=8)
    if admitted:
        admission.check(texts, sum(queue), len(queue), queue)
    else:
        with pytest.raises(OverloadedError):
            admission.check(texts, sum(queue), len(queue), queue)
