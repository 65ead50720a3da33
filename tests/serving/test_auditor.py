"""What a model's audits mean for it over time. The faults are real graphs, put behind a live model."""

import json
import shutil
import threading
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest

from orderguard.audit.runner import SLOW_CHECKS, AuditOptions, run_audit
from orderguard.errors import StoppedError
from orderguard.inference.loading import open_model
from orderguard.serving import auditor, served, throttling
from orderguard.serving.throttling import Throttle
from tests.support import surgery
from tests.support.server import serve, wait_for

PROBES = b"text_a,label_a,text_b,label_b\ngood not bad,positive,bad not good,negative"
"""Too few for getting none right to be a warning."""


@pytest.fixture(scope="module")
def models(built, tmp_path_factory):
    """With no recorded answers, so that one check alone sees each fault."""
    folders = {"healthy": built("bert")}
    for name, last in {"blind": 0, "clamped": 40}.items():
        folders[name] = shutil.copytree(built("bert"), tmp_path_factory.mktemp(name) / name)
        surgery.change_positions(folders[name], "encoder", lambda op, at, last=last: op("Min", at, last))
    opened = {
        name: replace(open_model(folder), reference=None, probes=PROBES) for name, folder in folders.items()
    }
    return SimpleNamespace(**opened)


def idle():
    return Throttle(threading.Event(), lambda: False)


@pytest.fixture
def watched(models, monkeypatch):
    """An Auditor whose seeds count up from 0. `faults` gives the model that each seed meets."""
    faults = {}

    def audit(_, options, *, seed, **rest):
        return run_audit(faults.get(seed, models.healthy), options, seed=seed, **rest)

    monkeypatch.setattr(auditor, "fresh_seed", count().__next__)
    monkeypatch.setattr(auditor, "run_audit", audit)
    return SimpleNamespace(
        faults=faults, start=lambda: auditor.Auditor(models.healthy, AuditOptions(), "startup", idle())
    )


def test_a_start_up_failure_stands_at_once_and_only_its_own_inputs_lift_it(watched, models):
    watched.faults[0] = models.blind
    keeper = watched.start()
    assert keeper.report.verdict == "fail"
    report = keeper.audit("manual", idle())
    assert (report.verdict, report.seed) == ("fail", 1)
    assert report.diagnosis.endswith("--seed 0")
    watched.faults.clear()
    assert keeper.audit("manual", idle()).verdict == "pass"


def test_a_failure_that_a_fresh_seed_does_not_repeat_only_warns(watched, models, caplog):
    keeper = watched.start()
    watched.faults[1] = models.blind
    report = keeper.audit("periodic", idle())
    assert report.verdict == "warn"
    assert report.diagnosis.startswith("failed, but not on every repeat: the encoder is order-blind")
    logged = json.loads(caplog.messages[0].partition("failed an audit: ")[2])
    assert (logged["verdict"], logged["seed"]) == ("fail", 1)
    assert keeper.audit("periodic", idle()).verdict == "pass"


def test_a_failure_that_repeats_stands_until_both_of_its_seeds_pass(watched, models):
    keeper = watched.start()
    watched.faults.update({1: models.blind, 2: models.blind})
    assert keeper.audit("periodic", idle()).verdict == "fail"
    del watched.faults[1]
    assert keeper.audit("periodic", idle()).verdict == "fail"
    del watched.faults[2]
    assert keeper.audit("periodic", idle()).verdict == "pass"


def test_slow_checks_take_turns(watched, monkeypatch):
    monkeypatch.setattr(auditor, "TURN_SECONDS", -1)
    keeper = watched.start()
    names = [check.name for check in keeper.report.checks]
    turns = []
    for _ in range(2 * len(SLOW_CHECKS)):
        report = keeper.audit("periodic", idle())
        assert [check.name for check in report.checks] == names
        fresh = {check.name for check in report.checks if check.seed == report.seed}
        assert {"permutation", "padding", "batch"} <= fresh
        turns.append(fresh & set(SLOW_CHECKS))
    assert all(len(turn) <= 1 for turn in turns)
    assert set().union(*turns) == set(SLOW_CHECKS) & set(names)


def test_a_slow_check_is_lifted_out_of_its_turn(watched, models, monkeypatch):
    monkeypatch.setattr(auditor, "TURN_SECONDS", -1)
    keeper = watched.start()
    watched.faults.update({1: models.clamped, 2: models.clamped})
    assert "positions stop at token 41" in keeper.audit("periodic", idle()).diagnosis
    watched.faults.clear()
    assert keeper.audit("periodic", idle()).verdict == "pass"


def test_a_busy_server_gives_an_audit_a_fixed_share_of_the_time(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(throttling, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def wait(seconds):
        clock.now += seconds + 1e-9

    throttle = Throttle(SimpleNamespace(wait=wait, is_set=lambda: False), lambda: clock.now < 30)
    for resumed_at in (1 / throttling.BUSY_SHARE, 30, 31):
        clock.now += 1
        throttle.pause()
        assert clock.now == pytest.approx(resumed_at, abs=0.2)


def test_stopping_ends_an_audit(models):
    (stopping := threading.Event()).set()
    with pytest.raises(StoppedError):
        auditor.Auditor(models.healthy, AuditOptions(), "startup", Throttle(stopping, lambda: False))


class Switch:
    def __init__(self, engine):
        self.engine = engine

    def __getattr__(self, name):
        return getattr(self.engine, name)


@pytest.fixture
def live(built, models, monkeypatch):
    """Starts a server whose one model runs whatever engine its `switch` holds."""
    switch = Switch(models.healthy.engine)
    monkeypatch.setattr(served, "load_model", lambda *_: replace(models.healthy, name="m", engine=switch))
    return SimpleNamespace(switch=switch, serve=lambda **settings: serve({"m": built("bert")}, **settings))


def classify(client):
    return client.post("/v1/classify", json={"text": "good not bad"})


def health(client):
    return client.get("/health").json()["models"][0]


def test_a_model_that_loses_its_positions_is_blocked_until_they_return(live, models):
    with live.serve(audit_interval=0.2) as client:
        assert classify(client).status_code == 200
        live.switch.engine = models.blind.engine
        wait_for(lambda: "order-blind" in classify(client).text)
        assert classify(client).status_code == 503
        assert client.metric("orderguard_audit_passed", check="permutation") == 0
        assert client.metric("orderguard_audit_runs_total", trigger="periodic", verdict="fail") >= 1
        assert client.get("/health/live").status_code == 200
        live.switch.engine = models.healthy.engine
        wait_for(lambda: health(client)["verdict"] == "pass")
        assert classify(client).status_code == 200
        assert client.metric("orderguard_audit_passed", check="permutation") == 1


def test_under_warn_it_answers_and_the_metrics_say_that_it_failed(live, models):
    with live.serve(audit_interval=0, on_fail="warn") as client:
        live.switch.engine = models.blind.engine
        assert client.post("/v1/models/m/audit").json()["verdict"] == "fail"
        assert classify(client).status_code == 200
        assert client.metric("orderguard_audit_passed", check="permutation") == 0


def test_an_audit_that_cannot_finish_keeps_the_last_verdict_and_shows_as_stale(live, models):
    def trace(rows):
        raise MemoryError

    with live.serve(audit_interval=0) as client:
        before = health(client)
        live.switch.engine = SimpleNamespace(trace=trace, run=live.switch.run, traits=live.switch.traits)
        assert client.post("/v1/models/m/audit").status_code == 503
        assert not before["stale"]
        assert health(client) == before | {"stale": True, "unfinished": "MemoryError"}
        assert classify(client).status_code == 200
        live.switch.engine = models.healthy.engine
        client.post("/v1/models/m/audit").raise_for_status()
        assert not health(client)["stale"]
