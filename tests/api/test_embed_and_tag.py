"""Every way to reach an embedder or a tagger gives the native route's answer."""

import json
import shutil
from contextlib import closing
from dataclasses import asdict

import numpy as np
import openai
import pytest
from huggingface_hub import InferenceClient
from langchain_openai import OpenAIEmbeddings
from tritonclient.http import InferenceServerClient, InferInput

import orderguard
from orderguard.inference.pooling import unit
from tests.support.fleet import TEXTS, TOO_LONG
from tests.support.server import run_command, serve


@pytest.fixture(scope="module")
def vectors(server):
    reply = server.post("/v1/embed", json={"text": TEXTS}).json()
    assert (reply["model"], reply["digest"][:7]) == ("embedder", "sha256:")
    return np.array([item["vector"] for item in reply["embeddings"]])


@pytest.fixture(scope="module")
def entities(server):
    found = [item["entities"] for item in server.post("/v1/tag", json={"text": TEXTS}).json()["results"]]
    assert list(found[0][0]) == ["label", "score", "start", "end", "text"]
    return found


@pytest.fixture
def openai_client(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client:
        yield client


def near(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


def same_entities(found, expected):
    assert [[pytest.approx(each, abs=1e-5) for each in own] for own in expected] == found


def test_the_models_are_listed_with_their_tasks(server):
    models = {model["name"]: model for model in server.get("/v1/models").json()["models"]}
    assert (models["embedder"]["task"], models["embedder"]["pooling"]["modes"]) == ("embedding", ["mean"])
    assert (models["tagger"]["task"], models["tagger"]["labels"][1]) == ("tagging", "B-PER")


def test_a_long_text_is_refused_or_cut_for_a_vector_and_tagged_whole(server):
    refused = server.post("/v1/embed", json={"text": ["a", TOO_LONG]})
    assert (refused.status_code, refused.json()["detail"][:10]) == (422, "text 1 has")
    assert server.post("/v1/embed", json={"text": TOO_LONG, "truncate": True}).json()["embeddings"][0][
        "truncated"
    ]
    [result] = server.post("/v1/tag", json={"text": " ".join(TEXTS * 30)}).json()["results"]
    assert result["entities"][-1]["end"] > 0.95 * len(" ".join(TEXTS * 30))


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}], ids=["base64", "float"])
def test_openai_s_client(openai_client, vectors, options):
    reply = openai_client.embeddings.create(model="embedder", input=TEXTS, **options)
    near([item.embedding for item in reply.data], vectors)
    assert ([item.index for item in reply.data], reply.model) == ([0, 1, 2], "embedder")
    assert reply.usage.prompt_tokens == reply.usage.total_tokens > 20
    [short] = openai_client.embeddings.create(model="embedder", input=TEXTS[0], dimensions=4, **options).data
    near(short.embedding, vectors[0, :4] / np.linalg.norm(vectors[0, :4]))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"model": "text-embedding-3-small"}, openai.NotFoundError, "these are served"),
        ({"model": "bert"}, openai.BadRequestError, "is a classification model"),
        ({"input": [[1, 2, 3]]}, openai.BadRequestError, "check_embedding_ctx_length=False"),
        ({"input": TOO_LONG}, openai.BadRequestError, "takes 96"),
    ],
)
def test_openai_s_client_reads_the_errors(openai_client, options, error, message):
    with pytest.raises(error) as raised:
        openai_client.embeddings.create(**{"model": "embedder", "input": "a"} | options)
    assert message in raised.value.body["message"]


def test_a_model_in_the_url_serves_a_client_that_names_one_of_openai_s(openai_client, server, vectors):
    client = openai_client.with_options(base_url=f"{server.url}/models/embedder/v1")
    near(
        client.embeddings.create(model="text-embedding-3-small", input=TEXTS[0]).data[0].embedding, vectors[0]
    )


def test_the_advice_for_a_long_text_can_be_followed(openai_client):
    with pytest.raises(openai.BadRequestError, match="set `truncate` to true"):
        openai_client.embeddings.create(model="embedder", input=TOO_LONG)
    reply = openai_client.embeddings.create(model="embedder", input=TOO_LONG, extra_body={"truncate": True})
    assert reply.usage.total_tokens == 96


def test_openai_s_client_lists_the_models(openai_client, fleet):
    assert [(model.id, model.object) for model in openai_client.models.list()] == [
        (n, "model") for n in fleet
    ]


def test_langchain(server, vectors):
    embedder = OpenAIEmbeddings(
        model="embedder", base_url=f"{server.url}/v1", api_key="unused", check_embedding_ctx_length=False
    )
    near(embedder.embed_documents(TEXTS), vectors)
    near(embedder.embed_query(TEXTS[1]), vectors[1])


def test_other_protocols_give_length_1_though_the_checkpoint_does_not(specimens, tmp_path):
    folder = shutil.copytree(specimens.foreign("bert+embedder"), tmp_path / "model")
    modules = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps(modules[:2]))
    (folder / "config_sentence_transformers.json").write_text('{"truncate_dim": 20}')
    with serve({"raw": folder}, audit_interval=0, on_fail="warn") as server:
        raw = server.post("/v1/embed", json={"text": TEXTS[0]}).json()["embeddings"][0]["vector"]
        assert len(raw) == 20 and np.linalg.norm(raw) > 2
        for path in ("/v1/embeddings", "/embeddings"):
            near(
                server.post(path, json={"input": TEXTS[0]}).json()["data"][0]["embedding"],
                unit(np.array(raw)),
            )
        for path in ("/embed", "/", "/models/raw"):
            near(server.post(path, json={"inputs": TEXTS[:1]}).json(), [unit(np.array(raw))])
            near(server.post(path, json={"inputs": TEXTS[:1], "normalize": False}).json(), [raw])


def test_similarity_is_the_cosine(server, vectors, monkeypatch):
    body = {"inputs": {"source_sentence": TEXTS[0], "sentences": TEXTS}, "parameters": {"truncate": None}}
    near(server.post("/similarity", json=body).json(), vectors @ vectors[0])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    client = InferenceClient(server.url, token="unused")
    near(client.sentence_similarity(TEXTS[0], TEXTS), vectors @ vectors[0])


def test_text_embeddings_inference_s_routes(server, vectors):
    near(server.post("/embed", json={"inputs": TEXTS}).json(), vectors)
    [raw] = np.array(server.post("/embed", json={"inputs": TEXTS[0], "normalize": False}).json())
    assert np.linalg.norm(raw) > 2
    near(raw / np.linalg.norm(raw), vectors[0])
    ends = [
        server.post(
            "/embed", json={"inputs": TOO_LONG, "truncate": True, "truncation_direction": side}
        ).json()
        for side in ("Left", "Right")
    ]
    assert not np.allclose(*ends, atol=1e-3)
    assert server.post("/embed", json={"inputs": []}).json()["error_type"] == "Empty"
    assert server.get("/models/embedder/info").json()["model_type"] == {"embedding": {"pooling": "mean"}}


def test_the_hugging_face_client(server, vectors, entities, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    embedder, tagger = (
        InferenceClient(f"{server.url}/models/{name}", token="unused") for name in ("embedder", "tagger")
    )
    near(embedder.feature_extraction(TEXTS), vectors)
    near(embedder.feature_extraction(TEXTS[0]), vectors[0])
    assert embedder.feature_extraction(TOO_LONG, truncate=True, dimensions=4).shape == (4,)
    groups = tagger.token_classification(TEXTS[0], aggregation_strategy="first")
    assert [(each.entity_group, each.word, each.start) for each in groups] == [
        (each["label"], each["text"], each["start"]) for each in entities[0]
    ]
    assert list(map(len, server.post("/models/tagger", json={"inputs": TEXTS}).json())) == list(
        map(len, entities)
    )
    refused = server.post(
        "/models/tagger", json={"inputs": "a", "parameters": {"aggregation_strategy": "max"}}
    )
    assert (refused.status_code, "aggregation_strategy" in refused.json()["error"]) == (400, True)


def test_triton_s_client(server, vectors, entities):
    text = InferInput("text", [3], "BYTES").set_data_from_numpy(np.array(TEXTS, dtype=object))
    with closing(InferenceServerClient(server.url.removeprefix("http://"))) as client:
        near(client.infer("embedder", [text]).as_numpy("embedding"), vectors)
        same_entities(list(map(json.loads, client.infer("tagger", [text]).as_numpy("entities"))), entities)
        assert client.get_model_metadata("embedder")["outputs"][0]["shape"] == [-1, -1]


def test_python(fleet, vectors, entities):
    with orderguard.load(fleet["embedder"], threads=1) as model:
        near([item.vector for item in model.embed(TEXTS)], vectors)
        assert isinstance(model.embed(TEXTS[0]), orderguard.Embedding)
        with pytest.raises(orderguard.InvalidInputError, match="not one for tagging"):
            model.tag("a")
    with orderguard.load(fleet["tagger"], threads=1) as model:
        same_entities([asdict(item)["entities"] for item in model.tag(TEXTS)], entities)
        assert isinstance(model.tag(TEXTS[0]).entities[0], orderguard.Entity)


def test_the_commands(fleet, vectors, entities):
    embedded, tagged = (
        list(map(json.loads, run_command(command, fleet[name], input="\n".join(TEXTS)).stdout.splitlines()))
        for command, name in [("embed", "embedder"), ("tag", "tagger")]
    )
    near([row["vector"] for row in embedded], vectors)
    same_entities([row["entities"] for row in tagged], entities)
