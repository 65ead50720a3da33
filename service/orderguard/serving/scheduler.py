"""One model's queue and worker threads. A worker's loop is: schedule, run, finish.

A worker takes whatever is waiting. Holding texts back for others of their length gains no throughput.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from orderguard.errors import ModelError, first_line
from orderguard.inference.batching import Batch, Job, new_batch, run_jobs
from orderguard.runtime.model import Model
from orderguard.serving.admission import Admission
from orderguard.serving.metrics import BatchMeters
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
    """A fair queue. Workers come and go with the work, so nothing needs closing."""

    def __init__(self, model: Model, meters: BatchMeters, limits: ModelOptions, workers: int) -> None:
        self._model, self._meters, self._most_workers = model, meters, workers
        self._admission = Admission(model.name, limits, workers)
        self._changed = threading.Condition()
        self._queue: deque[Submission] = deque()
        self._running: dict[Job, Submission] = {}
        self._workers: dict[threading.Thread, float] = {}
        self._retired = False
        self.waiting = 0

    @property
    def busy(self) -> bool:
        return bool(self.waiting or self._running)

    @property
    def longest_step_seconds(self) -> float:
        """The longest time since any worker began a step. For a dead worker it is infinite."""
        with self._changed:
            now, workers = time.monotonic(), self._workers.items()
            return max((now - seen if worker.is_alive() else math.inf for worker, seen in workers), default=0)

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
            while len(self._workers) < min(self._most_workers, self.waiting + len(self._running)):
                worker = threading.Thread(target=self._work, name=f"{self._model.name} worker", daemon=True)
                self._workers[worker] = time.monotonic()
                worker.start()
            self._changed.notify(len(jobs))
        submission.add_done_callback(self._withdraw)  # type: ignore[arg-type]
        return submission

    def set_limits(self, limits: ModelOptions) -> None:
        self._admission.limits = limits

    def retire(self, seconds: float) -> None:
        """Lets workers leave the moment that they are idle, and waits for that. Late jobs still run."""
        with self._changed:
            self._retired = True
            self._changed.notify_all()
            workers = list(self._workers)
        for worker in workers:
            worker.join(seconds)

    def _work(self) -> None:
        batch = new_batch(self._model)
        while (joining := self._schedule(batch)) is not None:
            jobs = [*batch.running, *joining]
            self._meters.size.observe(len(jobs))
            began, saturated = time.monotonic(), bool(self._queue)
            try:
                finished = batch.step(joining)
            except Exception as error:
                batch = new_batch(self._model)
                self._isolate(jobs, error)
                continue
            if saturated:
                self._admission.observe(time.monotonic() - began, len(finished))
            if finished:
                self._finish(finished)

    def _schedule(self, batch: Batch) -> list[Job] | None:
        """Takes a job from each request in turn, up to this worker's share. None means leave."""
        with self._changed:
            if not batch.running:
                self._changed.wait_for(lambda: self._queue or self._retired, IDLE_SECONDS)
            if not (batch.running or self._queue):
                del self._workers[threading.current_thread()]
                return None
            now = self._workers[threading.current_thread()] = time.monotonic()
            share = math.ceil((self.waiting + len(self._running)) / self._most_workers) - len(batch.running)
            joining: list[Job] = []
            while self._queue and len(joining) < share and batch.has_room(joining, self._queue[0].waiting[0]):
                submission = self._queue.popleft()
                joining.append(submission.waiting.popleft())
                self._running[joining[-1]] = submission
                submission.started_at = submission.started_at or now
                self._meters.wait.observe(now - submission.queued_at)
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
