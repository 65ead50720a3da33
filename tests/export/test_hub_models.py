"""Real checkpoints, named by their hub ids, through the command that a user runs."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from orderguard.audit.probes import sample_sentences
from tests.support.server import serve_command

pytestmark = pytest.mark.hub

MODELS = {
    "sst2": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "t5": "google-t5/t5-small",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "ner": "dslim/bert-base-NER",
}


@pytest.fixture(scope="module")
def client(hub, tmp_path_factory):
    for model_id in MODELS.values():
        hub(model_id)
    models = [f"{name}={model_id}" for name, model_id in MODELS.items()]
    flags = "--device", "cpu", "--threads", 2, "--cache-dir", tmp_path_factory.mktemp("cache")
    with serve_command(*models, *flags) as client:
        yield client


def translate(client, text, **options):
    return client.post("/v1/translate", json={"text": text, "target": "de"} | options).json()["translations"][
        0
    ]


def classify(client, text):
    return client.post("/v1/classify", json={"text": text}).json()["results"][0]


def test_all_four_are_admitted_in_int8(client):
    models = client.get("/v1/models").json()["models"]
    assert [(each["verdict"], each["precision"]) for each in models] == [("pass", "int8")] * 4
    assert client.get("/health").status_code == 200


def test_they_read_order(client):
    assert translate(client, "The dog bit the man.")["text"].startswith("Der Hund")
    assert translate(client, "The man bit the dog.", beam_size=4)["text"].startswith("Der Mann")
    assert translate(client, "The house is small.", target="fr")["text"] == "La maison est petite."
    assert [classify(client, text)["label"] for text in ("good, not bad", "bad, not good")] == [
        "POSITIVE",
        "NEGATIVE",
    ]


@pytest.mark.parametrize("ask", [translate, classify])
def test_a_text_gets_the_same_answer_alone_as_among_63_strangers(client, ask):
    samples = sample_sentences()[::5]
    texts = [", and ".join(samples[index : index + 1 + index % 3]) for index in range(64)]
    with ThreadPoolExecutor(64) as pool:
        together = list(pool.map(lambda text: ask(client, text), texts))
    for text, answer in list(zip(texts, together, strict=True))[::8]:
        alone = ask(client, text)
        assert alone.pop("scores", {}) == pytest.approx(answer.pop("scores", {}), abs=1e-4)
        assert alone == pytest.approx(answer, abs=1e-4)


def test_t5_s_shortlist_is_kept_and_audited(client):
    checks = client.get("/v1/models/t5/audit").json()["checks"]
    assert [check["status"] for check in checks if "shortlist" in check["detail"]] == ["pass"]


def test_the_embedder_and_the_tagger_answer(client):
    texts = ["A man is playing the guitar.", "Someone plays an instrument.", "Interest rates rose again."]
    anchor, near, far = (
        np.array(item["vector"])
        for item in client.post("/v1/embed", json={"text": texts}).json()["embeddings"]
    )
    assert anchor @ near > 0.4 > 0.1 > anchor @ far
    [result] = client.post("/v1/tag", json={"text": "Jordan moved to Virginia. " * 200}).json()["results"]
    assert [each["text"] for each in result["entities"]] == ["Jordan", "Virginia"] * 200
    [result] = client.post("/v1/tag", json={"text": "Zoë Smith works for Siemens in München."}).json()[
        "results"
    ]
    assert [(each["label"], each["start"], each["end"]) for each in result["entities"]] == [
        ("PER", 0, 9),
        ("ORG", 20, 27),
        ("LOC", 31, 38),
    ]
