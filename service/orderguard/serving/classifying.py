"""A classification request: from texts to jobs, and from their logits to labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from orderguard.errors import InvalidInputError, InvalidTextError
from orderguard.runtime.model import Model
from orderguard.serving.batches import Job
from orderguard.types import Classification, Floats, Head, Side


@dataclass(frozen=True, kw_only=True)
class ClassifyRequest:
    texts: Sequence[str]
    pairs: Sequence[str | None] | None = None
    model: str | None = None
    top_k: int | None = None
    truncate: bool = False
    truncation_side: Side = "right"
    head: Head | None = None
    """Replaces the function that the model applies to its logits."""


class Classifying:
    def __init__(self, request: ClassifyRequest, model: Model) -> None:
        self._request, self._profile = request, model.profile
        pairs = [None] * len(request.texts) if request.pairs is None else request.pairs
        if len(pairs) != len(request.texts):
            raise InvalidInputError(
                f"there are {len(request.texts)} texts and {len(pairs)} pairs: give each text one"
            )
        if request.top_k is not None and request.top_k < 1:
            raise InvalidInputError(f"`top_k` must be at least 1, not {request.top_k}")
        limit = model.profile.max_length
        self.jobs, self._truncated = [], []
        for index, whole in enumerate(zip(request.texts, pairs, strict=True)):
            text = _enough_of(whole[0], model, request.truncation_side)
            pair = whole[1] and _enough_of(whole[1], model, request.truncation_side)
            row = model.tokenizer.encode(text, pair)
            if not row.ids:
                raise InvalidTextError(index, "has no tokens")
            self._truncated.append(len(row.ids) > limit)
            if self._truncated[-1]:
                if not request.truncate:
                    count = len(row.ids) if (text, pair) == whole else f"more than {limit}"
                    raise InvalidTextError(
                        index,
                        f"has {count} tokens, and {model.name} takes {limit}: "
                        "shorten it, or set `truncate` to true",
                    )
                row = model.tokenizer.encode(text, pair, limit=limit, side=request.truncation_side)
            self.jobs.append(Job(row))

    def answers(self, results: Sequence[Floats]) -> list[Classification]:
        return [
            self._answer(logits.tolist(), cut) for logits, cut in zip(results, self._truncated, strict=True)
        ]

    def _answer(self, logits: list[float], truncated: bool) -> Classification:
        scores = _apply(self._request.head or self._profile.head, logits)
        ranked = sorted(range(len(logits)), key=lambda index: -logits[index])[: self._request.top_k]
        labels = self._profile.labels
        return Classification(
            labels[ranked[0]], scores[ranked[0]], {labels[at]: scores[at] for at in ranked}, truncated
        )


def _enough_of(text: str, model: Model, side: Side) -> str:
    """The text, or a part of it that is already far past the limit, so that a huge one costs little."""
    size = 16 * model.profile.max_length
    while size < len(text):
        part = text[:size] if side == "right" else text[-size:]
        if len(model.tokenizer.encode(part).ids) > 2 * model.profile.max_length + 64:
            return part
        size *= 4
    return text


def _apply(head: Head, logits: list[float]) -> list[float]:
    if head == "identity":
        return logits
    if head == "sigmoid":
        return [_apply("softmax", [logit, 0])[0] for logit in logits]
    peak = max(logits)
    powers = [math.exp(logit - peak) for logit in logits]
    total = sum(powers)
    return [power / total for power in powers]
