"""Greedy, beam and guided search, one step at a time, with the same results as transformers' `generate`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise

import numpy as np

from orderguard.errors import ModelError
from orderguard.runtime.engine import Decoding, Shortlisted
from orderguard.runtime.profile import Generation
from orderguard.types import FinishReason, Floats, Integers

GROUP = 128
DETOUR_BEAM_SIZE = 4


@dataclass(frozen=True, slots=True)
class Hypothesis:
    ids: list[int]
    finish_reason: FinishReason
    alternatives: tuple["Hypothesis", ...] = ()
    """The beam's other finished hypotheses, best first."""


class Search:
    """Greedy search. `beams` holds the tokens fed to each of this text's rows, from the start token on."""

    size = 1
    """The most rows that it takes in a batch."""
    width = 1
    """How many of each row's best tokens `extend` needs."""

    def __init__(self, rules: Generation, max_tokens: int, *, avoided: Collection[int] = ()) -> None:
        """`avoided` tokens are never written. Unlike a ban, that leaves every other token's score alone."""
        self.rules, self.max_tokens, self._avoided = rules, max_tokens, list(avoided)
        self._needs_all_logits = not rules.is_memoryless

    def start(self) -> None:
        """Starts from the first token, as a job does again after its batch has failed."""
        self.beams = [[self.rules.start_id]]
        self.result: Hypothesis | None = None
        self.successor: Search | None = None
        """The search to run the text again with, if this one has given up."""

    @property
    def can_use_shortlist(self) -> bool:
        """Whether the next token is simply the best one that is not banned outright."""
        return (
            not self._needs_all_logits and self._forced is None and len(self.beams[0]) > self.rules.min_tokens
        )

    def constrain(self, scores: Floats) -> None:
        """Applies the model's generation rules, in place, to the logits of this text's rows."""
        self._apply_rules(scores)
        self._avoid(scores)

    def _avoid(self, scores: Floats) -> None:
        if self._avoided:
            scores[:, self._avoided] = -np.inf

    def _apply_rules(self, scores: Floats) -> None:
        rules, written = self.rules, len(self.beams[0]) - 1
        if (forced := self._forced) is not None:
            _force(scores, forced)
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

    def constrain_shortlist(self, ids: Integers, scores: Floats) -> None:
        for banned in chain(*self.rules.banned, self._avoided):
            scores[ids == banned] = -np.inf

    def extend(self, tokens: Sequence[Sequence[int]], scores: Sequence[Sequence[float]]) -> list[int]:
        """Takes each row's best tokens. Returns the row that each new beam continues: none at the end."""
        beam, token = self.beams[0], tokens[0][0]
        if self._ends(token):
            self.result = self._hypothesis(beam, token)
            return []
        beam.append(token)
        return [0]

    def follow(self, logits: Floats) -> Hypothesis | None:
        """What greedy search writes given each step's logits, or None if it has not ended by the last."""
        self.start()
        for scores in logits:
            self.constrain(scores[None])
            if not self.extend([[int(scores.argmax())]], []):
                break
        return self.result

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

    def _hypothesis(self, beam: list[int], token: int) -> Hypothesis:
        if token != self.rules.end_id:
            return Hypothesis([*beam[1:], token], "length")
        return Hypothesis(beam[1:], "length" if self._must_end else "stop")


class CautiousSearch(Search):
    """Greedy search that hands its text to a beam when the best token is one to avoid.

    The second best would not do: by then the tokens before have committed to a word that cannot be spelt.
    """

    def __init__(self, rules: Generation, max_tokens: int, avoided: Collection[int]) -> None:
        super().__init__(rules, max_tokens)
        self._dead_ends = avoided

    def extend(self, tokens: Sequence[Sequence[int]], scores: Sequence[Sequence[float]]) -> list[int]:
        if tokens[0][0] not in self._dead_ends:
            return super().extend(tokens, scores)
        self.successor = BeamSearch(self.rules, self.max_tokens, DETOUR_BEAM_SIZE, avoided=self._dead_ends)
        return []


class GuidedSearch(Search):
    """Writes the token that `choose(step, logits)` returns, for `steps` steps, whatever the rules say."""

    def __init__(self, rules: Generation, steps: int, choose: Callable[[int, Floats], int]) -> None:
        super().__init__(rules, steps)
        self._choose, self._needs_all_logits = choose, True

    def constrain(self, scores: Floats) -> None:
        _force(scores, self._choose(len(self.beams[0]) - 1, scores[0]))

    def _ends(self, token: int) -> bool:
        return self._at_limit


class BeamSearch(Search):
    """Beam search, whose scores are log-probabilities."""

    def __init__(
        self, rules: Generation, max_tokens: int, size: int, *, avoided: Collection[int] = ()
    ) -> None:
        super().__init__(rules, max_tokens, avoided=avoided)
        self.size, self.width = size, size + 1  # At most one of a row's tokens is the end token.
        self._needs_all_logits = True

    def start(self) -> None:
        super().start()
        self._totals = [0.0]
        self._finished: list[tuple[float, Hypothesis]] = []

    def constrain(self, scores: Floats) -> None:
        # Imported here so that probes can be chosen and scored without ONNX Runtime.
        from orderguard.runtime.sessions import log_softmax

        # Before rules that only forbid tokens, one normalising after them does the work of both.
        if not self.rules.renormalizes or self.rules.repetition_penalty != 1:
            scores[:] = log_softmax(scores)
        self._apply_rules(scores)
        if self.rules.renormalizes:
            scores[:] = log_softmax(scores)
        self._avoid(scores)

    def extend(self, tokens: Sequence[Sequence[int]], scores: Sequence[Sequence[float]]) -> list[int]:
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
                hypothesis = self._hypothesis(self.beams[row], token)
                self._finished.append((self._per_length(-cost, length), hypothesis))
        self._finished = sorted(self._finished, key=lambda entry: -entry[0])[: self.size]
        if not running or self._cannot_improve(running[0][0], length):
            if not self._finished:
                raise ModelError("the model's generation rules leave no token to write")
            best, *others = (hypothesis for _, hypothesis in self._finished)
            self.result = replace(best, alternatives=tuple(others))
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


def new_search(
    rules: Generation,
    *,
    beam_size: int | None = None,
    max_tokens: int | None = None,
    avoided: Collection[int] = (),
) -> Search:
    """Greedy or beam search. What is left out is the model's own default."""
    size, limit = beam_size or rules.beam_size, max_tokens or rules.default_tokens or rules.max_tokens
    if size == 1:
        return CautiousSearch(rules, limit, avoided) if avoided else Search(rules, limit)
    return BeamSearch(rules, limit, size, avoided=avoided)


def advance(decoding: Decoding, searches: Sequence[Search]) -> list[list[int]]:
    """Runs the decoder once and extends every search. Returns what each one's `extend` returned."""
    tokens = [beam[-1] for search in searches for beam in search.beams]
    if not (shortlist := decoding.shortlist):
        return _from_logits(searches, decoding.step(tokens))
    listed = {search: search.can_use_shortlist for search in searches}
    logits, shortlisted = shortlist(tokens, [listed[search] for search in searches for _ in search.beams])
    greedy = iter(_from_shortlists([search for search in searches if listed[search]], shortlisted))
    others = iter(_from_logits([search for search in searches if not listed[search]], logits))
    return [next(greedy if listed[search] else others) for search in searches]


def require_finite(scores: Floats) -> None:
    if not np.isfinite(scores).all():
        raise ModelError("the model's output is not a finite number; if it is fp16, export it as fp32")


def _force(scores: Floats, token: int) -> None:
    scores[:] = -np.inf
    scores[:, token] = 0


def _from_logits(searches: Sequence[Search], scores: Floats) -> list[list[int]]:
    if not searches:
        return []
    starts = accumulate((len(search.beams) for search in searches), initial=0)
    spans = {search: slice(*ends) for search, ends in zip(searches, pairwise(starts), strict=True)}
    for search, span in spans.items():
        search.constrain(scores[span])
    best, best_scores = best_tokens(scores, max(search.width for search in searches))
    require_finite(best_scores[:, 0])
    tokens, values = best.tolist(), best_scores.tolist()
    return [search.extend(tokens[span], values[span]) for search, span in spans.items()]


def _from_shortlists(searches: Sequence[Search], shortlisted: Shortlisted) -> list[list[int]]:
    if not searches:
        return []
    ids, scores = shortlisted
    for search, own_ids, own_scores in zip(searches, ids, scores, strict=True):
        search.constrain_shortlist(own_ids, own_scores)
    places = np.arange(len(ids)), scores.argmax(axis=1)
    require_finite(scores[places])
    return [
        search.extend([[token]], []) for search, token in zip(searches, ids[places].tolist(), strict=True)
    ]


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
