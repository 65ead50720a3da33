"""One model's queue, and a thread for each of its batches: wait for a slot, schedule, run, finish.

A step takes whatever is waiting. Holding texts back for others of their length gains no throughput.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress
from typing import Any

from orderguard.errors import DeviceError, ModelError, first_line
from orderguard.inference.batching import Batch, Job, new_batch, run_jobs
from orderguard.runtime import device_health
from orderguard.runtime.model import Model
from orderguard.serving.admission import Admission
from orderguard.serving.metrics import ModelMeters
from orderguard.serving.pool import Account, Pool
from orderguard.settings import ModelOptions

log = logging.getLogger(__name__)

IDLE_SECONDS = 5


class Submission(Future[list[Any]]):
    """One request: its jobs, and the future of their results."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        super().__init__()
        self.jobs = jobs
        self.waiting = deque(sorted(jobs, key=lambda job: -len(job.encoding.ids)))
        self.unfinished = len(jobs)
        self.error: Exception | None = None
        self.queued_at = time.monotonic()
        self.started_at: float | None = None
        self.finished_at: float | None = None


class Scheduler:
    """A fair queue. Threads come and go with the work, so nothing needs closing."""

    def __init__(self, model: Model, meters: ModelMeters, limits: ModelOptions, pool: Pool) -> None:
        self._model, self._meters, self._pool = model, meters, pool
        self._account = Account(helpers=0 if model.on_gpu else model.threads - 1)
        self._most_batches = 1 if model.on_gpu else pool.slots
        self._admission = Admission(model.name, limits, self._most_batches)
        self._changed = threading.Condition()
        self._queue: deque[Submission] = deque()
        self._running: dict[Job, Submission] = {}
        self._threads: dict[threading.Thread, float] = {}
        self._retired = False
        self.waiting = 0

    @property
    def busy(self) -> bool:
        return bool(self.waiting or self._running)

    @property
    def longest_step_seconds(self) -> float:
        """The longest time since any thread began a step. For a dead thread it is infinite."""
        with self._changed:
            now, threads = time.monotonic(), self._threads.items()
            return max((now - seen if thread.is_alive() else math.inf for thread, seen in threads), default=0)

    def check_room(self, texts: int) -> None:
        """Raises what `submit` would, so that a refusal need not wait for tokenising."""
        with self._changed:
            sizes = (len(queued.waiting) for queued in self._queue)
            self._admission.check(texts, self.waiting, len(self._queue), sizes)

    def submit(self, jobs: Sequence[Job], *, admitted: bool = False) -> Submission:
        """Queues a request, or a later part of one that is already `admitted`.

        Cancelling the future takes the jobs out of the queue, and out of their batch.
        """
        submission = Submission(jobs)
        if not jobs:
            submission.set_result([])
            return submission
        with self._changed:
            if not admitted:
                self.check_room(len(jobs))
            self._queue.append(submission)
            self.waiting += len(jobs)
            while len(self._threads) < min(self._most_batches, self.waiting + len(self._running)):
                thread = threading.Thread(target=self._work, name=f"{self._model.name} worker", daemon=True)
                self._threads[thread] = time.monotonic()
                thread.start()
            self._changed.notify(len(jobs))
        submission.add_done_callback(self._withdraw)  # type: ignore[arg-type]
        return submission

    def set_limits(self, limits: ModelOptions) -> None:
        self._admission.limits = limits

    def retire(self, seconds: float) -> None:
        """Lets threads leave the moment that they are idle, and waits for that. Late jobs still run."""
        with self._changed:
            self._retired = True
            self._changed.notify_all()
            threads = list(self._threads)
        for thread in threads:
            thread.join(seconds)

    def _work(self) -> None:
        batch = new_batch(self._model)
        while self._wait_for_jobs():
            asked = time.monotonic()
            with closing(self._pool.turns(self._account)) as turns:
                for _ in turns:
                    if (joining := self._schedule(batch)) or batch.running:
                        batch = self._step(batch, joining, asked)
                    if not (batch.running or self._queue):
                        break
                    asked = time.monotonic()

    def _wait_for_jobs(self) -> bool:
        """False means leave."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._retired, IDLE_SECONDS)
            if not self._queue:
                del self._threads[threading.current_thread()]
            return bool(self._queue)

    def _step(self, batch: Batch, joining: list[Job], asked: float) -> Batch:
        """Returns the batch to go on with. The pace includes the wait for a slot, from when it `asked`."""
        jobs, saturated = [*batch.running, *joining], bool(self._queue)
        self._meters.batch_size.observe(len(jobs))
        try:
            finished = batch.step(joining)
        except Exception as error:
            self._isolate(jobs, error)
            return new_batch(self._model)
        if saturated:
            self._admission.observe(time.monotonic() - asked, len(finished))
        if finished:
            self._finish(finished)
        return batch

    def _schedule(self, batch: Batch) -> list[Job]:
        """Takes a job from each request in turn, up to this batch's share."""
        with self._changed:
            now = self._threads[threading.current_thread()] = time.monotonic()
            share = math.ceil((self.waiting + len(self._running)) / self._most_batches) - len(batch.running)
            joining: list[Job] = []
            while self._queue and len(joining) < share and batch.has_room(joining, self._queue[0].waiting[0]):
                submission = self._queue.popleft()
                joining.append(submission.waiting.popleft())
                self._running[joining[-1]] = submission
                submission.started_at = submission.started_at or now
                self._meters.queue_wait.observe(now - submission.queued_at)
                if submission.waiting:
                    self._queue.append(submission)
            self.waiting -= len(joining)
            return joining

    def _finish(self, jobs: Sequence[Job], error: Exception | None = None) -> None:
        ended = []
        with self._changed:
            for job in jobs:
                submission = self._running.pop(job)
                submission.unfinished -= 1
                submission.error = submission.error or error
                if error or not submission.unfinished:
                    submission.finished_at = time.monotonic()
                    ended.append(submission)
        for submission in ended:
            with suppress(InvalidStateError):  # The caller has gone, or another of its texts failed.
                if submission.error:
                    submission.set_exception(submission.error)
                else:
                    submission.set_result([job.result for job in submission.jobs])

    def _isolate(self, jobs: Sequence[Job], error: Exception) -> None:
        """After a failed step, runs each text alone, so that a bad one fails by itself."""
        try:
            device_health.check(self._model.provider)  # A failed GPU may also give NaN, and no error.
        except DeviceError as fault:
            self._finish(jobs, fault)
            return
        if len(jobs) == 1:
            log.error(
                "%s failed on a text of %d tokens",
                self._model.name,
                len(jobs[0].encoding.ids),
                exc_info=error,
            )
            self._finish(jobs, ModelError(f"{self._model.name} failed on this text: {first_line(error)}"))
            return
        for job in jobs:
            try:
                run_jobs(self._model, [job])
                self._finish([job])
            except Exception as own_error:
                self._isolate([job], own_error)

    def _withdraw(self, submission: Submission) -> None:
        if not submission.unfinished:
            return
        with self._changed:
            for job in submission.jobs:
                job.abandoned = True
            if submission.waiting:
                self._queue.remove(submission)
                self.waiting -= len(submission.waiting)
                submission.waiting.clear()
