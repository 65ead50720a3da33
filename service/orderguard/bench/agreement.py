"""Compares a model on a device with the same files on the CPU."""

from statistics import median

import numpy as np

from orderguard.audit.checks.reference import LIMITS, WORST_OVER_MEDIAN
from orderguard.audit.gaps import gap
from orderguard.audit.observe import observe
from orderguard.audit.samples import Samples
from orderguard.bench.results import Agreement
from orderguard.runtime.model import Model
from orderguard.types import Floats

LENGTHS = [(3, 5, 8, 12, 17, 24), (40, 64), (256,)]
"""The words in each row of each batch."""


def compare(model: Model, on_cpu: Model) -> Agreement:
    """The limits are those that the audit sets for the distance from a source checkpoint."""
    samples, has_decoder = Samples(on_cpu, np.random.default_rng(0)), model.traits.has_decoder

    def comparable(output: Floats) -> Floats:
        """Only differences between a step's logits matter, and T5's share a large offset."""
        return output - np.median(output, axis=-1, keepdims=True) if has_decoder else output

    gaps = []
    for lengths in LENGTHS:
        cases = [samples.case(samples.source.phrase(min(length, samples.room))) for length in lengths]
        traces = (observe(each, "decoder" if has_decoder else "encoder", cases) for each in (model, on_cpu))
        gaps += [gap(comparable(a["output"]), comparable(b["output"])) for a, b in zip(*traces, strict=True)]
    limit = LIMITS[model.precision]
    return Agreement(
        inputs=len(gaps),
        median_gap=median(gaps),
        largest_gap=max(gaps),
        median_limit=limit,
        largest_limit=WORST_OVER_MEDIAN * limit,
        agrees=median(gaps) <= limit and max(gaps) <= WORST_OVER_MEDIAN * limit,
    )
