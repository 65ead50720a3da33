"""The models of one process and their audits: all that `serve` and `watch` have in common."""

import asyncio
from abc import ABC, abstractmethod
from typing import Generic
from weakref import WeakSet

from typing_extensions import TypeVar

from orderguard.audit.report import Report
from orderguard.errors import UnknownModelError
from orderguard.serving.audited import AuditedModel
from orderguard.serving.context import request_context
from orderguard.serving.metrics import Metrics
from orderguard.serving.status import ModelStatus
from orderguard.settings import ModelOptions, ModelSettings, Settings

Audited = TypeVar("Audited", bound=AuditedModel, default=AuditedModel, covariant=True)


class Monitor(ABC, Generic[Audited]):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.draining = False
        self.metrics = Metrics(self.statuses)
        self._made: WeakSet[Audited] = WeakSet()
        self.models = {name: self.new_model(name, own) for name, own in settings.models.items()}
        """Replaced whole when the settings change, so other threads can read it freely."""

    @abstractmethod
    def _make(self, name: str, settings: ModelSettings) -> Audited: ...

    @property
    @abstractmethod
    def ready(self) -> bool: ...

    @property
    def live(self) -> bool:
        return True

    def new_model(self, name: str, settings: ModelSettings) -> Audited:
        """A model that stops with the others. Callers see it once it is in `models`."""
        self._made.add(audited := self._make(name, settings))
        return audited

    def start(self) -> None:
        """Starts loading in the background. Each model's `started` says when it has been audited."""
        for audited in self.models.values():
            audited.start()

    def stop(self) -> None:
        for audited in list(self._made):
            audited.stop()
        for audited in list(self._made):
            audited.join()

    def statuses(self) -> list[ModelStatus]:
        return [audited.status() for audited in self.models.values()]

    @property
    def limits(self) -> list[ModelOptions]:
        """Every model's, and the server's own."""
        return [self.settings, *(audited.settings for audited in self.models.values())]

    @property
    def longest_timeout(self) -> float:
        return max(limits.timeout for limits in self.limits)

    @property
    def failure(self) -> BaseException | None:
        """Why a model could not be loaded, if one could not."""
        outcomes = (each.started.exception() for each in self.models.values() if each.started.done())
        return next(filter(None, outcomes), None)

    def find(self, name: str) -> Audited:
        if not (audited := self.models.get(name)):
            raise UnknownModelError(
                f"no model is called {name[:80]!r}; these are served: {', '.join(self.models)}"
            )
        request_context().model = name
        return audited

    async def audit(self, name: str) -> Report:
        audited = self.find(name)
        if not audited.started.done() or audited.started.exception():
            audited.require_report()
        return await asyncio.wrap_future(audited.request("manual"))
