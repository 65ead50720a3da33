"""Recent live inputs with their answers, on which a dry run tries the candidate. They never leave memory."""

import math
import random
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from orderguard.audit.report import Report
from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.pooling import unit
from orderguard.inference.probing import probing_of
from orderguard.inference.tagging import TagRequest
from orderguard.inference.tasks import answer
from orderguard.inference.translation import TranslateRequest
from orderguard.inference.types import Request
from orderguard.runtime.model import Model
from orderguard.settings import ModelOptions

KEPT, MOST_CHARACTERS = 200, 20_000
PER_TEXT = "texts", "pairs", "detected"
"""A request's fields that hold one item for each text."""


class LabelChanges(BaseModel):
    before: int = Field(0, description="The inputs that the running model gave this label.")
    after: int = Field(0, description="Those that the candidate gives it.")
    changed: int = Field(0, description="Those of `before` that get another answer.")


class TrafficChanges(BaseModel):
    inputs: int
    changed: int
    refused: int = Field(description="Those of `changed` that the candidate cannot answer at all.")
    labels: dict[str, LabelChanges]


class ReloadReport(Report):
    traffic: TrafficChanges | None = Field(
        None, description="In a dry run with `traffic_sample` on, how answers to recent inputs would change."
    )


class RecentInputs:
    def __init__(self, model: Model, share: float) -> None:
        self._model, self._share = model, share
        self._kept: deque[tuple[Request[Any], Any]] = deque(maxlen=KEPT)

    def draw_from(self, request: Request[Any], answers: Sequence[Any]) -> None:
        if not self._share:
            return
        drawn = [index for index in range(len(answers)) if random.random() < self._share][-KEPT:]
        own = {name: items for name in PER_TEXT if (items := getattr(request, name, None))}
        shared = len(str([value for name, value in request if name not in own])) if drawn else 0
        for index in drawn:
            if shared + sum(len(str(items[index])) for items in own.values()) <= MOST_CHARACTERS:
                alone = request.model_copy(update={name: [items[index]] for name, items in own.items()})
                self._kept.append((alone, answers[index]))

    def try_on(self, candidate: Model, limits: ModelOptions) -> TrafficChanges | None:
        if not self._share:
            return None
        kept, changed, refused = self._kept.copy(), 0, 0
        labels: dict[str, LabelChanges] = defaultdict(LabelChanges)
        for request, old in kept:
            try:
                [new] = answer(candidate, request, limits)
            except (InvalidInputError, ModelError):  # Its message might quote a caller's text.
                new, refused = None, refused + 1
            differs = new is None or self._differ(request, old, new, candidate)
            changed += differs
            for label in set(predicted_labels(self._model, request, [old])):
                labels[label].before += 1
                labels[label].changed += differs
            for label in set(predicted_labels(candidate, request, [new] if new else [])):
                labels[label].after += 1
        by_label = dict(sorted(labels.items()))
        return TrafficChanges(inputs=len(kept), changed=changed, refused=refused, labels=by_label)

    def _differ(self, request: Request[Any], old: Any, new: Any, candidate: Model) -> bool:
        """A vector, or a reranker's score, must move by more than rounding can move it."""
        profile = self._model.profile
        noise = max(probing_of(profile).noise[model.precision] for model in (self._model, candidate))
        if isinstance(request, TranslateRequest):
            return bool(old.text != new.text)
        if isinstance(request, TagRequest):
            spans = [[(each.label, each.start, each.end) for each in side.entities] for side in (old, new)]
            return spans[0] != spans[1]
        if isinstance(request, ClassifyRequest):
            if len(request.labels or profile.labels) > 1:
                return bool(old.label != new.label)
            is_logit = (request.head or profile.head) == "identity"
            scores = [side.score if is_logit else _logit(side.score) for side in (old, new)]
            return bool(abs(scores[0] - scores[1]) > noise)
        before, after = (unit(np.array(side.vector)) for side in (old, new))
        return before.shape != after.shape or bool(1 - before @ after > noise)


def predicted_labels(model: Model, request: Request[Any], answers: Sequence[Any]) -> list[str]:
    """The model's own labels in these answers. A caller's zero-shot labels are its text, so are left out."""
    if isinstance(request, TagRequest):
        return [entity.label for tagged in answers for entity in tagged.entities]
    if isinstance(request, ClassifyRequest) and not request.labels and len(model.profile.labels) > 1:
        return [each.label for each in answers]
    return []


def _logit(share: float) -> float:
    return math.log(max(share, 1e-12) / max(1 - share, 1e-12))
