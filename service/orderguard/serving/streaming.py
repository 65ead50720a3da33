"""Bulk work: any number of texts in, and an answer or an error for each out, in order."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from orderguard.errors import InvalidInputError, ModelError, OrderguardError
from orderguard.inference.types import Answer, Request
from orderguard.serving.context import RequestContext, current_request

T = TypeVar("T")

Item = str | tuple[str, str] | OrderguardError
"""A text, a text and its pair, or an error to give back in a row's place."""
Progress = Callable[[float], None]
Submit = Callable[[Coroutine[Any, Any, Any]], Future[Any]]
"""Starts a coroutine on the Service's event loop, from another thread."""

PROGRESS_SECONDS = 0.1
CHUNKS_AT_ONCE = 3
"""The later ones keep a decoder's batch full while the first one's longest texts finish."""
FIRST_CHUNK_CHARACTERS, CHUNK_CHARACTERS, CHUNK_SECONDS = 6_000, 50_000, 5
"""Chunks grow while they take less than this, so that Ctrl-C loses little of a slow model's work."""
ROW_CHARACTERS = 32
"""What a row counts for beside its text, which bounds the rows of a chunk."""


class PendingResult(Generic[T]):
    """Work on the Service's event loop that another thread waits for."""

    def __init__(self, submit: Submit, work: Callable[[], Awaitable[T]], progress: Progress | None) -> None:
        self._context, self._progress = RequestContext(jobs=[] if progress else None), progress
        self.began = time.monotonic()
        self.future: Future[T] = submit(self._run(work))

    async def _run(self, work: Callable[[], Awaitable[T]]) -> T:
        current_request.set(self._context)
        return await work()

    def result(self) -> T:
        """Meanwhile tells `progress` what share of the jobs is done."""
        share = 0.0
        try:
            while self._progress and not wait([self.future], PROGRESS_SECONDS).done:
                jobs = self._context.jobs or []
                share = max(share, sum(job.result is not None for job in jobs) / max(1, len(jobs)))
                self._progress(share)
            result = self.future.result()
        finally:
            self.future.cancel()  # After Ctrl-C, the model drops the rest.
        if self._progress:
            self._progress(1.0)
        return result


def in_chunks(
    items: Iterable[Item],
    answer: Callable[[Sequence[Item]], Awaitable[list[T]]],
    submit: Submit,
    progress: Progress | None,
) -> Generator[T, None, None]:
    """Each item's answer. `progress` is told how many items are done, with a fraction for long ones."""

    def start(chunk: list[Item], before: int) -> PendingResult[list[T]]:
        report = progress and (lambda share: progress(before + share * len(chunk)))
        return PendingResult(submit, lambda: answer(chunk), report)

    remaining, size, taken = iter(items), FIRST_CHUNK_CHARACTERS, 0
    running: deque[PendingResult[list[T]]] = deque()
    try:
        while True:
            while len(running) < CHUNKS_AT_ONCE and (chunk := _take(remaining, size)):
                running.append(start(chunk, taken))
                taken += len(chunk)
            if not running:
                return
            answers = (pending := running.popleft()).result()
            if time.monotonic() - pending.began < CHUNK_SECONDS:
                size = min(size + size // 2, CHUNK_CHARACTERS)
            yield from answers
    finally:
        for pending in running:
            pending.future.cancel()


async def answer_each(
    answer: Callable[[Request[Answer]], Awaitable[list[Answer]]],
    request: Request[Answer],
    items: Sequence[Item],
) -> list[Answer | OrderguardError]:
    """Asks for all the texts at once and, if that fails, for each, so that a bad one fails alone."""

    async def attempt(texts: Sequence[str | tuple[str, str]]) -> list[Answer | OrderguardError]:
        try:
            return [*await answer(_with_texts(request, texts))]
        except (InvalidInputError, ModelError) as error:
            if len(texts) == 1:
                return [error.with_traceback(None)]
        return [result for [result] in await asyncio.gather(*(attempt([text]) for text in texts))]

    sound = [item for item in items if not isinstance(item, OrderguardError)]
    results = iter(await attempt(sound))
    return [item if isinstance(item, OrderguardError) else next(results) for item in items]


def _with_texts(request: Request[Answer], items: Sequence[str | tuple[str, str]]) -> Request[Answer]:
    fields: dict[str, Any] = {"texts": [item if isinstance(item, str) else item[0] for item in items]}
    if any(isinstance(item, tuple) for item in items) or "pairs" in request.model_fields_set:
        fields["pairs"] = [None if isinstance(item, str) else item[1] for item in items]
    return request.model_copy(update=fields)


def _take(items: Iterator[Item], size: int) -> list[Item]:
    chunk = []
    for item in items:
        chunk.append(item)
        size -= ROW_CHARACTERS + len("".join(item) if isinstance(item, tuple) else str(item))
        if size <= 0:
            break
    return chunk
