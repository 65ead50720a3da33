"""Classification: a score for each label, for a text or a pair of texts."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import fmean, mean
from typing import Annotated

import numpy as np
from pydantic import Field

from orderguard.errors import InvalidInputError, TooLargeError
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.encoder import (
    EncoderTask,
    check_logits,
    check_side,
    encode_windows,
    encode_within_limit,
    outputs,
    source_results,
)
from orderguard.inference.types import Change, Plan, Probing, Request
from orderguard.inference.zero_shot import ZeroShot, entailment_index, explain_no_entailment
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.tables.reading import TableRow, read_table
from orderguard.types import Combination, Floats, Head, Side


@dataclass(frozen=True, slots=True)
class Classification:
    label: str
    score: float
    scores: dict[str, float]
    truncated: bool
    windows: Annotated[int | None, Field(exclude_if=lambda count: count is None)] = None
    """How many windows were scored, if the request asked for them."""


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
    labels: Sequence[str] | None = None
    """The caller's own labels, for an entailment model to choose from."""
    hypothesis: str | None = None
    multi_label: bool = False
    windows: Combination | None = None

    @property
    def all_texts(self) -> Sequence[str]:
        others = [*(self.pairs or ()), *(self.labels or ()), self.hypothesis]
        return [*self.texts, *filter(None, others)]

    def fits(self, model: Model) -> bool:
        return self.labels is None or entailment_index(model) is not None

    def explain_misfit(self, models: Sequence[Model]) -> str:
        return explain_no_entailment(models)

    def check(self) -> None:
        """Raises InvalidInputError for options that are wrong for any model."""
        if self.pairs is not None and len(self.pairs) != len(self.texts):
            raise InvalidInputError(
                f"there are {len(self.texts)} texts and {len(self.pairs)} pairs: give each text one"
            )
        if self.top_k is not None and self.top_k < 1:
            raise InvalidInputError(f"`top_k` must be at least 1, not {self.top_k}")
        if self.windows not in (None, "mean", "max"):
            raise InvalidInputError(f"`windows` must be mean or max, not {self.windows!r}")
        check_side(self.truncation_side)
        if self.labels is None and (self.hypothesis is not None or self.multi_label):
            raise InvalidInputError(
                "`hypothesis` and `multi_label` are for your own `labels`: give those too"
            )
        if self.labels is not None and any(pair is not None for pair in self.pairs or ()):
            raise InvalidInputError("with `labels`, the hypothesis is the second text: send no other")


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
        request.check()
        labels, head, zero_shot = (
            request.labels or model.profile.labels,
            request.head or model.profile.head,
            None,
        )
        if request.labels is not None:
            _check_count(max(1, len(request.texts)) * len(request.labels), "texts times labels", limits)
            zero_shot = ZeroShot(
                model,
                request.labels,
                request.hypothesis,
                multi_label=request.multi_label,
                side=request.truncation_side,
            )
            head = "sigmoid" if zero_shot.independent else "softmax"
        each = len(labels) if zero_shot else 1
        counts: list[int] = []
        cuts: list[bool] = []

        def jobs() -> Iterator[Job]:
            total = 0
            for index in range(len(request.texts)):
                encodings, count, cut = _encode(model, request, index, zero_shot)
                counts.append(count)
                cuts.append(cut)
                if request.windows:
                    total += count * each
                    _check_count(total, "windows times labels" if zero_shot else "windows", limits)
                yield from map(Job, encodings)

        def answer(rows: Iterator[Floats], count: int, truncated: bool) -> Classification:
            logits = [
                zero_shot.logits(list(islice(rows, each))) if zero_shot else next(rows).tolist()
                for _ in range(count)
            ]
            order, scores = logits[0], _apply(head, logits[0])
            if count > 1:
                combine = max if request.windows == "max" else fmean
                order = scores = [
                    combine(own) for own in zip(*(_apply(head, row) for row in logits), strict=True)
                ]
            ranked = sorted(range(len(order)), key=lambda index: -order[index])[: request.top_k]
            best = {labels[index]: scores[index] for index in ranked}
            windows = count if request.windows else None
            return Classification(labels[ranked[0]], scores[ranked[0]], best, truncated, windows)

        return Plan(jobs(), lambda results: list(map(partial(answer, iter(results)), counts, cuts)))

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

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        logits = outputs(model, list(chain(*pairs)))
        noise = self.probing(model.profile).noise[model.precision]
        return [_change(model.profile, a, b, noise) for a, b in zip(logits[::2], logits[1::2], strict=True)]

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


def _encode(
    model: Model, request: ClassifyRequest, index: int, zero_shot: ZeroShot | None
) -> tuple[Iterable[Encoding], int, bool]:
    """One text's inputs, window by window; the number of windows; and whether anything was cut off."""
    text, pair = request.texts[index], request.pairs[index] if request.pairs else None
    truncate, side = request.truncate, request.truncation_side
    if zero_shot:
        premises, cut = zero_shot.premises(index, text, windows=bool(request.windows), truncate=truncate)
        return zero_shot.encodings(premises), len(premises), cut
    if request.windows:
        frame, windows, cut = encode_windows(model, index, text, pair, truncate=truncate, side=side)
        return map(frame.around, windows), len(windows), cut
    encoding, cut = encode_within_limit(model, index, text, pair, truncate=truncate, side=side)
    return [encoding], 1, cut


def _check_count(count: int, what: str, limits: ModelOptions) -> None:
    if count > limits.max_texts:
        raise TooLargeError(
            f"a request may hold {limits.max_texts} texts, and this one's {what} come to at least {count}: "
            "send less at once"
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


def _change(profile: Profile, before: Floats, after: Floats, noise: float) -> Change:
    """A single score changes when it moves at all. Independent labels also change when one crosses a half."""
    scores = [np.array(_apply(profile.head, logits.tolist())) for logits in (before, after)]
    crossed = profile.head == "sigmoid" and np.any((before > 0) != (after > 0))
    other = len(before) == 1 or before.argmax() != after.argmax() or crossed
    return Change(
        changed=bool(other and np.abs(before - after).max() > noise),
        size=float(np.abs(scores[0] - scores[1]).max()),
        effect=" to ".join(f"{profile.labels[own.argmax()]} {own.max():.3g}" for own in scores),
    )


def _best_label(logits: Floats) -> int:
    return int(logits.argmax() if len(logits) > 1 else logits[0] > 0)


def _agreement(these: Sequence[int], those: Sequence[int]) -> float:
    return mean(this == that for this, that in zip(these, those, strict=True))
