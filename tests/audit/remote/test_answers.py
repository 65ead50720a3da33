"""What answers alone show, on a toy embedder with each fault."""

import numpy as np
import pytest

from orderguard.audit import render, runner
from orderguard.audit.checks.remote.truncation import find_limit, truncation
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.runtime.remote import RemoteModel
from tests.support.server import run_command
from tests.support.stand_in import stand_in, toy_embedder, toy_vector

ORDER = ("permutation", "length")


def audit(reply, seed=0, only=None, route="embed", **options):
    with stand_in(reply) as server:
        model = RemoteModel(f"{server.url}/{route}", **options)
        report = run_audit(model, AuditOptions(), seed=seed, trigger="manual", only=only)
    assert report.requests == len(server.seen) <= 200
    return report


def statuses(report):
    return {check.name: check.status for check in report.checks}


def each_text(vector):
    return lambda body: [vector(text.split()).tolist() for text in body["inputs"]]


def as_reranker(embedder):
    def reply(body):
        rows = embedder({"inputs": [body["query"], *body["texts"]]})
        if isinstance(rows, tuple):
            return rows
        return [{"index": at, "score": float(np.dot(rows[0], row))} for at, row in enumerate(rows[1:])]

    return reply


def test_a_healthy_server_passes_and_the_verdict_says_what_is_unchecked():
    report = audit(toy_embedder())
    checks = dict.fromkeys([*ORDER, "paired_order", "padding", "batch", "truncation"], "pass")
    assert statuses(report) == checks | {"reference": "skipped"}
    assert 195 <= report.checks[-1].value <= 200
    assert "Not checked: positions that are distinct but wrong" in render.html(report)


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize("route", ["embed", "rerank"])
def test_noise_is_neither_blamed_nor_taken_for_order(route, noise):
    def found(seed, **faults):
        embedder = toy_embedder(limit=100, noise=noise, **faults)
        reply = as_reranker(embedder) if route == "rerank" else embedder
        return list(statuses(audit(reply, seed, ORDER, route)).values())

    for seed in range(2):
        assert found(seed) == ["pass", "pass"]
        assert found(seed, position=lambda at: 0) == ["fail", "skipped"]
        assert found(seed, position=lambda at: min(at, 40)) == ["pass", "fail"]


def test_positions_that_wrap_fail():
    report = audit(toy_embedder(position=lambda at: at % 32, noise=0.03), only=["length"])
    assert report.diagnosis.startswith("positions wrap")


def test_noise_that_could_hide_order_is_no_pass():
    report = audit(toy_embedder(position=lambda at: 0, noise=1.5))
    assert (statuses(report)["permutation"], report.verdict) == ("skipped", "warn")
    assert report.probes.slices[0].pair_accuracy == 0


def test_lost_order_is_placed_and_shown_by_two_inputs():
    [check] = audit(toy_embedder(position=lambda at: min(at, 96)), only=["length"]).checks
    assert 96 <= check.from_token <= 115
    first, second = (text.split() for text in check.inputs)
    assert first != second and sorted(first) == sorted(second)


@pytest.mark.parametrize(
    ("kept", "says"), [(slice(90), "cut after about 8"), (slice(-90, None), "the start of a text")]
)
def test_a_silent_cut_is_a_warning(kept, says):
    report = audit(each_text(lambda words: toy_vector(words[kept])), max_length=400)
    assert (report.verdict, statuses(report)["length"]) == ("warn", "pass")
    assert says in report.diagnosis


@pytest.mark.parametrize(("source_words", "cause"), [(90, None), (250, "early cut")])
def test_a_cut_fails_if_the_source_reads_further(source_words, cause):
    with stand_in(each_text(lambda words: toy_vector(words[:90]))) as server:
        model = RemoteModel(f"{server.url}/embed")
        check = truncation(model, find_limit(model), source_words)
    assert (check.status, check.cause) == ("fail" if cause else "pass", cause)


def test_a_dropped_mask_fails_padding_and_answers_out_of_order_fail_batch():
    def padded(body):
        texts = [text.split() for text in body["inputs"]]
        return [toy_vector(words + ["pad"] * (max(map(len, texts)) - len(words))).tolist() for words in texts]

    only = ["padding", "batch"]
    assert statuses(audit(padded, only=only, max_length=128)) == {"padding": "fail", "batch": "pass"}
    healthy = toy_embedder()
    assert statuses(audit(lambda body: sorted(healthy(body)), only=["batch"])) == {"batch": "fail"}


def blind_but_for_its_mask(words):
    state = np.zeros(48)
    for count, word in enumerate(words, 1):
        state = np.tanh(toy_vector([word], position=lambda at: 0) + state * (1 - 1 / count))
    return state


@pytest.mark.parametrize(
    ("reply", "name"),
    [(each_text(blind_but_for_its_mask), None), (toy_embedder(), "Qwen/Qwen3-Embedding-0.6B")],
)
def test_a_causal_model_with_no_reference_gets_no_pass(reply, name):
    report = audit(reply, only=[*ORDER, "reference"], model=name)
    assert list(statuses(report).values()) == ["skipped", "skipped", "warn"]
    assert "causal" in report.checks[0].detail


def test_an_audit_stops_at_its_limit_and_says_what_it_left(monkeypatch):
    monkeypatch.setattr(runner, "MAX_REQUESTS", 12)
    report = audit(toy_embedder())
    assert (report.requests, report.verdict, statuses(report)["batch"]) == (12, "warn", "warn")


def test_a_translator_that_reads_a_bag_of_words_fails():
    def reply(body):
        return {"translatedText": [" ".join(sorted(text.split())) for text in body["q"]]}

    report = audit(reply, route="translate")
    assert report.diagnosis.startswith("the model is order-blind")


def test_a_translator_too_noisy_to_judge_gets_no_pass():
    rng = np.random.default_rng(0)

    def reply(body):
        return {"translatedText": [" ".join(rng.permutation(text.split())) for text in body["q"]]}

    report = audit(reply, only=[*ORDER, "reference"], route="translate", target="ja")
    assert list(statuses(report).values()) == ["skipped", "skipped", "warn"]
    assert render.not_checked(report).startswith("Not checked: order in a short text; order far into")


@pytest.mark.parametrize("value", [0, 1])
def test_a_server_with_one_answer_fails_and_passes_nothing(value):
    def reply(body):
        return [[value] * 4] * len(body["inputs"]) if all(body["inputs"]) else (400, {}, b"an empty text")

    report = audit(reply, max_length=64)
    assert report.diagnosis.startswith("the model is order-blind")
    assert "pass" not in statuses(report).values() and statuses(report)["truncation"] == "skipped"


@pytest.mark.parametrize("kept", [None, 300])
def test_rounded_scores_that_are_equal_by_luck_are_no_cut(kept):
    def reply(body):
        """As a reranker in half precision: every text that is beside the point scores about the same."""
        query = set(body["query"].split()) - {"the", "in"}
        texts = [text.split()[:kept] for text in body["texts"]]
        scores = [sum(word in query for word in words) + (len(words) > 200) for words in texts]
        return [{"index": at, "score": score - 11} for at, score in enumerate(scores)]

    [check] = audit(reply, only=["truncation"], route="rerank", max_length=600).checks
    assert (check.status, check.value) == ("warn" if kept else "pass", pytest.approx(kept or 525, rel=0.03))


def test_a_url_may_have_a_name_and_its_query_is_not_shown():
    with stand_in(toy_embedder(limit=40)) as server:
        process = run_command("audit", f"search={server.url}/embed?key=s3cret", "--json")
    assert process.returncode == 0 and "s3cret" not in process.stdout + process.stderr
