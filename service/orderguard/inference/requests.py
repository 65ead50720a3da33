"""What every task's request has, and the plan that a task makes of one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from orderguard.inference.batching import Job
from orderguard.runtime.model import Model
from orderguard.types import TaskName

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


@dataclass(frozen=True)
class Plan(Generic[Answer]):
    """The jobs that a request needs, and the function from their results to one answer for each text."""

    jobs: list[Job]
    answers: Callable[[Sequence[Any]], list[Answer]]
