"""Checks that padding does not change the answer. The encoder and cross-attention must both mask it."""

from collections.abc import Iterator
from itertools import starmap

from orderguard.audit.gaps import INT8_TOLERANCE, Measurement, compare_runs, gaps
from orderguard.audit.observe import observe
from orderguard.audit.report import Check, Component
from orderguard.audit.samples import Samples
from orderguard.runtime.engine import Trace
from orderguard.runtime.model import Model

TRIALS = 3
PAD_COUNT_TRIALS = 8
PADDING = 12
POOLED_PADDING = 48
"""How much padding tests pooling. More of it pulls a mean further, and adds nothing to rounding."""


def encoder(model: Model, samples: Samples) -> Iterator[Check]:
    if not model.traits.padding_side:
        detail = "this model may read padding by design, so only texts of one length share a run"
        yield Check(name="padding", component="encoder", status="skipped", detail=detail)
        return
    if not model.traits.depends_on_batch:
        measured = _alone_and_padded(model, samples, "encoder")
    else:
        runs = _two_paddings(model, samples, "encoder")
        measured = compare_runs(model, starmap(gaps, runs), same_arithmetic=True)
        is_pooled = runs[0][0]["output"].ndim == 1
        if measured.moved:
            measured = _more_padding(model, samples, measured)
        elif is_pooled and (pooled := _pooled(model, samples)).moved:
            measured = pooled
    side = " on the left" if model.traits.padding_side == "left" else ""
    check = measured.passing("padding", "encoder", f"padding a row{side} leaves {measured}")
    if measured.moved:
        check = check.failing(
            f"padding changes the encoder's answer: it leaves {measured}",
            "The attention mask is dropped, baked in or swapped with the segment ids, or pooling counts "
            "padding. Export again with attention_mask as an input, in the order that forward() takes it.",
            _example_inputs(samples),
        )
    yield check


def decoder(model: Model, samples: Samples) -> Iterator[Check]:
    if model.traits.depends_on_batch:
        runs = _two_paddings(model, samples, "decoder")
        measured = compare_runs(model, starmap(gaps, runs), same_arithmetic=True)
    else:
        measured = _alone_and_padded(model, samples, "decoder")
    check = measured.passing("padding", "decoder", f"padding the source leaves {measured}")
    if measured.moved:
        check = check.failing(
            f"the decoder reads the source's padding: it leaves {measured}",
            "The cross-attention mask is dropped. Export again so that every decoder graph, the one with "
            "past included, takes and uses encoder_attention_mask.",
            _example_inputs(samples),
        )
    yield check


def _pad_count(samples: Samples) -> int:
    return max(1, min(PADDING, samples.room - len(samples.short(4))))


def _example_inputs(samples: Samples) -> list[str]:
    words = samples.short(4)
    longer = samples.source.phrase(len(words) + _pad_count(samples))
    text = samples.source.text(words)
    return [text, f"{text} [in one batch with: {samples.source.text(longer)}]"]


def _alone_and_padded(model: Model, samples: Samples, component: Component) -> Measurement:
    trials = []
    for _ in range(TRIALS):
        words = samples.short(4)
        row, target = samples.case(words)
        longer = samples.row(samples.source.draw(len(words) + _pad_count(samples)))
        batches = [(row, target)], [(row, target), (longer, target)]
        trials.append(gaps(*(observe(model, component, batch)[0] for batch in batches)))
    # A built translator's attention runs over each row's own length, so padding adds nothing to any sum.
    return compare_runs(model, trials, same_arithmetic=model.kind == "built" and model.traits.has_decoder)


def _two_paddings(model: Model, samples: Samples, component: Component) -> list[list[Trace]]:
    """Traces of a row twice in one batch, with different masked tokens. Exact even with a shared scale."""
    runs = []
    for _ in range(TRIALS):
        words = samples.short(4)
        _, target = samples.case(words)
        rows = [samples.row(words, samples.source.draw(_pad_count(samples))) for _ in range(2)]
        runs.append(observe(model, component, [(row, target) for row in rows]))
    return runs


def _pooled(model: Model, samples: Samples) -> Measurement:
    """Measures whether pooling counts padding. That shows in every trial, which rounding does not."""
    values: list[float] = []
    padding = [model.profile.pad_id] * max(1, min(POOLED_PADDING, samples.room - 2))
    while len(values) < PAD_COUNT_TRIALS and min(values, default=1) > INT8_TOLERANCE:
        words = samples.short(2)
        rows = samples.row(words), samples.row(words, padding)
        values.append(gaps(*(model.engine.trace([row])[0] for row in rows))["output"])
    return Measurement("output", min(values), INT8_TOLERANCE)


def _more_padding(model: Model, samples: Samples, leak: Measurement) -> Measurement:
    """Retests a leak by adding one pad token, since a graph may rightly find its padding by the pad id.

    In such a graph one more pad changes nothing, in the trials where the other row keeps the int8 scale.
    """
    values = []
    for trial in range(PAD_COUNT_TRIALS):
        words, count = samples.short(3), max(1, _pad_count(samples) - 1 - trial)
        mate = samples.row(samples.source.draw(len(words) + count - 1))
        rows = [samples.row(words, [model.profile.pad_id] * pads) for pads in (count, count + 1)]
        values.append(gaps(*(model.engine.trace([row, mate])[0] for row in rows))[leak.hook])
    smallest = Measurement(leak.hook, min(values), leak.threshold / 10)
    return leak if smallest.moved else smallest
