"""The Task protocol, which says how each kind of model is opened and answers, and the table of tasks."""

from typing import Any, Protocol

from orderguard.errors import ModelError
from orderguard.inference.batching import run_jobs
from orderguard.inference.classification import ClassificationTask
from orderguard.inference.embedding import EmbeddingTask
from orderguard.inference.tagging import TaggingTask
from orderguard.inference.translation import TranslationTask
from orderguard.inference.types import Answer, Plan, Request
from orderguard.runtime.config import Config
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.types import TaskName


class Task(Protocol):
    auto_class: str
    """The transformers class that loads its checkpoints."""
    takes_pairs: bool
    """Whether the model can read two texts as one input."""

    def is_declared(self, config: Config) -> bool:
        """Whether a checkpoint says that it is for this task."""

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile: ...

    def check_graphs(self, model: Model) -> None:
        """Raises ModelError if a foreign export does not give what this task needs."""

    def plan(self, model: Model, request: Any, limits: ModelOptions) -> Plan[Any]:
        """Checks a request's options. Work that grows with its texts is left to the Plan's generator."""


TASKS: dict[TaskName, Task] = {
    "classification": ClassificationTask(),
    "tagging": TaggingTask(),
    "embedding": EmbeddingTask(),
    "translation": TranslationTask(),
}


def task_of(profile: Profile) -> Task:
    return TASKS[profile.task]


def answer(model: Model, request: Request[Answer], limits: ModelOptions | None = None) -> list[Answer]:
    """Answers a request on this thread, with no queue."""
    plan = task_of(model.profile).plan(model, request, limits or ModelOptions())
    return plan.answers(run_jobs(model, plan.jobs))


def declared_task(config: Config) -> Task:
    """The first task that claims a checkpoint. One that names no head at all is a classifier."""
    if task := next((task for task in TASKS.values() if task.is_declared(config)), None):
        return task
    if not config.head:
        return TASKS["classification"]
    advice = ". To embed with it, set `pooling`" if config.is_language_model else ""
    raise ModelError(
        f"the model is a {config.head}, which is not served: config.json must name a head for one of "
        f"{', '.join(TASKS)}{advice}"
    )
