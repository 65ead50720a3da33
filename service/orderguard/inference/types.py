"""What passes between a task and its callers: options, requests and plans."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, SkipValidation, ValidationError

from orderguard.errors import InvalidInputError
from orderguard.inference.batching import Job
from orderguard.runtime.model import Model
from orderguard.types import TaskName

Answer = TypeVar("Answer")


class Options(BaseModel):
    """A task's options. Each field is also a field of its routes, a flag of its command and a Python keyword.

    A description is the help of all three. It and every error name an option in backticks.
    """

    model_config = ConfigDict(extra="forbid")


class Request(Options, Generic[Answer]):
    """Texts that each get one Answer. A task's own request also derives from that task's options."""

    model_config = ConfigDict(frozen=True)

    task: ClassVar[TaskName]
    texts: SkipValidation[Sequence[str]]
    model: str | None = None

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InvalidInputError(f"`{problem['loc'][0]}`: {problem['msg']}") from None

    @classmethod
    def of(cls, given: BaseModel, **fields: Any) -> Self:
        """A request with these fields, and for the rest, those of `given` that have the same names."""
        known = cls.model_fields
        return cls(**{name: value for name, value in vars(given).items() if name in known} | fields)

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


ProbeKind = Literal["labels", "ranking", "translation"]
"""What a probe expects: a label for each order, which order scores higher, or a translation of each."""
