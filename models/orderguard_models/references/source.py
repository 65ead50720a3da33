"""A checkpoint as a Model, run by its own library, so that it answers texts as a served one does."""

import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from orderguard.runtime.engine import Encoding, Engine, Trace, Traits
from orderguard.runtime.files import Files
from orderguard.runtime.model import Model
from orderguard.runtime.tokenizer import load_tokenizer
from orderguard.types import Floats
from orderguard_models.readers import Checkpoint


def source_model(checkpoint: Checkpoint, name: str, max_length: int) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        for file, content in checkpoint.tokenizer_files.items():
            Path(scratch, file).write_bytes(content)
        tokenizer = load_tokenizer(Files(Path(scratch)))
    return Model(
        name=name,
        kind="foreign",
        digest="",
        provider="CPUExecutionProvider",
        precision="fp32",
        profile=checkpoint.profile.limited_to(max_length),
        tokenizer=tokenizer,
        engine=SourceEngine(checkpoint),
    )


class SourceEngine(Engine):
    """Runs one row at a time, and each only once. `edit` changes a row first."""

    def __init__(
        self, checkpoint: Checkpoint, edit: Callable[[Encoding], Encoding] = lambda row: row
    ) -> None:
        self.traits = Traits(has_decoder=bool(checkpoint.profile.generation), cached=False)
        self._checkpoint, self._edit = checkpoint, edit
        self._output = cache(lambda ids, segments: checkpoint.logits(Encoding(ids, segments), ()))

    def run(self, rows: Sequence[Encoding]) -> list[Floats]:
        return [self._output(tuple(row.ids), tuple(row.segments or ())) for row in map(self._edit, rows)]

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        return [{"output": output} for output in self.run(rows)]

    def start(self) -> "SourceDecoding":
        return SourceDecoding(self._checkpoint)


class SourceDecoding:
    """A Decoding with no cache."""

    shortlist = rank = None

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._logits = checkpoint.logits
        self._rows: list[tuple[Encoding, list[int]]] = []

    def admit(self, rows: Sequence[Encoding]) -> None:
        self._rows += [(row, []) for row in rows]

    def reorder(self, rows: Sequence[int]) -> None:
        self._rows = [self._rows[row] for row in rows]

    def step(self, tokens: Sequence[int]) -> Floats:
        self._rows = [(row, [*fed, token]) for (row, fed), token in zip(self._rows, tokens, strict=True)]
        return np.stack([self._logits(row, fed)[-1] for row, fed in self._rows])

    def trace(self, tokens: Sequence[int]) -> Trace:
        return {"output": self.step(tokens)}
