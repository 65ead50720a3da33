"""No answer depends on what else is in the batch, on when a row joined, or on the layout."""

import random

import numpy as np
import pytest

from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.loading import open_model
from orderguard.inference.search import new_search
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import read_manifest
from tests.support.checkpoints import sentences

TEXTS = sentences(64, seed=7, longest=30)


@pytest.mark.parametrize(
    ("family", "precision"), [("bert", "int8"), ("roberta", "fp32"), ("modernbert-traced", "int8")]
)
def test_logits_alone_and_among_63_others(built, family, precision):
    model = open_model(built(family, precision))
    jobs = [Job(model.tokenizer.encode(text)) for text in TEXTS]
    np.testing.assert_allclose(run_jobs(model, jobs), [run_jobs(model, [job])[0] for job in jobs], atol=1e-5)


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_translations_alone_and_among_63_others_with_other_options(built, family):
    model, rng = open_model(built(family, "int8"), device=Device(threads=1)), random.Random(0)
    jobs = [
        Job(
            model.tokenizer.encode(text),
            new_search(model.generation, beam_size=rng.choice([1, 1, 2, 5]), max_tokens=rng.randint(1, 50)),
        )
        for text in TEXTS
    ]
    assert run_jobs(model, jobs) == [run_jobs(model, [job])[0] for job in jobs]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("precision", "layout", "tolerance"),
    [("int8", "fused", 0), ("fp32", "fused", 1e-4), ("fp32", "portable", 1e-4)],
)
@pytest.mark.parametrize("family", ["t5", "marian"])
def test_rows_that_join_leave_and_fork_at_random_keep_their_own_history(
    built, family, precision, layout, tolerance, threads
):
    """int8 must be exact: rounding would turn a difference in the last bit into another word."""
    files, rng = Files(built(family, precision)), random.Random(threads)
    model = open_built(files, read_manifest(files), family, Device(threads=threads), layout)
    decoding, rows = model.engine.start(), []
    for step in range(70):
        if not step or rng.random() < 0.2:
            joining = [model.tokenizer.encode(text) for text in rng.sample(TEXTS, rng.randint(1, 12))]
            decoding.admit(joining)
            rows += [(source, []) for source in joining]
        if rng.random() < 0.4:
            # Row 0 always stays, so that one history outgrows the cache more than once.
            kept = [0, *rng.choices(range(len(rows)), k=rng.randint(0, min(40, 2 * len(rows))))]
            decoding.reorder(kept)
            rows = [rows[index] for index in kept]
        rows = [(source, [*fed, rng.randrange(100)]) for source, fed in rows]
        logits = decoding.step([fed[-1] for _, fed in rows])
        if step % 10 == 9:
            index = rng.randrange(len(rows)) if step < 60 else 0
            source, fed = rows[index]
            alone = model.engine.start()
            alone.admit([source])
            np.testing.assert_allclose(
                logits[index], [alone.step([token]) for token in fed][-1][0], atol=tolerance, rtol=0
            )
