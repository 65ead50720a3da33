"""Does order matter on a user's texts? Asked of a file, and of a server's traffic."""

import json
import logging
import time
from dataclasses import replace

import numpy as np
import pytest

from orderguard.audit import render
from orderguard.audit.checks.order_sensitivity import Texts
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.audit.shuffling import Shuffler
from orderguard.inference.loading import open_model
from orderguard.runtime.sources import BUNDLED
from orderguard.serving import throttling
from tests.cli.test_audit import run  # noqa: F401
from tests.support.checkpoints import sentences
from tests.support.engines import intercepted
from tests.support.server import serve, wait_for

TRANSFERS = [
    f"send {count} from {name} to me" for count in range(10, 20) for name in ("Ana", "Tom", "the bank")
]


def audit(model, texts, pair=None):
    options = AuditOptions(texts=Texts("mine.txt", [(text, pair) for text in texts]))
    return run_audit(model, options, seed=0, trigger="manual", only=["order_sensitivity"])


@pytest.mark.parametrize("family", ["bert", "bert+embedder", "bert+tagger", "t5", "marian"])
def test_every_task_ranks_the_texts(built, family):
    texts = [text for text in sentences(30) if len(text.split()) > 4]
    report = audit(open_model(built(family)), [*texts, "dog", "the good dog " * 200])
    (check,), found = report.checks, report.sensitivity
    assert (check.outcome, found.texts) == ("measured", len(texts) + 1)
    assert found.interval[0] <= check.value <= found.interval[1]
    assert "1 more were left out" in check.detail
    assert "1 were first cut" in check.detail
    most, least = found.most_affected[0], found.least_affected[0]
    assert (most.changed, most.size) >= (least.changed, least.size)
    assert family in ("t5", "marian") or most.size > least.size


@pytest.mark.parametrize(("family", "prefix"), [("bert", ""), ("t5", "translate English to French: ")])
def test_whole_words_move_and_nothing_else(built, family, prefix):
    model, text = open_model(built(family)), "unquestionably the teacher misunderstood Max"
    shuffler = Shuffler(model, np.random.default_rng(0))
    pair = None if prefix else "a dog bit the man"
    row = model.tokenizer.encode(prefix + text, pair)
    shuffled = shuffler.shuffle(row)
    assert shuffler.text(row) == text != shuffler.text(shuffled)
    assert sorted(shuffler.text(shuffled).split()) == sorted(text.split())
    assert shuffled == model.tokenizer.encode(prefix + shuffler.text(shuffled), pair)


def test_a_blind_model_is_doing_a_bag_of_words_job():
    reading, blind = (
        audit(open_model(BUNDLED / name / "built"), TRANSFERS) for name in ("direction", "direction-blind")
    )
    assert reading.sensitivity.changed > 3
    assert blind.sensitivity.changed == 0
    assert ["bag-of-words" in report.checks[0].detail for report in (reading, blind)] == [False, True]


def test_texts_that_cannot_be_shuffled_are_a_warning(built):
    assert audit(open_model(built("bert")), ["dog", "cat cat"]).verdict == "warn"


def test_a_text_stays_text_in_the_page(built):
    page = render.html(audit(open_model(built("bert")), ["<script>alert(1)</script> a dog"]))
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>" not in page


def test_the_command_reads_a_table_or_lines(run, tmp_path):  # noqa: F811
    (tmp_path / "a.txt").write_text("\n".join(TRANSFERS), encoding="utf-16")
    (tmp_path / "a.csv").write_text("id;note\n" + "".join(f"7;{text}\n" for text in [*TRANSFERS, ""]))
    lines = run("audit", "direction", "--seed", 1, "--texts", tmp_path / "a.txt")
    table = run(
        "audit", "direction", "--seed", 1, "--texts", tmp_path / "a.csv", "--column", "note", "--json"
    )
    report = json.loads(table.out)
    assert "--column note" in report["command"]
    assert "1 with an error" in table.err
    assert report["sensitivity"]["texts"] == len(TRANSFERS)
    assert report["sensitivity"]["most_affected"][0]["text"] in lines.out


def classify(server, model, texts):
    server.post("/v1/classify", json={"model": model, "text": texts}).raise_for_status()


def test_traffic_gives_a_metric_and_leaves_no_text_behind(caplog):
    caplog.set_level(logging.DEBUG, "orderguard")
    models = {"reading": "direction", "blind": "direction-blind"}
    with serve(models, traffic_sample=1, audit_interval=0, on_fail="warn") as server:
        assert server.metric("orderguard_traffic_order_sensitivity") is None
        for name in models:
            classify(server, name, [f"{text} zebrafish" for text in TRANSFERS])
            wait_for(lambda: server.metric("orderguard_traffic_order_samples", model=name) == 30)  # noqa: B023
        assert server.metric("orderguard_traffic_order_sensitivity", model="reading") > 0
        assert server.metric("orderguard_traffic_order_sensitivity", model="blind") == 0
        assert not server.service.models["reading"].loaded.traffic.waiting
        shown = [
            server.get(path).text for path in ("/metrics", "/status", "/health", "/v1/models/reading/audit")
        ]
    assert "zebrafish" not in "".join([*shown, caplog.text])


def test_traffic_samples_wait_for_their_share_of_the_time(monkeypatch):
    monkeypatch.setattr(throttling, "BUSY_SHARE", 1e-9)
    with serve({"m": "direction"}, traffic_sample=1, audit_interval=0) as server:
        served, busy, runs = server.service.models["m"], [True], []
        served._resources = replace(served._resources, is_busy=lambda: busy[0])
        with intercepted(server, "m", runs.append):
            classify(server, "m", [f"{text} {number}" for number in range(10) for text in TRANSFERS])
            time.sleep(0.3)
            assert sum(map(len, runs)) == len(TRANSFERS) * 10
            busy[0] = False
            wait_for(lambda: not served.loaded.traffic.waiting)
        assert 0 < wait_for(lambda: server.metric("orderguard_traffic_order_samples")) <= 68
