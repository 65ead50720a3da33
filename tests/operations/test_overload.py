"""More work than the model can do, callers who leave, and workers that fail."""

import itertools
import time
from collections import Counter

import httpx
import pytest

from orderguard.serving import scheduler, service
from tests.support.engines import intercepted, stalled, wait_for_queue
from tests.support.server import serve, wait_for
from tests.support.traffic import Call, traffic

QUEUE = 8


@pytest.fixture(scope="module")
def server(releases):
    with serve({"sorter": releases["first"]}, max_queue=QUEUE, audit_interval=0) as client:
        yield client


def distinct(count, words):
    """Texts of one length that all differ, since equal ones would run once."""
    orders = itertools.product([" dog", " cat"], repeat=words)
    return list(map("".join, itertools.islice(orders, count)))


def classify(server, text="a cat", **options):
    return server.post("/v1/classify", json={"text": text}, **options)


def test_a_full_queue_refuses_and_recovers(server):
    with stalled(server, "sorter") as send:
        waiting = [send("a cat") for _ in range(QUEUE)]
        wait_for_queue(server, "sorter", QUEUE)
        refusal = classify(server)
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
        assert server.metric("orderguard_queue_depth") == QUEUE
        assert [server.get(f"/health{route}").status_code for route in ("", "/live", "/ready")] == [200] * 3
    assert {reply.result().status_code for reply in waiting} == {200}
    assert classify(server).status_code == 200


def test_a_caller_who_hangs_up_frees_its_place_and_costs_no_work(server):
    rows_before = server.metric("orderguard_batch_size_sum") or 0
    with stalled(server, "sorter"), httpx.Client(base_url=server.url, trust_env=False) as leaver:
        with pytest.raises(httpx.ReadTimeout):
            classify(leaver, distinct(100, 7), timeout=httpx.Timeout(60, read=0.5))
        wait_for(lambda: server.metric("orderguard_requests_total", code="499"))
        wait_for_queue(server, "sorter", 0)
    assert server.metric("orderguard_batch_size_sum") == rows_before + 1


def test_a_huge_request_does_not_starve_a_small_one(server):
    batches = []
    with (
        intercepted(server, "sorter", lambda rows: batches.append({len(row.ids) for row in rows})),
        stalled(server, "sorter") as send,
    ):
        huge = send(distinct(2000, 30))
        wait_for_queue(server, "sorter", 2000)
        small = send(" dog" * 20)
        wait_for_queue(server, "sorter", 2001)
    assert (huge.result().status_code, small.result().status_code) == (200, 200)
    assert len(batches) > 10
    assert any(22 in lengths for lengths in batches[:3])


def test_one_bad_input_fails_alone(server):
    def choke(rows):
        if any(len(row.ids) == 7 for row in rows):
            raise RuntimeError("a kernel failed")

    with intercepted(server, "sorter", choke), stalled(server, "sorter") as send:
        replies = [send(" dog" * words) for words in (3, 4, 5, 6)]
        wait_for_queue(server, "sorter", 4)
    assert [reply.result().status_code for reply in replies] == [200, 200, 500, 200]
    assert classify(server, " dog" * 5).status_code == 200


def test_a_crash_is_a_counted_problem_that_names_its_request(server, monkeypatch, caplog):
    monkeypatch.setattr(server.service, "statuses", lambda: 1 / 0)
    reply = server.get("/v1/models", headers={"x-request-id": "abc-1"})
    monkeypatch.undo()
    assert reply.status_code == 500
    assert "abc-1" in reply.json()["detail"]
    assert "request abc-1 failed" in caplog.text
    assert server.metric("orderguard_requests_total", route="/v1/models", code="500") == 1


def test_a_stuck_worker_fails_liveness(server, monkeypatch):
    with stalled(server, "sorter"):
        assert server.get("/health/live").status_code == 200
        monkeypatch.setattr(service, "STUCK_SECONDS", 0.01)
        wait_for(lambda: server.get("/health/live").status_code == 503)


def test_a_model_that_hangs_on_every_worker_does_not_stop_another(releases):
    models = dict.fromkeys(["stuck", "other"], releases["first"])
    with serve(models, audit_interval=0) as server, stalled(server, "stuck"):
        assert server.post("/v1/classify", json={"model": "other", "text": "a cat"}).status_code == 200


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_worker_fails_liveness_and_its_caller_gets_the_deadline(releases, monkeypatch):
    with serve({"sorter": releases["first"]}, timeout=0.5) as server:
        monkeypatch.setattr(scheduler, "new_batch", lambda model: 1 / 0)
        late = classify(server)
        assert late.status_code == 504
        assert "0.5 s" in late.json()["detail"]
        wait_for(lambda: server.get("/health/live").status_code == 503)
        wait_for_queue(server, "sorter", 0)


@pytest.mark.parametrize("texts", [1, 8])
def test_three_times_capacity_is_shed_on_the_predicted_wait(releases, texts):
    """The engine is slowed to 40 texts a second, and the queue's length alone would refuse nothing."""
    calls = itertools.repeat(Call("/v1/classify", {"text": distinct(texts, 60)}))
    with serve({"sorter": releases["first"]}, max_wait=0.5, audit_interval=0) as server:
        with (
            intercepted(server, "sorter", lambda rows: time.sleep(len(rows) / 40)),
            traffic(server.url, calls, 3 * 40 / texts) as replies,
        ):
            wait_for(lambda: sum(reply.status == 429 for reply in replies) * texts >= 80)
        assert Counter(reply.status for reply in replies).keys() == {200, 429}
        assert server.metric("orderguard_queue_depth") == 0
        assert classify(server).status_code == 200
