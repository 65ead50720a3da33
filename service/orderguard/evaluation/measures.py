"""A score that keeps each row's part in it, with its 95% interval and its difference from another."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from orderguard.audit.probes.scoring import wilson_interval
from orderguard.types import Floats, Integers

RESAMPLES = 1000
Z = 1.959964

Interval = tuple[float, float]


def ratio(values: Floats) -> float:
    hits, trials = values.sum(axis=0)
    return float(hits / trials) if trials else math.nan


def ranks(values: ArrayLike) -> Floats:
    """Ties share their mean rank."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[inverse])


def spearman(values: Floats) -> float:
    first, second = map(ranks, values.T)
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else math.nan


@dataclass(frozen=True)
class Measure:
    rows: Integers
    """The rows that count, in order."""
    values: Floats
    """What `score` needs to know about each of them. A row of zeros is one that does not count."""
    score: Callable[[Floats], float] = ratio

    @classmethod
    def share(cls, hits: ArrayLike, trials: ArrayLike = 1) -> Self:
        """All the hits over all the trials, given each row's."""
        hits, trials = np.broadcast_arrays(hits, trials)
        rows = np.flatnonzero(trials)
        return cls(rows, np.column_stack([hits[rows], trials[rows]]).astype(np.float64))

    def among(self, chosen: ArrayLike) -> "Measure":
        """The same score on the rows that a mask picks."""
        kept = np.asarray(chosen)[self.rows]
        return Measure(self.rows[kept], self.values[kept], self.score)

    @property
    def value(self) -> float:
        return self.score(self.values) if len(self.rows) else math.nan

    @property
    def is_binomial(self) -> bool:
        return self.score is ratio and bool((self.values[:, 1] == 1).all())

    def interval(self) -> Interval:
        """Wilson's interval where each row is wholly right or wrong, else the percentile bootstrap's."""
        if self.is_binomial or (self.score is ratio and self.value in (0, 1)):
            return wilson_interval(round(self.value * len(self.rows)), len(self.rows))
        return _percentiles([self.score(self.values[drawn]) for drawn in _resamples(len(self.rows))])


class Change(NamedTuple):
    size: float
    interval: Interval
    p: float
    """How often two equally good models would differ by as much, in either direction."""


def change(before: Measure, after: Measure) -> Change:
    """The paired difference: each row is compared with itself."""
    size = after.value - before.value
    if before.is_binomial and after.is_binomial and np.array_equal(before.rows, after.rows):
        moves = after.values[:, 0] - before.values[:, 0]
        gained, lost = int((moves > 0).sum()), int((moves < 0).sum())
        return Change(size, _bonett_price(gained, lost, len(moves)), _mcnemar(gained, lost))
    rows, score = np.union1d(before.rows, after.rows), after.score
    old, new = (_spread(measure, rows) for measure in (before, after))
    interval = _percentiles([score(new[drawn]) - score(old[drawn]) for drawn in _resamples(len(rows))])
    if score is ratio and interval == (0, 0):  # No resample can show a change that no row has.
        interval = _bonett_price(0, 0, len(rows))
    # A permutation test. A normal tail lets p be less than one in RESAMPLES, but is too thin for a few rows.
    rng = np.random.default_rng(0)
    swaps = (rng.random((len(rows), 1)) < 0.5 for _ in range(RESAMPLES))
    by_chance = [score(np.where(swap, old, new)) - score(np.where(swap, new, old)) for swap in swaps]
    spread = math.sqrt(np.nanmean(np.square(by_chance)))
    normal = math.erfc(abs(size) / spread / math.sqrt(2)) if spread else 1.0
    return Change(size, interval, max(normal, float(np.mean(np.abs(by_chance) >= abs(size) - 1e-12))))


def _spread(measure: Measure, rows: Integers) -> Floats:
    values = np.zeros((len(rows), measure.values.shape[1]))
    values[np.searchsorted(rows, measure.rows)] = measure.values
    return values


def _resamples(count: int) -> Iterator[Integers]:
    rng = np.random.default_rng(0)
    return (rng.integers(count, size=count) for _ in range(RESAMPLES))


def _percentiles(values: list[float]) -> Interval:
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def _bonett_price(gained: int, lost: int, rows: int) -> Interval:
    """The adjusted Wald interval of a difference between paired shares (Bonett and Price, 2012)."""
    up, down = (gained + 1) / (rows + 2), (lost + 1) / (rows + 2)
    reach = Z * math.sqrt((up + down - (up - down) ** 2) / (rows + 2))
    return max(-1.0, up - down - reach), min(1.0, up - down + reach)


def _mcnemar(gained: int, lost: int) -> float:
    """McNemar's exact test, two-sided."""
    total = gained + lost
    whole = math.lgamma(total + 1) - total * math.log(2)
    tail = range(min(gained, lost) + 1)
    return min(1.0, 2 * sum(math.exp(whole - math.lgamma(k + 1) - math.lgamma(total - k + 1)) for k in tail))
