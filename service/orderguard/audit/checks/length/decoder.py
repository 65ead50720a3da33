"""The decoder's search: through its uncached graph where it has one, then step by step as it serves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from orderguard.audit.checks.length.losses import Loss, blind_everywhere, first_true, lost, unrunnable
from orderguard.audit.checks.length.twins import IDENTICAL, Scan, blame_length, explain, scan
from orderguard.audit.checks.permutation import measure_decoder
from orderguard.audit.gaps import Measurement, gap
from orderguard.audit.observe import has_cache
from orderguard.audit.positions import curve, table_entry
from orderguard.audit.report import Check, Entry
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.engine import Decoding, Tap
from orderguard.runtime.model import Model
from orderguard.types import Floats

REACH = 1024
"""The most steps taken, whatever the decoder claims."""
READERS = 3
"""How many later tokens must all miss a swap."""
EVERY_PERIOD = 128
ROUND_PERIODS = (8, 16, 32, 50, 64, 100, 128, 200, 256, 512)


class TooLongError(ModelError):
    def __init__(self, longest: int, cause: ModelError) -> None:
        super().__init__(str(cause))
        self.longest = longest


@dataclass(frozen=True)
class Outcome:
    found: Scan
    loss: Loss | None
    table: Floats | None = None


def decoder(model: Model, samples: Samples) -> Iterator[Check | Entry]:
    kind, short, _ = measure_decoder(model, samples)
    if kind == "nowhere":
        yield blind_everywhere("decoder")
        return
    if kind == "unknown":
        detail = "could not decide: the decoder's first attention was not found in its graph"
        yield Check(name="length", component="decoder", status="warn", detail=detail)
        return

    limit = model.generation.max_tokens
    search = _Search(model, samples, short, min(limit, REACH))
    try:
        outcome = search.uncached()
        if outcome is None or (outcome.loss is None and has_cache(model)):
            outcome = search.stepwise()
    except TooLongError as error:
        check = unrunnable("decoder", 0, error.longest, limit, error)
        words = samples.target.phrase(error.longest)
        check.inputs = [samples.target.text(words[:-1]), samples.target.text(words)]
        yield check
        return

    found, loss = outcome.found, outcome.loss
    nearest = min(found.gaps) if loss or not found.twins else min(search.retests)
    reading = Measurement(short.tap, nearest, search.threshold)
    reach = (
        f"{search.length} tokens" if search.length == limit else f"the first {REACH} of its {limit} tokens"
    )
    check = reading.passing("length", "decoder", f"over {reach}, the two most alike places leave {reading}")
    check.curve = curve(found.indices[1:], found.gaps, min)
    if outcome.table is not None:
        yield table_entry("decoder", outcome.table, positions=search.length, distinct=loss is None)
    yield lost(check, loss, samples.target, limit=limit, lead=1, special=1) if loss else check


class _Search:
    def __init__(self, model: Model, samples: Samples, short: Measurement, length: int) -> None:
        self._model, self._samples, self.length = model, samples, length
        self._tap: Tap = short.tap
        self._source = samples.row(samples.short(1))
        self._plain, self._marked = samples.target.phrase(2)
        self.threshold = IDENTICAL if self._tap == "embedded" else short.threshold
        if model.precision == "fp16":  # One token among hundreds moves a mean by less than fp16's last digit.
            self.threshold = IDENTICAL
        self.retests: list[float] = []

    def uncached(self) -> Outcome | None:
        """None when the decoder can only step."""
        if self._model.translator.trace_uncached([self._source], [[self._plain]]) is None:
            return None
        try:
            return self._uncached_table() if self._tap == "embedded" else self._uncached_attention()
        except ModelError as error:
            raise TooLongError(first_true(2, self.length, self._cannot_run) - 1, error) from error

    def stepwise(self) -> Outcome:
        if self._tap == "attended":
            found = self._walk_a_mark()
            return Outcome(found, explain(found, self.length, self._stepwise_alike))
        decoding = self._start(1)
        table = np.stack([self._step(decoding, at, [self._plain])[0] for at in range(self.length)])
        found = scan(list(range(self.length)), table, self._samples.rng)
        return Outcome(found, explain(found, self.length, lambda *_: True), table)

    def _at_once(self, targets: Sequence[Sequence[int]]) -> Floats:
        trace = self._model.translator.trace_uncached([self._source] * len(targets), targets)
        assert trace is not None
        return trace[self._tap]

    def _cannot_run(self, length: int) -> bool:
        try:
            self._at_once([[self._plain] * length])
        except ModelError:
            return True
        return False

    def _uncached_table(self) -> Outcome:
        def alike(first: int, second: int, length: int) -> bool:
            [vectors] = self._at_once([[self._plain] * length])
            return self._retest(vectors[first], vectors[second])

        [table] = self._at_once([[self._plain] * self.length])
        found = scan(list(range(self.length)), table, self._samples.rng)
        return Outcome(found, explain(found, self.length, alike), table)

    def _uncached_attention(self) -> Outcome:
        """Order that is lost stays lost, so the last two places decide, and bisection finds the first."""

        def alike(first: int, second: int, length: int) -> bool:
            a, b = self._at_once(self._swapped(first, second, length))[:, second + 1 : second + 1 + READERS]
            return self._retest(a, b)

        last, loss = self.length - 3, None
        if alike(last, last + 1, self.length):
            first = first_true(1, last, lambda first: alike(first, first + 1, self.length))
            loss = blame_length(Loss("stop", first, first + 1, self.length), alike)
        elif not has_cache(self._model):
            # No walk can follow, and each period costs a run of its length.
            periods = range(2, last) if self.length <= EVERY_PERIOD else ROUND_PERIODS
            period = next((p for p in periods if p < last and alike(1, 1 + p, p + 3)), None)
            loss = Loss("wrap", 1, 1 + period, self.length) if period else None
        found = Scan([last, last + 1], [min(self.retests)], {})
        return Outcome(found, loss)

    def _walk_a_mark(self) -> Scan:
        """Rows of one token, each with one mark. Two rows agree exactly when their marks share a position.

        Every step forks a row to mark it there, and compares the previous step's mark with the one before
        it (has order stopped?) and with the first (has it wrapped?).
        """
        unmarked, first, now, previous, before = range(5)
        decoding = self._start(5)
        gaps, twins = [], {}
        for at in range(self.length):
            decoding.reorder([unmarked, first, unmarked, now, previous])
            tokens = [self._plain] * 5
            tokens[now] = self._marked if at else self._plain
            tokens[first] = self._marked if at == 1 else self._plain
            rows = self._step(decoding, at, tokens)
            if at >= 3:
                near, far = gap(rows[previous], rows[before]), gap(rows[previous], rows[first])
                gaps.append(min(near, far))
                if gaps[-1] <= self.threshold:
                    twins[at - 1] = at - 2 if near <= self.threshold else 1
        return Scan(list(range(1, self.length - 1)), gaps, twins)

    def _stepwise_alike(self, first: int, second: int, _length: int) -> bool:
        decoding = self._start(2)
        targets = self._swapped(first, second, min(second + 1 + READERS, self.length))
        steps = [self._step(decoding, at, tokens) for at, tokens in enumerate(zip(*targets, strict=True))]
        return self._retest(*np.stack(steps[second + 1 :], axis=1))

    def _swapped(self, first: int, second: int, length: int) -> list[list[int]]:
        words = self._samples.target.draw(length)
        targets = [list(words), list(words)]
        targets[0][first] = targets[1][second] = self._plain
        targets[1][first] = targets[0][second] = self._marked
        return targets

    def _retest(self, a: Floats, b: Floats) -> bool:
        self.retests.append(gap(a, b))
        return self.retests[-1] <= self.threshold

    def _start(self, rows: int) -> Decoding:
        decoding = self._model.translator.start()
        decoding.admit([self._source])
        decoding.reorder([0] * rows)
        return decoding

    def _step(self, decoding: Decoding, at: int, tokens: Sequence[int]) -> Floats:
        try:
            return decoding.trace(tokens)[self._tap].copy()
        except ModelError as error:
            raise TooLongError(at, error) from error
