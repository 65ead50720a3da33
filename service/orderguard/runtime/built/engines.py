"""The classifier and the translator."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from orderguard.runtime.built.packing import pack
from orderguard.runtime.engine import ClassifierEngine, Decoding, Row, Trace
from orderguard.runtime.sessions import Session
from orderguard.types import Floats

T = TypeVar("T")


def _trace(session: Session, rows: Sequence[Row], *, pooled: bool) -> list[Trace]:
    feeds = pack(rows)
    ends = np.cumsum(feeds["lengths"])[:-1]
    embedded, attended, output = session.run(feeds, ["embedded", "attended", "output"])
    parts = np.split(embedded, ends), np.split(attended, ends), output if pooled else np.split(output, ends)
    return [{"embedded": e, "attended": a, "output": o} for e, a, o in zip(*parts, strict=True)]


class BuiltClassifier:
    couples_rows = False

    def __init__(self, session: Session) -> None:
        self._session = session

    def classify(self, rows: Sequence[Row]) -> Floats:
        return np.asarray(self._session.run(pack(rows), ["output"])[0])

    def trace(self, rows: Sequence[Row]) -> list[Trace]:
        return _trace(self._session, rows, pooled=True)


class BuiltTranslator:
    couples_rows = False
    continuous = True

    def __init__(self, encoder: Session, start: Callable[[], Decoding]) -> None:
        self._encoder = encoder
        self._start = start

    def start(self) -> Decoding:
        return self._start()

    def trace(self, rows: Sequence[Row]) -> list[Trace]:
        return _trace(self._encoder, rows, pooled=False)

    def trace_uncached(self, rows: Sequence[Row], targets: Sequence[Sequence[int]]) -> None:
        return None


class Unpadded:
    """Runs a traced int8 graph on rows of one length at a time.

    Padding changes its attention sums in the last bit, which rounding to int8 would magnify.
    """

    couples_rows = False

    def __init__(self, engine: ClassifierEngine) -> None:
        self._engine = engine

    def classify(self, rows: Sequence[Row]) -> Floats:
        return np.array(self._by_length(rows, lambda group: list(self._engine.classify(group))))

    def trace(self, rows: Sequence[Row]) -> list[Trace]:
        return self._by_length(rows, self._engine.trace)

    @staticmethod
    def _by_length(rows: Sequence[Row], run: Callable[[list[Row]], list[T]]) -> list[T]:
        groups: dict[int, list[int]] = {}
        for index, row in enumerate(rows):
            groups.setdefault(len(row.ids), []).append(index)
        results: dict[int, T] = {}
        for group in groups.values():
            bare = [Row(rows[index].ids, rows[index].segments) for index in group]
            results.update(zip(group, run(bare), strict=True))
        return [results[index] for index in range(len(rows))]
