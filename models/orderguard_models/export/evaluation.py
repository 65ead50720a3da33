"""`export --eval`: the task's own score on a user's table, and agreement with the source."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import track

from orderguard.errors import InvalidInputError, InvalidTextError
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.types import Floats
from orderguard_models.export.scores import SCORES
from orderguard_models.readers import Checkpoint


class Evaluation:
    def __init__(self, path: Path, checkpoint: Checkpoint, target: str | None) -> None:
        """Reads the table at once, so that a mistake in it costs no export."""
        self._path, self._checkpoint, self._target = path, checkpoint, target
        self._rows = SCORES[checkpoint.profile.task].read_examples(path, checkpoint.profile)

    def summary(self, model: Model) -> str:
        try:
            scores = SCORES[model.profile.task].evaluate(model, self._rows, self._source, self._target)
        except InvalidTextError as error:
            raise InvalidInputError(
                f"{self._path}, line {self._rows[error.index].line} {error.fault}"
            ) from error
        return f"{self._path}, {len(self._rows)} rows, {model.precision}: {scores}"

    def _source(self, inputs: Sequence[tuple[Encoding, Sequence[int]]]) -> Iterator[Floats]:
        for encoding, decoder_ids in track(
            inputs, "running the source", console=Console(stderr=True), transient=True
        ):
            yield self._checkpoint.logits(encoding, decoder_ids)
