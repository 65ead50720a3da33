"""The classifier and the translator."""

from collections.abc import Callable, Sequence

import numpy as np

from orderguard.runtime.built.packing import pack
from orderguard.runtime.engine import Decoding, Encoding, Trace
from orderguard.runtime.sessions import Session
from orderguard.types import Floats


def _trace(session: Session, rows: Sequence[Encoding], *, pooled: bool) -> list[Trace]:
    feeds = pack(rows)
    ends = np.cumsum(feeds["lengths"])[:-1]
    embedded, attended, output = session.run(feeds, ["embedded", "attended", "output"])
    parts = np.split(embedded, ends), np.split(attended, ends), output if pooled else np.split(output, ends)
    return [{"embedded": e, "attended": a, "output": o} for e, a, o in zip(*parts, strict=True)]


class BuiltClassifier:
    depends_on_batch = False

    def __init__(self, encoder: Session) -> None:
        self.encoder = encoder

    def classify(self, rows: Sequence[Encoding]) -> Floats:
        return np.asarray(self.encoder.run(pack(rows), ["output"])[0])

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        return _trace(self.encoder, rows, pooled=True)


class BuiltTranslator:
    depends_on_batch = False
    continuous = True

    def __init__(self, encoder: Session, start: Callable[[], Decoding]) -> None:
        self.encoder = encoder
        self._start = start

    def start(self) -> Decoding:
        return self._start()

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        return _trace(self.encoder, rows, pooled=False)

    def trace_uncached(self, rows: Sequence[Encoding], targets: Sequence[Sequence[int]]) -> None:
        return None
