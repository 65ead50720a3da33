"""Compares a model with the first one: its figures, its answers and its neighbours."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from orderguard.evaluation.measures import Measure, change
from orderguard.evaluation.results import ChangedRow, Difference, Figure, Scored
from orderguard.evaluation.tasks import Key, Scoring
from orderguard.types import Floats, Integers

CHANCE = 0.05
NEIGHBOURS, MOST_QUERIES = 10, 2000


def differences(before: dict[Key, Measure], after: dict[Key, Measure]) -> list[Difference]:
    """A metric's classes or slices share the 5% of chance, or one of many would always seem to have moved."""
    keys = [key for key in before if key in after and not key[0].startswith("shuffled")]
    parts, found = Counter(metric for metric, _ in keys), []
    for metric, part in keys:
        size, interval, p = change(before[metric, part], after[metric, part])
        is_real = p < CHANCE / parts[metric]
        found.append(
            Difference(
                metric=metric, part=part, difference=size, interval=interval, p=p, beyond_chance=is_real
            )
        )
    return found


def changed_rows(scoring: Scoring, before: Scored, after: Scored) -> list[ChangedRow]:
    changed = [
        ChangedRow(
            line=row.line,
            text=" | ".join(filter(None, (row.text, row.pair))),
            expected=scoring.expected(row),
            before=str(old),
            after=str(new),
        )
        for row, old, new in zip(scoring.dataset.rows, before.answers, after.answers, strict=True)
        if old != new
    ]
    return sorted(changed, key=lambda row: row.before != row.expected)


def neighbour_overlap(
    texts: Sequence[str], before: Sequence[Floats], after: Sequence[Floats]
) -> Figure | None:
    """The share of each text's nearest neighbours in the table that both embedders find."""
    distinct = list({text: index for index, text in enumerate(texts)}.values())
    if not (count := min(NEIGHBOURS, (len(distinct) - 1) // 2)):
        return None
    old, new = (np.stack([vectors[index] for index in distinct]) for vectors in (before, after))

    def nearest(vectors: Floats, query: int) -> Integers:
        cosines = vectors @ vectors[query]
        cosines[query] = -np.inf
        return np.argpartition(-cosines, count)[:count]

    queries = np.random.default_rng(0).permutation(len(distinct))[:MOST_QUERIES]
    measure = Measure.share(
        [len(np.intersect1d(nearest(old, at), nearest(new, at))) for at in queries], count
    )
    return Figure(measure.value, measure.interval(), len(queries))
