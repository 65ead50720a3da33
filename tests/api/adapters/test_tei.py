import json
import math
import shutil

import pytest

from tests.support.fleet import KEY, TEXTS, TOO_LONG
from tests.support.server import serve

AUTHORIZED = {"authorization": f"Bearer {KEY}"}


def predict(server, inputs, **options):
    return server.post("/models/bert/predict", json={"inputs": inputs, **options}).raise_for_status().json()


def as_native(result):
    return [
        {"label": label, "score": pytest.approx(score, abs=1e-4)} for label, score in result["scores"].items()
    ]


def test_a_text_a_pair_and_a_batch(server, classified):
    one, pair = as_native(*classified("good")), as_native(*classified("good", text_pair="bad"))
    assert predict(server, "good") == predict(server, ["good"]) == one
    assert predict(server, ["good", "bad"]) == pair
    assert predict(server, [["good"], ["good", "bad"]]) == [one, pair]
    assert predict(server, [["good"]]) == [one]


def test_raw_scores_are_logits(server):
    best, other = (each["score"] for each in predict(server, "good", raw_scores=True))
    assert 1 / (1 + math.exp(other - best)) == pytest.approx(predict(server, "good")[0]["score"])


@pytest.mark.parametrize(("direction", "kept"), [("Right", "good"), ("Left", "bad"), ("left", "bad")])
def test_truncation_keeps_the_other_end(server, classified, direction, kept):
    cut = predict(server, TOO_LONG, truncate=True, truncation_direction=direction)
    assert cut == as_native(*classified(" ".join([kept] * 94)))


def test_rerank_sorts_the_native_scores(server, classified):
    native = [each["score"] for each in classified(["dog"] * 3, text_pair=TEXTS, model="ranker")]
    ranks = [{"index": index, "score": pytest.approx(native[index], abs=1e-4)} for index in range(3)]
    ranks.sort(key=lambda rank: -native[rank["index"]])
    body = {"query": "dog", "texts": TEXTS}
    assert server.post("/rerank", json=body).json() == ranks
    with_text = server.post("/rerank", json=body | {"return_text": True}).json()
    assert with_text == [rank | {"text": TEXTS[rank["index"]]} for rank in ranks]
    raw = server.post("/rerank", json=body | {"raw_scores": True}).json()
    assert 1 / (1 + math.exp(-raw[0]["score"])) == pytest.approx(max(native), abs=1e-4)


def test_what_litellm_sends(server):
    body = {"raw_scores": False, "truncation_direction": "Right", "query": "dog", "texts": TEXTS}
    ranks = server.post("/rerank", json=body).json()
    assert [server.post("/rerank", json=body | {"top_n": n}).json() for n in (2, 9)] == [ranks[:2], ranks]


@pytest.mark.parametrize(
    ("path", "model", "body"),
    [
        ("/predict", "bert", {"inputs": [[TOO_LONG], ["good"], [TOO_LONG]]}),
        ("/embed", "embedder", {"inputs": [TOO_LONG, "good", TOO_LONG]}),
        ("/rerank", "ranker", {"query": "dog", "texts": [TOO_LONG, "good", TOO_LONG]}),
    ],
)
def test_long_texts_are_cut_by_default_and_counted_also_at_the_root(server, path, model, body):
    body = body | {"model": model}
    before = server.metric("orderguard_truncated_texts_total", model=model)
    asked = server.post(path, json=body | {"truncate": True}).raise_for_status().json()
    assert server.post(path, json=body).json() == server.post("/", json=body).json() == asked
    assert server.post(path, json=body | {"truncate": False}).status_code == 422
    assert server.metric("orderguard_truncated_texts_total", model=model) == before + 6
    assert server.get(f"/models/{model}/info").json()["auto_truncate"]


def test_the_root_needs_no_name(locked):
    for path, body in [("/predict", {"inputs": "good"}), ("/rerank", {"query": "a", "texts": ["b"]})]:
        expected = locked.post(path, json=body, headers=AUTHORIZED).raise_for_status().json()
        assert locked.post("/", json=body | {"parameters": {}}, headers=AUTHORIZED).json() == expected
    assert locked.post("/", json={"inputs": "good"}).status_code == 401


def test_a_classifier_beside_a_reranker_needs_no_name(locked, classified):
    reply = locked.post("/predict", json={"inputs": "good"}, headers=AUTHORIZED)
    assert reply.json() == as_native(*classified("good"))
    info = locked.get("/info", headers=AUTHORIZED).json()
    assert (info["model_id"], info["max_input_length"], info["max_client_batch_size"]) == ("bert", 96, 3)
    assert info["model_type"] == {
        "classifier": {
            "id2label": {"0": "NEGATIVE", "1": "POSITIVE"},
            "label2id": {"NEGATIVE": 0, "POSITIVE": 1},
        }
    }
    assert list(locked.get("/models/ranker/info", headers=AUTHORIZED).json()["model_type"]) == ["reranker"]


@pytest.mark.parametrize(
    ("path", "body", "status", "kind", "says"),
    [
        ("/predict", {"inputs": "a"}, 422, "Validation", "/models/NAME/predict, with one of: bert, blind"),
        ("/models/blind/predict", {"inputs": "a"}, 503, "Unhealthy", "order-blind"),
        ("/models/nope/predict", {"inputs": "a"}, 424, "Backend", "no model is called"),
        ("/models/bert/predict", {"inputs": []}, 400, "Empty", "`inputs`"),
        ("/models/bert/predict", {"inputs": ["a", "b", "c"]}, 422, "Validation", "batch"),
        ("/models/bert/predict", {"inputs": [["a"], "b"]}, 422, "Validation", "batch"),
        ("/models/bert/predict", {"inputs": TOO_LONG, "truncate": False}, 422, "Validation", "takes 96"),
        ("/models/bert/predict", {"inputs": "a", "prompt_name": "q"}, 422, "Validation", "`prompt_name`"),
        ("/", {"inputs": "a"}, 422, "Validation", "use /predict or /embed"),
        ("/", {"inputs": "a", "model": "bert", "top_p": 1}, 422, "Validation", "`top_p`"),
        ("/rerank", {"query": "a", "texts": ["b"], "top_n": 0}, 422, "Validation", "`top_n`"),
        ("/rerank", {"query": "a", "texts": []}, 400, "Empty", "`texts`"),
        ("/models/bert/rerank", {"query": "a", "texts": ["b"]}, 424, "Backend", "not a reranker"),
        ("/rerank", {"query": "a", "texts": ["b"], "top_k": 1}, 422, "Validation", "`top_k`"),
        ("/similarity", {"inputs": {"source_sentence": "a", "sentences": []}}, 400, "Empty", "sentences`"),
    ],
)
def test_refusals(server, path, body, status, kind, says):
    reply = server.post(path, json=body)
    assert (reply.status_code, reply.json()["error_type"]) == (status, kind)
    assert says in reply.json()["error"]


@pytest.mark.parametrize(
    ("headers", "inputs", "status"),
    [({}, "a", 401), (AUTHORIZED, "a" * 2000, 413), (AUTHORIZED, [["a"]] * 4, 413)],
    ids=["no key", "bytes", "texts"],
)
def test_the_key_and_the_limits(locked, headers, inputs, status):
    reply = locked.post("/predict", json={"inputs": inputs}, headers=headers)
    assert (reply.status_code, list(reply.json())) == (status, ["error", "error_type"])


def test_ping_needs_no_key_and_fails_while_the_server_drains(locked, monkeypatch):
    assert locked.get("/ping").status_code == 200
    monkeypatch.setattr(locked.service, "draining", True)
    assert (locked.get("/ping").status_code, locked.get("/ping").json()["error_type"]) == (503, "Unhealthy")


def test_hugging_face_s_protocols_give_probabilities_where_a_cross_encoder_gives_logits(specimens, tmp_path):
    folder = shutil.copytree(specimens.foreign("bert"), tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["sbert_ce_default_activation_function"] = "torch.nn.modules.linear.Identity"
    (folder / "config.json").write_text(json.dumps(config))
    with serve({"bert": folder}, audit_interval=0, on_fail="warn") as server:
        logits = server.post("/v1/classify", json={"text": "good"}).json()["results"][0]["scores"]
        total = sum(map(math.exp, logits.values()))
        expected = as_native({"scores": {label: math.exp(logit) / total for label, logit in logits.items()}})
        assert predict(server, "good") == expected != as_native({"scores": logits})
        assert server.post("/models/bert", json={"inputs": "good"}).json() == [expected]
