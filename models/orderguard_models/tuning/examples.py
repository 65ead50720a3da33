"""Turns rows and pairs into examples, tokenised as the server will tokenise them."""

from collections.abc import Sequence

import torch

from orderguard.audit.probes import Pair, Side
from orderguard.audit.probes.pairs import HIGHER
from orderguard.errors import InvalidInputError
from orderguard.evaluation.dataset import Dataset, Row
from orderguard.runtime.engine import Encoding
from orderguard_models.training.fit import batches
from orderguard_models.tuning.checkpoints import Base
from orderguard_models.tuning.trainer import Example, logits_of

TOKENS_PER_CALL = 1024


class Examples:
    def __init__(self, base: Base, dataset: Dataset, max_length: int, device: torch.device) -> None:
        self._base, self._dataset, self._max_length, self._device = base, dataset, max_length, device
        self._labels = base.profile.labels
        self.names = dataset.find_labels(self._labels) if len(self._labels) > 1 else {}
        """The model's label for each of the table's."""

    @torch.no_grad()
    def of_rows(self, rows: Sequence[Row]) -> list[Example]:
        """A row with no label gets the logits that the model gives it now."""
        examples = [self._of_row(row) for row in rows]
        unlabelled = [example for example, row in zip(examples, rows, strict=True) if not row.expected]
        for batch in batches(unlabelled, TOKENS_PER_CALL, seed=""):
            answers = logits_of(self._base, [example.inputs[0] for example in batch], self._device)
            for example, logits in zip(batch, answers, strict=True):
                example.targets.copy_(logits)
        return examples

    def fits(self, pair: Pair) -> bool:
        encode = self._base.tokenizer.encode
        return all(len(encode(side.text, side.pair).ids) <= self._max_length for side in pair.sides)

    def of_pair(self, pair: Pair) -> Example:
        inputs = [self._encode(side, f"the pair on line {pair.line}") for side in pair.sides]
        if len(self._labels) == 1:
            higher = [[float(side.expected == HIGHER)] for side in pair.sides]
            return Example(inputs, "ranking", torch.tensor(higher))
        return Example(inputs, "probabilities", self._one_hot([side.expected for side in pair.sides]))

    def _of_row(self, row: Row) -> Example:
        inputs = [self._encode(row, f"{self._dataset.name}: line {row.line}")]
        if not row.expected:
            return Example(inputs, "logits", torch.zeros(1, len(self._labels)))
        if len(self._labels) > 1:
            return Example(inputs, "probabilities", self._one_hot([self.names[row.expected]]))
        score = torch.tensor([[self._dataset.number(row)]])
        if self._base.model.config.problem_type == "regression":
            return Example(inputs, "logits", score)
        if not 0 <= score <= 1:
            raise self._dataset.error(row, f"has the score {row.expected}, and a reranker's is from 0 to 1")
        return Example(inputs, "probabilities", score)

    def _one_hot(self, labels: Sequence[str]) -> torch.Tensor:
        return torch.tensor([[float(each == label) for each in self._labels] for label in labels])

    def _encode(self, member: Row | Side, where: str) -> Encoding:
        encoding = self._base.tokenizer.encode(member.text, member.pair)
        if len(encoding.ids) > self._max_length:
            raise InvalidInputError(
                f"{where} has {len(encoding.ids)} tokens, and the limit is {self._max_length}: shorten it"
            )
        return encoding
