"""The Service: every protocol, command and Python caller translates and classifies through it."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Protocol, TypeVar

from orderguard.audit.report import Report
from orderguard.errors import (
    DeadlineError,
    InvalidInputError,
    TooLargeError,
    UnavailableError,
    UnknownModelError,
)
from orderguard.runtime.cuda import choose_device
from orderguard.runtime.model import Model
from orderguard.serving.batches import Job
from orderguard.serving.classifying import Classifying, ClassifyRequest
from orderguard.serving.directions import matching_directions, offer
from orderguard.serving.metrics import Metrics
from orderguard.serving.process import Process
from orderguard.serving.served import ServedModel
from orderguard.serving.sources import check_source
from orderguard.serving.status import ModelStatus
from orderguard.serving.translating import TranslateRequest, Translating
from orderguard.settings import Settings
from orderguard.types import Answers, Classification, Item, TaskName, Translation

T = TypeVar("T")
Watch = Callable[[Sequence[Job]], None]
"""Is shown a request's jobs before they run, to follow their progress."""

INLINE_CHARACTERS = 2000
"""Up to this much text, tokenising on the event loop is quicker than handing it to a thread."""
QUIET_SECONDS = 0.5
STUCK_SECONDS = 300

chosen_model: ContextVar[str] = ContextVar("chosen_model", default="")
"""The served model that the current request turned out to be for."""


class Work(Protocol[Item]):
    jobs: list[Job]

    def answers(self, results: Sequence[Any]) -> list[Item]: ...


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.draining = False
        self.metrics = Metrics(self.statuses)
        self._last_request = -QUIET_SECONDS
        device = choose_device(settings.device, settings.threads)
        # Workers that each take a batch beat threads that share one. The other cores help them all.
        workers = min(settings.workers or device.threads // 2 + 1, device.threads)
        self._process = Process(
            device=replace(device, threads=device.threads - workers + 1),
            workers=workers,
            cache_dir=settings.cache_dir,
            metrics=self.metrics,
            is_busy=self._is_busy,
        )
        for own in settings.models.values():
            check_source(own.source)
        self.models = {name: ServedModel(name, own, self._process) for name, own in settings.models.items()}

    def start(self) -> None:
        """Returns at once. Each model's `started` says when it has loaded and been audited."""
        for served in self.models.values():
            served.start()

    def stop(self) -> None:
        self._process.stopping.set()
        for served in self.models.values():
            served.join()

    def statuses(self) -> list[ModelStatus]:
        return [served.status() for served in self.models.values()]

    @property
    def failure(self) -> BaseException | None:
        """Why a model could not be loaded, if one could not."""
        outcomes = (served.started.exception() for served in self.models.values() if served.started.done())
        return next(filter(None, outcomes), None)

    @property
    def live(self) -> bool:
        schedulers = [served.loaded.scheduler for served in self.models.values() if served.loaded]
        return all(scheduler.longest_step_seconds < STUCK_SECONDS for scheduler in schedulers)

    @property
    def ready(self) -> bool:
        models = self.models.values()
        enough = all if self.settings.unready_on_block else any
        admitted = all(served.admitted for served in models)
        return admitted and not self.draining and enough(served.state == "ready" for served in models)

    def find(self, name: str) -> ServedModel:
        if name not in self.models:
            raise UnknownModelError(
                f"no model is called {name[:80]!r}; these are served: {', '.join(self.models)}"
            )
        chosen_model.set(name)
        return self.models[name]

    def choose(
        self, task: TaskName, name: str | None = None, source: str | None = None, target: str | None = None
    ) -> ServedModel:
        """The named model, or the only one for the task and languages."""
        if name is not None:
            served = self.find(name)
            if served.model and served.model.profile.task != task:
                raise InvalidInputError(f"{name} is a {served.model.profile.task} model, not one for {task}")
            return served
        opened = [served.model for served in self.models.values() if served.model]
        able = [model for model in opened if model.profile.task == task]
        fitting = [
            model for model in able if task == "classification" or matching_directions(model, source, target)
        ]
        if len(fitting) == 1:
            return self.find(fitting[0].name)
        if fitting:
            raise InvalidInputError(f"set `model` to one of: {', '.join(model.name for model in fitting)}")
        if len(opened) < len(self.models):
            raise UnavailableError("models are still loading: retry shortly")
        if able:
            raise InvalidInputError(f"no model has those languages: {'; '.join(map(offer, able))}")
        raise UnknownModelError(f"no {task} model is served")

    async def translate(self, request: TranslateRequest, watch: Watch | None = None) -> Answers[Translation]:
        served = self.choose("translation", request.model, request.source, request.target)
        return await self._answer(
            served, request.texts, (), lambda model: Translating(request, model, served.settings), watch
        )

    async def classify(self, request: ClassifyRequest, watch: Watch | None = None) -> Answers[Classification]:
        served = self.choose("classification", request.model)
        return await self._answer(
            served, request.texts, request.pairs or (), partial(Classifying, request), watch
        )

    async def audit(self, name: str) -> Report:
        return await self._ask(name, "manual")

    async def reload(self, name: str) -> Report:
        return await self._ask(name, "reload")

    async def _answer(
        self,
        served: ServedModel,
        texts: Sequence[str],
        pairs: Sequence[str | None],
        plan: Callable[[Model], Work[Item]],
        watch: Watch | None,
    ) -> Answers[Item]:
        loaded, limits = served.require_ready(), served.settings
        if len(texts) > limits.max_texts:
            raise TooLargeError(
                f"a request may hold {limits.max_texts} texts, not {len(texts)}: send several"
            )
        loaded.scheduler.check_room(len(texts))
        large = _size([*texts, *filter(None, pairs)]) > INLINE_CHARACTERS
        self._last_request = time.monotonic()
        try:
            async with asyncio.timeout(limits.timeout):
                work = await _compute(large, plan, loaded.model)
                if watch:
                    watch(work.jobs)
                results = await asyncio.wrap_future(loaded.scheduler.submit(work.jobs))
        except TimeoutError:
            raise DeadlineError(f"no answer within {limits.timeout:g} s: send less text at once") from None
        self.metrics.tokens.labels(served.name, "input").inc(sum(len(job.row.ids) for job in work.jobs))
        if loaded.model.profile.task == "translation":
            self.metrics.tokens.labels(served.name, "output").inc(
                sum(len(written.ids) for written in results)
            )
        return Answers(served.name, loaded.model.digest, await _compute(large, work.answers, results))

    async def _ask(self, name: str, trigger: Literal["manual", "reload"]) -> Report:
        served = self.find(name)
        served.require_loaded()
        return await asyncio.wrap_future(served.request(trigger))

    def _is_busy(self) -> bool:
        recently = time.monotonic() - self._last_request < QUIET_SECONDS
        return recently or any(
            served.loaded and served.loaded.scheduler.busy for served in self.models.values()
        )


def _size(texts: Sequence[str]) -> int:
    try:
        return sum(len(text.encode()) + 1 for text in texts)
    except UnicodeEncodeError as error:
        raise InvalidInputError(
            f"a text has a lone surrogate at character {error.start}: send valid Unicode"
        ) from error


async def _compute(in_thread: bool, function: Callable[[Any], T], argument: Any) -> T:
    return await asyncio.to_thread(function, argument) if in_thread else function(argument)
