"""Greedy, beam and guided search, one step at a time, with the same results as transformers' `generate`."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np

from orderguard.errors import ModelError
from orderguard.inference.ranking import rank
from orderguard.runtime.engine import LOWEST_LOGIT, Decoding, Ranking, Shortlisted
from orderguard.runtime.profile import Generation
from orderguard.types import FinishReason, Floats, Integers

DETOUR_BEAM_SIZE = 4
NOT_FINITE = "the model's output is not a finite number; if it is fp16, export it as fp32"

Penalties = dict[int, float | None]
"""The tokens that the rules name for one row, each with its repetition penalty, or None if it is banned."""
RankedRow = tuple[Penalties, list[float], list[int], list[float], float]
"""A row's named tokens and their logits, its best other tokens and their logits, and the others' total."""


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

    def __init__(self, rules: Generation, max_tokens: int, *, avoided: Collection[int] = ()) -> None:
        """`avoided` tokens are never written. Unlike a ban, that leaves every other token's score alone."""
        self.rules, self.max_tokens, self._avoided = rules, max_tokens, avoided
        self._is_memoryless = rules.is_memoryless
        self._needs_all_logits = not self._is_memoryless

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

    def penalties(self) -> list[Penalties]:
        """For each row, the tokens that a rule may treat unlike the rest. The end token is always one."""
        beams = self.beams
        if self._is_memoryless and len(beams) > 1:
            return [self._penalties(beams[0])] * len(beams)
        return list(map(self._penalties, beams))

    def _penalties(self, beam: list[int]) -> Penalties:
        rules = self.rules
        penalties: Penalties = dict.fromkeys((rules.end_id, *self._avoided), 1.0)
        if rules.repetition_penalty != 1:
            penalties.update(dict.fromkeys(beam, rules.repetition_penalty))
        if len(beam) <= rules.min_tokens:
            penalties[rules.end_id] = None
        for *before, last in rules.banned:
            if beam[len(beam) - len(before) :] == before:
                penalties[last] = None
        if size := rules.no_repeat_ngram_size:
            before = beam[len(beam) + 1 - size :]
            for at in range(len(beam) + 1 - size):
                if beam[at : at + size - 1] == before:
                    penalties[beam[at + size - 1]] = None
        return penalties

    def constrain_shortlist(self, ids: Integers, scores: Floats) -> None:
        for banned in chain(*self.rules.banned, self._avoided):
            scores[ids == banned] = -np.inf

    def extend(self, rows: Sequence[RankedRow]) -> list[int]:
        """Takes one step. Returns the row that each new beam continues: none at the end."""
        if (token := self._forced) is None:
            [(penalties, logits, ids, best, _)] = rows
            token, highest = ids[0], best[0]
            for named, score in _penalised(penalties, logits, 0).items():
                if (score, token) > (highest, named) and named not in self._avoided:
                    token, highest = named, score
        return self.write(token)

    def write(self, token: int) -> list[int]:
        if self._ends(token):
            self.result = self._hypothesis(self.beams[0], token)
            return []
        self.beams[0].append(token)
        return [0]

    def follow(self, logits: Floats) -> Hypothesis | None:
        """What greedy search writes given each step's logits, or None if it has not ended by the last."""
        self.start()
        for scores in logits:
            if _from_logits([self], scores[None]) == [[]]:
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

    def write(self, token: int) -> list[int]:
        if token not in self._dead_ends:
            return super().write(token)
        self.successor = BeamSearch(self.rules, self.max_tokens, DETOUR_BEAM_SIZE, avoided=self._dead_ends)
        return []


class GuidedSearch(Search):
    """Writes the token that `choose(step, logits)` returns, for `steps` steps, whatever the rules say."""

    def __init__(self, rules: Generation, steps: int, choose: Callable[[int, Floats], int]) -> None:
        super().__init__(rules, steps)
        self._choose, self._needs_all_logits = choose, True

    def read(self, logits: Floats) -> list[int]:
        return self.write(self._choose(len(self.beams[0]) - 1, logits))

    def _ends(self, token: int) -> bool:
        return self._at_limit


class BeamSearch(Search):
    """Beam search, whose scores are log-probabilities."""

    def __init__(
        self, rules: Generation, max_tokens: int, size: int, *, avoided: Collection[int] = ()
    ) -> None:
        super().__init__(rules, max_tokens, avoided=avoided)
        self.size = size
        self._needs_all_logits = True

    def start(self) -> None:
        super().start()
        self._totals = [0.0]
        self._finished: list[tuple[float, Hypothesis]] = []

    def _candidates(self, rows: Sequence[RankedRow]) -> list[tuple[float, int, int]]:
        """The ways to go on: each one's cost, which is minus its score, its row and its token."""
        if (forced := self._forced) is not None:
            return [(-total, row, forced) for row, total in enumerate(self._totals)]
        candidates, renormalizes = [], self.rules.renormalizes
        for row, (penalties, logits, ids, best, rest) in enumerate(rows):
            normaliser = _log_sum_exp(rest, logits)
            named, cost = _penalised(penalties, logits, normaliser), -self._totals[row]
            if renormalizes:
                cost += _log_sum_exp(rest - normaliser, named.values())
            for token, score in named.items():
                if token not in self._avoided:
                    candidates.append((cost - score, row, token))
            cost += normaliser
            for token, logit in zip(ids, best[: self.size], strict=False):
                if logit > LOWEST_LOGIT:
                    candidates.append((cost - logit, row, token))
        return candidates

    def extend(self, rows: Sequence[RankedRow]) -> list[int]:
        length = len(self.beams[0])
        running: list[tuple[float, int, int]] = []
        for place, (cost, row, token) in enumerate(sorted(self._candidates(rows))):
            if cost == math.inf or (place >= self.size and (len(running) == self.size or self._at_limit)):
                break
            if not self._ends(token):
                running.append((-cost, row, token))
            elif place < self.size:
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
    if (ranker := decoding.rank) and not any(isinstance(search, GuidedSearch) for search in searches):
        return _from_ranking(searches, partial(ranker, tokens))
    if not (shortlist := decoding.shortlist):
        return _from_logits(searches, decoding.step(tokens))
    listed = {search: search.can_use_shortlist for search in searches}
    logits, shortlisted = shortlist(tokens, [listed[search] for search in searches for _ in search.beams])
    greedy = iter(_from_shortlists([search for search in searches if listed[search]], shortlisted))
    others = iter(_from_logits([search for search in searches if not listed[search]], logits))
    return [next(greedy if listed[search] else others) for search in searches]


def require_finite(scores: Floats) -> None:
    if not np.isfinite(scores).all():
        raise ModelError(NOT_FINITE)


def _penalised(penalties: Penalties, logits: Sequence[float], normaliser: float) -> dict[int, float]:
    """The scores of the named tokens that are not banned."""
    scores = {}
    for (token, penalty), logit in zip(penalties.items(), logits, strict=True):
        if penalty is not None:
            score = logit - normaliser
            scores[token] = score * penalty if score < 0 else score / penalty
    return scores


def _log_sum_exp(total: float, others: Collection[float]) -> float:
    for other in others:
        total = (total if total > other else other) + math.log1p(math.exp(-abs(total - other)))
    return total


def _from_logits(searches: Sequence[Search], logits: Floats) -> list[list[int]]:
    owners = [search for search in searches for _ in search.beams]
    guided = {row: search for row, search in enumerate(owners) if isinstance(search, GuidedSearch)}
    parents: dict[Search, list[int]] = {search: search.read(logits[row]) for row, search in guided.items()}
    if others := [search for search in searches if search not in parents]:
        logits = np.delete(logits, list(guided), axis=0) if guided else logits
        parents.update(zip(others, _from_ranking(others, partial(rank, logits)), strict=True))
    return [parents[search] for search in searches]


def _from_ranking(searches: Sequence[Search], ranker: Callable[[Integers, int], Ranking]) -> list[list[int]]:
    named = [penalties for search in searches for penalties in search.penalties()]
    pairs = [part for row, tokens in enumerate(named) for token in tokens for part in (row, token)]
    ranking = ranker(np.array(pairs, np.int64).reshape(-1, 2), max(search.size for search in searches))
    require_finite(ranking.totals)
    ids, best, totals, apart = (array.tolist() for array in ranking)
    if not all(logit < math.inf for logit in apart):
        raise ModelError(NOT_FINITE)
    in_turn = iter(apart)
    logits = [list(islice(in_turn, len(tokens))) for tokens in named]
    rows: Iterator[RankedRow] = zip(named, logits, ids, best, totals, strict=True)
    return [search.extend(list(islice(rows, len(search.beams)))) for search in searches]


def _from_shortlists(searches: Sequence[Search], shortlisted: Shortlisted) -> list[list[int]]:
    if not searches:
        return []
    ids, scores = shortlisted
    for search, own_ids, own_scores in zip(searches, ids, scores, strict=True):
        search.constrain_shortlist(own_ids, own_scores)
    places = np.arange(len(ids)), scores.argmax(axis=1)
    require_finite(scores[places])
    return [search.write(token) for search, token in zip(searches, ids[places].tolist(), strict=True)]
