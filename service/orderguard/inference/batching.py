"""Batching: which jobs share a run of the model, and one step of that work."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from orderguard.inference.search import GuidedSearch, Search, advance, require_finite
from orderguard.runtime.engine import Decoding, Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Generation
from orderguard.types import Floats

T = TypeVar("T")

ENCODER_TOKENS = {"cpu": 1024, "gpu": 16384}
DECODER_ROWS = {"cpu": 64, "gpu": 256}
# Past this much padding, a second run is cheaper. Built graphs pad only inside attention.
PADDING_TOKENS = {"built": 64, "foreign": 24}
# A larger run outgrows a CPU's caches, and ONNX Runtime keeps the memory of its largest one.
RUN_TOKENS = 400
MOST_PADDED = 4
"""How many times the budget of tokens a batch may hold once padded, where it cannot be split by length."""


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
    return DecoderBatch(model) if model.has_decoder else EncoderBatch(model)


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
        readings[index].append(read(index, step, logits))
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

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        return _fits_encoder(self._model, joining, job)

    def step(self, joining: Sequence[Job]) -> list[Job]:
        for group in _by_length(self._model, joining):
            for job, output in zip(
                group, self._model.encoder.run([job.encoding for job in group]), strict=True
            ):
                require_finite(output)
                job.result = job.postprocess(output) if job.postprocess else output
        return list(joining)


class DecoderBatch:
    """Continuous batching: texts join at any step and leave when they end, so the batch stays full."""

    def __init__(self, model: Model, decoding: Decoding | None = None) -> None:
        self._model = model
        self._decoding = decoding or model.translator.start()
        self._searches: dict[Job, Search] = {}
        self._restarting: dict[Job, Search] = {}

    @property
    def running(self) -> list[Job]:
        return [*self._searches, *self._restarting]

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        if self.running and not self._model.translator.continuous:
            return False
        searches = [
            *self._searches.values(),
            *self._restarting.values(),
            *(new.search for new in (*joining, job)),
        ]
        sizes = [search.size for search in searches if search]
        fits = len(sizes) == 1 or sum(sizes) <= DECODER_ROWS[_hardware(self._model)]
        return fits and _fits_encoder(self._model, joining, job)

    def admit(self, jobs: Sequence[Job]) -> None:
        """Encodes the jobs' sources in one run, and starts their searches."""
        self._decoding.admit([job.encoding for job in jobs])
        for job in jobs:
            assert job.search
            self._searches[job] = self._restarting.pop(job, job.search)
            self._searches[job].start()

    def step(self, joining: Sequence[Job]) -> list[Job]:
        for group in _by_length(self._model, [*joining, *self._due_to_restart()]):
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
            self._decoding = self._model.translator.start()
        elif kept != list(range(first_row)):
            self._decoding.reorder(kept)
        return finished

    def _due_to_restart(self) -> list[Job]:
        """The next job whose search gave up. One a step keeps the batch from swelling at once."""
        may_join = self._model.translator.continuous or not self._searches
        return list(self._restarting)[:1] if may_join else []


def _hardware(model: Model) -> str:
    return "gpu" if model.on_gpu else "cpu"


def _length(job: Job) -> int:
    return len(job.encoding.ids)


def _splits_by_length(model: Model) -> bool:
    """False on a GPU, and for a decoder that can only start its rows together."""
    return not model.on_gpu and (not model.has_decoder or model.translator.continuous)


def _fits_encoder(model: Model, joining: Sequence[Job], job: Job) -> bool:
    if not joining or model.engine.depends_on_batch:
        return not joining
    lengths, budget = [*map(_length, joining), _length(job)], ENCODER_TOKENS[_hardware(model)]
    return sum(lengths) <= budget and (
        _splits_by_length(model) or len(lengths) * max(lengths) <= MOST_PADDED * budget
    )


def _by_length(model: Model, jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Groups of jobs of similar length, each for one run of the encoder."""
    splits = _splits_by_length(model) and not model.engine.depends_on_batch
    most_padding = 0 if model.engine.depends_on_padding else PADDING_TOKENS[model.kind]
    group: list[Job] = []
    tokens = 0
    for job in sorted(jobs, key=_length):
        padded = len(group) * _length(job)
        if splits and (padded - tokens > most_padding or padded > RUN_TOKENS):
            yield group
            group, tokens = [], 0
        group.append(job)
        tokens += _length(job)
    if group:
        yield group
