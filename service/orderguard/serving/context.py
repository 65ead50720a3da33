"""What the server notes about a request while it answers it, for metrics, logs and traces."""

import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from orderguard.inference.batching import Job


class Phase(NamedTuple):
    """A part of a request's time, by `time.monotonic`."""

    name: str
    start: float
    end: float
    counts: dict[str, int]


@dataclass
class RequestContext:
    id: str = ""
    began: float = field(default_factory=time.monotonic)
    model: str = ""
    """The served model that the request turned out to be for."""
    is_large: bool = False
    """Whether its work would hold up the event loop."""
    jobs: list[Job] | None = None
    """A caller that follows its progress gives a list, which gets all the jobs before any of them runs."""
    phases: list[Phase] = field(default_factory=list)

    def record(self, name: str, start: float, end: float | None = None, **counts: int) -> None:
        self.phases.append(Phase(name, start, end or time.monotonic(), counts))


current_request: ContextVar[RequestContext] = ContextVar("current_request")


def request_context() -> RequestContext:
    """The current request's. A call from Python gets one that nobody reads."""
    return current_request.get(None) or RequestContext()
