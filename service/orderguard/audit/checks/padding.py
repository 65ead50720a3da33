"""Does padding change the answer? It must be masked in the encoder, and again in cross-attention."""

from collections.abc import Iterator

from orderguard.audit.gaps import INT8_OUTPUT, Measurement, difference, gaps
from orderguard.audit.observe import observe
from orderguard.audit.report import Check, Component
from orderguard.audit.samples import Samples
from orderguard.runtime.model import Model

TRIALS = 3
PAD_COUNT_TRIALS = 8
PADDING = 12
POOLED_PADDING = 48
"""More padding pulls a mean further, and adds nothing to rounding."""


def encoder(model: Model, samples: Samples) -> Iterator[Check]:
    if not model.engine.depends_on_batch:
        reading = _alone_and_padded(model, samples, "encoder")
    elif (reading := _two_paddings(model, samples, "encoder")).moved:
        reading = _more_padding(model, samples, reading)
    elif model.profile.task == "classification" and (pooled := _pooled(model, samples)).moved:
        reading = pooled
    check = reading.passing("padding", "encoder", f"padding a row leaves {reading}")
    if reading.moved:
        check = check.failing(
            f"padding changes the encoder's answer: it leaves {reading}",
            "The attention mask is dropped, baked in or swapped with the segment ids, or pooling counts "
            "padding. Export again with attention_mask as an input, in the order that forward() takes it.",
            _shown(samples),
        )
    yield check


def decoder(model: Model, samples: Samples) -> Iterator[Check]:
    reading = (_two_paddings if model.engine.depends_on_batch else _alone_and_padded)(
        model, samples, "decoder"
    )
    check = reading.passing("padding", "decoder", f"padding the source leaves {reading}")
    if reading.moved:
        check = check.failing(
            f"the decoder reads the source's padding: it leaves {reading}",
            "The cross-attention mask is dropped. Export again so that every decoder graph, the one with "
            "past included, takes and uses encoder_attention_mask.",
            _shown(samples),
        )
    yield check


def _count(samples: Samples) -> int:
    return max(1, min(PADDING, samples.room - len(samples.short(4))))


def _shown(samples: Samples) -> list[str]:
    words = samples.short(4)
    longer = samples.source.phrase(len(words) + _count(samples))
    return [
        samples.source.text(words),
        f"{samples.source.text(words)} [in one batch with: {samples.source.text(longer)}]",
    ]


def _alone_and_padded(model: Model, samples: Samples, component: Component) -> Measurement:
    trials = []
    for _ in range(TRIALS):
        words = samples.short(4)
        row, target = samples.case(words)
        longer = samples.row(samples.source.draw(len(words) + _count(samples)))
        batches = [(row, target)], [(row, target), (longer, target)]
        trials.append(gaps(*(observe(model, component, batch)[0] for batch in batches)))
    # A built translator's attention runs over each row's own length, so padding adds nothing to any sum.
    exact = model.kind == "built" and model.profile.task == "translation"
    return difference(model, trials, same_arithmetic=exact)


def _two_paddings(model: Model, samples: Samples, component: Component) -> Measurement:
    """One row twice in one batch, with other tokens under the mask. Exact even when rows share a scale."""
    trials = []
    for _ in range(TRIALS):
        words = samples.short(4)
        _, target = samples.case(words)
        rows = [samples.row(words, samples.source.draw(_count(samples))) for _ in range(2)]
        trials.append(gaps(*observe(model, component, [(row, target) for row in rows])))
    return difference(model, trials, same_arithmetic=True)


def _pooled(model: Model, samples: Samples) -> Measurement:
    """Pooling may count padding without reading it. That shows in every trial, which rounding does not."""
    values: list[float] = []
    padding = [model.profile.pad_id] * max(1, min(POOLED_PADDING, samples.room - 2))
    while len(values) < PAD_COUNT_TRIALS and min(values, default=1) > INT8_OUTPUT:
        words = samples.short(2)
        rows = samples.row(words), samples.row(words, padding)
        values.append(gaps(*(model.engine.trace([row])[0] for row in rows))["output"])
    return Measurement("output", min(values), INT8_OUTPUT)


def _more_padding(model: Model, samples: Samples, leak: Measurement) -> Measurement:
    """A graph may find its padding by the pad id, and rightly read other tokens under the mask.

    Then one more pad changes nothing in the trials where a varied batch mate keeps the scale as it was.
    """
    values = []
    for trial in range(PAD_COUNT_TRIALS):
        words, count = samples.short(3), max(1, _count(samples) - 1 - trial)
        mate = samples.row(samples.source.draw(len(words) + count - 1))
        rows = [samples.row(words, [model.profile.pad_id] * pads) for pads in (count, count + 1)]
        values.append(gaps(*(model.engine.trace([row, mate])[0] for row in rows))[leak.tap])
    quietest = Measurement(leak.tap, min(values), leak.threshold / 10)
    return leak if quietest.moved else quietest
