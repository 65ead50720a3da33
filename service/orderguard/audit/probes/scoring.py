"""Scores probes with any predict function. A pair counts only when both of its sides are right."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from orderguard.audit.probes.pairs import HIGHER, LOWER, Pair, Probes, Side
from orderguard.audit.report import FailedPair, ProbeScores, Slice
from orderguard.tables.headers import fold

FLOAT_NOISE = 1e-3
MOST_FAILURES_KEPT = 200


@dataclass(frozen=True, slots=True)
class _Outcome:
    pair: Pair
    got: tuple[str, str]
    right: tuple[bool, bool]
    distinct: bool
    """Whether the model told the sides apart by more than its noise."""

    @property
    def passed(self) -> bool:
        return all(self.right) and self.distinct


def score_answers(probes: Probes, predict: Callable[[Sequence[Side]], Sequence[str]]) -> ProbeScores:
    """Scores probes by the label or translation that `predict` gives for each side."""
    answers = predict(probes.sides)
    outcomes = [
        _Outcome(pair, (a, b), (fold(a) == fold(pair.a.expected), fold(b) == fold(pair.b.expected)), True)
        for pair, a, b in zip(probes.pairs, answers[::2], answers[1::2], strict=True)
    ]
    return _summary(probes, outcomes)


def score_logits(
    probes: Probes,
    predict: Callable[[Sequence[Side]], ArrayLike],
    labels: Sequence[str],
    *,
    noise: float = FLOAT_NOISE,
) -> ProbeScores:
    """Scores probes by `predict`'s logits, [sides, labels]. The probes must spell labels as `labels` does."""
    logits = np.asarray(predict(probes.sides), np.float64).reshape(len(probes.pairs), 2, -1)
    outcomes = []
    for pair, (a, b) in zip(probes.pairs, logits, strict=True):
        if probes.kind == "ranking":
            lead = float(a[0] - b[0])
            got = (HIGHER, LOWER) if lead > 0 else (LOWER, HIGHER)
            distinct = abs(lead) > noise
        else:
            got = (labels[a.argmax()], labels[b.argmax()])
            shift = a - b
            distinct = float(shift[a.argmax()] - shift[b.argmax()]) > noise
        outcomes.append(_Outcome(pair, got, (got[0] == pair.a.expected, got[1] == pair.b.expected), distinct))
    return _summary(probes, outcomes)


def score_translations(
    probes: Probes,
    likelihood: Callable[[Sequence[tuple[Side, str]]], ArrayLike],
    *,
    noise: float = FLOAT_NOISE,
) -> ProbeScores:
    """Scores probes by each target's log-probability after its source, `side.prefix + side.text`.

    A side is right when its own target is likelier than the other side's. Translators repair odd
    input, so their output text would prove nothing.
    """
    trials = [(side, other.expected) for pair in probes.pairs for side in pair.sides for other in pair.sides]
    scores = np.asarray(likelihood(trials), np.float64).reshape(len(probes.pairs), 2, 2)
    outcomes = []
    for pair, (a, b) in zip(probes.pairs, scores, strict=True):
        leads = float(a[0] - a[1]), float(b[1] - b[0])
        got = pair.sides[0 if leads[0] > 0 else 1].expected, pair.sides[1 if leads[1] > 0 else 0].expected
        outcomes.append(_Outcome(pair, got, (leads[0] > 0, leads[1] > 0), sum(leads) > noise))
    return _summary(probes, outcomes)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson interval of a share."""
    z = 1.959964
    centre = successes + z**2 / 2
    reach = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4)
    return max(0.0, (centre - reach) / (trials + z**2)), min(1.0, (centre + reach) / (trials + z**2))


def chance_of_fall(before: int, after: int, trials: int) -> float:
    """Fisher's exact test, one-sided: how likely so few successes are after so many, at one rate."""
    total = before + after
    ways = sum(math.comb(trials, count) * math.comb(trials, total - count) for count in range(after + 1))
    return ways / math.comb(2 * trials, total)


def _summary(probes: Probes, outcomes: list[_Outcome]) -> ProbeScores:
    """The scores of each slice, with `all` first."""
    slices = {"all": outcomes}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.pair.slice):
        if outcome.pair.slice not in ("", "all"):
            slices.setdefault(outcome.pair.slice, []).append(outcome)
    return ProbeScores(
        source=probes.source,
        digest=probes.digest,
        written_digest=probes.written_digest,
        slices=[_slice(name, members) for name, members in slices.items()],
        failed=[_failure(outcome) for outcome in outcomes if not outcome.passed][:MOST_FAILURES_KEPT],
    )


def _slice(name: str, outcomes: list[_Outcome]) -> Slice:
    passed = sum(outcome.passed for outcome in outcomes)
    return Slice(
        name=name,
        pairs=len(outcomes),
        pair_accuracy=passed / len(outcomes),
        interval=wilson_interval(passed, len(outcomes)),
        item_accuracy=sum(sum(outcome.right) for outcome in outcomes) / (2 * len(outcomes)),
    )


def _failure(outcome: _Outcome) -> FailedPair:
    a, b = outcome.pair.sides
    note = " (within noise)" if all(outcome.right) else ""
    return FailedPair(
        slice=outcome.pair.slice or "all",
        texts=(str(a), str(b)),
        expected=(a.expected, b.expected),
        got=(outcome.got[0] + note, outcome.got[1] + note),
    )
