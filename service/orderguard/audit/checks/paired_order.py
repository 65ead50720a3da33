"""Scores the same words in two orders, with opposite right answers. A blind model gets no pair right."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from orderguard.audit.probes import Pair, Probes, Side, choose_probes, score_logits, score_translations
from orderguard.audit.probes.choose import candidate_prefixes
from orderguard.audit.report import Check, ProbeScores, Report, Status
from orderguard.inference.tasks import task_of
from orderguard.runtime.model import Model
from orderguard.types import Floats

BASELINE_DROP = 0.05
_check = partial(Check, name="paired_order", component="model")


def paired_order(
    model: Model,
    *,
    probes: Probes | None,
    min_pair_accuracy: float | None,
    require_probes: bool,
    baseline: Report | None,
) -> tuple[Check, ProbeScores | None]:
    chosen = choose_probes(model.profile, probes, model.probes)
    if chosen.kind == "translation":
        chosen = _settle_prefixes(model, chosen)
    chosen = chosen.sift(partial(_scorable, model))
    if not chosen.pairs:
        return _check(
            status="fail" if require_probes else "skipped",
            detail=f"no probes fit this model ({chosen.source}: {chosen.explain_left_out()})",
            advice="Pass pairs of your own with --probes FILE; `orderguard probes suggest` drafts them.",
        ), None
    probing = task_of(model.profile).probing(model.profile)
    noise = probing.noise[model.precision]
    if chosen.kind == "translation":
        scores = score_translations(chosen, partial(_scores, model), noise=noise)
    else:
        scores = score_logits(
            chosen,
            lambda sides: _scores(model, [(side, side.pair) for side in sides]),
            probing.labels,
            noise=noise,
        )
    check = _judge(scores, min_pair_accuracy, baseline.probes if baseline else None)
    if chosen.left_out:
        check.detail += f"; {len(chosen.left_out)} left out: {chosen.explain_left_out()}"
        if check.status == "pass" and probes is not None:
            check.status, check.advice = "warn", f"Correct or remove those lines of {chosen.source}."
    return check, scores


def _judge(scores: ProbeScores, floor: float | None, baseline: ProbeScores | None) -> Check:
    total = scores.slices[0]
    value = total.pair_accuracy
    detail = (
        f"{round(value * total.pairs)} of {total.pairs} pairs have both sides right ({value:.1%}), and "
        f"{total.item_accuracy:.1%} of single sides, on {scores.source}"
    )
    thresholds, faults = [], []
    if floor is not None:
        thresholds.append(floor)
        if value < floor:
            faults.append(f"below the floor of {floor:.1%}")
    if baseline is not None and baseline.digest != scores.digest:
        detail += "; the baseline was taken on other probes and is not compared"
    elif baseline is not None:
        before = next(part.pair_accuracy for part in baseline.slices if part.name == "all")
        thresholds.append(max(0.0, before - BASELINE_DROP))
        if round(before - value, 9) >= BASELINE_DROP:
            faults.append(f"down from the baseline's {before:.1%}")
    status: Status = "fail" if faults else "pass"
    check = _check(status=status, value=value, threshold=max(thresholds, default=None), detail=detail)
    if faults:
        check.detail += f": {' and '.join(faults)}"
        known = {pair.texts for pair in baseline.failed} if baseline else set()
        newest_first = sorted(scores.failed, key=lambda pair: pair.texts in known)
        check.inputs = list(newest_first[0].texts) if newest_first else []
        check.advice = (
            "If another check fails too, mend that first. Otherwise the model has positions but does not use "
            "them for these pairs: compare with --precision fp32, or train on both orders of such sentences."
        )
    return check


def _scores(model: Model, trials: Sequence[tuple[Side, str | None]]) -> Floats:
    probes = [(side.prefix + side.text, second) for side, second in trials]
    return task_of(model.profile).score_probes(model, probes)


def _scorable(model: Model, pair: Pair) -> Pair | str:
    """The pair, or why the model cannot score it."""
    for side in pair.sides:
        second = side.expected if model.has_decoder else side.pair
        if flaw := task_of(model.profile).probe_flaw(model, side.prefix + side.text, second):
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
