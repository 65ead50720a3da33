"""The length check of an encoder, which costs a healthy model one run at full length.

Copies of one token in one row differ only through their positions, at the hook where positions enter.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from orderguard.audit.checks.length import causal, collisions
from orderguard.audit.checks.length.collisions import IDENTICAL, Collision, first_true
from orderguard.audit.checks.permutation import measure_encoder, shuffle_gaps
from orderguard.audit.gaps import Measurement, gap, require_finite
from orderguard.audit.positions import curve, table_entry
from orderguard.audit.report import Check, Entry
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.engine import HookPoint
from orderguard.runtime.model import Model
from orderguard.types import Floats

SHORT_LENGTHS = range(2, 131)
COMPARE = "Audit the fp32 graph, or compare with the source: --reference CHECKPOINT."
MIN_SIGNAL_TO_NOISE = 100
"""How far above noise a short row's gap must be before no gap in a long row counts as a fault."""


def encoder(model: Model, samples: Samples) -> Iterator[Check | Entry]:
    hook: HookPoint = "output"
    try:
        kind, short, _ = measure_encoder(model, samples)
        hook = short.hook
        if kind == "nowhere":
            yield collisions.skipped_check("encoder")
        elif model.traits.causal and hook == "attended":
            yield causal.by_swaps(model, samples, short)
        elif model.traits.causal and hook == "output":
            _run(model, samples, hook, samples.source.draw(samples.room))
            detail = "could not decide: positions enter past the first layer, where the mask too shows order"
            yield Check(name="length", component="encoder", status="warn", detail=detail, advice=COMPARE)
        elif hook == "output":
            yield _by_output(model, samples, short)
        else:
            yield from _by_duplicates(model, samples, hook, table=kind == "table")
    except ModelError as error:
        yield _by_runnable_lengths(model, samples, hook, error)


def _run(model: Model, samples: Samples, hook: HookPoint, words: list[int]) -> Floats:
    trace = model.engine.trace([samples.row(words)])[0]
    if hook not in trace:
        raise ModelError("the graph silently drops the tokens past that")
    require_finite(trace["output"])
    return trace[hook]


def _by_duplicates(
    model: Model, samples: Samples, hook: HookPoint, *, table: bool
) -> Iterator[Check | Entry]:
    run, limit = partial(_run, model, samples, hook), model.profile.max_length
    [token] = samples.source.draw(1)
    retests = []

    def collides(first: int, second: int, length: int) -> bool:
        words = samples.source.draw(max(length - samples.special, second + 1 - samples.lead), without=[token])
        words[first - samples.lead] = words[second - samples.lead] = token
        vectors = run(words)
        retests.append(gap(vectors[first], vectors[second]))
        return retests[-1] <= IDENTICAL

    # Attention over one repeated token would return that token whatever its weights, so others are mixed in.
    copies = np.ones(samples.room, bool) if table else samples.rng.random(samples.room) < 0.5
    copies[:2] = copies[-2:] = True
    words = np.where(copies, token, samples.source.draw(samples.room, without=[token])).tolist()
    indices = (np.flatnonzero(copies) + samples.lead).tolist()
    vectors = run(words)[indices]
    found = collisions.scan(indices, vectors, samples.rng)
    collision = collisions.find(found, limit, collides)

    nearest = min(found.gaps, default=1.0) if collision or not retests else min(retests)
    measured = Measurement(hook, nearest, IDENTICAL)
    detail = f"over {limit} tokens, the two most alike places leave {measured}"
    check = measured.passing("length", "encoder", detail)
    check.curve = curve(indices[1:], found.gaps, min)
    if table:
        yield table_entry("encoder", vectors, positions=limit, distinct=collision is None)
    yield collisions.judge(check, collision, samples, limit)


def _by_output(model: Model, samples: Samples, short: Measurement) -> Check:
    """Shuffles the end of a long row and compares outputs, for graphs where no inner tensor shows order."""

    def shuffled(start: int, end: int, count: int) -> Measurement:
        start, end = max(start, samples.holds_first), end - samples.holds_last
        order = [*range(start), *reversed(range(start, end)), *range(end, count)]
        value = shuffle_gaps(model, samples, samples.source.draw(count), order)["output"]
        return Measurement("output", value, short.threshold)

    room, limit = samples.room, model.profile.max_length
    window = max(4, room // 8)
    tail = shuffled(max(0, room - window), room, room)
    check = tail.passing("length", "encoder", f"reversing the last {window} of {limit} tokens leaves {tail}")
    undecided = check.warning(
        "could not decide: order shows only at the output, where a long row's gap is lost in noise",
        COMPARE,
    )
    if tail.moved:
        return undecided if model.precision == "int8" else check
    if short.value < MIN_SIGNAL_TO_NOISE * short.threshold:
        return undecided
    if shuffled(0, room, room).moved:
        start = first_true(1, room - window, lambda start: not shuffled(start, room, room).moved)
        collision = Collision("stop", samples.lead + start, samples.lead + start + 1, limit)
    else:
        count = first_true(4, room, lambda count: not shuffled(0, count, count).moved)
        collision = Collision("skip", samples.lead + 1, samples.lead + 2, count + samples.special)
    return collisions.judge(check, collision, samples, limit)


def _by_runnable_lengths(model: Model, samples: Samples, hook: HookPoint, error: ModelError) -> Check:
    """Finds the lengths at which the graph runs. Raises `error` again if length is not its cause."""

    def fails(length: int) -> bool:
        try:
            _run(model, samples, hook, samples.source.draw(length - samples.special))
        except ModelError:
            return True
        return False

    limit = model.profile.max_length
    candidates = {*SHORT_LENGTHS, *model.traits.constants, limit}
    lengths = sorted(length for length in candidates if samples.special < length <= limit)
    shortest = next((length for length in lengths if not fails(length)), None)
    if shortest is None:
        raise error
    if shortest == limit or fails(shortest + 1):
        longest = shortest
    elif fails(limit):
        longest = first_true(shortest + 1, limit, fails) - 1
    else:
        raise error
    check = collisions.length_limit_check("encoder", shortest, longest, limit, error)
    counts = (longest, longest + 1 if longest < limit else longest - 1)
    words = samples.source.phrase(longest + 1)
    check.inputs = [samples.source.text(words[: count - samples.special]) for count in counts]
    return check
