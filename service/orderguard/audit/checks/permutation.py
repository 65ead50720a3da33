"""Checks that order reaches the model: shuffles the tokens, undoes the shuffle, and measures the gap.

The first hook at which more than noise is left is where positions enter. Under a causal mask only the
last word and the first layer count: deeper layers tell some order from the mask alone (Haviv et al., 2022).
"""

from statistics import median
from typing import Literal

import numpy as np

from orderguard.audit.equivariance import shuffle_gap
from orderguard.audit.gaps import (
    HOOK_NAMES,
    Gaps,
    Measurement,
    by_hook,
    gap,
    gaps,
    lower_quartile,
    noise_floor,
)
from orderguard.audit.observe import observe, select
from orderguard.audit.positions import DESCRIPTIONS
from orderguard.audit.report import Check, Component, Entry, Kind
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding, HookPoint, Trace
from orderguard.runtime.model import Model

TRIALS = 8
NOISE_TRIALS = 3
NOISE_MARGIN = 8
SWAP_TRIALS = 32
CONTEXT_WORDS = 40

ADVICE = (
    "Positions are computed but never added, are all zero, or are one vector for every position. "
    "Restore them and export again; a model trained without them must be trained again."
)
CAUSAL_NOTE = ". Its answers can still move, as a causal mask lets deeper layers guess at order"
INT8_NOTE = " If the fp32 graph passes, quantisation rounded them away."


def encoder(model: Model, samples: Samples) -> list[Check | Entry]:
    return _findings(model, "encoder", *measure_encoder(model, samples))


def decoder(model: Model, samples: Samples) -> list[Check | Entry]:
    return _findings(model, "decoder", *measure_decoder(model, samples))


def _findings(
    model: Model, component: Component, kind: Kind, measured: Measurement, inputs: list[str]
) -> list[Check | Entry]:
    detail = f"shuffling tokens leaves {measured}, where noise reaches {measured.threshold:.2g}"
    check = measured.passing("permutation", component, detail)
    if kind == "nowhere":
        detail += CAUSAL_NOTE if _guesses_order(model) and measured.hook == "attended" else ""
        advice = ADVICE + (INT8_NOTE if model.precision == "int8" else "")
        check = check.failing(f"the {component} is order-blind: {detail}", advice, inputs, from_token=1)
    elif component == "decoder" and kind == "unknown":
        check = check.warning(
            "could not decide: the decoder's first attention was not found in its graph, "
            "and deeper layers respond to order even without positions",
            "Compare the model with its source: --reference CHECKPOINT.",
        )
    return [Entry(component=component, kind=kind, detail=DESCRIPTIONS[kind], proved_by="permutation"), check]


def _guesses_order(model: Model) -> bool:
    """Whether a causal mask lies before the encoder's output: its own, or that of a decoder in its graph."""
    return model.traits.causal or model.traits.stacks > 1


def _measure_hooks(model: Model, trials: list[Gaps], controls: list[Gaps]) -> dict[HookPoint, Measurement]:
    limits = {hook: NOISE_MARGIN * lower_quartile(values) for hook, values in by_hook(controls).items()}
    return {
        hook: Measurement(hook, lower_quartile(values), max(noise_floor(model, hook), limits.get(hook, 0)))
        for hook, values in by_hook(trials).items()
    }


def shuffle_gaps(model: Model, samples: Samples, words: list[int], order: list[int]) -> Gaps:
    # In separate batches, so that both rows have one slot and stock int8 gives both one scale.
    row, shuffled_row = samples.row(words), samples.row([words[index] for index in order])
    [plain], [shuffled] = model.engine.trace([row]), model.engine.trace([shuffled_row])
    moved = np.arange(len(row.ids))
    moved[samples.lead : samples.lead + len(words)] = samples.lead + np.array(order)
    if model.traits.causal:
        for trace in (plain, shuffled):
            trace["attended"] = trace["attended"][samples.lead + len(words) - 1]
    hooks = [hook for hook in HOOK_NAMES if hook in plain and hook in shuffled]
    return {hook: shuffle_gap(plain[hook], [(moved, shuffled[hook])], gap) for hook in hooks}


def measure_encoder(model: Model, samples: Samples) -> tuple[Kind, Measurement, list[str]]:
    """Returns how order enters, the measurement that proves it, and the two texts of one trial."""
    # Short, so that order which is lost only in longer rows is left for the length check to place.
    counts = [min(3 + trial % 3, samples.room) for trial in range(TRIALS)]
    phrases = [samples.source.phrase(count + samples.holds_last) for count in counts]
    orders = [samples.reordering(count) + [count] * samples.holds_last for count in counts]
    trials = [shuffle_gaps(model, samples, *trial) for trial in zip(phrases, orders, strict=True)]
    rows = map(samples.row, phrases[:NOISE_TRIALS])
    controls = [gaps(model.engine.trace([row])[0], model.engine.trace([row, row])[0]) for row in rows]
    measurements = _measure_hooks(model, trials, controls)
    inputs = [samples.source.text(words) for words in (phrases[2], [phrases[2][at] for at in orders[2]])]

    output = measurements.pop("output")
    first = next((measured for measured in measurements.values() if measured.moved), None)
    if first is None and "attended" in measurements and _guesses_order(model):
        if model.traits.causal and (later := measure_distance(model, samples)["output"]).moved:
            return "later", later, inputs
        return "nowhere", measurements["attended"], inputs
    if first is None:
        if output.moved:
            output = _shortest_rows(model, samples, output)
        if output.moved:
            return "later" if measurements else "unknown", output, inputs
        return "nowhere", measurements.get("attended", output), inputs

    # Positions can enter and still be lost on the way. Only fp32 is fine enough to show it.
    largest = Measurement("output", max(trial["output"] for trial in trials), noise_floor(model, "embedded"))
    if model.precision == "fp32" and first.hook == "embedded" and not largest.moved:
        return "nowhere", largest, inputs
    if first.hook == "attended":
        return "attention", first, inputs
    return _order_source(model, samples, first), first, inputs


def measure_distance(model: Model, samples: Samples) -> dict[HookPoint, Measurement]:
    """Measures a causal model on two words, side by side and with a masked word between them.

    No layer can tell the two rows apart without positions, not even by rounding, as a sum of two terms has
    only one order. It shows nothing where positions count only unmasked tokens, or the mask is not obeyed.
    """
    trials, controls = [], []
    for _ in range(NOISE_TRIALS):
        a, b, *masked = samples.source.phrase(4)
        rows = [Encoding([word, a, b], hidden=[0]) for word in masked]
        rows += [Encoding([a, word, b], hidden=[1]) for word in masked]
        near, near_again, far, far_again = (
            {hook: tensor[-1] if tensor.ndim == 2 else tensor for hook, tensor in trace.items()}
            for trace in model.engine.trace(rows)
        )
        if not np.isfinite(near["output"]).all():  # A masked first word has nothing to attend to.
            near, near_again = far, far_again
        trials.append(gaps(near, far))
        controls += [gaps(near, near_again), gaps(far, far_again)]
    obeyed = [hook for hook, values in by_hook(controls).items() if max(values) <= noise_floor(model, hook)]
    return {
        hook: Measurement(hook, median(values) if hook in obeyed else 0, noise_floor(model, hook))
        for hook, values in by_hook(trials).items()
    }


def _shortest_rows(model: Model, samples: Samples, output: Measurement) -> Measurement:
    """Measures the output again, swapping two words in the shortest rows that can hold them.

    A longer row can seem to have order through a sliding window's edge, or a flipped rounding. In a deep
    int8 graph most swaps flip one, so there a single swap with no effect proves blindness.
    """
    exact = model.precision == "fp32"
    first, last = int(samples.holds_first), int(samples.holds_last)
    order = [*range(first), first + 1, first, *range(first + 2, first + 2 + last)]
    values = []
    for _ in range(TRIALS if exact else SWAP_TRIALS):
        values.append(shuffle_gaps(model, samples, samples.source.phrase(len(order)), order)["output"])
        if not exact and values[-1] <= output.threshold:
            break
    value = lower_quartile(values) if exact else min(values)
    return Measurement("output", min(output.value, value), output.threshold)


def _order_source(
    model: Model, samples: Samples, first: Measurement
) -> Literal["table", "convolution", "recurrence"]:
    """Tells the source of order by how far one changed word reaches: its own token, a window, or fading."""
    words = samples.source.draw(min(CONTEXT_WORDS, samples.room))
    middle = len(words) // 2
    changed = [*words[:middle], *samples.source.draw(1, without=[words[middle]]), *words[middle + 1 :]]
    try:
        a, b = (model.engine.trace([samples.row(x)])[0][first.hook] for x in (words, changed))
    except (ModelError, KeyError):  # The length check says why this row is too long.
        return "table" if first.hook == "embedded" else "convolution"
    effects = [gap(*pair) for pair in zip(a, b, strict=True)]
    reached = [effect for effect in effects if effect > first.threshold]
    if first.hook == "embedded" and len(reached) <= 1:
        return "table"
    ends = [effects[0], effects[-1]]
    sharp = max(ends) <= first.threshold and min(reached, default=1) > max(effects) / 100
    return "convolution" if sharp else "recurrence"


def _decode(model: Model, source: Encoding, prefixes: list[list[int]]) -> list[Trace]:
    """Traces each prefix, with `embedded` sorted by token id and the other hooks at the last token."""
    start = model.generation.start_id
    traces = observe(model, "decoder", [(source, [start, *prefix]) for prefix in prefixes])
    lasts = [select(trace, -1) for trace in traces]
    for last, trace, prefix in zip(lasts, traces, prefixes, strict=True):
        if "embedded" in trace:
            last["embedded"] = trace["embedded"][1 + np.argsort(prefix)]
    return lasts


def measure_decoder(model: Model, samples: Samples) -> tuple[Kind, Measurement, list[str]]:
    """Like `measure_encoder`, by keeping the last token and swapping the two before it.

    Only the first layer counts: with a causal mask, deeper ones can tell order without any positions.
    """
    source = samples.row(samples.short())
    phrases = [samples.target.phrase(3) for _ in range(TRIALS // 2)]
    # Each batch holds both orders, so that stock int8 takes the same scale at every step.
    plain = [prefix for a, b, c in phrases for prefix in ([a, b, c], [b, a, c])]
    swapped = [[b, a, c] for a, b, c in plain]
    first, second, doubled = (_decode(model, source, batch) for batch in (plain, swapped, plain * 2))
    trials, controls = (list(map(gaps, first, other)) for other in (second, doubled))
    measurements = _measure_hooks(model, trials, controls)
    inputs = [samples.target.text(prefix) for prefix in (plain[0], swapped[0])]

    decisive = measurements.get("attended", measurements["output"])
    if not decisive.moved:
        return "nowhere", decisive, inputs
    if "embedded" in measurements and measurements["embedded"].moved:
        return "table", measurements["embedded"], inputs
    return "attention" if decisive.hook == "attended" else "unknown", decisive, inputs
