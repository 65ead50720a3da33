"""Paired-order scoring of any predict function."""

import json
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from orderguard.audit.probes import Probes, Side, load_probes, parse_probes, score_answers
from orderguard.audit.report import ProbeScores
from orderguard.errors import InvalidInputError

Pairs = str | PathLike[str] | Iterable[tuple[str, Any, str, Any]]
"""A probe file, or rows of (text_a, answer_a, text_b, answer_b)."""
Predict = Callable[..., Any]
"""Gives the label or translation of one text, which its second sentence follows if it has one."""


def paired_order_scores(predict: Predict, pairs: Pairs) -> ProbeScores:
    """The share of pairs with both sides right, by slice (`all` first), and the pairs that failed."""
    probes = load_probes(Path(pairs)) if isinstance(pairs, str | PathLike) else _from_rows(pairs)
    if probes.left_out:
        raise InvalidInputError(f"{probes.source}: {probes.explain_left_out()}")
    if probes.kind == "ranking":
        raise InvalidInputError(f"{probes.source} says which side is higher; give each side a label")

    def answers(sides: Sequence[Side]) -> list[str]:
        return [_text(predict(s.text) if s.pair is None else predict(s.text, s.pair)) for s in sides]

    return score_answers(probes, answers)


def paired_order_accuracy(predict: Predict, pairs: Pairs) -> float:
    """The share of pairs with both sides right. A blind model gets none."""
    return paired_order_scores(predict, pairs).slices[0].pair_accuracy


def _text(answer: Any) -> str:
    return str(answer.item() if hasattr(answer, "item") else answer)


def _from_rows(rows: Iterable[tuple[str, Any, str, Any]]) -> Probes:
    """Parses rows with the probe reader, so that they get the same checks as a file."""
    columns = ("text_a", "label_a", "text_b", "label_b")
    cells = ((text_a, _text(a), text_b, _text(b)) for text_a, a, text_b, b in rows)
    lines = [json.dumps(dict(zip(columns, row, strict=True))) for row in cells]
    return parse_probes("\n".join(lines).encode(), "the list of pairs")
