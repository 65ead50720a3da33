"""The Service: limits, queues and admission around the tasks. Every protocol and command uses it."""

import asyncio
import time
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

from orderguard.audit.report import Report
from orderguard.errors import (
    InvalidInputError,
    InvalidTextError,
    OrderguardError,
    TooLargeError,
    UnavailableError,
    UnknownModelError,
)
from orderguard.inference.tasks import task_of
from orderguard.inference.types import Answer, Request
from orderguard.runtime import device_health
from orderguard.runtime.model import Model
from orderguard.runtime.sessions import choose_device
from orderguard.serving import streaming
from orderguard.serving.executor import compute, deadline, in_thread
from orderguard.serving.monitor import Monitor
from orderguard.serving.planning import run_in_parts
from orderguard.serving.pool import Pool
from orderguard.serving.recent import predicted_labels
from orderguard.serving.results import ResultCache
from orderguard.serving.served import Resources, ServedModel
from orderguard.serving.streaming import Item, Progress, Submit
from orderguard.serving.swaps import SwapOptions
from orderguard.settings import ModelSettings, Settings

QUIET_SECONDS = 0.5
STUCK_SECONDS = 300


@dataclass(frozen=True)
class Answers(Generic[Answer]):
    """One item for each text, in order, and the model that gave them."""

    model: str
    digest: str
    items: list[Answer]
    input_tokens: int


class Service(Monitor[ServedModel]):
    def __init__(self, settings: Settings) -> None:
        self._last_request = -QUIET_SECONDS
        device = choose_device(settings.device, settings.threads)
        # Workers that each take a batch beat threads that share one. The other cores help them all.
        workers = min(settings.workers or device.threads // 2 + 1, device.threads)
        self.threads = device.threads
        results = ResultCache(settings.result_cache)
        self._resources = Resources(
            device=replace(device, threads=device.threads - workers + 1, lends_cores=True),
            pool=Pool(workers, device.threads),
            results=results,
            cache_dir=settings.cache_dir,
            is_busy=self._is_busy,
        )
        super().__init__(settings)
        self.metrics.cached_bytes.set_function(lambda: results.size)

    def _make(self, name: str, settings: ModelSettings) -> ServedModel:
        return ServedModel(name, settings, self._resources, self.metrics)

    @property
    def opened(self) -> list[Model]:
        """The models that have loaded so far."""
        return [served.model for served in self.models.values() if served.model]

    @property
    def live(self) -> bool:
        schedulers = [served.loaded.scheduler for served in self.models.values() if served.loaded]
        stuck = any(scheduler.longest_step_seconds >= STUCK_SECONDS for scheduler in schedulers)
        return not (stuck or device_health.any_lost())

    @property
    def ready(self) -> bool:
        models = self.models.values()
        enough = all if self.settings.unready_on_block else any
        admitted = all(served.admitted for served in models)
        able = not (self.draining or device_health.any_lost())
        return admitted and able and enough(served.state == "ready" for served in models)

    def choose(self, request: Request[Any]) -> ServedModel:
        """The model that the request names, or the only one that fits it."""
        if request.model is not None:
            served = self.find(request.model)
            if served.model and (task := served.model.profile.task) != request.task:
                raise InvalidInputError(f"{served.name} is a {task} model, not one for {request.task}")
            return served
        self.require_all_opened()
        able = [model for model in self.opened if model.profile.task == request.task]
        fitting = list(filter(request.fits, able))
        if len(fitting) == 1:
            return self.find(fitting[0].name)
        if fitting:
            raise InvalidInputError(f"set `model` to one of: {', '.join(model.name for model in fitting)}")
        if able:
            raise InvalidInputError(request.explain_misfit(able))
        raise UnknownModelError(f"no {request.task} model is served")

    async def answer(self, request: Request[Answer]) -> Answers[Answer]:
        """The answers of one model, or of several if each text's language picks its own."""
        models = self.models  # New settings may replace them meanwhile.
        opened = [served.model for served in models.values() if served.model]
        able = [model for model in opened if model.profile.task == request.task]
        able = [model for model in able if request.model in (None, model.name)]
        if not request.needs_routing(able):
            return await self._answer(request)
        if request.model is None:
            self.require_all_opened()
        _check_count(request, min(models[model.name].settings.max_texts for model in able))
        parts: list[Answers[Answer]] = []
        items: dict[int, Answer] = {}
        async with deadline(max(models[model.name].settings.timeout for model in able)):
            for indices, part in await in_thread(request.route, able):
                try:
                    parts.append(await self._answer(part))
                except InvalidTextError as error:
                    raise type(error)(indices[error.index], error.fault) from error
                items.update(zip(indices, parts[-1].items, strict=True))
        return Answers(
            ",".join(part.model for part in parts),
            ",".join(part.digest for part in parts),
            [items[index] for index in range(len(items))],
            sum(part.input_tokens for part in parts),
        )

    async def _answer(self, request: Request[Answer]) -> Answers[Answer]:
        served = self.choose(request)
        loaded, limits, count = served.require_ready(), served.settings, len(request.texts)
        _check_count(request, limits.max_texts)
        loaded.scheduler.check_room(count)
        _check_unicode(request.all_texts)
        self._last_request = time.monotonic()
        async with deadline(limits.timeout):
            plan = await compute(task_of(loaded.model.profile).plan, loaded.model, request, limits)
            results, tokens = await run_in_parts(plan.lazy_jobs, loaded, limits.max_texts)
            items = await compute(plan.answers, results)
        self.metrics.tokens.labels(served.name, "input").inc(tokens)
        if loaded.model.traits.has_decoder:
            self.metrics.tokens.labels(served.name, "output").inc(sum(len(result.ids) for result in results))
        self.metrics.truncated.labels(served.name).inc(sum(getattr(item, "truncated", 0) for item in items))
        for label, count in Counter(predicted_labels(loaded.model, request, items)).items():
            self.metrics.predictions.labels(served.name, label).inc(count)
        loaded.recent.draw_from(request, items)
        return Answers(served.name, loaded.model.digest, items, tokens)

    def stream(
        self,
        request: Request[Answer],
        items: Iterable[Item],
        submit: Submit,
        progress: Progress | None = None,
    ) -> Generator[Answer | OrderguardError, None, None]:
        """Each item's answer or error, in order, with `request`'s options. Call it off the event loop.

        It first answers `request` itself, so that a wrong option is raised now, and not given to every item.
        """

        async def answer(part: Request[Answer]) -> list[Answer]:
            return (await self.answer(part)).items

        submit(answer(request)).result()
        return streaming.in_chunks(items, partial(streaming.answer_each, answer, request), submit, progress)

    async def reload(self, name: str, options: SwapOptions) -> Report:
        (served := self.find(name)).require_loaded()
        return await asyncio.wrap_future(served.request("reload", options))

    def require_all_opened(self) -> None:
        """A request that names no model must wait, since one that is still loading may fit it too."""
        if len(self.opened) < len(self.models):
            raise UnavailableError("models are still loading: retry shortly, or set `model`")

    def _is_busy(self) -> bool:
        recently = time.monotonic() - self._last_request < QUIET_SECONDS
        return recently or any(
            served.loaded and served.loaded.scheduler.busy for served in self.models.values()
        )


def _check_count(request: Request[Any], most: int) -> None:
    if len(request.texts) > most:
        raise TooLargeError(f"a request may hold {most} texts, not {len(request.texts)}: send several")


def _check_unicode(texts: Sequence[str]) -> None:
    try:
        for text in set(texts):  # A re-ranker's query stands once for each text.
            text.encode()
    except UnicodeEncodeError as error:
        raise InvalidInputError(
            f"a text has a lone surrogate at character {error.start}: send valid Unicode"
        ) from error
