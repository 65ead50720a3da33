"""Batches fit a device's memory: by their padded size beforehand, and by halving when that is not enough."""

from dataclasses import replace

import numpy as np
import pytest

from orderguard.inference.batching import GPU, Job, run_forced, run_jobs
from orderguard.inference.loading import open_model
from orderguard.inference.search import new_search
from orderguard.runtime.built.decoder import BuiltDecoding
from orderguard.runtime.built.encoder import BuiltEncoder
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Encoding
from tests.support.checkpoints import sentences

TEXTS = sentences(16, seed=2)


@pytest.fixture
def translator(built):
    return open_model(built("t5"), device=Device(threads=1))


def watch(monkeypatch, owner, measure, most=None):
    """The size of each run. One that is larger than `most` runs out of memory."""
    run, sizes = owner.run, []

    def limited(self, rows, *others, **options):
        sizes.append(measure(self, rows))
        if most is not None and sizes[-1] > most:
            raise MemoryError
        return run(self, rows, *others, **options)

    monkeypatch.setattr(owner, "run", limited)
    return sizes


def beams(model, rows, steps):
    return [Job(row, new_search(model.generation, beam_size=4, max_tokens=steps)) for row in rows]


def test_on_a_gpu_a_long_source_counts_for_every_row_beside_it(translator, monkeypatch):
    sizes = watch(monkeypatch, BuiltDecoding, lambda own, rows: (len(rows), own.lengths.max()))
    rows = [Encoding([5] * length) for length in [8] * 63 + [500]]
    run_jobs(replace(translator, provider=Device("cuda").provider), beams(translator, rows, 3))
    assert max(sizes)[0] == 4 * 63
    assert max(count * longest for count, longest in sizes) <= GPU.cached_tokens


def test_a_classifier_halves_its_batch_and_goes_on(built, monkeypatch):
    model = open_model(built("bert"), device=Device(threads=1))
    jobs = [Job(model.tokenizer.encode(text)) for text in TEXTS]
    expected = run_jobs(model, jobs)
    sizes = watch(monkeypatch, BuiltEncoder, lambda _, rows: len(rows), most=3)
    np.testing.assert_allclose(run_jobs(model, jobs), expected, atol=1e-5)
    assert max(sizes) > 3 and {2, 3} & set(sizes)


def test_a_translator_halves_its_batch_and_goes_on(translator, monkeypatch, caplog):
    rows = list(map(translator.tokenizer.encode, TEXTS))
    expected = run_jobs(translator, beams(translator, rows, 6))
    sizes = watch(monkeypatch, BuiltDecoding, lambda own, rows: len(rows) * own.lengths.max(), most=400)
    assert run_jobs(translator, beams(translator, rows, 6)) == expected
    assert 0 < sum(size > 400 for size in sizes) <= 3
    assert "ran out of memory" in caplog.text


def test_forced_targets_are_read_once_though_their_jobs_start_again(translator, monkeypatch):
    sizes = watch(monkeypatch, BuiltDecoding, lambda own, rows: len(rows) * own.positions.max(), most=8)
    rows = list(map(translator.tokenizer.encode, TEXTS[:4]))
    assert run_forced(translator, rows, [[5] * 4] * 4, lambda _, step, logits: step) == [[0, 1, 2, 3]] * 4
    assert max(sizes) > 8


def test_one_text_that_does_not_fit_is_an_error(translator, monkeypatch):
    watch(monkeypatch, BuiltDecoding, lambda _, rows: len(rows), most=0)
    with pytest.raises(MemoryError):
        run_jobs(translator, beams(translator, map(translator.tokenizer.encode, TEXTS), 6))
