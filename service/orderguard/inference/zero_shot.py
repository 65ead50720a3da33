"""Zero-shot classification: an entailment model judges a hypothesis for each of the caller's labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from orderguard.errors import InvalidInputError, TextTooLongError
from orderguard.inference.encoder import enough_of
from orderguard.inference.windows import Frame, window_tokens
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.tables.headers import fold
from orderguard.types import Floats, Side

HYPOTHESIS = "This example is {}."


def entailment_index(model: Model) -> int | None:
    return _index(model, "entail")


def explain_no_entailment(models: Sequence[Model]) -> str:
    known = "; ".join(f"{model.name} has {', '.join(model.profile.labels[:8])}" for model in models)
    return (
        "`labels` needs an entailment model, one of whose own labels is named entailment in its "
        f"config.json: {known}"
    )


class ZeroShot:
    """The hypotheses of one request. Each is tokenised once, as each text is."""

    def __init__(
        self,
        model: Model,
        labels: Sequence[str],
        hypothesis: str | None,
        *,
        multi_label: bool,
        side: Side | None,
    ) -> None:
        entailment = entailment_index(model)
        if entailment is None:
            raise InvalidInputError(explain_no_entailment([model]))
        hypothesis = HYPOTHESIS if hypothesis is None else hypothesis
        _check(labels, hypothesis)
        self._model, self._entailment = model, entailment
        self._side = side or model.tokenizer.truncation_side
        self.independent = multi_label or len(labels) == 1
        """Whether each label is scored apart from the others."""
        self._frames = [self._frame(hypothesis, label) for label in labels]
        self._room = min(frame.room(model.profile.max_length) for frame in self._frames)

    def _frame(self, hypothesis: str, label: str) -> Frame:
        model = self._model
        sentence = enough_of(hypothesis.replace("{}", label), model, "right")
        whole, premise, _ = model.tokenizer.encode_with_spans("a", sentence)
        frame = Frame(whole, premise)
        if frame.room(model.profile.max_length) < max(1, model.profile.max_length // 4):
            raise InvalidInputError(
                f"the hypothesis for {label[:40]!r} leaves too few of {model.name}'s "
                f"{model.profile.max_length} tokens for a text: shorten it"
            )
        return frame

    def premises(
        self, index: int, text: str, *, windows: bool, truncate: bool
    ) -> tuple[list[Sequence[int]], bool]:
        """The tokens of each window of text number `index`, and whether some will be cut off."""
        model, limit = self._model, self._model.profile.max_length
        part = text if windows else enough_of(text, model, self._side)
        tokens = Frame(*model.tokenizer.encode_with_spans(part)[:2]).tokens
        if len(tokens) <= self._room or windows:
            return window_tokens(tokens, self._room), False
        if not truncate:
            count = len(tokens) if part == text else f"more than {limit}"
            raise TextTooLongError(
                index, f"has {count} tokens, and {model.name} takes {self._room} beside these labels"
            )
        return [tokens], True

    def encodings(self, premises: Sequence[Sequence[int]]) -> Iterator[Encoding]:
        """Each premise beside each hypothesis. Only a premise is ever cut."""
        for tokens, frame in product(premises, self._frames):
            room = frame.room(self._model.profile.max_length)
            yield frame.around(tokens[:room] if self._side == "right" else tokens[-room:])

    def logits(self, outputs: Sequence[Floats]) -> list[float]:
        """One logit for each label: of entailment, and against contradiction if `independent`."""
        rows = np.array(outputs, np.float64)
        logits = rows[:, self._entailment]
        if self.independent and rows.shape[1] > 1:
            against = _index(self._model, "contradict")
            others = np.delete(rows, self._entailment, axis=1) if against is None else rows[:, [against]]
            logits = logits - np.logaddexp.reduce(others, axis=1)
        return [float(logit) for logit in logits]


def _index(model: Model, start: str) -> int | None:
    labels = map(fold, model.profile.labels)
    return next((index for index, label in enumerate(labels) if label.startswith(start)), None)


def _check(labels: Sequence[str], hypothesis: str) -> None:
    if not labels or not all(label.strip() for label in labels):
        raise InvalidInputError("`labels` needs at least one label, and none may be blank")
    if (commonest := Counter(labels).most_common(1)[0])[1] > 1:
        raise InvalidInputError(f"`labels` has {commonest[0][:40]!r} more than once")
    if hypothesis.count("{}") != 1:
        raise InvalidInputError(f"`hypothesis` needs one {{}} for the label, as in {HYPOTHESIS!r}")
