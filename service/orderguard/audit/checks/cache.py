"""Checks that decoding with the key/value cache computes the same as decoding without it."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from orderguard.audit.gaps import INT8_TOLERANCE, Gaps, Measurement, by_hook, first_moved, gaps, tolerance
from orderguard.audit.observe import observe, select, stack
from orderguard.audit.positions import curve
from orderguard.audit.report import Check
from orderguard.audit.samples import Samples
from orderguard.runtime.engine import Encoding, HookPoint, Trace
from orderguard.runtime.model import Model

STEPS = 136
"""How many steps are compared: more than the 128 distances that T5 tells apart."""
REORDER_STEPS = 12
CONSECUTIVE_STEPS = 4
"""How many steps in a row must differ. A fault lasts that long, and a flipped rounding does not."""
INT8_MARGIN = 3


def decoder(model: Model, samples: Samples) -> Iterator[Check]:
    if not model.traits.cached:
        detail = "this export has no cache: every step runs the whole prefix"
        yield Check(name="cache", component="decoder", status="skipped", detail=detail)
        return
    source = samples.row(samples.short())
    # Two tokens, and both at every step: stock int8 then gives the first layer one scale either way.
    tokens = np.array(samples.target.phrase(2))
    choices = samples.rng.integers(2, size=min(STEPS, model.generation.max_tokens))
    choices[1:2] = 1 - choices[0]
    targets = [tokens[choices].tolist(), tokens[1 - choices].tolist()]
    uncached = model.engine.trace_uncached([source] * 2, targets)
    if uncached is None:
        yield _against_itself(model, samples, source)
    else:
        yield _against_uncached(model, samples, source, targets, select(uncached, 0))


def _by_step(a: Trace, b: Trace) -> list[Gaps]:
    return [gaps(select(a, step), select(b, step)) for step in range(len(a["output"]))]


def _sustained(values: list[float]) -> float:
    return float(sliding_window_view(values, min(CONSECUTIVE_STEPS, len(values))).min(axis=1).max())


def _against_uncached(
    model: Model, samples: Samples, source: Encoding, targets: list[list[int]], uncached: Trace
) -> Check:
    cached = observe(model, "decoder", [(source, target) for target in targets])[0]
    steps = by_hook(_by_step(cached, uncached))
    limits = {hook: tolerance(model, hook, same_arithmetic=False) for hook in steps}
    if model.traits.depends_on_batch:
        limits |= _int8_limits(model, source, targets, uncached)
    measured = first_moved(
        Measurement(hook, _sustained(values), limits[hook]) for hook, values in steps.items()
    )
    values = steps[measured.hook]
    check = measured.passing("cache", "decoder", f"{len(values)} cached steps leave {measured}")
    check.curve = curve(range(len(values)), values, max)
    if not measured.moved:
        return check
    token = 1 + next(step for step, value in enumerate(values) if value > measured.threshold)
    text = samples.target.text(targets[0][: token + 1])
    return check.failing(
        f"cached decoding disagrees with uncached decoding from token {token} on, by {measured}",
        "The step that uses the cache has the wrong position offset (the past length is baked in or not "
        "added), or its past and present tensors are miswired. Export the decoder with past again.",
        [f"{text} [decoded step by step]", f"{text} [decoded at once]"],
        from_token=token,
    )


def _int8_limits(
    model: Model, source: Encoding, targets: list[list[int]], uncached: Trace
) -> dict[HookPoint, float]:
    """Limits for the hooks that stock int8 rounds differently at each step, measured on shorter runs."""
    trials = []
    for count in (2, 5, 16):
        shorter = model.engine.trace_uncached([source] * 2, [target[:count] for target in targets])
        assert shorter is not None
        trials += _by_step(select(shorter, 0), uncached)
    noise = {hook: INT8_MARGIN * max(values) for hook, values in by_hook(trials).items()}
    limits: dict[HookPoint, float] = {"output": max(noise["output"], INT8_TOLERANCE)}
    # With a table, the first layer's input and so its scale differ from step to step.
    two_vectors = "embedded" in uncached and len(np.unique(uncached["embedded"], axis=0)) <= 2
    tight = tolerance(model, "attended", same_arithmetic=True)
    if "attended" in noise and not (two_vectors and noise["attended"] < tight):
        limits["attended"] = max(noise["attended"], INT8_TOLERANCE)
    return limits


def _against_itself(model: Model, samples: Samples, source: Encoding) -> Check:
    """Compares a row alone with one admitted late, moved and forked, when there is no uncached graph."""
    count = min(REORDER_STEPS, model.generation.max_tokens // 2)
    target = [model.generation.start_id, *samples.target.draw(count - 1)]
    [alone] = observe(model, "decoder", [(source, target)])

    decoding = model.engine.start()
    # Of the source's length, so that padding plays no part.
    others = [samples.row(samples.source.draw(len(source.ids) - samples.special)) for _ in range(2)]
    decoding.admit(others[:1])
    for token in samples.target.draw(count // 2 if model.traits.continuous else 0):
        decoding.step([token])
    decoding.admit([others[1], source])
    rows, slot, steps = 3, 2, []
    # New row 0 continues the row under test: moved, then forked, then left with one other row.
    moves = {count // 4: [2, 0, 1], count // 2: [0, 1, 0, 2], 3 * count // 4: [0, 3]}
    for step, token in enumerate(target):
        if step in moves:
            decoding.reorder(moves[step])
            rows, slot = len(moves[step]), 0
        tokens = samples.target.draw(rows)
        tokens[slot] = token
        steps.append(select(decoding.trace(tokens), slot))

    measured = first_moved(
        Measurement(hook, _sustained(values), tolerance(model, hook, same_arithmetic=False))
        for hook, values in by_hook(_by_step(alone, stack(steps))).items()
    )
    detail = f"admitting a row late, moving and forking it leave {measured}"
    check = measured.passing("cache", "decoder", detail)
    if not measured.moved:
        return check
    text = samples.target.text(target[1:])
    return check.failing(
        f"the cache mixes up rows: {detail}",
        "A row's position or cache slot is taken from another row. Run on the CPU to rule out the device's "
        "kernels, and export the model again.",
        [f"{text} [decoded alone]", f"{text} [decoded among other rows]"],
    )
