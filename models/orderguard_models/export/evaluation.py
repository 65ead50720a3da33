"""`export --eval`: accuracy or BLEU on a user's table, and agreement with the source."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from rich.console import Console
from rich.progress import track
from sacrebleu.metrics.bleu import BLEU

from orderguard.errors import InvalidInputError
from orderguard.runtime.model import Model
from orderguard.serving.batches import Job, complete
from orderguard.serving.directions import choose_direction
from orderguard.serving.search import Search
from orderguard.text.tables import TableRow, read_table
from orderguard.types import Floats
from orderguard_models.checkpoint import Checkpoint


class Evaluation:
    def __init__(self, path: Path, checkpoint: Checkpoint, target: str | None) -> None:
        """Reads the table at once, so that a mistake in it costs no export."""
        self._path, self._checkpoint, self._target = path, checkpoint, target
        if checkpoint.profile.task == "translation":
            self._rows = read_table(path, ["source", "target"])
        else:
            self._rows = read_table(path, ["text", "label"], optional=["pair"])
            self._labels = [self._label(row) for row in self._rows]

    def summary(self, model: Model) -> str:
        scores = (
            self._translations(model) if model.profile.task == "translation" else self._classifications(model)
        )
        return f"{self._path}, {len(self._rows)} rows, {model.precision}: {scores}"

    def _classifications(self, model: Model) -> str:
        jobs = [self._job(model, row, row["text"]) for row in self._rows]
        ours = [_choice(logits) for logits in complete(model, jobs)]
        theirs = [_choice(self._checkpoint.logits(job.row, ())) for job in _progress(jobs)]
        return (
            f"accuracy {_share(ours, self._labels):.2%} (the source: {_share(theirs, self._labels):.2%}); "
            f"the same label as the source on {_share(ours, theirs):.2%}"
        )

    def _translations(self, model: Model) -> str:
        prefix = choose_direction(model, None, self._target).prefix
        jobs = [self._job(model, row, prefix + row["source"]) for row in self._rows]
        texts = [model.tokenizer.decode(written.ids) for written in complete(model, jobs)]
        bleu = BLEU().corpus_score(texts, [[row["target"] for row in self._rows]]).score
        agreement = mean(self._source_writes_it(model, job) for job in _progress(jobs))
        return f"greedy BLEU {bleu:.1f}; the same tokens as the source on {agreement:.2%}"

    def _source_writes_it(self, model: Model, job: Job) -> bool:
        """One forced pass shows whether the source's greedy search would ever have turned off."""
        search = Search(model.generation, job.max_tokens)
        inputs = [model.generation.start_id, *job.result.ids][: job.max_tokens]
        for scores in self._checkpoint.logits(job.row, inputs):
            search.constrain(scores[None])
            if not search.advance([[int(scores.argmax())]], []):
                break
        return bool(search.result == job.result)

    def _job(self, model: Model, row: TableRow, text: str) -> Job:
        encoded, rules = model.tokenizer.encode(text, row["pair"] or None), model.profile.generation
        if len(encoded.ids) > model.profile.max_length:
            raise InvalidInputError(
                f"{self._path}, line {row.line}: {len(encoded.ids)} tokens, "
                f"and the limit is {model.profile.max_length}"
            )
        return Job(encoded, max_tokens=(rules.default_tokens or rules.max_tokens) if rules else 0)

    def _label(self, row: TableRow) -> int:
        """By name, else by number. A single logit's labels are 0 and 1."""
        labels = self._checkpoint.profile.labels
        numbers = [str(index) for index in range(max(2, len(labels)))]
        for spellings in ([label.casefold() for label in labels] if len(labels) > 1 else [], numbers):
            if row["label"].casefold() in spellings:
                return spellings.index(row["label"].casefold())
        known = ", ".join(labels if len(labels) > 1 else numbers)
        raise InvalidInputError(
            f"{self._path}, line {row.line}: the label {row['label']!r} is none of {known}"
        )


def _choice(logits: Floats) -> int:
    return int(logits.argmax() if len(logits) > 1 else logits[0] > 0)


def _share(these: Sequence[int], those: Sequence[int]) -> float:
    return mean(this == that for this, that in zip(these, those, strict=True))


def _progress(jobs: Sequence[Job]) -> Iterable[Job]:
    return track(jobs, "running the source", console=Console(stderr=True), transient=True)
