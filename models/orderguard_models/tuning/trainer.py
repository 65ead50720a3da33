"""What fine-tuning teaches: a label, which of two orders scores higher, or the model's earlier answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from orderguard.runtime.engine import Encoding
from orderguard_models.training.fit import BaseTrainer, batches, mixed_precision
from orderguard_models.tuning.checkpoints import Base

SMOOTHING = 0.02
SQUARED_ERROR_WEIGHT = 0.1
"""A confident model's logits are several units in size, where cross-entropy's gradient is at most 1."""


class Example(NamedTuple):
    inputs: Sequence[Encoding]
    """One text, or the two sides of a pair. In one batch, what these share cancels out of the gradient."""
    kind: Literal["probabilities", "logits", "ranking"]
    targets: Tensor
    """[inputs, labels]. In a ranking, the input that should score higher has 1."""

    @property
    def length(self) -> int:
        return len(self.inputs) * max(len(each.ids) for each in self.inputs)


def logits_of(base: Base, inputs: Sequence[Encoding], device: torch.device) -> Tensor:
    pad = base.model.config.pad_token_id
    if pad is None and len(inputs) > 1:  # transformers could not find each row's last token.
        return torch.cat([logits_of(base, [each], device) for each in inputs])
    longest = max(len(each.ids) for each in inputs)

    def padded(rows: Sequence[Sequence[int]], filler: int = 0) -> Tensor:
        return torch.tensor([[*row, *[filler] * (longest - len(row))] for row in rows], device=device)

    tensors = {
        "input_ids": padded([each.ids for each in inputs], pad),
        "attention_mask": padded([[1] * len(each.ids) for each in inputs]),
    }
    if base.has_segments:
        tensors["token_type_ids"] = padded([each.segments or () for each in inputs])
    with mixed_precision(device):
        logits: Tensor = base.model(**tensors)[0]
    return logits.float().cpu()


@dataclass(kw_only=True)
class Tuner(BaseTrainer[Example]):
    base: Base

    def backward(self, batch: Sequence[Example]) -> tuple[int, int]:
        self.network.eval()  # Under dropout, a model would differ from its earlier answers by noise alone.
        results = list(self._run(batch))
        torch.autograd.backward(torch.stack([self._loss(*result) for result in results]).mean())
        return sum(_is_right(*result) for result in results), len(batch)

    @torch.no_grad()
    def accuracy(self, examples: Sequence[Example]) -> float:
        every = batches(examples, self.schedule.batch_tokens, seed="")
        return sum(_is_right(*result) for batch in every for result in self._run(batch)) / len(examples)

    def _run(self, batch: Sequence[Example]) -> Iterator[tuple[Example, Tensor]]:
        """Each example with its logits. Pairs run apart, or their sides would be padded to double."""
        for count in (1, 2):
            if alike := [example for example in batch if len(example.inputs) == count]:
                logits = logits_of(self.base, [each for own in alike for each in own.inputs], self.device)
                yield from zip(alike, torch.split(logits, count), strict=True)

    def _loss(self, example: Example, logits: Tensor) -> Tensor:
        if example.kind == "logits":
            return SQUARED_ERROR_WEIGHT * functional.mse_loss(logits, example.targets)
        if example.kind == "ranking":
            return functional.cross_entropy(logits.T, example.targets.T, label_smoothing=SMOOTHING)
        if self.base.profile.head == "sigmoid" or logits.shape[1] == 1:
            return functional.binary_cross_entropy_with_logits(logits, example.targets)
        return functional.cross_entropy(logits, example.targets, label_smoothing=SMOOTHING)


def _is_right(example: Example, logits: Tensor) -> bool:
    """Whether every input has its target's label. A single logit has two labels, by its sign."""
    targets = example.targets
    if example.kind == "ranking":
        return bool(logits[targets == 1] > logits[targets == 0])
    if logits.shape[1] == 1:
        return torch.equal(logits > 0, targets > (0 if example.kind == "logits" else 0.5))
    return torch.equal(logits.argmax(dim=1), targets.argmax(dim=1))
