"""`orderguard watch`, on our own routes and on a stand-in for faults that no real server shows on demand."""

import os
import signal
import time
from contextlib import contextmanager

import numpy as np
import pytest

from orderguard.audit import runner
from orderguard.serving import watching
from orderguard.serving.watching import Watcher
from tests.support.server import run_command, serve, serve_command, wait_for
from tests.support.stand_in import stand_in, toy_embedder
from tests.support.tools import free_port

KEY = "s3cret-of-another"
HEALTHY, BLIND = toy_embedder(limit=40), toy_embedder(limit=40, position=lambda at: 0)


def down(body):
    return 502, {}, b"no upstream"


@contextmanager
def watched(reply, query="", **settings):
    """A watcher of one stand-in, whose reply `answer_with` changes."""
    replies = {"now": reply}
    with stand_in(lambda body: replies["now"](body)) as other:
        urls = {"search": f"{other.url}/embed{query}"}
        with serve(urls, kind=Watcher, **{"audit_interval": 0} | settings) as client:
            client.other, client.answer_with = other, lambda reply: replies.update(now=reply)
            yield client


def health(client):
    return client.get("/health").json()["models"][0]


def audit(client):
    return client.post("/v1/models/search/audit")


def changes(client):
    return client.metric("orderguard_reloads_total", result="changed")


def test_it_watches_each_of_our_own_tasks_and_forwards_nothing(built):
    models = {"en-es": "en-es", "direction": "direction", "embedder": built("bert+embedder")}
    with serve(models, audit_interval=0) as other:
        routes = {"words": "/translate", "labels": "/predict", "vectors": "/v1/embeddings"}
        urls = {name: other.url + route for name, route in routes.items()}
        with serve(urls, kind=Watcher, audit_interval=0, max_length=32) as client:
            listed = client.get("/v1/models").json()["models"]
            assert [(each["task"], each["kind"], each["state"]) for each in listed] == [
                (task, "remote", "ready") for task in ("translation", "classification", "embedding")
            ]
            assert client.metric("orderguard_audit_passed", model="labels", check="permutation") == 1
            assert client.post("/v1/models/labels/audit").json()["changes"] == []
            for path in ("/", "/health", "/health/ready", "/status", "/status/words", "/openapi.json"):
                assert client.get(path).status_code == 200
            for path in (*routes.values(), "/v1/embed", "/v1/models/words/reload"):
                assert client.post(path, json={}).status_code == 404


def test_a_server_that_is_down_is_stale_and_is_asked_again(monkeypatch):
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.05)
    with watched(down) as client:
        assert (health(client)["stale"], health(client)["verdict"]) == (True, None)
        assert "502: no upstream" in health(client)["unfinished"]
        assert client.get("/health/ready").status_code == 200
        assert client.get("/v1/models/search/audit").status_code == 503
        client.answer_with(HEALTHY)
        wait_for(lambda: not health(client)["stale"])
        assert health(client)["verdict"] == "pass"

        client.answer_with(down)
        assert audit(client).status_code == 503
        assert (health(client)["stale"], health(client)["verdict"]) == (True, "pass")
        assert client.metric("orderguard_audit_stale") == 1
        assert client.metric("orderguard_audit_runs_total", trigger="manual", verdict="fail") == 0
        client.answer_with(HEALTHY)
        wait_for(lambda: not health(client)["stale"])
        assert changes(client) == 0


def test_the_timer_finds_a_blind_model_and_then_its_cure():
    with watched(HEALTHY, audit_interval=0.1) as client:
        client.answer_with(BLIND)
        wait_for(lambda: health(client)["verdict"] == "fail")
        assert client.metric("orderguard_audit_passed", check="permutation") == 0
        assert [client.get(path).status_code for path in ("/health", "/health/ready")] == [503, 200]
        client.answer_with(HEALTHY)
        wait_for(lambda: health(client)["verdict"] == "pass")


@pytest.mark.parametrize(
    ("reply", "change", "verdict"),
    [
        (toy_embedder(limit=40, position=lambda at: at + 2), "its answers moved by", "pass"),
        (lambda body: [[1.0, len(text)] for text in body["inputs"]], "width went from 48 to 2", "fail"),
        (lambda body: [[None] * 48 for _ in body["inputs"]], "NaN", "fail"),
    ],
)
def test_another_model_behind_the_url_is_noticed_once(reply, change, verdict):
    with watched(HEALTHY) as client:
        before = audit(client).json()
        client.answer_with(reply)
        report = audit(client).json()
        assert change in report["changes"][0] and report["verdict"] == verdict
        assert before["digest"] != report["digest"] == audit(client).json()["digest"]
        assert change in health(client)["change"]
        assert changes(client) == 1


def test_a_noisy_server_is_not_taken_for_another():
    rng = np.random.default_rng(0)

    def noisy(body):
        rows = HEALTHY(body)
        return rows if isinstance(rows, tuple) else (rows + 0.01 * rng.normal(size=np.shape(rows))).tolist()

    with watched(noisy) as client:
        assert [audit(client).json()["changes"] for _ in range(3)] == [[]] * 3


def test_the_report_counts_every_request_also_while_a_failure_is_repeated():
    with watched(BLIND) as client:
        before = len(client.other.seen)
        assert audit(client).json()["requests"] == len(client.other.seen) - before <= 200


def test_repeats_share_the_limit_and_a_failure_still_stands_and_is_lifted(monkeypatch):
    def verdict(client):
        before = len(client.other.seen)
        report = audit(client).json()
        assert report["requests"] == len(client.other.seen) - before <= runner.MAX_REQUESTS
        return report["verdict"]

    with watched(HEALTHY) as client:
        monkeypatch.setattr(runner, "MAX_REQUESTS", audit(client).json()["requests"] + 8)
        client.answer_with(toy_embedder(limit=40, position=lambda at: min(at, 16)))
        assert [verdict(client), verdict(client)] == ["fail", "fail"]
        with monkeypatch.context() as patch:
            patch.setattr(runner, "MAX_REQUESTS", 12)
            assert verdict(client) == "fail"
        client.answer_with(HEALTHY)
        assert verdict(client) != "fail"
        assert (verdict(client), changes(client)) == ("pass", 0)


def test_the_timer_waits_for_a_busy_server(monkeypatch):
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.01)
    with watched(lambda _: (429, {"retry-after": "3600"}, b""), audit_interval=0.01) as client:
        time.sleep(0.3)
        assert (health(client)["stale"], len(client.other.seen)) == (True, 1)


def test_the_key_is_read_anew_and_shows_nowhere(tmp_path, caplog):
    (file := tmp_path / "key").write_text("older\n")
    with watched(BLIND, query="?token=t0ken", server_key_file=file) as client:
        file.write_text(KEY)
        client.answer_with(lambda body: (401, {}, f"{KEY} is wrong, as is t0ken".encode()))
        shown = [audit(client).text, caplog.text]
        paths = "/health", "/metrics", "/status", "/status/search", "/v1/models", "/v1/models/search/audit"
        shown += [client.get(path).text for path in paths]
        assert client.other.seen[-1].headers["authorization"] == f"Bearer {KEY}"
        assert "is wrong" in shown[0]
        assert [text for text in shown if KEY in text or "t0ken" in text] == []


@pytest.mark.skipif(os.name == "nt", reason="needs SIGHUP")
def test_the_command_reads_its_file_again(tmp_path):
    (config := tmp_path / "watch.toml").with_name("key").write_text(KEY)
    with stand_in(HEALTHY) as good, stand_in(BLIND) as bad:
        table = '[models.{}]\nsource = "{}/x"\nprotocol = "tei-embed"\nmodel = "m"\nserver_key_file = "key"\n'
        config.write_text(table.format("a", good.url))
        with serve_command("--config", config, verb="watch") as client:
            assert good.seen[0].body["model"] == "m"
            command = client.get("/v1/models/a/audit").json()["command"]
            assert command.startswith(f"orderguard audit {good.url}/x --model m --protocol tei-embed")
            config.write_text(table.format("a", bad.url) + table.format("b", bad.url))
            client.process.send_signal(signal.SIGHUP)
            wait_for(lambda: client.metric("orderguard_settings_reloads_total", result="applied"))
            assert [each["verdict"] for each in client.get("/health").json()["models"]] == ["fail", "fail"]
            client.process.terminate()
            assert client.process.wait(60) == 0
            assert KEY not in client.log.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["watch", "direction"], "direction is no URL"),
        (["serve", f"a=http://127.0.0.1:{free_port()}/embed"], "a is a URL"),
    ],
    ids=["watch", "serve"],
)
def test_each_command_refuses_the_others_models(arguments, message):
    result = run_command(*arguments)
    assert result.returncode == 2 and message in result.stderr
