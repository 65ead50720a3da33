"""What a user may choose about a run. Whatever is left out is sized to the data."""

import math
from typing import Any, Self

from pydantic import Field, PositiveInt, ValidationError

from orderguard.errors import InvalidInputError, first_problem
from orderguard.runtime.profile import Record
from orderguard_models.networks import PositionKind, Shape
from orderguard_models.networks.saved import TrainedTask
from orderguard_models.training.fit import Schedule
from orderguard_models.training.vocabulary import SMALLEST_VOCABULARY

LARGE_TABLE = 20_000
DEFAULT_LENGTH_LIMIT = 1024
MIN_STEPS, MIN_TUNING_STEPS = 1200, 200
LEARNING_RATE, TUNING_RATE = 2e-3, 5e-4
HAS_DECODER: dict[TrainedTask, bool] = {"classification": False, "translation": True}


class Options(Record):
    task: TrainedTask
    positions: PositionKind = "learned"
    seed: int = Field(default=0, ge=0, lt=2**32)
    held_out: float | None = Field(default=None, gt=0, le=0.5)
    vocabulary: int = Field(default=8000, ge=SMALLEST_VOCABULARY)
    max_length: int | None = Field(default=None, ge=8, le=8192)
    width: PositiveInt | None = None
    heads: PositiveInt = 4
    layers: PositiveInt | None = None
    dropout: float = Field(default=0.1, ge=0, le=0.9)
    epochs: PositiveInt | None = None
    batch_tokens: PositiveInt | None = None
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    source_language: str | None = None
    target_language: str | None = None
    beam_size: int = Field(default=1, ge=1, le=8)

    @classmethod
    def of(cls, **given: Any) -> Self:
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            flag = str(problem["loc"][0]).replace("_", "-")
            raise InvalidInputError(f"--{flag}: {problem['msg']}") from error

    @property
    def has_decoder(self) -> bool:
        return HAS_DECODER[self.task]

    def check_tunable(self) -> None:
        """Refuses the options that only apply to a new network."""
        if self.has_decoder:
            raise InvalidInputError("--from fine-tunes a classifier, and no translator")
        for name in ("positions", "vocabulary", "width", "heads", "layers", "dropout"):
            if getattr(self, name) != type(self).model_fields[name].default:
                raise InvalidInputError(f"--{name} is for a new network, and --from keeps the checkpoint's")

    def held_out_share(self, rows: int) -> float:
        return self.held_out or max(0.02, min(0.1, 2000 / rows))

    def length_limit(self, longest: int) -> int:
        return self.max_length or min(DEFAULT_LENGTH_LIMIT, 128 * math.ceil(longest / 128))

    def shape(self, *, rows: int, vocabulary: int, max_length: int) -> Shape:
        large = self.has_decoder and rows >= LARGE_TABLE
        width = self.width or (192 if large else 64)
        try:
            return Shape(
                positions=self.positions,
                width=width,
                heads=self.heads,
                layers=self.layers or (3 if large else 2),
                feedforward=4 * width,
                vocabulary=vocabulary,
                max_length=max_length,
                dropout=self.dropout,
            )
        except ValidationError as error:
            raise InvalidInputError(first_problem(error)) from error

    def schedule(self, *, tokens: int, tuning: bool = False) -> Schedule:
        """The schedule. A small table gets small batches and more epochs, so that it has enough steps."""
        batch_tokens = self.batch_tokens or min(2048, max(256, tokens // 100))
        epochs, steps, rate = (2, MIN_TUNING_STEPS, TUNING_RATE) if tuning else (10, MIN_STEPS, LEARNING_RATE)
        return Schedule(
            epochs=self.epochs or min(40, max(epochs, math.ceil(steps * batch_tokens / tokens))),
            batch_tokens=batch_tokens,
            learning_rate=self.learning_rate or rate,
            seed=self.seed,
        )
