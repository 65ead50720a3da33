"""Greedy and beam search, one step at a time, with the same results as transformers' `generate`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orderguard.errors import ModelError
from orderguard.runtime.profile import Generation
from orderguard.types import FinishReason, Floats, Integers

GROUP = 128


@dataclass(frozen=True, slots=True)
class Hypothesis:
    ids: list[int]
    finish_reason: FinishReason


class Search:
    """Greedy search. `beams` holds the tokens fed to each of this text's rows, from the start token on."""

    width = 1
    """How many of each row's best tokens `advance` needs."""

    def __init__(self, rules: Generation, max_tokens: int) -> None:
        self.rules, self.max_tokens = rules, max_tokens
        self._memoryless = rules.is_memoryless
        self.beams = [[rules.start_id]]
        self.result: Hypothesis | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the next token is simply the best one that is not banned outright."""
        free = self._forced is None and len(self.beams[0]) > self.rules.min_tokens
        return free and self.width == 1 and self._memoryless

    def constrain(self, scores: Floats) -> None:
        """Applies the model's generation rules, in place, to the scores of this text's rows."""
        rules, written = self.rules, len(self.beams[0]) - 1
        if (forced := self._forced) is not None:
            scores[:] = -np.inf
            scores[:, forced] = 0
            return
        if written < rules.min_tokens:
            scores[:, rules.end_id] = -np.inf
        for row, beam in enumerate(self.beams):
            if rules.repetition_penalty != 1:
                seen = scores[row, beam]
                scores[row, beam] = np.where(
                    seen < 0, seen * rules.repetition_penalty, seen / rules.repetition_penalty
                )
            repeats = zip(*(beam[skip:] for skip in range(rules.no_repeat_ngram_size)), strict=False)
            for *before, last in (*rules.banned, *repeats):
                if beam[len(beam) - len(before) :] == before:
                    scores[row, last] = -np.inf

    def advance(self, tokens: Sequence[Sequence[int]], scores: Sequence[Sequence[float]]) -> list[int]:
        """Takes each row's best tokens. Returns the row that each new beam continues: none at the end."""
        beam, token = self.beams[0], tokens[0][0]
        if self._ends(token):
            self.result = self._written(beam, token)
            return []
        beam.append(token)
        return [0]

    @property
    def _forced(self) -> int | None:
        if self._must_end:
            return self.rules.end_id
        return self.rules.first_id if len(self.beams[0]) == 1 else None

    @property
    def _at_limit(self) -> bool:
        return len(self.beams[0]) >= self.max_tokens

    @property
    def _must_end(self) -> bool:
        return self.rules.forces_end and self._at_limit

    def _ends(self, token: int) -> bool:
        return token == self.rules.end_id or self._at_limit

    def _written(self, beam: list[int], token: int) -> Hypothesis:
        if token != self.rules.end_id:
            return Hypothesis([*beam[1:], token], "length")
        return Hypothesis(beam[1:], "length" if self._must_end else "stop")


class BeamSearch(Search):
    """Its scores are log-probabilities."""

    def __init__(self, rules: Generation, max_tokens: int, size: int) -> None:
        super().__init__(rules, max_tokens)
        self.size, self.width = size, size + 1  # At most one of a row's tokens is the end token.
        self._totals = [0.0]
        self._finished: list[tuple[float, Hypothesis]] = []

    def advance(self, tokens: Sequence[Sequence[int]], scores: Sequence[Sequence[float]]) -> list[int]:
        length = len(self.beams[0])
        candidates = [
            (-(total + score), row, token)
            for row, total in enumerate(self._totals)
            for token, score in zip(tokens[row][: self.width], scores[row], strict=False)
        ]
        running: list[tuple[float, int, int]] = []
        for rank, (cost, row, token) in enumerate(sorted(candidates)):
            if cost == np.inf or (rank >= self.size and (len(running) == self.size or self._at_limit)):
                break
            if not self._ends(token):
                running.append((-cost, row, token))
            elif rank < self.size:
                self._finished.append(
                    (self._per_length(-cost, length), self._written(self.beams[row], token))
                )
        self._finished = sorted(self._finished, key=lambda entry: -entry[0])[: self.size]
        if not running or self._cannot_improve(running[0][0], length):
            if not self._finished:
                raise ModelError("the model's generation rules leave no token to write")
            self.result = self._finished[0][1]
            return []
        self.beams = [[*self.beams[row], token] for _, row, token in running]
        self._totals = [total for total, _, _ in running]
        return [row for _, row, _ in running]

    def _per_length(self, total: float, length: int) -> float:
        return float(total / length**self.rules.length_penalty)

    def _cannot_improve(self, best: float, length: int) -> bool:
        if len(self._finished) < self.size:
            return False
        if self.rules.early_stopping == "never" and self.rules.length_penalty > 0:
            length = self.max_tokens
        return self.rules.early_stopping is True or self._per_length(best, length) <= self._finished[-1][0]


def best_tokens(scores: Floats, count: int) -> tuple[Integers, Floats]:
    """Each row's `count` best tokens and their scores, best first."""
    rows, vocabulary = scores.shape
    groups = vocabulary // GROUP
    if count == 1:
        tokens = scores.argmax(axis=1)[:, None]
        return tokens, np.take_along_axis(scores, tokens, axis=1)
    if groups <= count:
        tokens = np.broadcast_to(np.arange(vocabulary), scores.shape)
    else:
        # The best tokens lie in the best groups, and finding those is far cheaper than a partition.
        peaks = scores[:, : groups * GROUP].reshape(rows, GROUP, groups).max(axis=1)
        leading = np.argpartition(peaks, -count, axis=1)[:, -count:]
        members = (leading[:, :, None] + groups * np.arange(GROUP)).reshape(rows, -1)
        tokens = np.hstack([members, np.tile(np.arange(groups * GROUP, vocabulary), (rows, 1))])
    values = np.take_along_axis(scores, tokens, axis=1)
    if count < values.shape[1]:
        best = np.argpartition(values, -count, axis=1)[:, -count:]
        tokens, values = np.take_along_axis(tokens, best, axis=1), np.take_along_axis(values, best, axis=1)
    order = np.lexsort((tokens, -values), axis=1)
    return np.take_along_axis(tokens, order, axis=1), np.take_along_axis(values, order, axis=1)
