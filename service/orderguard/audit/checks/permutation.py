"""Does order reach the model at all? Shuffle the tokens, undo the shuffle, and see what is left.

The first tap at which more than noise is left is where positions enter.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from orderguard.audit.gaps import NOISE_MARGIN, Gaps, Measurement, by_tap, gap, gaps, low, resolution
from orderguard.audit.observe import observe, select
from orderguard.audit.positions import entry
from orderguard.audit.report import Check, Component, Entry, Kind
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding, Tap, Trace
from orderguard.runtime.model import Model

TRIALS = 8
NOISE_TRIALS = 3
SWAP_TRIALS = 32
REACH = 40

ADVICE = (
    "Positions are computed but never added, are all zero, or are one vector for every position. "
    "Restore them and export again; a model trained without them must be trained again."
)


def _judge(component: Component, kind: Kind, reading: Measurement, shown: Sequence[str]) -> Check:
    detail = f"shuffling tokens leaves {reading}, where noise reaches {reading.threshold:.2g}"
    check = reading.passing("permutation", component, detail)
    if kind == "nowhere":
        return check.failing(f"the {component} is order-blind: {detail}", ADVICE, shown, from_token=1)
    if component == "decoder" and kind == "unknown":
        return check.warning(
            "could not decide: the decoder's first attention was not found in its graph, "
            "and deeper layers respond to order even without positions",
            "Compare the model with its source: --reference CHECKPOINT.",
        )
    return check


def _readings(model: Model, trials: list[Gaps], controls: list[Gaps]) -> dict[Tap, Measurement]:
    noise = by_tap(controls)
    return {
        tap: Measurement(
            tap, low(values), max(resolution(model, tap), NOISE_MARGIN * low(noise.get(tap, [0])))
        )
        for tap, values in by_tap(trials).items()
    }


def shuffle_gaps(model: Model, samples: Samples, words: list[int], order: list[int]) -> Gaps:
    # In separate batches, so that both rows have one slot and stock int8 gives both one scale.
    row, shuffled_row = samples.row(words), samples.row([words[index] for index in order])
    [plain], [shuffled] = model.engine.trace([row]), model.engine.trace([shuffled_row])
    moved = np.arange(len(row.ids))
    moved[samples.lead : samples.lead + len(words)] = samples.lead + np.array(order)
    undone = {tap: tensor[moved] if tensor.ndim == 2 else tensor for tap, tensor in plain.items()}
    # A graph that sorts its tokens is blind too, and needs no undoing.
    direct = gaps(plain, shuffled)
    return {tap: min(value, direct[tap]) for tap, value in gaps(undone, shuffled).items()}


def _noise(model: Model, row: Encoding) -> Gaps:
    return gaps(model.engine.trace([row])[0], model.engine.trace([row, row])[0])


def measure_encoder(model: Model, samples: Samples) -> tuple[Kind, Measurement, list[str]]:
    """How order enters, the reading that proves it, and the two texts of one trial."""
    # Short, so that order which is lost only in longer rows is left for the length check to place.
    phrases = [samples.source.phrase(min(3 + trial % 3, samples.room)) for trial in range(TRIALS)]
    orders = [samples.reordering(len(words)) for words in phrases]
    trials = [shuffle_gaps(model, samples, *trial) for trial in zip(phrases, orders, strict=True)]
    readings = _readings(model, trials, [_noise(model, samples.row(x)) for x in phrases[:NOISE_TRIALS]])
    shown = [samples.source.text(words) for words in (phrases[2], [phrases[2][at] for at in orders[2]])]

    output = readings.pop("output")
    first = next((reading for reading in readings.values() if reading.moved), None)
    if first is None:
        if output.moved:
            output = _shortest_rows(model, samples, output)
        if output.moved:
            return "later" if readings else "unknown", output, shown
        return "nowhere", readings.get("attended", output), shown

    # Positions can enter and still be lost on the way. Only fp32 is fine enough to show it.
    loudest = Measurement("output", max(trial["output"] for trial in trials), resolution(model, "embedded"))
    if model.precision == "fp32" and first.tap == "embedded" and not loudest.moved:
        return "nowhere", loudest, shown
    if first.tap == "attended":
        return "attention", first, shown
    return _carrier(model, samples, first), first, shown


def _shortest_rows(model: Model, samples: Samples, output: Measurement) -> Measurement:
    """Swaps two words. Longer rows can feign order through a sliding window's edge, or a flipped rounding.

    In a deep int8 graph most swaps flip one, so there a single silent swap proves blindness.
    """
    exact = model.precision == "fp32"
    values = []
    for _ in range(TRIALS if exact else SWAP_TRIALS):
        values.append(shuffle_gaps(model, samples, samples.source.phrase(2), [1, 0])["output"])
        if not exact and values[-1] <= output.threshold:
            break
    return Measurement("output", min(output.value, low(values) if exact else min(values)), output.threshold)


def _carrier(
    model: Model, samples: Samples, first: Measurement
) -> Literal["table", "convolution", "recurrence"]:
    """Changes one word. A table keeps that to itself, a convolution to its window; a recurrence fades."""
    words = samples.source.draw(min(REACH, samples.room))
    middle = len(words) // 2
    changed = [*words[:middle], *samples.source.draw(1, without=[words[middle]]), *words[middle + 1 :]]
    try:
        a, b = (model.engine.trace([samples.row(x)])[0][first.tap] for x in (words, changed))
    except (ModelError, KeyError):  # The length check says why this row is too long.
        return "table" if first.tap == "embedded" else "convolution"
    effects = [gap(*pair) for pair in zip(a, b, strict=True)]
    reached = [effect for effect in effects if effect > first.threshold]
    if first.tap == "embedded" and len(reached) <= 1:
        return "table"
    ends = [effects[0], effects[-1]]
    sharp = max(ends) <= first.threshold and min(reached, default=1) > max(effects) / 100
    return "convolution" if sharp else "recurrence"


def encoder(model: Model, samples: Samples) -> Iterator[Check | Entry]:
    kind, reading, shown = measure_encoder(model, samples)
    yield entry("encoder", kind)
    yield _judge("encoder", kind, reading, shown)


def _decode(model: Model, source: Encoding, prefixes: list[list[int]]) -> list[Trace]:
    """Each trace has `embedded` in the order of the token ids, and the other taps at the last token."""
    start = model.generation.start_id
    traces = observe(model, "decoder", [(source, [start, *prefix]) for prefix in prefixes])
    lasts = [select(trace, -1) for trace in traces]
    for last, trace, prefix in zip(lasts, traces, prefixes, strict=True):
        if "embedded" in trace:
            last["embedded"] = trace["embedded"][1 + np.argsort(prefix)]
    return lasts


def measure_decoder(model: Model, samples: Samples) -> tuple[Kind, Measurement, list[str]]:
    """Holds the last token and swaps the two before it.

    Only the first layer counts: with a causal mask, deeper ones can tell order without any positions.
    """
    source = samples.row(samples.short())
    phrases = [samples.target.phrase(3) for _ in range(TRIALS // 2)]
    # Each batch holds both orders, so that stock int8 takes the same scale at every step.
    plain = [prefix for a, b, c in phrases for prefix in ([a, b, c], [b, a, c])]
    swapped = [[b, a, c] for a, b, c in plain]
    first, second, doubled = (_decode(model, source, batch) for batch in (plain, swapped, plain * 2))
    trials, controls = (list(map(gaps, first, other)) for other in (second, doubled))
    readings = _readings(model, trials, controls)
    shown = [samples.target.text(prefix) for prefix in (plain[0], swapped[0])]

    decisive = readings.get("attended", readings["output"])
    if not decisive.moved:
        return "nowhere", decisive, shown
    if "embedded" in readings and readings["embedded"].moved:
        return "table", readings["embedded"], shown
    return "attention" if decisive.tap == "attended" else "unknown", decisive, shown


def decoder(model: Model, samples: Samples) -> Iterator[Check | Entry]:
    kind, reading, shown = measure_decoder(model, samples)
    yield entry("decoder", kind)
    yield _judge("decoder", kind, reading, shown)
