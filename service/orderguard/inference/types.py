"""What passes between a task and its callers: requests, plans, and the description of its probes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from orderguard.inference.batching import Job
from orderguard.runtime.model import Model
from orderguard.types import Precision, TaskName

Answer = TypeVar("Answer")


@dataclass(frozen=True, kw_only=True)
class Request(Generic[Answer]):
    """Texts that each get one Answer. A task's own request adds its options."""

    task: ClassVar[TaskName]
    texts: Sequence[str]
    model: str | None = None

    @property
    def all_texts(self) -> Sequence[str]:
        """Every string that will be tokenised."""
        return self.texts

    def fits(self, model: Model) -> bool:
        """Whether this model, which has the right task, can take the request's options."""
        return True

    def explain_misfit(self, models: Sequence[Model]) -> str:
        """The error's message when none of the task's models fits."""
        return f"none of these fits the request: {', '.join(model.name for model in models)}"

    def needs_routing(self, models: Sequence[Model]) -> bool:
        """Whether the texts must be read to know which of these models takes each, and how."""
        return False

    def route(self, models: Sequence[Model]) -> list[tuple[list[int], Self]]:
        """A request for each model that takes some of the texts, with the indices of those."""
        return [(list(range(len(self.texts))), self)]


@dataclass(frozen=True)
class Plan(Generic[Answer]):
    """The jobs that a request needs, and the function from their results to one answer for each text.

    A task splits and tokenises inside `lazy_jobs`, a generator, and keeps no job or encoding for `answers`.
    A server can then plan a large request a part at a time, in turn with others, and drop the rest.
    """

    lazy_jobs: Iterable[Job]
    answers: Callable[[Sequence[Any]], list[Answer]]
    """Takes the results in the order of the jobs, once all have run."""

    @cached_property
    def jobs(self) -> list[Job]:
        """All the jobs at once."""
        return list(self.lazy_jobs)


@dataclass(frozen=True, order=True)
class Change:
    """What shuffling one text did to its answer."""

    changed: bool
    """Whether the answer is another one, by more than noise."""
    size: float
    """How far it moved, in the task's own measure."""
    effect: str


ProbeKind = Literal["labels", "ranking", "translation"]
"""What a probe expects: a label for each order, which order scores higher, or a translation of each."""


@dataclass(frozen=True, kw_only=True)
class Probing:
    """What a task tells the audit about its paired-order probes."""

    kind: ProbeKind
    builtin: tuple[str, ...]
    """The built-in sets to try, in order."""
    builtin_scope: str = ""
    """The models that those sets are for, to say when none fits."""
    labels: tuple[str, ...] = ()
    noise: Mapping[Precision, float]
    """How far apart rounding alone can put the scores of two orders."""
    answer: str
    """What the report calls the model's answer."""
