"""The Service: limits, queues and admission around the tasks. Every protocol and command uses it."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from orderguard.audit.report import Report
from orderguard.errors import (
    DeadlineError,
    InvalidInputError,
    InvalidTextError,
    TooLargeError,
    UnavailableError,
    UnknownModelError,
)
from orderguard.inference.batching import Job
from orderguard.inference.tasks import task_of
from orderguard.inference.types import Answer, Request
from orderguard.runtime.model import Model
from orderguard.runtime.sessions import choose_device
from orderguard.serving.metrics import Metrics
from orderguard.serving.served import Resources, ServedModel, SwapOptions
from orderguard.serving.status import ModelStatus
from orderguard.settings import Settings

T = TypeVar("T")
Watch = Callable[[Sequence[Job]], None]
"""A function that is shown a request's jobs before they run, to follow their progress."""

INLINE_CHARACTERS = 2000
"""The most text that is tokenised on the event loop, where that is quicker than handing it to a thread."""
QUIET_SECONDS = 0.5
STUCK_SECONDS = 300

chosen_model: ContextVar[str] = ContextVar("chosen_model", default="")
"""The served model that the current request turned out to be for."""


@dataclass(frozen=True)
class Answers(Generic[Answer]):
    """One item for each text, in order, and the model that gave them."""

    model: str
    digest: str
    items: list[Answer]
    input_tokens: int


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.draining = False
        self.metrics = Metrics(self.statuses)
        self._last_request = -QUIET_SECONDS
        device = choose_device(settings.device, settings.threads)
        # Workers that each take a batch beat threads that share one. The other cores help them all.
        workers = min(settings.workers or device.threads // 2 + 1, device.threads)
        self._resources = Resources(
            device=replace(device, threads=device.threads - workers + 1),
            workers=workers,
            cache_dir=settings.cache_dir,
            metrics=self.metrics,
            is_busy=self._is_busy,
        )
        self.models = {name: ServedModel(name, own, self._resources) for name, own in settings.models.items()}

    def start(self) -> None:
        """Starts loading in the background. Each model's `started` says when it has been audited."""
        for served in self.models.values():
            served.start()

    def stop(self) -> None:
        self._resources.stopping.set()
        for served in self.models.values():
            served.join()

    def statuses(self) -> list[ModelStatus]:
        return [served.status() for served in self.models.values()]

    @property
    def opened(self) -> list[Model]:
        """The models that have loaded so far."""
        return [served.model for served in self.models.values() if served.model]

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

    def choose(self, request: Request[Any]) -> ServedModel:
        """The model that the request names, or the only one that fits it."""
        if request.model is not None:
            served = self.find(request.model)
            if served.model and (task := served.model.profile.task) != request.task:
                raise InvalidInputError(f"{served.name} is a {task} model, not one for {request.task}")
            return served
        able = [model for model in self.opened if model.profile.task == request.task]
        fitting = list(filter(request.fits, able))
        if len(fitting) == 1:
            return self.find(fitting[0].name)
        if fitting:
            raise InvalidInputError(f"set `model` to one of: {', '.join(model.name for model in fitting)}")
        if len(self.opened) < len(self.models):
            raise UnavailableError("models are still loading: retry shortly")
        if able:
            raise InvalidInputError(request.explain_misfit(able))
        raise UnknownModelError(f"no {request.task} model is served")

    async def answer(self, request: Request[Answer], watch: Watch | None = None) -> Answers[Answer]:
        """The answers of one model, or of several if each text's language picks its own."""
        able = [model for model in self.opened if model.profile.task == request.task]
        able = [model for model in able if request.model in (None, model.name)]
        if not request.needs_routing(able):
            return await self._answer(request, watch)
        _check_count(request, min(self.models[model.name].settings.max_texts for model in able))
        parts: list[Answers[Answer]] = []
        items: dict[int, Answer] = {}
        for indices, part in await asyncio.to_thread(request.route, able):
            try:
                parts.append(await self._answer(part, watch))
            except InvalidTextError as error:
                raise type(error)(indices[error.index], error.fault) from error
            items.update(zip(indices, parts[-1].items, strict=True))
        return Answers(
            ",".join(part.model for part in parts),
            ",".join(part.digest for part in parts),
            [items[index] for index in range(len(items))],
            sum(part.input_tokens for part in parts),
        )

    async def _answer(self, request: Request[Answer], watch: Watch | None) -> Answers[Answer]:
        served = self.choose(request)
        loaded, limits, count = served.require_ready(), served.settings, len(request.texts)
        _check_count(request, limits.max_texts)
        loaded.scheduler.check_room(count)
        large = _size(request.all_texts) > INLINE_CHARACTERS
        self._last_request = time.monotonic()
        try:
            async with asyncio.timeout(limits.timeout):
                plan = await _compute(
                    large, task_of(loaded.model.profile).plan, loaded.model, request, limits
                )
                await _compute(large, lambda: plan.jobs)
                if watch:
                    watch(plan.jobs)
                results = await asyncio.wrap_future(loaded.scheduler.submit(plan.jobs))
        except TimeoutError:
            raise DeadlineError(f"no answer within {limits.timeout:g} s: send less text at once") from None
        tokens = sum(len(job.encoding.ids) for job in plan.jobs)
        self.metrics.tokens.labels(served.name, "input").inc(tokens)
        if loaded.model.has_decoder:
            self.metrics.tokens.labels(served.name, "output").inc(sum(len(result.ids) for result in results))
        items = await _compute(large, plan.answers, results)
        self.metrics.truncated.labels(served.name).inc(sum(getattr(item, "truncated", 0) for item in items))
        return Answers(served.name, loaded.model.digest, items, tokens)

    async def audit(self, name: str) -> Report:
        (served := self.find(name)).require_loaded()
        return await asyncio.wrap_future(served.request("manual"))

    async def reload(self, name: str, options: SwapOptions) -> Report:
        (served := self.find(name)).require_loaded()
        return await asyncio.wrap_future(served.request("reload", options))

    def _is_busy(self) -> bool:
        recently = time.monotonic() - self._last_request < QUIET_SECONDS
        return recently or any(
            served.loaded and served.loaded.scheduler.busy for served in self.models.values()
        )


def _check_count(request: Request[Any], most: int) -> None:
    if len(request.texts) > most:
        raise TooLargeError(f"a request may hold {most} texts, not {len(request.texts)}: send several")


def _size(texts: Sequence[str]) -> int:
    try:
        return sum(len(text.encode()) + 1 for text in texts)
    except UnicodeEncodeError as error:
        raise InvalidInputError(
            f"a text has a lone surrogate at character {error.start}: send valid Unicode"
        ) from error


async def _compute(in_thread: bool, function: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.to_thread(function, *arguments) if in_thread else function(*arguments)
