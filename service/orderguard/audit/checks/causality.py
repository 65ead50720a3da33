"""Checks that the decoder cannot see later tokens. Greedy output can be right even when it does."""

from collections.abc import Iterator

from orderguard.audit.gaps import compare_runs, gaps
from orderguard.audit.observe import select
from orderguard.audit.report import Check
from orderguard.audit.samples import Samples
from orderguard.runtime.model import Model

TRIALS = 3
SHARED_PREFIX = 3


def decoder(model: Model, samples: Samples) -> Iterator[Check]:
    trials = []
    for _ in range(TRIALS):
        words = samples.target.phrase(SHARED_PREFIX + 5)
        # Every future token differs, the next one included. One batch gives stock int8 one scale.
        texts = [
            [*words[: SHARED_PREFIX - 1], *future] for future in (words[SHARED_PREFIX - 1 : -3], words[-3:])
        ]
        targets = [[model.generation.start_id, *text] for text in texts]
        trace = model.engine.trace_uncached([samples.row(samples.short(4))] * 2, targets)
        if trace is None:
            detail = "this decoder is only ever given one token at a time, so it has no future to see"
            yield Check(name="causality", component="decoder", status="skipped", detail=detail)
            return
        trials.append(gaps(*(select(trace, (slot, slice(SHARED_PREFIX))) for slot in (0, 1))))

    measured = compare_runs(model, trials, same_arithmetic=True)
    check = measured.passing("causality", "decoder", f"changing later tokens leaves {measured}")
    if measured.moved:
        check = check.failing(
            f"the decoder sees the future: changing only later tokens leaves {measured}",
            "The causal mask is missing, often because the graph was traced with a single decoder token. "
            "Export again with a decoder input of several tokens.",
            [samples.target.text(text) for text in texts],
            from_token=1,
        )
    yield check
