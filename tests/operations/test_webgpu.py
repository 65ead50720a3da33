"""A server on the WebGPU provider, which a software adapter runs, beside the same models on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.checkpoints import sentences
from tests.support.server import serve

TEXTS = sentences(6, seed=5, longest=5)


@pytest.fixture(scope="module")
def models(specimens):
    built = {name: specimens.built(name.replace("-", "+")) for name in ("bert-embedder", "bert-tagger")}
    built |= {name: specimens.built(name) for name in ("bert", "mpnet", "marian")}
    return built | {"foreign": specimens.foreign("own-sinusoidal")}


@pytest.fixture(scope="module")
def gpu(webgpu, models):
    """Its models load and are audited at once, each on a thread of its own."""
    bundled = {name: name for name in ("direction", "direction-blind")}
    with serve(models | bundled, device="webgpu", audit_interval=0, max_length=24) as client:
        yield client


@pytest.fixture(scope="module")
def cpu(models):
    with serve(models, device="cpu", audit_interval=0, max_length=24) as client:
        yield client


def ask(client, route, **body):
    reply = client.post(f"/v1/{route}", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def leaves(reply):
    if isinstance(reply, dict):
        return [leaf for key in sorted(reply) for leaf in (key, *leaves(reply[key]))]
    return [leaf for item in reply for leaf in leaves(item)] if isinstance(reply, list) else [reply]


def statuses(client, name):
    checks = client.get(f"/v1/models/{name}/audit").json()["checks"]
    # The others depend on the seed, in a model that was never trained.
    return {
        (check["name"], check["component"], check["status"])
        for check in checks
        if check["name"] not in ("paired_order", "order_sensitivity")
    }


def test_healthy_models_pass_the_checks_that_they_pass_on_a_cpu(gpu, cpu, models):
    assert {each["provider"] for each in gpu.get("/v1/models").json()["models"]} == {
        "WebGpuExecutionProvider"
    }
    for name in models:
        assert statuses(gpu, name) >= statuses(cpu, name), name
        assert {status for *_, status in statuses(gpu, name)} <= {"pass", "skipped"}, name


def test_the_bundled_classifier_is_served_and_its_blind_twin_is_blocked(gpu):
    assert gpu.get("/v1/models/direction/audit").json()["verdict"] == "pass"
    reply = ask(gpu, "classify", model="direction", text=["send 50 from Ana to me", "send 50 from me to Ana"])
    assert [result["label"] for result in reply["results"]] == ["incoming", "outgoing"]
    refused = gpu.post("/v1/classify", json={"model": "direction-blind", "text": "send 50 from Ana to me"})
    assert refused.status_code == 503
    assert "order-blind" in refused.text


@pytest.mark.parametrize(
    ("route", "model"),
    [
        ("classify", "bert"),
        ("classify", "mpnet"),
        ("classify", "foreign"),
        ("embed", "bert-embedder"),
        ("tag", "bert-tagger"),
    ],
)
def test_an_encoder_answers_as_on_a_cpu(gpu, cpu, route, model):
    found, wanted = (leaves(ask(client, route, model=model, text=TEXTS[:4])) for client in (gpu, cpu))
    assert any(isinstance(leaf, float) for leaf in wanted)
    assert found == pytest.approx(wanted, abs=1e-4)


def test_searches_that_join_and_leave_write_what_each_writes_alone_on_a_cpu(gpu, cpu):
    """Three callers: whenever one's search ends, its next joins the two that are under way."""
    common = {"model": "marian", "target": "de", "split": False}
    bodies = [
        common | {"text": text, "beam_size": beam_size, "max_tokens": length, "alternatives": beam_size - 1}
        for text, beam_size, length in zip(TEXTS, (4, 1, 1, 3, 1, 4), (16, 3, 9, 5, 12, 7), strict=True)
    ]
    with ThreadPoolExecutor(3) as callers:
        found = list(callers.map(lambda body: ask(gpu, "translate", **body), bodies))
    assert leaves(found) == pytest.approx(
        leaves([ask(cpu, "translate", **body) for body in bodies]), abs=1e-4
    )
