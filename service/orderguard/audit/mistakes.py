"""Compares a model's answers to texts with its source's, and with the source's under each usual mistake.

Distance alone cannot judge: a shifted position table is no farther from the source than 4-bit weights are.
But rounding points in no particular direction, and a mistake points towards its recorded answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orderguard.audit.effects import as_logits, rms_length
from orderguard.audit.references import Mistake, RecordedText, ReferenceFile, comparable
from orderguard.audit.report import Check
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.tasks import answer
from orderguard.runtime.model import Model
from orderguard.runtime.remote import Input, RemoteModel
from orderguard.types import Floats

CLOSE, QUANTISED = 0.06, 0.45
"""How far 8-bit and 4-bit weights may move answers, as a share of the distance between two texts' answers."""
NEARER = {"embedding": 0.8, "classification": 0.5}
"""The most of the distance from the source that a matching mistake leaves. Scores agree more by luck."""
STRENGTH = 0.7, 1.3
"""How much of a mistake's effect answers must show to be said to have that one."""
ADVICE = {
    "other pooling": "Set the pooling to the source's, as with a server's --pooling.",
    "no segment ids": "Send token_type_ids of 1 for the second text, or use a server that does.",
    "no prompt": "Put the prompt before each text, or set it as the default.",
    "no special tokens": "Have the tokenizer add its special tokens.",
}


@dataclass(frozen=True)
class Comparison:
    texts: Sequence[RecordedText]
    distances: Floats
    """Each text's, from the source, as a share of the distance between two texts' answers."""
    is_nearer_a_mistake: bool = False
    cause: Mistake | None = None
    left: float = 0
    """The distance from the answers of `cause`."""

    @property
    def distance(self) -> float:
        return rms_length(self.distances[:, None])

    @property
    def inputs(self) -> list[str]:
        """The farthest text and the nearest."""
        ends = (self.texts[int(self.distances.argmax())], self.texts[int(self.distances.argmin())])
        return [" | ".join(filter(None, [each.text, each.pair])) for each in ends]

    def __str__(self) -> str:
        return f"by {self.distance:.2g} of the distance between two texts' answers"

    def failing(self, check: Check) -> Check:
        detail, cause = f"answers differ from the source's {self}", self.cause
        if check.status != "fail":
            check = check.model_copy(update={"value": min(self.distance, 1e9), "threshold": None})
        if cause is None:
            advice = "None of the usual mistakes matches. Check that these are the source's weights."
            return check.failing(detail, advice, self.inputs)
        return check.failing(
            f"{detail}, and are within {self.left:.2g} of its answers with {cause.cause}: {cause.detail}",
            ADVICE.get(cause.cause, "Convert the model again from its checkpoint, or try another runtime."),
            self.inputs,
            cause=cause.cause,
        )


def spread_of(answers: Floats) -> float:
    """The usual distance between two texts' answers."""
    return max(2**0.5 * rms_length(answers - answers.mean(axis=0)), 1e-12)


def text_answers(model: Model, inputs: Sequence[Input]) -> Floats:
    """An embedder's vectors or a classifier's logits, as a request would get them."""
    texts, pairs = zip(*inputs, strict=True)
    if model.profile.pooling:
        return np.array([each.vector for each in answer(model, EmbedRequest(texts=texts, truncate=True))])
    results = answer(model, ClassifyRequest(texts=texts, pairs=pairs, head="identity", truncate=True))
    return np.array([[result.scores[label] for label in model.profile.labels] for result in results])


def compare(model: Model | RemoteModel, reference: ReferenceFile, most_words: float = np.inf) -> Comparison:
    """Texts past the model's limit are left out."""
    kept = [
        index
        for index, each in enumerate(reference.texts)
        if each.tokens <= model.profile.max_length
        and len(f"{each.text} {each.pair or ''}".split()) <= most_words
    ]
    texts = [reference.texts[index] for index in kept]
    if len(texts) < 2:
        return Comparison((), np.zeros(0))
    source = np.array(reference.text_answers)[kept]
    found = _answers(model, reference, [(each.text, each.pair) for each in texts], source)
    spread = spread_of(source)
    if found is None:
        return Comparison(texts, np.full(len(texts), np.inf))
    error = (found - source) / spread
    distances = np.linalg.norm(error, axis=1)

    effects = [(np.array(mistake.answers)[kept] - source) / spread for mistake in reference.mistakes]
    left = [rms_length(error - effect) for effect in effects]
    if min(left, default=np.inf) >= NEARER[reference.task] * rms_length(error):
        return Comparison(texts, distances)
    best = int(np.argmin(left))
    strength = (error * effects[best]).sum() / np.square(effects[best]).sum()
    matches = left[best] <= QUANTISED and STRENGTH[0] <= strength <= STRENGTH[1]
    return Comparison(texts, distances, True, reference.mistakes[best] if matches else None, left[best])


def _answers(
    model: Model | RemoteModel, reference: ReferenceFile, inputs: Sequence[Input], source: Floats
) -> Floats | None:
    """None for vectors of another width."""
    if isinstance(model, Model):
        readings = [text_answers(model, inputs)]
    else:
        scores, labels = model.scores(inputs), model.profile.labels
        if len(labels) > 1:
            scores = scores[:, [labels.index(label) for label in reference.labels]]
        # Some servers apply a sigmoid or a softmax, and do not say so.
        readings = [scores, as_logits(model, scores)]
        readings += [np.log(scores)] if len(labels) > 1 and scores.min() > 0 else []
    if readings[0].shape[1] != reference.width:
        return None
    return min(
        (comparable(rows, reference.labels) for rows in readings), key=lambda rows: rms_length(rows - source)
    )
