"""Batching: which jobs share a run of the model, and one step of that work."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from orderguard.inference.search import GuidedSearch, Search, advance, require_finite
from orderguard.runtime.engine import Decoding, Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Generation
from orderguard.types import Floats

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Budget:
    """How much work a batch takes on one kind of device."""

    joining_tokens: int
    """The most tokens that one step encodes."""
    run_tokens: int
    """The most tokens of one run of the encoder, with its padding."""
    padding: dict[str, int]
    """Past this much padding, a second run is cheaper. Built graphs pad only inside attention."""
    rows: int
    """The most rows of a decoder."""
    cached_tokens: float
    """The most tokens of a decoder's cache, with every row as long as the longest."""


# A larger run outgrows a CPU's caches, and ONNX Runtime keeps the memory of its largest one.
# There, padding in a decoder's cache is never written, and so takes no memory.
CPU = Budget(1024, 400, {"built": 64, "foreign": 24}, 64, math.inf)
GPU = Budget(16384, 16384, {"built": 2048, "foreign": 1024}, 256, 16384)
MOST_PADDED = 4
"""How many times `joining_tokens` a batch may hold once padded, where it cannot be split by length."""
SHORTAGE = "%s ran out of memory on a batch of %d texts, and goes on with half of it"
REGROWTH = 1.001
"""A limit that was halved for lack of memory grows by this factor a step, since the shortage may pass."""


@dataclass(eq=False, slots=True)
class Job:
    """One input of the model. Its result is the encoder's output, or the Hypothesis that its search found."""

    encoding: Encoding
    search: Search | None = None
    postprocess: Callable[[Floats], Any] | None = None
    """Shrinks the encoder's output at once, so that a large request does not hold all of them."""
    options: str | None = None
    """All that `search` and `postprocess` make the result depend on. Without it, theirs is never reused."""
    abandoned: bool = False
    result: Any = None


class Batch(Protocol):
    @property
    def running(self) -> Sequence[Job]: ...

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        """Whether `job` may join the next step too. Always true for the first job of an empty batch."""

    def step(self, joining: Sequence[Job]) -> list[Job]:
        """Runs the model once for every job, and returns those that finished."""


def new_batch(model: Model) -> Batch:
    return DecoderBatch(model) if model.traits.has_decoder else EncoderBatch(model)


def run_jobs(model: Model, jobs: Sequence[Job], *, together: bool = False) -> list[Any]:
    """Runs jobs to their results on the calling thread. `together` forces them into one batch."""
    batch, waiting = new_batch(model), sorted(jobs, key=_length)[::-1]
    while waiting or batch.running:
        joining: list[Job] = []
        while waiting and (together or batch.has_room(joining, waiting[-1])):
            joining.append(waiting.pop())
        batch.step(joining)
    return [job.result for job in jobs]


def run_forced(
    model: Model,
    sources: Sequence[Encoding],
    targets: Sequence[Sequence[int]],
    read: Callable[[int, int, Floats], T],
    *,
    together: bool = False,
    rules: Sequence[Generation] | None = None,
) -> list[list[T]]:
    """Teacher forcing. Returns `read(index of the source, step, logits)` for each token of each target.

    `rules` gives each source its own start token.
    """
    rules = rules or [model.generation] * len(sources)
    readings: list[list[T]] = [[] for _ in sources]

    def choose(index: int, step: int, logits: Floats) -> int:
        readings[index][step:] = [read(index, step, logits)]  # A job may start again.
        return targets[index][step]

    jobs = [
        Job(source, GuidedSearch(rules[index], len(targets[index]), partial(choose, index)))
        for index, source in enumerate(sources)
    ]
    run_jobs(model, jobs, together=together)
    return readings


class EncoderBatch:
    running = ()

    def __init__(self, model: Model) -> None:
        self._model = model
        self._most_tokens: float = _budget(model).run_tokens

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        return _fits_encoder(self._model, joining, job)

    def step(self, joining: Sequence[Job]) -> list[Job]:
        self._most_tokens = min(self._most_tokens * REGROWTH, _budget(self._model).run_tokens)
        groups = list(_by_length(self._model, joining, self._most_tokens))
        while groups:
            group = groups.pop(0)
            try:
                outputs = self._model.engine.run([job.encoding for job in group])
            except MemoryError:
                if len(group) == 1:
                    raise
                log.warning(SHORTAGE, self._model.name, len(group))
                self._most_tokens = (len(group) - 1) * _length(group[-1]) / 2
                groups += group[: len(group) // 2], group[len(group) // 2 :]
                continue
            for job, output in zip(group, outputs, strict=True):
                require_finite(output)
                job.result = job.postprocess(output) if job.postprocess else output
        return list(joining)


class DecoderBatch:
    """Continuous batching: texts join at any step and leave when they end, so the batch stays full."""

    def __init__(self, model: Model, decoding: Decoding | None = None) -> None:
        self._model = model
        self._decoding = decoding or model.engine.start()
        self._searches: dict[Job, Search] = {}
        self._restarting: dict[Job, Search] = {}
        """The jobs that wait to start again: their search has a successor, or memory ran out."""
        self._most_tokens = _budget(model).cached_tokens

    @property
    def running(self) -> list[Job]:
        return [*self._searches, *self._restarting]

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        if self.running and not self._model.traits.continuous:
            return False
        return self._fits([*self._restarting, *joining], job)

    def admit(self, jobs: Sequence[Job]) -> None:
        """Encodes the jobs' sources in one run, and starts their searches."""
        self._decoding.admit([self._search(job).source or job.encoding for job in jobs])
        for job in jobs:
            self._searches[job] = self._search(job)
            self._searches[job].start()
            self._restarting.pop(job, None)

    def step(self, joining: Sequence[Job]) -> list[Job]:
        starting = list(joining)
        for job in self._restarting if self._model.traits.continuous or not self._searches else ():
            if not self._fits(starting, job):
                break
            starting.append(job)
        searches = self._searches | {job: self._search(job) for job in starting}
        try:
            finished = self._step(starting)
        except MemoryError:
            if len(searches) == 1:
                raise
            log.warning(SHORTAGE, self._model.name, len(searches))
            # A failed run may have spoilt the cache, so every job starts again, as the lower limit allows.
            rows = sum(search.size for search in searches.values())
            self._most_tokens = rows * self._longest(searches) / 2
            self._decoding, self._searches = self._model.engine.start(), {}
            self._restarting = searches | self._restarting
            return []
        self._most_tokens = min(self._most_tokens * REGROWTH, _budget(self._model).cached_tokens)
        return finished

    def _step(self, starting: Sequence[Job]) -> list[Job]:
        for group in _by_length(self._model, starting, _budget(self._model).run_tokens):
            self.admit(group)
        sizes = [len(search.beams) for search in self._searches.values()]
        all_parents = advance(self._decoding, list(self._searches.values()))
        kept, finished, first_row = [], [], 0
        for job, size, parents in zip(list(self._searches), sizes, all_parents, strict=True):
            if parents and not job.abandoned:
                kept += [first_row + row for row in parents]
            elif (search := self._searches.pop(job)).successor and not job.abandoned:
                self._restarting[job] = search.successor
            else:
                job.result = search.result
                finished.append(job)
            first_row += size
        if not self._searches:
            self._decoding = self._model.engine.start()
        elif kept != list(range(first_row)):
            self._decoding.reorder(kept)
        return finished

    def _search(self, job: Job) -> Search:
        assert job.search
        return self._restarting.get(job, job.search)

    def _fits(self, starting: Sequence[Job], job: Job) -> bool:
        if not (self._searches or starting):
            return True
        searches = self._searches | {new: self._search(new) for new in (*starting, job)}
        rows = sum(search.size for search in searches.values())
        return (
            rows <= _budget(self._model).rows
            and (self._most_tokens == math.inf or rows * self._longest(searches) <= self._most_tokens)
            and _fits_encoder(self._model, starting, job)
        )

    def _longest(self, jobs: Iterable[Job]) -> int:
        """The longest source, which its translation is likely to match, or the longest translation so far."""
        return max(*map(_length, jobs), *(len(search.beams[0]) for search in self._searches.values()))


def _budget(model: Model) -> Budget:
    return GPU if model.on_gpu else CPU


def _length(job: Job) -> int:
    return len(job.encoding.ids)


def _splits_by_length(model: Model) -> bool:
    """False for a decoder that can only start its rows together."""
    return not model.traits.has_decoder or model.traits.continuous


def _fits_encoder(model: Model, joining: Sequence[Job], job: Job) -> bool:
    if not joining or model.traits.depends_on_batch:
        return not joining
    lengths, budget = [*map(_length, joining), _length(job)], _budget(model).joining_tokens
    return sum(lengths) <= budget and (
        _splits_by_length(model) or len(lengths) * max(lengths) <= MOST_PADDED * budget
    )


def _by_length(model: Model, jobs: Sequence[Job], most_tokens: float) -> Iterator[list[Job]]:
    """Groups of jobs of similar length, each for one run of the encoder."""
    splits = _splits_by_length(model) and not model.traits.depends_on_batch
    most_padding = 0 if model.traits.depends_on_padding else _budget(model).padding[model.kind]
    group: list[Job] = []
    tokens = 0
    for job in sorted(jobs, key=_length):
        padded = len(group) * _length(job)
        if splits and (padded - tokens > most_padding or padded > most_tokens):
            yield group
            group, tokens = [], 0
        group.append(job)
        tokens += _length(job)
    if group:
        yield group
