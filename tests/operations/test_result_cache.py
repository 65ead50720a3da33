"""Equal inputs in a request, and the result cache."""

import gc
import hashlib
import shutil
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest

from orderguard.inference.search import Hypothesis
from orderguard.serving import planning
from orderguard.serving.results import REUSED_PER_TEXT, ResultCache
from tests.support import surgery
from tests.support.checkpoints import sentences
from tests.support.engines import intercepted
from tests.support.releases import point
from tests.support.server import serve, wait_for

HITS, MISSES = "orderguard_result_cache_hits_total", "orderguard_result_cache_misses_total"


@pytest.fixture(scope="module")
def models(releases, built):
    heads = {head: built(f"bert+{head}") for head in ("embedder", "tagger")}
    return {"sorter": releases["first"], "t5": built("t5"), **heads}


@pytest.fixture(scope="module")
def plain(models):
    with serve(models, audit_interval=0) as client:
        yield client


@pytest.fixture(scope="module")
def cached(models):
    with serve(models, audit_interval=0, result_cache=1) as client:
        yield client


def post(server, route, text, **options):
    return server.post(f"/v1/{route}", json={"text": text, **options}).raise_for_status().json()


@contextmanager
def rows_run(server, name):
    rows = []
    with intercepted(server, name, rows.extend):
        yield rows


def test_equal_texts_in_a_request_run_once_even_in_different_parts(plain, monkeypatch):
    monkeypatch.setattr(planning, "PART_JOBS", 2)
    texts = ["a dog", "a cat", "a dog", "a dog", "a dog bit", "a cat"]
    with rows_run(plain, "sorter") as rows:
        results = post(plain, "classify", texts)["results"]
        assert len(rows) == 3
        alone = [post(plain, "classify", text)["results"][0] for text in texts]
        assert len(rows) == 3 + len(texts)
    assert [each["score"] for each in results] == pytest.approx([each["score"] for each in alone], abs=1e-5)
    assert plain.metric(MISSES, model="sorter") == plain.metric("orderguard_result_cache_bytes") == 0


def test_equal_sentences_of_a_document_run_once(plain):
    before = plain.metric("orderguard_queue_wait_seconds_count", model="t5")
    post(plain, "translate", ["The dog.\n\nThe cat.\n\nThe dog.", "The cat."], target="de", max_tokens=3)
    assert plain.metric("orderguard_queue_wait_seconds_count", model="t5") == before + 2


def test_a_document_of_endless_repeats_still_waits_for_the_model(built):
    with serve({"t5": built("t5")}, audit_interval=0, max_texts=2) as server:
        post(server, "translate", "The dog.\n\n" * 30, target="de", max_tokens=2)
        assert server.metric("orderguard_queue_wait_seconds_count") == 30 - 2 * REUSED_PER_TEXT


@pytest.mark.parametrize(
    ("route", "name", "variants"),
    [
        ("classify", "sorter", [{}, {"top_k": 1}, {"text_pair": "a cat"}]),
        ("embed", "embedder", [{}, {"dimensions": 4}, {"normalize": False}]),
        ("tag", "tagger", [{}]),
        (
            "translate",
            "t5",
            [
                {"target": "de", "max_tokens": 3},
                {"target": "de", "max_tokens": 6},
                {"target": "de", "max_tokens": 6, "beam_size": 3, "alternatives": 2},
            ],
        ),
    ],
)
def test_a_hit_is_the_answer_that_no_cache_gives_whatever_the_options(plain, cached, route, name, variants):
    def ask(server):
        return [post(server, route, "Zoe paid the dog", **options) for options in variants]

    def count(metric):
        return cached.metric(metric, model=name)

    assert ask(cached) == (expected := ask(plain))
    hits, misses = count(HITS), count(MISSES)
    assert ask(cached) == expected
    assert count(HITS) == hits + len(variants)
    assert count(MISSES) == misses == count("orderguard_queue_wait_seconds_count") > 0


def test_equal_windows_of_which_a_tagger_keeps_different_parts_are_not_confused(plain):
    with rows_run(plain, "tagger") as rows:
        post(plain, "tag", " ".join(["dog"] * 1000))
    assert len({tuple(row.ids) for row in rows}) == 1 < len(rows)


def test_a_failed_audit_and_a_swap_put_earlier_results_out_of_reach(releases, tmp_path):
    link = point(tmp_path / "current", releases["first"])
    with serve({"sorter": link}, audit_interval=0, result_cache=1) as server:
        right = post(server, "classify", "a dog")
        with intercepted(server, "sorter", after=lambda logits: [-row for row in logits]):
            wrong = post(server, "classify", "a cat")
            assert server.post("/v1/models/sorter/audit").json()["verdict"] == "fail"
        assert server.post("/v1/classify", json={"text": "a dog"}).status_code == 503
        assert server.post("/v1/models/sorter/audit").json()["verdict"] != "fail"
        assert post(server, "classify", "a cat") != wrong
        assert post(server, "classify", "a dog") == right
        point(link, releases["second"])
        server.post("/v1/models/sorter/reload").raise_for_status()
        assert post(server, "classify", "a dog")["results"] != right["results"]
        assert server.metric(HITS) == 0


def test_a_model_that_answers_despite_its_audit_runs_every_text(releases):
    with serve({"blind": releases["blind"]}, on_fail="warn", result_cache=1) as server:
        with rows_run(server, "blind") as rows:
            for _ in range(2):
                post(server, "classify", ["a dog", "a dog"])
        assert len(rows) == 4


def test_stock_int8_is_cached_exactly_since_each_text_runs_alone(specimens, tmp_path):
    folder, texts = shutil.copytree(specimens.foreign("bert"), tmp_path / "stock"), sentences(6, seed=1)
    surgery.quantise(folder)
    with serve({"stock": folder}, result_cache=1) as server, serve({"stock": folder}) as without:
        post(server, "classify", texts)
        assert [post(server, "classify", text) for text in texts] == [
            post(without, "classify", text) for text in texts
        ]
        assert server.metric(HITS) == len(texts)


def test_a_sample_of_the_traffic_goes_through_the_model(releases):
    with serve({"sorter": releases["first"]}, audit_interval=0, result_cache=1, traffic_sample=1) as server:
        with rows_run(server, "sorter") as rows:
            for _ in range(3):
                post(server, "classify", "Zoe paid the dog")
            wait_for(lambda: server.metric("orderguard_traffic_order_samples") == 3)
        assert (len(rows), server.metric(HITS)) == (1 + 3 * 2, 2)


@pytest.mark.parametrize(
    "result",
    [np.zeros((4096, 2), np.float32)[0], np.zeros(768, np.float32), Hypothesis([*range(1000, 1030)], "stop")],
    ids=["logits", "vector", "translation"],
)
def test_the_limit_is_in_real_bytes(result):
    cache, keys = ResultCache(0.5), (hashlib.sha256(b"%d" % number).digest() for number in range(4000))
    tracemalloc.start()
    try:
        for key in keys:
            cache.put(key, result)
        gc.collect()
        taken, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 300_000 < taken <= cache.size <= 500_000
    assert cache.get(key) is not None and cache.get(hashlib.sha256(b"0").digest()) is None


def test_a_result_larger_than_the_cache_is_left_out():
    cache = ResultCache(0.001)
    cache.put(b"small", 1)
    cache.put(b"large", np.zeros(1000))
    assert (cache.get(b"small"), cache.get(b"large")) == (1, None)
