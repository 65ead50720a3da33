"""Greedy, beam and guided search, one step at a time, with the same results as transformers' `generate`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

import numpy as np

from orderguard.errors import ModelError
from orderguard.inference.ranking import rank
from orderguard.runtime.engine import LOWEST_LOGIT, Decoding, Encoding, Ranking, Shortlisted
from orderguard.runtime.profile import Generation
from orderguard.types import FinishReason, Floats, Integers

RETRY_BEAM_SIZE = 4
NOT_FINITE = "the output holds NaN or infinity, from a damaged weight or an overflow"

Penalties = dict[int, float]
"""The tokens that the rules name for one row, each with its repetition penalty, BANNED or AVOIDED."""
BANNED, AVOIDED = 0.0, -1.0
Candidate = tuple[float, int, int]
"""A way to go on: its score, which of the search's rows it continues, and its token."""


@dataclass(frozen=True, slots=True)
class Hypothesis:
    ids: list[int]
    finish_reason: FinishReason
    alternatives: tuple["Hypothesis", ...] = ()
    """The beam's other finished hypotheses, best first."""
    parts: tuple["Hypothesis", ...] = ()
    """The translation of each part, if the text was translated in parts."""


class Search:
    """Greedy search. `beams` holds the tokens fed to each of this text's rows, from the start token on."""

    size = 1
    """The most rows that it takes in a batch."""
    width = 1
    """How many of each row's best tokens may be candidates."""
    source: Encoding | None = None
    """What the encoder reads, if that is not the job's own text."""
    review: "Callable[[Hypothesis], Hypothesis | Search] | None" = None
    """Takes what was found, and gives the result or a successor."""

    def __init__(self, rules: Generation, max_tokens: int, *, avoided: Collection[int] = ()) -> None:
        """`avoided` tokens are never written. Unlike a ban, that leaves every other token's score alone."""
        self.rules, self.max_tokens, self._avoided = rules, max_tokens, avoided
        self._needs_all_logits = not rules.is_memoryless
        self._ruled_out = [] if self._needs_all_logits else list(chain(*rules.banned, avoided))

    def start(self) -> None:
        """Starts from the first token, as a job does again after its batch has failed."""
        self.beams, self.totals = [[self.rules.start_id]], [0.0]
        self._usual_penalties: Penalties | None = None
        """Those of every later step, once they can change no more."""
        self.result: Hypothesis | None = None
        self.successor: Search | None = None
        """The search that the job goes on with, if this one gave no result."""

    @property
    def can_use_shortlist(self) -> bool:
        """Whether the next token is simply the best one that is not banned outright."""
        return (
            not self._needs_all_logits and self._forced is None and len(self.beams[0]) > self.rules.min_tokens
        )

    def penalties(self) -> list[Penalties]:
        """Each row's penalties at this step."""
        if self._usual_penalties is None:
            if len(self.beams[0]) <= self.rules.min_tokens or not self.rules.is_memoryless:
                return list(map(self._penalties, self.beams))
            self._usual_penalties = self._penalties(self.beams[0])
        return [self._usual_penalties] * len(self.beams)

    def _penalties(self, beam: list[int]) -> Penalties:
        rules = self.rules
        penalties = dict.fromkeys(beam if rules.repetition_penalty != 1 else (), rules.repetition_penalty)
        penalties |= dict.fromkeys(self._avoided, AVOIDED)
        if len(beam) <= rules.min_tokens:
            penalties[rules.end_id] = BANNED
        for *before, last in rules.banned:
            if beam[len(beam) - len(before) :] == before:
                penalties[last] = BANNED
        if size := rules.no_repeat_ngram_size:
            before = beam[len(beam) + 1 - size :]
            for at in range(len(beam) + 1 - size):
                if beam[at : at + size - 1] == before:
                    penalties[beam[at + size - 1]] = BANNED
        return penalties

    def read_shortlist(self, ids: Integers, scores: Floats, best: int) -> list[int]:
        """Like `extend`, from a shortlist whose highest score is that of `best`."""
        if best in self._ruled_out:
            best = int(ids[np.where(np.isin(ids, self._ruled_out), -np.inf, scores).argmax()])
        return self.write(best)

    def extend(self, candidates: Sequence[Candidate]) -> list[int]:
        """Takes candidates, best first. Returns the row that each new beam continues: none at the end."""
        forced = self._forced
        return self.write(candidates[0][2] if forced is None else forced)

    def write(self, token: int) -> list[int]:
        if self._ends(token):
            self._finish(self._hypothesis(self.beams[0], token))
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

    def _finish(self, found: Hypothesis) -> None:
        outcome = self.review(found) if self.review else found
        if isinstance(outcome, Search):
            self.successor = outcome
        else:
            self.result = outcome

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


class GreedyWithFallback(Search):
    """Greedy search that hands its text to a beam when the best token is one to avoid.

    The second best would not do: by then the tokens before have committed to a word that cannot be spelt.
    """

    def __init__(self, rules: Generation, max_tokens: int, avoided: Collection[int]) -> None:
        super().__init__(rules, max_tokens)
        self._unspellable = avoided

    def write(self, token: int) -> list[int]:
        if token not in self._unspellable:
            return super().write(token)
        self.successor = BeamSearch(self.rules, self.max_tokens, RETRY_BEAM_SIZE, avoided=self._unspellable)
        self.successor.source, self.successor.review = self.source, self.review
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
        self.size, self.width = size, size + 1  # At most one of a row's tokens is the end token.
        # Without the mass that a shortlist leaves out, unsure steps would score too well.
        self._needs_all_logits = True

    def start(self) -> None:
        super().start()
        self._finished: list[tuple[float, Hypothesis]] = []

    def extend(self, candidates: Sequence[Candidate]) -> list[int]:
        length, at_limit = len(self.beams[0]), self._at_limit
        if (forced := self._forced) is not None:
            candidates = [(total, row, forced) for row, total in enumerate(self.totals)]
        running: list[Candidate] = []
        for place, candidate in enumerate(candidates):
            score, row, token = candidate
            if score <= LOWEST_LOGIT / 2 or (place >= self.size and (len(running) == self.size or at_limit)):
                break
            if token != self.rules.end_id and not at_limit:
                running.append(candidate)
            elif place < self.size:
                hypothesis = self._hypothesis(self.beams[row], token)
                self._finished.append((self._per_length(score, length), hypothesis))
                self._finished = sorted(self._finished, key=lambda entry: -entry[0])[: self.size]
        if not running or self._cannot_improve(running[0][0], length):
            if not self._finished:
                raise ModelError("the model's generation rules leave no token to write")
            best, *others = (hypothesis for _, hypothesis in self._finished)
            self._finish(replace(best, alternatives=tuple(others)))
            return []
        self.beams = [[*self.beams[row], token] for _, row, token in running]
        self.totals = [total for total, _, _ in running]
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
        return GreedyWithFallback(rules, limit, avoided) if avoided else Search(rules, limit)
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


def _from_logits(searches: Sequence[Search], logits: Floats) -> list[list[int]]:
    if not any(isinstance(search, GuidedSearch) for search in searches):
        return _from_ranking(searches, partial(rank, logits)) if searches else []
    ends = np.cumsum([len(search.beams) for search in searches])
    return [
        search.read(own[0]) if isinstance(search, GuidedSearch) else _from_logits([search], own)[0]
        for search, own in zip(searches, np.split(logits, ends[:-1]), strict=True)
    ]


def _from_ranking(searches: Sequence[Search], ranker: Callable[[Integers, int], Ranking]) -> list[list[int]]:
    named = [penalties for search in searches for penalties in search.penalties()]
    rows = np.repeat(np.arange(len(named)), list(map(len, named)))
    apart = np.column_stack([rows, np.fromiter(chain.from_iterable(named), np.int64)])
    penalties = np.fromiter(chain.from_iterable(map(dict.values, named)), float)
    ranking = ranker(apart, width := max(search.width for search in searches))
    require_finite(ranking.totals)
    if width == 1 and not (penalties > 0).any():  # Then each row's best token is its only candidate.
        tokens = ranking.ids[:, 0].tolist()
        return [search.extend([(0, 0, token)]) for search, token in zip(searches, tokens, strict=True)]
    candidates = _candidates(searches, ranking, apart, penalties)
    return [search.extend(own) for search, own in zip(searches, candidates, strict=True)]


def _candidates(
    searches: Sequence[Search], ranking: Ranking, apart: Integers, penalties: Floats
) -> Iterator[list[Candidate]]:
    """Each search's candidates, best first, with the rules applied in transformers' order."""
    if not (ranking.apart < np.inf).all():
        raise ModelError(NOT_FINITE)
    sizes = np.array([len(search.beams) for search in searches])
    owners, named_rows = np.repeat(np.arange(len(searches)), sizes), apart[:, 0]
    is_beam = np.array([search.size > 1 for search in searches])[owners]
    renormalizes = is_beam & np.array([search.rules.renormalizes for search in searches])[owners]

    def log_sum_exp(others: Floats, named: Floats) -> Floats:
        np.logaddexp.at(totals := others.astype(float), named_rows, named)
        return totals

    normalisers = log_sum_exp(ranking.totals, ranking.apart) * is_beam
    named, factors = ranking.apart - normalisers[named_rows], np.where(penalties > 0, penalties, 1)
    named = np.where(penalties == BANNED, -np.inf, np.where(named < 0, named * factors, named / factors))
    offsets = np.fromiter(chain.from_iterable(search.totals for search in searches), float)
    offsets -= log_sum_exp(ranking.totals - normalisers, named) * renormalizes

    allowed = penalties > 0
    rows = np.append(named_rows[allowed], np.repeat(np.arange(len(owners)), ranking.ids.shape[1]))
    tokens = np.append(apart[allowed, 1], ranking.ids)
    scores = np.append(named[allowed], ranking.logits - normalisers[:, None]) + offsets[rows]
    order = np.lexsort((-scores, owned := owners[rows]))
    bounds = np.searchsorted(owned[order], np.arange(len(searches) + 1)).tolist()
    rows -= (np.cumsum(sizes) - sizes)[owned]
    ranked = list(zip(scores[order].tolist(), rows[order].tolist(), tokens[order].tolist(), strict=True))
    return (ranked[start:end] for start, end in pairwise(bounds))


def _from_shortlists(searches: Sequence[Search], shortlisted: Shortlisted) -> list[list[int]]:
    if not searches:
        return []
    ids, scores = shortlisted
    places = np.arange(len(ids)), scores.argmax(axis=1)
    require_finite(scores[places])
    rows = zip(searches, ids, scores, ids[places].tolist(), strict=True)
    return [search.read_shortlist(*own) for search, *own in rows]
