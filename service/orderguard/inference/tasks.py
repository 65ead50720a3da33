"""The Task protocol, which holds all that differs between kinds of model, and the table of tasks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from orderguard.errors import ModelError
from orderguard.inference.classification import ClassificationTask
from orderguard.inference.embedding import EmbeddingTask
from orderguard.inference.tagging import TaggingTask
from orderguard.inference.translation import TranslationTask
from orderguard.inference.types import Change, Plan, Probing
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.tables.reading import TableRow
from orderguard.types import Floats, TaskName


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

    def probing(self, profile: Profile) -> Probing:
        """Which probes fit the model, and how to read their scores."""

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        """The model's input for a probe's text. `second` is the probe's pair, or its target."""

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        """Why the model cannot score this probe, if it cannot."""

    def score_probes(self, model: Model, probes: Sequence[tuple[str, str | None]]) -> Floats:
        """One row of scores for each probe: a logit for each label, or a single score."""

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        """For each two orders of the same tokens, how their answers differ."""

    def comparable(self, profile: Profile, output: Floats) -> Floats:
        """What is compared with the source model, from the network's output for one text."""

    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        """Reads and checks the table that `export --eval` scores the model on."""

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        """The model's score on the examples and its agreement with the source, in words."""


TASKS: dict[TaskName, Task] = {
    "classification": ClassificationTask(),
    "tagging": TaggingTask(),
    "embedding": EmbeddingTask(),
    "translation": TranslationTask(),
}


def task_of(profile: Profile) -> Task:
    return TASKS[profile.task]


def declared_task(config: Config) -> Task:
    """The first task that claims a checkpoint. One that names no head at all is a classifier."""
    if task := next((task for task in TASKS.values() if task.is_declared(config)), None):
        return task
    if not config.head:
        return TASKS["classification"]
    raise ModelError(
        f"the model is a {config.head}, which is not served: config.json must name a head for one of "
        f"{', '.join(TASKS)}"
    )
