"""The length check of a decoder: on its uncached graph if it has one, then step by step as it serves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from orderguard.audit.checks.length import collisions
from orderguard.audit.checks.length.collisions import IDENTICAL, Collision, Scan, first_true
from orderguard.audit.checks.permutation import measure_decoder
from orderguard.audit.gaps import Measurement, gap
from orderguard.audit.positions import curve, table_entry
from orderguard.audit.report import Check, Entry
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.engine import Decoding, HookPoint
from orderguard.runtime.model import Model
from orderguard.types import Floats

MAX_STEPS = 1024
"""The most steps taken, whatever the decoder claims."""
LATER_TOKENS = 3
"""How many tokens after a swap must all be unchanged for it to count as a collision."""


class TooLongError(ModelError):
    def __init__(self, longest: int, cause: ModelError) -> None:
        super().__init__(str(cause))
        self.longest = longest


class Outcome(NamedTuple):
    found: Scan
    collision: Collision | None
    table: Floats | None = None


def decoder(model: Model, samples: Samples) -> Iterator[Check | Entry]:
    kind, short, _ = measure_decoder(model, samples)
    if kind == "nowhere":
        yield collisions.skipped_check("decoder")
        return
    if kind == "unknown":
        detail = "could not decide: the decoder's first attention was not found in its graph"
        yield Check(name="length", component="decoder", status="warn", detail=detail)
        return

    limit = model.generation.max_tokens
    search = _Search(model, samples, short, min(limit, MAX_STEPS))
    try:
        outcome = search.uncached()
        if outcome is None or (outcome.collision is None and model.traits.cached):
            outcome = search.stepwise()
    except TooLongError as error:
        check = collisions.length_limit_check("decoder", 0, error.longest, limit, error)
        words = samples.target.phrase(error.longest)
        check.inputs = [samples.target.text(words[:-1]), samples.target.text(words)]
        yield check
        return

    found, collision, table = outcome
    nearest = min(found.gaps) if collision or not found.duplicates else min(search.retests)
    measured = Measurement(short.hook, nearest, search.threshold)
    reach = f"{limit} tokens" if limit <= MAX_STEPS else f"the first {MAX_STEPS} of its {limit} tokens"
    check = measured.passing("length", "decoder", f"over {reach}, the two most alike places leave {measured}")
    check.curve = curve(found.indices[1:], found.gaps, min)
    if table is not None:
        yield table_entry("decoder", table, positions=search.length, distinct=collision is None)
    yield collisions.judge(check, collision, samples, limit)


class _Search:
    def __init__(self, model: Model, samples: Samples, short: Measurement, length: int) -> None:
        self._model, self._samples, self.length = model, samples, length
        self._hook: HookPoint = short.hook
        self._source = samples.row(samples.short(1))
        self._plain, self._marked = samples.target.phrase(2)
        # In fp16, one token among hundreds moves a mean by less than the last digit.
        exact = self._hook == "embedded" or model.precision == "fp16"
        self.threshold = IDENTICAL if exact else short.threshold
        self.retests: list[float] = []

    def uncached(self) -> Outcome | None:
        """The outcome on the uncached graph, or None if the decoder can only step."""
        if self._model.engine.trace_uncached([self._source], [[self._plain]]) is None:
            return None
        try:
            return self._uncached_table() if self._hook == "embedded" else self._uncached_attention()
        except ModelError as error:
            raise TooLongError(first_true(2, self.length, self._cannot_run) - 1, error) from error

    def stepwise(self) -> Outcome:
        if self._hook == "attended":
            found = self._scan_marked_rows()
            return Outcome(found, collisions.find(found, self.length, self._collides_stepwise))
        decoding = self._start(1)
        table = np.stack([self._step(decoding, at, [self._plain])[0] for at in range(self.length)])
        found = collisions.scan(list(range(self.length)), table, self._samples.rng)
        return Outcome(found, collisions.find(found, self.length, lambda *_: True), table)

    def _run_uncached(self, targets: Sequence[Sequence[int]]) -> Floats:
        trace = self._model.engine.trace_uncached([self._source] * len(targets), targets)
        assert trace is not None
        return trace[self._hook]

    def _cannot_run(self, length: int) -> bool:
        try:
            self._run_uncached([[self._plain] * length])
        except ModelError:
            return True
        return False

    def _uncached_table(self) -> Outcome:
        def collides(first: int, second: int, length: int) -> bool:
            [vectors] = self._run_uncached([[self._plain] * length])
            return self._retest(vectors[first], vectors[second])

        [table] = self._run_uncached([[self._plain] * self.length])
        found = collisions.scan(list(range(self.length)), table, self._samples.rng)
        return Outcome(found, collisions.find(found, self.length, collides), table)

    def _uncached_attention(self) -> Outcome:
        def collides(first: int, second: int, length: int) -> bool:
            traced = self._run_uncached(self._swapped(first, second, length))
            return self._retest(*traced[:, second + 1 : second + 1 + LATER_TOKENS])

        last = self.length - 3
        collision = collisions.find_stop(1, last, self.length, collides)
        if collision is None and not self._model.traits.cached:  # With a cache, a stepwise scan follows.
            collision = collisions.find_wrap(1, last, self.length, collides)
        return Outcome(Scan([last, last + 1], [min(self.retests)], {}), collision)

    def _scan_marked_rows(self) -> Scan:
        """Compares rows of one repeated token that each hold one different token, the mark.

        Two rows agree exactly when their marks share a position. Every step forks a row to mark it there,
        and compares the previous mark with the one before it (has order stopped?) and with the first
        (has it wrapped?).
        """
        unmarked, first, now, previous, before = range(5)
        decoding = self._start(5)
        gaps, duplicates = [], {}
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
                    duplicates[at - 1] = at - 2 if near <= self.threshold else 1
        return Scan(list(range(1, self.length - 1)), gaps, duplicates)

    def _collides_stepwise(self, first: int, second: int, _length: int) -> bool:
        decoding = self._start(2)
        targets = self._swapped(first, second, min(second + 1 + LATER_TOKENS, self.length))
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
        decoding = self._model.engine.start()
        decoding.admit([self._source])
        decoding.reorder([0] * rows)
        return decoding

    def _step(self, decoding: Decoding, at: int, tokens: Sequence[int]) -> Floats:
        try:
            return decoding.trace(tokens)[self._hook].copy()
        except ModelError as error:
            raise TooLongError(at, error) from error
