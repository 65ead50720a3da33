"""Splits a run's rows and pairs into those to train on and those to judge it by."""

from dataclasses import dataclass, replace

from orderguard.audit.probes import Pair, Side
from orderguard.errors import InvalidInputError
from orderguard.evaluation.dataset import Dataset, Row
from orderguard_models.training.corpus import held_out_rows, words
from orderguard_models.training.options import Options

HELD_OUT_SLICE = "held-out pairs"


@dataclass(frozen=True, kw_only=True)
class Split:
    rows: list[Row]
    pairs: list[Pair]
    held_rows: list[Row]
    held_pairs: list[Pair]

    @property
    def trained_on(self) -> list[Row | Side]:
        """The texts whose right answers the model is told."""
        return [*(row for row in self.rows if row.expected), *(side for p in self.pairs for side in p.sides)]


def split(dataset: Dataset, pairs: tuple[Pair, ...], options: Options) -> Split:
    """Holds out a share of the labelled rows, of the others and of the pairs. Like words stay together."""
    held: set[str] = set()
    decided: set[str] = set()
    for members in (
        [pair.a for pair in pairs],
        [row for row in dataset.rows if row.expected],
        [row for row in dataset.rows if not row.expected],
    ):
        if keys := [key for key in map(_bag, members) if key not in decided]:
            chosen = held_out_rows([[key] for key in keys], options.held_out_share(len(keys)), options.seed)
            held.update(keys[index] for index in chosen if len(keys) > 1)
            decided.update(keys)
    if not held:
        raise InvalidInputError(f"{dataset.name} has too few different sentences to hold any out: add rows")
    return Split(
        rows=[row for row in dataset.rows if _bag(row) not in held],
        held_rows=[row for row in dataset.rows if _bag(row) in held],
        pairs=[pair for pair in pairs if _bag(pair.a) not in held],
        held_pairs=[replace(pair, slice=HELD_OUT_SLICE) for pair in pairs if _bag(pair.a) in held],
    )


def _bag(member: Row | Side) -> str:
    return " ".join(sorted(words(f"{member.text} {member.pair or ''}")))
