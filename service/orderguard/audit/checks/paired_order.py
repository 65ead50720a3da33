"""Scores the same words in two orders, with opposite right answers. A blind model gets no pair right."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from orderguard.audit.checks.remote import probes as remote
from orderguard.audit.probes import Pair, Probes, Side, choose_probes, score_logits, score_translations
from orderguard.audit.probes.choose import candidate_prefixes
from orderguard.audit.probes.scoring import chance_of_fall
from orderguard.audit.report import Check, ProbeScores, Report, Slice
from orderguard.inference.probing import probing_of
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel
from orderguard.types import Floats

BASELINE_DROP = 0.05
ENOUGH_PAIRS = 20
"""From this many pairs on, getting none right is a warning."""
COIN = 0.25
CHANCE = 0.05
"""A slice fails the baseline if a fall as large is less likely than this between equally good models."""
_check = partial(Check, name="paired_order", component="model")


def paired_order(
    model: Model | RemoteModel,
    *,
    probes: Probes | None,
    min_pair_accuracy: float | None,
    require_probes: bool,
    baseline: Report | None,
    require_baseline: bool = True,
    reads_order: bool = True,
) -> tuple[Check, ProbeScores | None]:
    """`reads_order` is whether a shuffle was measured to move the model by more than its noise.

    If so, each pair counts as the model answers it, however narrowly: a limit on single margins would have
    to exceed int8's noise, and so most of an embedder's. If not, every margin is noise, and none counts.
    """
    if isinstance(model, RemoteModel):
        own, chosen = None, remote.within_request_limit(model, choose_probes(model.profile, probes))
    else:
        own, chosen = model.probes, choose_probes(model.profile, probes, model.probes)
        if chosen.kind == "translation":
            chosen = _settle_prefixes(model, chosen)
        chosen = chosen.sift(partial(_scorable, model))
    if not chosen.pairs:
        gates = {
            "--min-pair-accuracy": min_pair_accuracy,
            "--baseline": baseline and require_baseline,
            "--require-probes": require_probes,
        }
        asked = " and ".join(flag for flag, given in gates.items() if given)
        detail = f"no probes fit this model ({chosen.source}: {chosen.explain_left_out()})"
        return _check(
            status="fail" if asked else "skipped" if probes is None else "warn",
            gates=bool(asked),
            detail=f"{detail}, so the gate that {asked} asked for could not run" if asked else detail,
            advice="Pass pairs of your own with --probes FILE; `orderguard probes suggest` drafts them.",
        ), None
    probing = probing_of(model.profile)
    noise = probing.noise["fp32"] if reads_order else math.inf
    if chosen.kind == "translation":
        scores = score_translations(chosen, partial(_scores, model), noise=noise)
    else:
        scores = score_logits(
            chosen,
            lambda sides: _scores(model, [(side, side.pair) for side in sides]),
            probing.labels,
            noise=noise,
        )
    check = _judge(scores, min_pair_accuracy, baseline, required=require_baseline)
    if check.status == "pass":
        check = _warn_if_poor(check, scores.slices[0], own=probes is not None or own is not None)
    if chosen.left_out:
        check.detail += f"; {len(chosen.left_out)} left out: {chosen.explain_left_out()}"
        if check.status == "pass" and probes is not None:
            check.status, check.advice = "warn", f"Correct or remove those lines of {chosen.source}."
    return check, scores


def _judge(scores: ProbeScores, floor: float | None, baseline: Report | None, *, required: bool) -> Check:
    total, earlier = scores.slices[0], baseline.probes if baseline else None
    value = total.pair_accuracy
    detail = (
        f"{round(value * total.pairs)} of {total.pairs} pairs have both sides right ({value:.1%}), and "
        f"{total.item_accuracy:.1%} of single sides, on {scores.source}"
    )
    thresholds, faults, fallen = [], [], []
    if floor:
        thresholds.append(floor)
        if value < floor:
            faults.append(f"below the floor of {floor:.1%}")
    if earlier and scores.is_comparable(earlier):
        before = next(part.pair_accuracy for part in earlier.slices if part.name == "all")
        if round(before, 9) >= BASELINE_DROP:  # No score can fall that far from a lower one.
            thresholds.append(max(0.0, before - BASELINE_DROP))
        if round(before - value, 9) >= BASELINE_DROP:
            faults.append(f"down from the baseline's {before:.1%}")
        fallen = _fallen_slices(earlier, scores)
        faults += [fall.words for fall in fallen if fall.chance < CHANCE]
        if slight := [fall.words for fall in fallen if fall.chance >= CHANCE]:
            detail += f"; {' and '.join(slight)}, as chance can do"
    threshold = max(thresholds, default=None)
    check = _check(status="pass", gates=bool(thresholds), value=value, threshold=threshold, detail=detail)
    if faults:
        known = {pair.texts for pair in earlier.failed} if earlier else set()
        worst = {fall.name for fall in fallen if fall.chance < CHANCE}
        newest_first = sorted(scores.failed, key=lambda pair: (pair.texts in known, pair.slice not in worst))
        return check.failing(
            f"{detail}: {' and '.join(faults)}",
            "If another check fails too, mend that first. Otherwise the model has positions but does not use "
            "them for these pairs: compare with --precision fp32, or train on both orders of such sentences.",
            newest_first[0].texts if newest_first else (),
        )
    if baseline and required and not scores.is_comparable(earlier):
        why = f"was taken on other pairs ({earlier.source})" if earlier else "has no probe scores"
        return check.model_copy(update={"gates": True}).failing(
            f"the baseline could not be compared, since it {why}; {detail}",
            "Audit both models with the same --probes and --max-length, or take a new baseline.",
        )
    if any(fall.is_large for fall in fallen):
        return check.warning(detail, "Add probes to that slice, to learn whether it has really fallen.")
    return check


class _Fall(NamedTuple):
    name: str
    words: str
    chance: float
    is_large: bool


def _fallen_slices(earlier: ProbeScores, scores: ProbeScores) -> list[_Fall]:
    before, falls = {part.name: part for part in earlier.slices}, []
    for part in scores.slices[1:]:
        old = before.get(part.name)
        if old and old.pairs == part.pairs and (drop := old.pair_accuracy - part.pair_accuracy) > 0:
            was, now = (round(each.pair_accuracy * part.pairs) for each in (old, part))
            words = f"the slice {part.name} fell from {old.pair_accuracy:.1%} to {part.pair_accuracy:.1%}"
            is_large = was - now > 1 and round(drop, 9) >= BASELINE_DROP
            falls.append(_Fall(part.name, words, chance_of_fall(was, now, part.pairs), is_large))
    return falls


def _warn_if_poor(check: Check, total: Slice, *, own: bool) -> Check:
    """Warns of a score that shows no use of order, though nothing said what to expect."""
    if total.pair_accuracy == 0 and total.pairs >= ENOUGH_PAIRS:
        meaning = (
            "an order-blind model would score the same, so nothing here shows that its answers use order"
        )
    elif own and total.interval[1] < COIN:
        meaning = f"that is surely worse than tossing a coin for each side, which gets {COIN:.0%}"
    else:
        return check
    if total.item_accuracy < COIN:
        advice = "Most single sides are wrong too: check that the labels are not the wrong way round."
    elif own:
        advice = "Check the probes' answers, then train on both orders of such sentences."
    else:
        advice = "If these probes do not suit the model's job, pass your own with --probes FILE."
    return check.warning(f"{check.detail}: {meaning}", advice)


def _scores(model: Model | RemoteModel, trials: Sequence[tuple[Side, str | None]]) -> Floats:
    probes = [(side.prefix + side.text, second) for side, second in trials]
    if isinstance(model, RemoteModel):
        return remote.score_probes(model, probes)
    return probing_of(model.profile).score_probes(model, probes)


def _scorable(model: Model, pair: Pair) -> Pair | str:
    """The pair, or why the model cannot score it."""
    for side in pair.sides:
        second = side.expected if model.traits.has_decoder else side.pair
        if flaw := probing_of(model.profile).probe_flaw(model, side.prefix + side.text, second):
            return flaw
    return pair


def _settle_prefixes(model: Model, probes: Probes) -> Probes:
    """Where a file leaves the direction open, takes the one that makes its first targets likeliest."""
    settled: dict[tuple[str, ...], str] = {}
    pairs = []
    for index, pair in enumerate(probes.pairs):
        prefixes = tuple(candidate_prefixes(pair, model.profile))
        if prefixes not in settled:
            alike = (
                p for p in probes.pairs[index:] if tuple(candidate_prefixes(p, model.profile)) == prefixes
            )
            sample = list(islice(alike, 4))
            settled[prefixes] = prefixes[0] if len(prefixes) == 1 else _likeliest(model, prefixes, sample)
        pairs.append(pair.with_prefix(settled[prefixes]))
    return replace(probes, pairs=tuple(pairs))


def _likeliest(model: Model, prefixes: Sequence[str], sample: Sequence[Pair]) -> str:
    usable = [
        pair
        for pair in sample
        if all(isinstance(_scorable(model, pair.with_prefix(prefix)), Pair) for prefix in prefixes)
    ]
    trials = [(pair.with_prefix(prefix).a, pair.a.expected) for prefix in prefixes for pair in usable]
    return prefixes[int(_scores(model, trials).reshape(len(prefixes), len(usable)).sum(axis=1).argmax())]
