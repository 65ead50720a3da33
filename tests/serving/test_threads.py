"""A text gets the same answer alone and under load, whatever the number of threads."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import orderguard
from orderguard.runtime import kernels
from tests.support.checkpoints import sentences

TEXTS = sentences(48, seed=3, longest=30)
CALLS = {
    "bert": lambda model, text: model.classify(text),
    "bert+embedder": lambda model, text: model.embed(text),
    "marian": lambda model, text: model.translate(
        text, target="de", max_tokens=12, beam_size=1 + len(text) % 2
    ),
}


@pytest.mark.parametrize("family", CALLS)
def test_int8_answers_are_equal_to_the_bit(built, family):
    found = []
    for threads in (1, 2, 6):
        with orderguard.load(built(family, "int8"), device="cpu", threads=threads, on_fail="warn") as model:
            for callers in (1, 16):
                with ThreadPoolExecutor(callers) as pool:
                    found.append(list(pool.map(CALLS[family], [model] * len(TEXTS), TEXTS)))
    assert found == [found[0]] * 6


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_a_graph_has_threads_of_its_own_only_if_the_kernels_do_not_run_its_products(built, precision):
    with orderguard.load(built("bert", precision), device="cpu", threads=6) as model:
        assert model._served.model.threads == (1 if precision == "int8" and kernels.has_linear() else 3)
