"""Classification: a score for each label, for a text or a pair of texts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Annotated

from pydantic import Field, SkipValidation

from orderguard.errors import InvalidInputError, TooLargeError
from orderguard.inference.batching import Job
from orderguard.inference.encoder import (
    TruncationOptions,
    check_logits,
    encode_windows,
    encode_within_limit,
)
from orderguard.inference.pipeline import classifier_profile, is_classifier
from orderguard.inference.templates import prompted
from orderguard.inference.types import Plan, Request
from orderguard.inference.zero_shot import HYPOTHESIS, ZeroShot, entailment_index, explain_no_entailment
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.types import Combination, Floats, Head


@dataclass(frozen=True, slots=True)
class Classification:
    label: str
    score: float
    scores: dict[str, float]
    truncated: bool
    windows: Annotated[int | None, Field(exclude_if=lambda count: count is None)] = None
    """How many windows were scored, if the request asked for them."""


class ScoreOptions(TruncationOptions):
    """The options that also apply to a reranker."""

    windows: Combination | None = Field(
        None, description="Score a long text in overlapping windows, and give each label's mean or maximum."
    )


class ClassifyOptions(ScoreOptions):
    top_k: int | None = Field(None, ge=1, description="How many of the best labels to give scores for.")
    labels: Annotated[list[str], Field(min_length=1, fail_fast=True)] | None = Field(
        None, description="Your own labels, for an entailment model to choose from."
    )
    hypothesis: str | None = Field(
        None, description=f"The sentence that each of `labels` goes into.  [default: {HYPOTHESIS}]"
    )
    multi_label: bool = Field(False, description="Score each of `labels` apart from the others.")


class ClassifyRequest(ClassifyOptions, Request[Classification]):
    task = "classification"
    pairs: SkipValidation[Sequence[str | None] | None] = None
    head: Head | None = None
    """The function to apply to the logits, in place of the model's own."""
    max_pair_tokens: int | None = None
    """How many of the first tokens of each pair to read."""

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
        if self.labels is None and (self.hypothesis is not None or self.multi_label):
            raise InvalidInputError(
                "`hypothesis` and `multi_label` are for your own `labels`: give those too"
            )
        if self.labels is not None and any(pair is not None for pair in self.pairs or ()):
            raise InvalidInputError("with `labels`, the hypothesis is the second text: send no other")


class ClassificationTask:
    auto_class = "AutoModelForSequenceClassification"
    takes_pairs = True

    def is_declared(self, config: Config) -> bool:
        return is_classifier(config)

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile:
        return classifier_profile(config)

    def check_graphs(self, model: Model) -> None:
        check_logits(model, per_token=False, optimum_task="text-classification")

    def plan(self, model: Model, request: ClassifyRequest, limits: ModelOptions) -> Plan[Classification]:
        model = prompted(model)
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
            order, scores = logits[0], apply_head(head, logits[0])
            if count > 1:
                combine = max if request.windows == "max" else fmean
                order = scores = [
                    combine(own) for own in zip(*(apply_head(head, row) for row in logits), strict=True)
                ]
            ranked = sorted(range(len(order)), key=lambda index: -order[index])[: request.top_k]
            best = {labels[index]: scores[index] for index in ranked}
            windows = count if request.windows else None
            return Classification(labels[ranked[0]], scores[ranked[0]], best, truncated, windows)

        return Plan(jobs(), lambda results: list(map(partial(answer, iter(results)), counts, cuts)))


def _encode(
    model: Model, request: ClassifyRequest, index: int, zero_shot: ZeroShot | None
) -> tuple[Iterable[Encoding], int, bool]:
    """One text's inputs, window by window; the number of windows; and whether anything was cut off."""
    text, pair = request.texts[index], request.pairs[index] if request.pairs else None
    truncate, side = request.truncate, request.truncation_side
    if pair and request.max_pair_tokens:
        pair = _first_tokens(model, pair, request.max_pair_tokens)
    if zero_shot:
        premises, cut = zero_shot.premises(index, text, windows=bool(request.windows), truncate=truncate)
        return zero_shot.encodings(premises), len(premises), cut
    if request.windows:
        frame, windows, cut = encode_windows(model, index, text, pair, truncate=truncate, side=side)
        return map(frame.around, windows), len(windows), cut
    encoding, cut = encode_within_limit(model, index, text, pair, truncate=truncate, side=side)
    return [encoding], 1, cut


def _first_tokens(model: Model, text: str, count: int) -> str:
    offsets = model.tokenizer.align(text).offsets
    return text[: offsets[count - 1][1]] if len(offsets) > count else text


def _check_count(count: int, what: str, limits: ModelOptions) -> None:
    if count > limits.max_texts:
        raise TooLargeError(
            f"a request may hold {limits.max_texts} texts, and this one's {what} come to at least {count}: "
            "send less at once"
        )


def apply_head(head: Head, logits: list[float]) -> list[float]:
    if head == "identity":
        return logits
    if head == "sigmoid":
        return [apply_head("softmax", [logit, 0])[0] for logit in logits]
    peak = max(logits)
    powers = [math.exp(logit - peak) for logit in logits]
    total = sum(powers)
    return [power / total for power in powers]
