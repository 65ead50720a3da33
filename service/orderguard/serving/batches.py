"""What one worker is computing: which jobs may join it, and one step of the work. No threads here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.serving.ranking import rank_next, require_finite
from orderguard.serving.search import BeamSearch, Search

ENCODER_TOKENS = {"CPUExecutionProvider": 1024, "CUDAExecutionProvider": 16384}
DECODER_ROWS = {"CPUExecutionProvider": 64, "CUDAExecutionProvider": 256}
# Past this much padding, a second run is cheaper. Built graphs pad only inside attention.
PADDING_TOKENS = {"built": 64, "foreign": 24}
# A larger run outgrows a CPU's caches, and ONNX Runtime keeps the memory of its largest one.
RUN_TOKENS = 400


@dataclass(eq=False, slots=True)
class Job:
    """One text. Its result is logits, or what a search has Written."""

    row: Encoding
    beam_size: int = 1
    max_tokens: int = 0
    abandoned: bool = False
    result: Any = None


class Batch(Protocol):
    @property
    def running(self) -> Sequence[Job]: ...

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        """Whether `job` may join the next step too. Always true for the first job of an empty batch."""

    def step(self, joining: Sequence[Job]) -> list[Job]:
        """Returns the jobs that finished."""


def new_batch(model: Model) -> Batch:
    return ClassifierBatch(model) if model.profile.task == "classification" else TranslatorBatch(model)


def complete(model: Model, jobs: Sequence[Job]) -> list[Any]:
    """Runs jobs to their results on the calling thread."""
    batch, waiting = new_batch(model), list(reversed(jobs))
    while waiting or batch.running:
        joining: list[Job] = []
        while waiting and batch.has_room(joining, waiting[-1]):
            joining.append(waiting.pop())
        batch.step(joining)
    return [job.result for job in jobs]


def _fits_encoder(model: Model, joining: Sequence[Job], job: Job) -> bool:
    tokens = sum(len(member.row.ids) for member in joining) + len(job.row.ids)
    return not joining or (tokens <= ENCODER_TOKENS[model.provider] and not model.engine.depends_on_batch)


def _of_like_length(model: Model, jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """One group on a GPU, and for a translator that can only start its rows together."""
    together = model.profile.task == "translation" and not model.translator.continuous
    splits = model.provider == "CPUExecutionProvider" and not together
    group: list[Job] = []
    tokens = 0
    for job in sorted(jobs, key=lambda job: len(job.row.ids)):
        padded = len(group) * len(job.row.ids)
        if splits and (padded - tokens > PADDING_TOKENS[model.kind] or padded > RUN_TOKENS):
            yield group
            group, tokens = [], 0
        group.append(job)
        tokens += len(job.row.ids)
    if group:
        yield group


class ClassifierBatch:
    running = ()

    def __init__(self, model: Model) -> None:
        self._model = model

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        return _fits_encoder(self._model, joining, job)

    def step(self, joining: Sequence[Job]) -> list[Job]:
        for group in _of_like_length(self._model, joining):
            logits = self._model.classifier.classify([job.row for job in group])
            require_finite(logits)
            for job, result in zip(group, logits, strict=True):
                job.result = result
        return list(joining)


class TranslatorBatch:
    """Continuous batching: a new text joins at any step, and a finished one leaves at once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._decoding = model.translator.start()
        self._searches: dict[Job, Search] = {}

    @property
    def running(self) -> list[Job]:
        return list(self._searches)

    def has_room(self, joining: Sequence[Job], job: Job) -> bool:
        if self._searches and not self._model.translator.continuous:
            return False
        rows = sum(member.beam_size for member in (*self._searches, *joining))
        fits = not rows or rows + job.beam_size <= DECODER_ROWS[self._model.provider]
        return fits and _fits_encoder(self._model, joining, job)

    def step(self, joining: Sequence[Job]) -> list[Job]:
        for group in _of_like_length(self._model, joining):
            self._decoding.admit([job.row for job in group])
            self._searches |= {job: self._search(job) for job in group}
        rows = sum(len(search.beams) for search in self._searches.values())
        kept, finished = self._advance()
        for job in finished:
            del self._searches[job]
        if not self._searches:
            self._decoding = self._model.translator.start()
        elif kept != list(range(rows)):
            self._decoding.reorder(kept)
        return finished

    def _search(self, job: Job) -> Search:
        rules = self._model.generation
        return (
            Search(rules, job.max_tokens)
            if job.beam_size == 1
            else BeamSearch(rules, job.max_tokens, job.beam_size)
        )

    def _advance(self) -> tuple[list[int], list[Job]]:
        """Moves every search on. Returns the row that each beam continues, and the jobs that ended."""
        ranked = rank_next(self._decoding, list(self._searches.values()))
        kept, finished, first_row = [], [], 0
        for job, search in self._searches.items():
            parents = [] if job.abandoned else search.advance(*ranked[search])
            kept += [first_row + row for row in parents]
            first_row += len(ranked[search][0])
            if not parents:
                job.result = search.result
                finished.append(job)
        return kept, finished
