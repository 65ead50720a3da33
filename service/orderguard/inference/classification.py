"""Classification: a score for each label, for a text or a pair of texts."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import mean

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.encoder import (
    EncoderTask,
    check_logits,
    encode_within_limit,
    outputs,
    source_results,
)
from orderguard.inference.types import Plan, Probing, Request
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.text.tables import TableRow, read_table
from orderguard.types import Floats, Head, Side


@dataclass(frozen=True, slots=True)
class Classification:
    label: str
    score: float
    scores: dict[str, float]
    truncated: bool


@dataclass(frozen=True, kw_only=True)
class ClassifyRequest(Request[Classification]):
    task = "classification"
    pairs: Sequence[str | None] | None = None
    top_k: int | None = None
    truncate: bool = False
    truncation_side: Side | None = None
    """The end to cut, if not the checkpoint's own."""
    head: Head | None = None
    """The function to apply to the logits, in place of the model's own."""

    @property
    def all_texts(self) -> Sequence[str]:
        return [*self.texts, *filter(None, self.pairs or ())]


class ClassificationTask(EncoderTask):
    auto_class = "AutoModelForSequenceClassification"
    takes_pairs = True

    def is_declared(self, config: Config) -> bool:
        return bool(re.search(r"(Sequence|Text|Label)Classification$|Classifier$", config.head))

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile:
        labels, problem = config.labels, config.values.get("problem_type")
        independent = problem == "multi_label_classification" or len(labels) == 1
        head = "identity" if problem == "regression" else "sigmoid" if independent else "softmax"
        return config.profile(task="classification", labels=labels, head=head)

    def check_graphs(self, model: Model) -> None:
        check_logits(model, per_token=False, optimum_task="text-classification")

    def plan(self, model: Model, request: ClassifyRequest, limits: ModelOptions) -> Plan[Classification]:
        pairs = [None] * len(request.texts) if request.pairs is None else request.pairs
        if len(pairs) != len(request.texts):
            raise InvalidInputError(
                f"there are {len(request.texts)} texts and {len(pairs)} pairs: give each text one"
            )
        if request.top_k is not None and request.top_k < 1:
            raise InvalidInputError(f"`top_k` must be at least 1, not {request.top_k}")
        labels, head = model.profile.labels, request.head or model.profile.head
        cuts: list[bool] = []

        def jobs() -> Iterator[Job]:
            for index, texts in enumerate(zip(request.texts, pairs, strict=True)):
                encoding, cut = encode_within_limit(
                    model, index, *texts, truncate=request.truncate, side=request.truncation_side
                )
                cuts.append(cut)
                yield Job(encoding)

        def answer(logits: list[float], truncated: bool) -> Classification:
            scores = _apply(head, logits)
            ranked = sorted(range(len(logits)), key=lambda index: -logits[index])[: request.top_k]
            best = {labels[index]: scores[index] for index in ranked}
            return Classification(labels[ranked[0]], scores[ranked[0]], best, truncated)

        return Plan(
            jobs(),
            lambda logits: [answer(row.tolist(), cut) for row, cut in zip(logits, cuts, strict=True)],
        )

    def probing(self, profile: Profile) -> Probing:
        # Blind int8 models put two orders up to 0.18 apart with one logit, and up to 0.73 with several.
        if len(profile.labels) == 1:
            return Probing(
                kind="ranking",
                builtin=("ranking",),
                noise={"fp32": 1e-3, "fp16": 0.05, "int8": 0.25},
                answer="score",
            )
        return Probing(
            kind="labels",
            builtin=("sentiment", "entailment"),
            builtin_scope="sentiment and entailment",
            labels=profile.labels,
            noise={"fp32": 1e-3, "fp16": 0.05, "int8": 1.0},
            answer="label",
        )

    def score_probes(self, model: Model, probes: Sequence[tuple[str, str | None]]) -> Floats:
        return np.stack(outputs(model, [self.encode_probe(model, *probe) for probe in probes]))

    def answers_differ(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[bool]:
        logits = outputs(model, list(chain(*pairs)))
        noise = self.probing(model.profile).noise[model.precision]
        return [
            bool(np.abs(a - b).max() > noise and (len(a) == 1 or a.argmax() != b.argmax()))
            for a, b in zip(logits[::2], logits[1::2], strict=True)
        ]

    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        """Each row's label becomes its index. It is given by name or number; a single logit's are 0 and 1."""
        names = profile.labels if len(profile.labels) > 1 else ("0", "1")
        indices = {str(index): str(index) for index in range(len(names))}
        indices |= {name.casefold(): str(index) for index, name in enumerate(names)}
        rows = read_table(path, ["text", "label"], optional=["pair"])
        for row in rows:
            if row["label"].casefold() not in indices:
                raise InvalidInputError(
                    f"{path}, line {row.line}: the label {row['label']!r} is none of {', '.join(names)}"
                )
        return [TableRow(row.line, row.cells | {"label": indices[row["label"].casefold()]}) for row in rows]

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        texts, pairs = [row["text"] for row in rows], [row["pair"] or None for row in rows]
        jobs = self.plan(model, ClassifyRequest(texts=texts, pairs=pairs), ModelOptions()).jobs
        labels = [int(row["label"]) for row in rows]
        ours = list(map(_best_label, run_jobs(model, jobs)))
        theirs = list(map(_best_label, source_results(jobs, source)))
        return (
            f"accuracy {_agreement(ours, labels):.2%} (the source: {_agreement(theirs, labels):.2%}); "
            f"the same label as the source on {_agreement(ours, theirs):.2%}"
        )


def _apply(head: Head, logits: list[float]) -> list[float]:
    if head == "identity":
        return logits
    if head == "sigmoid":
        return [_apply("softmax", [logit, 0])[0] for logit in logits]
    peak = max(logits)
    powers = [math.exp(logit - peak) for logit in logits]
    total = sum(powers)
    return [power / total for power in powers]


def _best_label(logits: Floats) -> int:
    return int(logits.argmax() if len(logits) > 1 else logits[0] > 0)


def _agreement(these: Sequence[int], those: Sequence[int]) -> float:
    return mean(this == that for this, that in zip(these, those, strict=True))
