"""The Python API: one model in the caller's process, behind the same Service and audit as a server's."""

import asyncio
import gc
import inspect
import logging
import os
import sys
import threading
import weakref
from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, Literal, Self, TypeVar, overload

from orderguard.audit.report import Report
from orderguard.errors import (
    AuditFailedError,
    InvalidInputError,
    InvalidTextError,
    OrderguardError,
    UnavailableError,
)
from orderguard.inference.classification import Classification, ClassifyOptions, ClassifyRequest
from orderguard.inference.embedding import Embedding, EmbedOptions, EmbedRequest
from orderguard.inference.tagging import TaggedText, TagOptions, TagRequest
from orderguard.inference.translation import TranslateOptions, TranslateRequest, Translation
from orderguard.inference.types import Answer, Options, Request
from orderguard.runtime.profile import Profile
from orderguard.serving.service import Service
from orderguard.serving.streaming import Item, PendingResult, Progress
from orderguard.settings import PoolingMode, load_settings
from orderguard.types import PrecisionChoice, TaskName

Method = TypeVar("Method")

A_YEAR = 365 * 24 * 3600
NO_LIMITS: dict[str, Any] = {
    "max_texts": sys.maxsize,
    "max_queue": sys.maxsize,
    "max_wait": A_YEAR,
    "timeout": A_YEAR,
}
"""Settings that lift a server's limits, which only protect callers from each other."""

# Otherwise Python prints a failed audit's whole report, which the caller gets as an error anyway.
logging.getLogger("orderguard").addHandler(logging.NullHandler())


def _takes(options: type[Options]) -> Callable[[Method], Method]:
    """Shows a task's options as a method's keywords, in `help` and in a notebook."""

    def decorate(method: Any) -> Any:
        *own, _options = (signature := inspect.signature(method)).parameters.values()
        method.__signature__ = signature.replace(
            parameters=[*own, *inspect.signature(options).parameters.values()]
        )
        return method

    return decorate


def load(
    model: str | os.PathLike[str],
    *,
    device: str | None = None,
    threads: int | None = None,
    precision: PrecisionChoice | None = None,
    max_length: int | None = None,
    pooling: PoolingMode | None = None,
    task: TaskName | None = None,
    tokenizer: str | os.PathLike[str] | None = None,
    probes: str | os.PathLike[str] | None = None,
    min_pair_accuracy: float | None = None,
    require_probes: bool | None = None,
    on_fail: Literal["block", "warn"] | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> "LocalModel":
    """Opens and audits a folder, a bundled name or a checkpoint. The options are `orderguard serve`'s.

    Raises AuditFailedError for a model that fails, unless `on_fail` is "warn".
    """
    settings = load_settings(
        [os.fspath(model)],
        environment={},  # A server's variables may name other models, and a key that is of no use here.
        device=device,
        threads=threads,
        precision=precision,
        max_length=max_length,
        pooling=pooling,
        task=task,
        tokenizer=tokenizer and os.fspath(tokenizer),
        probes=probes,
        min_pair_accuracy=min_pair_accuracy,
        require_probes=require_probes,
        on_fail=on_fail,
        cache_dir=cache_dir,
        audit_interval=0,
        **NO_LIMITS,
    )
    return LocalModel(Service(settings))


class LocalModel:
    """A loaded model. Calls from several threads share batches. It stops when it is closed or dropped."""

    def __init__(self, service: Service) -> None:
        self._service = service
        (self._served,) = service.models.values()
        self.name = self._served.name
        service.start()
        try:
            self._served.started.result()
            if self._served.state == "blocked":
                raise AuditFailedError(f"{self.name} failed its audit: {self.report.diagnosis}")
        except BaseException:
            service.stop()
            raise
        self._open, self._lock = True, threading.Lock()
        self._calls: weakref.WeakSet[Future[Any]] = weakref.WeakSet()
        # A loop of its own, because the caller's thread may be running one, as a notebook's is.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=_serve,
            args=(self._loop, [service], weakref.ref(self)),
            name=f"{self.name} calls",
            daemon=True,
        )
        # This only asks, since a collection may start on any thread, and under any lock.
        self._stop = weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop)
        self._stop.atexit = False
        self._thread.start()

    @property
    def report(self) -> Report:
        """The audit that admitted the model."""
        return self._served.require_loaded().auditor.report

    @property
    def digest(self) -> str:
        """What identifies the files that answer."""
        return self._served.require_loaded().model.digest

    @property
    def profile(self) -> Profile:
        """Its task, labels, languages and limits."""
        return self._served.require_loaded().model.profile

    @overload
    def translate(self, text: str, *, progress: Progress | None = None, **options: Any) -> Translation: ...
    @overload
    def translate(
        self, text: Iterable[str], *, progress: Progress | None = None, **options: Any
    ) -> list[Translation]: ...
    @_takes(TranslateOptions)
    def translate(
        self,
        text: Iterable[str],
        *,
        progress: Progress | None = None,
        existing: str | None = None,
        **options: Any,
    ) -> Translation | list[Translation]:
        """`existing` is an earlier translation of a JSON or YAML catalogue, whose entries are kept."""
        return self._answer(TranslateRequest, text, progress, existing=existing, **options)

    @overload
    def classify(
        self,
        text: str,
        text_pair: str | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Classification: ...
    @overload
    def classify(
        self,
        text: Iterable[str],
        text_pair: Iterable[str] | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> list[Classification]: ...
    @_takes(ClassifyOptions)
    def classify(
        self,
        text: Iterable[str],
        text_pair: Iterable[str] | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Classification | list[Classification]:
        pairs = None if text_pair is None else _texts(text_pair)
        return self._answer(ClassifyRequest, text, progress, pairs=pairs, **options)

    @overload
    def embed(self, text: str, *, progress: Progress | None = None, **options: Any) -> Embedding: ...
    @overload
    def embed(
        self, text: Iterable[str], *, progress: Progress | None = None, **options: Any
    ) -> list[Embedding]: ...
    @_takes(EmbedOptions)
    def embed(
        self, text: Iterable[str], *, progress: Progress | None = None, **options: Any
    ) -> Embedding | list[Embedding]:
        return self._answer(EmbedRequest, text, progress, **options)

    @overload
    def tag(self, text: str, *, progress: Progress | None = None, **options: Any) -> TaggedText: ...
    @overload
    def tag(
        self, text: Iterable[str], *, progress: Progress | None = None, **options: Any
    ) -> list[TaggedText]: ...
    @_takes(TagOptions)
    def tag(
        self, text: Iterable[str], *, progress: Progress | None = None, **options: Any
    ) -> TaggedText | list[TaggedText]:
        return self._answer(TagRequest, text, progress, **options)

    def stream(
        self, request: Request[Answer], items: Iterable[Item], progress: Progress | None = None
    ) -> Generator[Answer | OrderguardError, None, None]:
        """`Service.stream` on this model: for tables, where a bad row must not stop the rest."""
        return self._service.stream(
            request.model_copy(update={"model": self.name}), items, self._submit, progress
        )

    def close(self) -> None:
        """Stops the model's threads, once the calls that other threads have begun are done."""
        with self._lock:
            self._open, calls = False, list(self._calls)
        for call in calls:
            with suppress(CancelledError):
                call.exception()
        self._stop()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(
        self, kind: type[Request[Answer]], text: Iterable[str], progress: Progress | None, **options: Any
    ) -> Answer | list[Answer]:
        request = kind(texts=_texts(text), model=self.name, **options)
        items = PendingResult(self._submit, lambda: self._service.answer(request), progress).result().items
        return items[0] if isinstance(text, str) else items

    def _submit(self, work: Coroutine[Any, Any, Any]) -> Future[Any]:
        with self._lock:
            if not self._open:
                work.close()
                raise UnavailableError(f"{self.name} has been closed")
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
            self._calls.add(future)
        return future


def _serve(loop: asyncio.AbstractEventLoop, services: list[Service], owner: Callable[[], object]) -> None:
    """Runs a model's calls until it is closed or dropped. The list lets go of the Service before the end."""
    loop.run_forever()
    while asyncio.all_tasks(loop):  # A cancelled call takes a few more turns to end.
        loop.run_until_complete(_cancel_others())
    services.pop().stop()
    loop.close()
    if owner() is None:
        gc.collect()  # The weights are held by cycles, and are too few objects to prompt a collection.


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


def _texts(text: Iterable[str]) -> list[str]:
    if isinstance(text, Mapping) or getattr(text, "ndim", 1) > 1:
        raise InvalidInputError("give one column of texts, or call a Predictor on the whole table")
    texts = [text] if isinstance(text, str) else list(text)
    for index, each in enumerate(texts):
        if not isinstance(each, str):
            raise InvalidTextError(index, f"is a {type(each).__name__}, not a string")
    return texts
