"""Checks that a row's answer depends neither on its slot in a batch nor on the other rows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from orderguard.audit.gaps import Gaps, Measurement, compare_runs, first_moved, gaps, tolerance
from orderguard.audit.observe import Case, observe
from orderguard.audit.report import Check, Component
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.engine import Trace
from orderguard.runtime.model import Model

TRIALS = 3
EXAMPLE_ROWS = (1, 2, 3, 4, 8, 16)
LONGEST_EXAMPLE = 128


def encoder(model: Model, samples: Samples) -> Iterator[Check]:
    try:
        yield _check(model, samples, "encoder")
    except ModelError as error:
        yield _by_runnable_counts(model, samples, error)


def decoder(model: Model, samples: Samples) -> Iterator[Check]:
    yield _check(model, samples, "decoder")


def _by_runnable_counts(model: Model, samples: Samples, error: ModelError) -> Check:
    """Finds the least batch on which the graph runs. Raises `error` again if that is not its cause."""

    def runs(count: int, length: int) -> bool:
        try:
            model.engine.trace([samples.row(samples.source.draw(length - samples.special))] * count)
        except ModelError:
            return False
        return True

    longest = min(LONGEST_EXAMPLE, model.profile.max_length)
    # The example's length may be baked in too.
    lengths = sorted(size for size in model.traits.constants if samples.special < size <= longest)
    found = next((case for case in product(EXAMPLE_ROWS, [longest, *lengths]) if runs(*case)), None)
    if found is None or (found[0] == 1 and runs(2, found[1])):
        raise error
    check = Check(name="batch", component="encoder", status="fail", value=found[0], detail="")
    return check.failing(
        f"a batch size of {found[0]} is baked into the encoder's graph ({error})",
        "The exporter recorded the example's shape as a constant. Export again with dynamic axes.",
    )


def _check(model: Model, samples: Samples, component: Component) -> Check:
    def run(*cases: Case) -> list[Trace]:
        return observe(model, component, cases)

    trials: defaultdict[str, list[Gaps]] = defaultdict(list)
    for _ in range(TRIALS):
        # Of one length, so that padding plays no part.
        texts = samples.short(4), samples.source.draw(len(samples.short(4)))
        row, other = map(samples.case, texts)
        [alone], [again], large = run(row), run(row), run(row, other, row, other, other)
        # The same two rows as in the large batch give stock int8 the same scales.
        paired = run(row, other)[0]
        trials["repeat"].append(gaps(alone, again))
        trials["slot"].append(gaps(large[0], large[2]))
        trials["large"].append(gaps(paired, large[0]))
        trials["paired"].append(gaps(alone, paired))

    repeat, slot = (compare_runs(model, trials[name], same_arithmetic=True) for name in ("repeat", "slot"))
    inputs = [samples.source.text(words) for words in texts]
    shares_scales = model.traits.depends_on_batch
    mates = compare_runs(model, trials["large" if shares_scales else "paired"], same_arithmetic=False)
    measured = first_moved([repeat, slot, mates])
    check = measured.passing("batch", component, f"a row's slot and its batch mates leave {measured}")
    if repeat.moved:
        return check.failing(
            f"the {component} is random: the same input, run twice, leaves {repeat}",
            "Dropout was left on, or the graph draws random numbers. Export the model in eval mode.",
            [inputs[0]] * 2,
        )
    if slot.moved:
        return check.failing(
            f"the {component} answers by batch slot: the same row in two slots of one batch leaves {slot}",
            "Positions are added along the batch axis instead of the sequence axis. Check batch_first, and "
            "the shape of the position tensor where it is added; then train or export again.",
            [inputs[0]] * 2,
        )
    if mates.moved:
        return check.failing(
            f"rows leak into each other in the {component}: changing only a row's batch mates leaves {mates}",
            "Attention or a norm runs along the batch axis. Check batch_first, and export in eval mode.",
            inputs,
        )
    largest = max(trial["output"] for trial in trials["paired"])
    drift = Measurement("output", largest, tolerance(model, "output", same_arithmetic=True))
    if shares_scales and drift.moved:
        return drift.passing("batch", component, "").warning(
            f"answers depend on batch mates (up to {drift}), because this int8 graph takes one activation "
            "scale for the whole batch. Positions are not the cause",
            "orderguard serves this graph one text at a time, so its answers are stable but slower. To batch "
            "it, build int8 with a scale for each token: orderguard export CHECKPOINT --precision int8.",
        )
    return check
