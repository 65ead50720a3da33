"""What the three health routes and the metrics say in each state of a server."""

import threading
import time

import pytest

from orderguard.audit.runner import CHECKS
from orderguard.serving import served
from tests.support.engines import intercepted
from tests.support.server import serve, wait_for
from tests.support.tools import run_tool

ROUTES = ["/health", "/health/live", "/health/ready"]


def statuses(server):
    return [server.get(route).status_code for route in ROUTES]


def classify(server, model):
    return server.post("/v1/classify", json={"text": "a dog", "model": model})


def test_a_loading_server_is_live_and_not_ready(releases, monkeypatch):
    released, load = threading.Event(), served.load_model
    monkeypatch.setattr(served, "load_model", lambda *given: released.wait(60) and load(*given))
    with serve({"sorter": releases["first"]}, wait=False) as server:
        assert statuses(server) == [503, 200, 503]
        assert server.get("/v1/models").json()["models"][0]["verdict"] is None
        assert classify(server, "sorter").status_code == 503
        assert server.metric("orderguard_model_ready") == 0
        assert server.metric("orderguard_audit_runs_total", trigger="startup", verdict="fail") == 0
        released.set()
        server.wait_until_audited()
        assert statuses(server) == [200, 200, 200]


@pytest.mark.parametrize(("unready_on_block", "ready"), [(False, 200), (True, 503)])
def test_a_later_block_unreadies_only_if_asked_or_none_is_left(releases, unready_on_block, ready):
    def break_and_audit(name):
        with intercepted(server, name, after=lambda logits: [row + 5 for row in logits]):
            assert server.post(f"/v1/models/{name}/audit").json()["verdict"] == "fail"

    with serve(dict.fromkeys("ab", releases["first"]), unready_on_block=unready_on_block) as server:
        break_and_audit("a")
        assert statuses(server) == [503, 200, ready]
        assert [classify(server, name).status_code for name in "ab"] == [503, 200]
        break_and_audit("b")
        assert statuses(server) == [503, 200, 503]


def test_under_warn_a_blind_model_answers_and_the_metrics_still_say_it_failed(releases):
    with serve({"blind": releases["blind"]}, on_fail="warn") as server:
        assert statuses(server) == [200, 200, 200]
        assert classify(server, "blind").status_code == 200
        assert server.metric("orderguard_audit_passed", check="permutation") == 0


def test_an_audit_that_cannot_finish_keeps_the_verdict_and_shows_as_stale(releases):
    with serve({"sorter": releases["first"]}) as server:
        stamp = server.metric("orderguard_audit_last_run_timestamp_seconds")
        with intercepted(server, "sorter", lambda rows: 1 / 0):
            assert server.post("/v1/models/sorter/audit").status_code == 503
        (model,) = server.get("/health").json()["models"]
        assert (model["state"], model["verdict"], model["stale"]) == ("ready", "warn", True)
        assert server.metric("orderguard_audit_last_run_timestamp_seconds") == stamp
        assert server.metric("orderguard_audit_stale") == 1
        server.post("/v1/models/sorter/audit")
        assert server.metric("orderguard_audit_stale") == 0


def test_periodic_audits_run_and_are_not_counted_as_traffic(releases):
    with serve({"sorter": releases["first"]}, audit_interval=0.1) as server:
        wait_for(lambda: server.metric("orderguard_audit_runs_total", trigger="periodic", verdict="warn"))
        assert server.metric("orderguard_requests_total") is None
        assert server.metric("orderguard_tokens_total") is None
        assert server.metric("orderguard_batch_size_count") == 0


class TestOneHealthyAndOneBlind:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(releases):
        with serve({"good": releases["first"], "blind": releases["blind"]}, audit_interval=0) as client:
            yield client

    def test_it_is_never_ready_so_a_rollout_stalls(self, server):
        assert statuses(server) == [503, 200, 503]
        good, blind = server.get("/health").json()["models"]
        assert (good["state"], good["verdict"]) == ("ready", "warn")
        assert (blind["state"], blind["verdict"]) == ("blocked", "fail")
        assert blind["permutation_gap"]["encoder"] < 1e-4 < good["permutation_gap"]["encoder"]

    @pytest.mark.parametrize("model", ["good", "blind"])
    def test_the_audit_metrics_say_what_the_report_says(self, server, model):
        def metric(name, **labels):
            return server.metric(f"orderguard_{name}", model=model, **labels)

        report = server.get(f"/v1/models/{model}/audit").json()
        checks = {check["name"]: check for check in report["checks"]}
        for name in CHECKS:
            status = checks[name]["status"] if name in checks else "skipped"
            assert metric("audit_passed", check=name) == {"fail": 0, "skipped": None}.get(status, 1)
            if name in checks:
                options = ("pass", "warn", "fail", "skipped")
                assert [each for each in options if metric("audit_status", check=name, status=each)] == [
                    status
                ]
        assert metric("audit_permutation_gap", component="encoder") == checks["permutation"]["value"]
        assert metric("probe_pair_accuracy", slice="all") == checks["paired_order"]["value"]
        assert metric("audit_runs_total", trigger="startup", verdict=report["verdict"]) == 1
        assert metric("audit_runs_total", trigger="reload", verdict="fail") == 0
        assert metric("audit_duration_seconds_sum", trigger="startup") == report["duration_seconds"]
        assert 0 < time.time() - metric("audit_last_run_timestamp_seconds") < 3600
        assert metric("model_ready") == (model == "good")
        info = {"digest": report["digest"], "provider": "CPUExecutionProvider", "precision": "fp32"}
        assert metric("model_info", **info) == 1

    def test_requests_are_counted_under_labels_that_no_caller_chose(self, server):
        replies = [classify(server, name) for name in ("good", "good", "blind", "zebra")]
        server.get("/v1/models/zebra/audit")
        server.get("/zebra")
        assert [reply.status_code for reply in replies] == [200, 200, 503, 404]
        route = {"route": "/v1/classify"}
        for model, code, count in [("good", "200", 2), ("blind", "503", 1), ("", "404", 1)]:
            assert server.metric("orderguard_requests_total", model=model, code=code, **route) == count
            assert server.metric("orderguard_request_duration_seconds_count", model=model, **route) == count
        assert server.metric("orderguard_tokens_total", model="good", direction="input") == 8
        assert server.metric("orderguard_batch_size_sum", model="good") == 2
        assert server.metric("orderguard_queue_wait_seconds_count", model="good") == 2
        assert "zebra" not in server.get("/metrics").text

    def test_promtool_finds_nothing_to_correct(self, server):
        assert run_tool("promtool", "check", "metrics", input=server.get("/metrics").text) == ""
