"""The length check of a causal encoder whose positions are inside attention.

Copies of one token differ there even without positions, since each sees another prefix. So two indices share
a position if swapping their words changes nothing for the next word, in the first layer.
"""

import numpy as np

from orderguard.audit.checks.length import collisions
from orderguard.audit.checks.length.collisions import IDENTICAL, Scan
from orderguard.audit.checks.permutation import measure_distance
from orderguard.audit.gaps import Measurement, gap, require_finite
from orderguard.audit.positions import curve
from orderguard.audit.report import Check
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding, Trace
from orderguard.runtime.model import Model

SEEN_WORDS = 2
LEAST_WORDS = 5


def by_swaps(model: Model, samples: Samples, short: Measurement) -> Check:
    limit, lead = model.profile.max_length, samples.lead
    if samples.room < LEAST_WORDS:
        detail = f"rows of {limit} tokens are no longer than those of the permutation check"
        return Check(name="length", component="encoder", status="skipped", detail=detail)
    # Where masked words keep their positions, masking all the others keeps a swap from being diluted.
    can_mask = measure_distance(model, samples)["attended"].moved
    threshold, retests = short.threshold if can_mask else IDENTICAL, []
    pair = samples.source.phrase(2)

    def collides(first: int, second: int, length: int) -> bool:
        a, b = first - lead, second - lead
        if b + 1 >= samples.room:  # No word follows the last, so its neighbour stands in for it.
            return a < b - 1 and collides(first, second - 1, length)
        words = samples.source.draw(max(length - samples.special, b + 2))
        hidden = sorted(set(range(1, len(words) - 1)) - {a, b, b + 1}) if can_mask else []
        vectors = []
        for words[a], words[b] in (pair, pair[::-1]):
            vectors.append(_trace(model, samples.row(words, hidden=hidden))["attended"][second + 1])
        retests.append(gap(*vectors))
        return retests[-1] <= threshold

    found = _scan(model, samples) if can_mask else None
    collision = collisions.find(found, limit, collides) if found else None
    if collision is None and (found is None or found.duplicates):
        # The scan shows nothing of ALiBi, nor of what lies beyond a sliding window.
        last = lead + samples.room - 3
        collision = collisions.find_stop(lead + 1, last, limit, collides)
        collision = collision or collisions.find_wrap(lead + 1, last, limit, collides)

    scanned = found and not retests
    measured = Measurement(
        "attended", min(retests or (found and found.gaps) or [1]), IDENTICAL if scanned else threshold
    )
    check = measured.passing(
        "length", "encoder", f"over {limit} tokens, the two most alike places leave {measured}"
    )
    if found and scanned:
        check.curve = curve(found.indices[1:], found.gaps, min)
    return collisions.judge(check, collision, samples, limit)


def _trace(model: Model, row: Encoding) -> Trace:
    [trace] = model.engine.trace([row])
    if "attended" not in trace:
        raise ModelError("the graph silently drops the tokens past that")
    if not row.hidden:  # A word whose whole window is masked may rightly have no value.
        require_finite(trace["output"])
    return trace


def _scan(model: Model, samples: Samples) -> Scan | None:
    """Compares masked copies of one word. All see the same first words, so only position sets them apart."""
    *seen, copy = samples.source.phrase(SEEN_WORDS + 1)
    copies = range(SEEN_WORDS, samples.room)
    trace = _trace(model, samples.row([*seen, *[copy] * len(copies)], hidden=copies))
    if not all(np.isfinite(tensor).all() for tensor in trace.values()):
        _trace(model, samples.row(samples.source.draw(samples.room)))
        return None
    indices = [samples.lead + index for index in copies]
    return collisions.scan(indices, trace["attended"][indices], samples.rng)
