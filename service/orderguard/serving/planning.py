"""Runs a request's jobs a part at a time, planning each part while the one before it is in the model."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from orderguard.inference.batching import Job
from orderguard.serving.context import request_context
from orderguard.serving.executor import compute, in_thread
from orderguard.serving.results import Results
from orderguard.serving.scheduler import Submission
from orderguard.serving.served import Loaded

PART_JOBS, PART_TOKENS = 2048, 2**17
TURN_SECONDS = 0.01
"""How long one request plans before the others get a turn."""


async def run_in_parts(jobs: Iterable[Job], loaded: Loaded, max_texts: int) -> tuple[list[Any], int]:
    """The jobs' results in order, and the count of their tokens."""
    if (followed := request_context().jobs) is not None:
        jobs = await in_thread(partial(list, jobs))
        followed += jobs
    remaining, tokens = iter(jobs), 0
    # A model that answers though it failed its audit may be random, or depend on its batch.
    results = Results(None if loaded.auditor.report.verdict == "fail" else loaded.cache, max_texts)
    running: Submission | None = None
    try:
        while part := await next_part(remaining):
            tokens += _tokens(part)
            if new := results.select(part):
                if running:
                    results.add(await _finished(running))
                running = loaded.scheduler.submit(new, admitted=running is not None)
            else:
                await asyncio.sleep(0)
            loaded.traffic.draw_from(part)
        if running:
            results.add(await _finished(running))
    finally:
        if running:
            running.cancel()
    return results.in_order(), tokens


async def next_part(remaining: Iterator[Job]) -> list[Job]:
    part: list[Job] = []
    began, tokens = time.monotonic(), 0

    def take_turn() -> bool:
        """Returns whether the part is complete."""
        nonlocal tokens
        until = time.monotonic() + TURN_SECONDS
        for job in remaining:
            part.append(job)
            tokens += len(job.encoding.ids)
            if len(part) >= PART_JOBS or tokens >= PART_TOKENS:
                break
            if time.monotonic() > until:
                return False
        return True

    while not await compute(take_turn):
        await asyncio.sleep(0)
    if part:
        request_context().record("tokenize", began, jobs=len(part), tokens=tokens)
    return part


async def _finished(submission: Submission) -> Sequence[Job]:
    try:
        await asyncio.wrap_future(submission)
        return submission.jobs
    finally:
        context = request_context()
        context.record("queue", submission.queued_at, submission.started_at)
        if submission.started_at:
            context.record("inference", submission.started_at, submission.finished_at)


def _tokens(jobs: list[Job]) -> int:
    return sum(len(job.encoding.ids) for job in jobs)
