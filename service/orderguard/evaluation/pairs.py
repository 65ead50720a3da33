"""Scores several models on the same order pairs, as the audit does, and keeps the outcome of each pair."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orderguard.audit.checks.paired_order import paired_order
from orderguard.audit.checks.remote.probes import MOST_RERANKED_PAIRS
from orderguard.audit.options import AuditOptions
from orderguard.audit.probes import Pair, Probes, choose_probes, parse_probes
from orderguard.audit.table import Audit
from orderguard.errors import InvalidInputError
from orderguard.evaluation.measures import Measure
from orderguard.evaluation.tasks import Key
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel

PairId = tuple[str, ...]
"""What is the same about a pair for every model: its slice, its texts and its language."""


def paired_measures(
    models: Sequence[Model | RemoteModel], given: Probes | None
) -> tuple[list[dict[Key, Measure]], list[str]]:
    """Each model's figures, and notes. The pairs are `given`, else a folder's own, else built-in ones."""
    own = next((model.probes for model in models if isinstance(model, Model) and model.probes), None)
    probes = given or (parse_probes(own, "the model's own probes") if own else None)
    outcomes, notes = [], []
    for model in models:
        chosen = choose_probes(model.profile, probes)
        outcomes.append(_outcomes(model, chosen))
        count = len({_id(pair) for pair in chosen.pairs}) + len(chosen.left_out) - len(outcomes[-1])
        why = chosen.explain_left_out() or "too long, or with no second text to score"
        if given and not outcomes[-1]:
            raise InvalidInputError(f"{given.source} does not fit {model.name}: {why}")
        if not outcomes[-1]:
            notes.append(
                f"{model.name}: no order pairs fit ({chosen.source}: {why}). Give some with --probes."
            )
        elif count:
            notes.append(f"{count} pairs of {chosen.source} do not fit {model.name}: {why}.")
    shared = [pair for pair in max(outcomes, key=len) if all(pair in own for own in outcomes if own)]
    slices = np.array([pair[0] for pair in shared])

    def measures(outcome: dict[PairId, bool]) -> dict[Key, Measure]:
        whole = Measure.share([outcome[pair] for pair in shared])
        names = sorted(set(map(str, slices)) - {"", "all"})
        parts = {("paired_accuracy_by_slice", name): whole.among(slices == name) for name in names}
        return {("paired_accuracy", ""): whole, **parts}

    return [measures(outcome) if outcome and shared else {} for outcome in outcomes], notes


def _id(pair: Pair) -> PairId:
    return pair.slice, str(pair.a), str(pair.b), pair.target_language


def _outcomes(model: Model | RemoteModel, probes: Probes) -> dict[PairId, bool]:
    if not probes.pairs:
        return {}
    reads_order = Audit(model, AuditOptions(), 0).reads_order
    # A slice for each pair makes the audit's check report them one by one.
    apart = tuple(replace(pair, slice=str(index)) for index, pair in enumerate(probes.pairs))
    step = MOST_RERANKED_PAIRS if isinstance(model, RemoteModel) else len(apart)
    outcomes = {}
    for start in range(0, len(apart), step):
        _, scores = paired_order(
            model,
            probes=replace(probes, pairs=apart[start : start + step]),
            min_pair_accuracy=None,
            require_probes=False,
            baseline=None,
            reads_order=reads_order,
        )
        for part in scores.slices[1:] if scores else ():
            outcomes[_id(probes.pairs[int(part.name)])] = part.pair_accuracy == 1
    return outcomes
