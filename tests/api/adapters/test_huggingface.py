import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError

from orderguard.serving import served
from tests.support.fleet import KEY, TEXTS, TOO_LONG
from tests.support.server import serve


@pytest.fixture(autouse=True)
def online(monkeypatch):
    """Offline, the client refuses every URL, ours too."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)


def client(server, name, token="unused"):
    return InferenceClient(f"{server.url}/models/{name}", token=token)


def scores(elements):
    return {element["label"]: element["score"] for element in elements}


def test_the_client_gets_the_native_translations(server, translated):
    translate = client(server, "en-es").translation
    assert [translate(text).translation_text for text in TEXTS] == translated(TEXTS)
    beams = translate(TEXTS[2], src_lang="eng_Latn", tgt_lang="es_XX", generate_parameters={"num_beams": 3})
    assert [beams.translation_text] == translated(TEXTS[2], beam_size=3)


@pytest.mark.parametrize(
    "parameters",
    [{"generate_parameters": {"max_new_tokens": 2}}, {"max_new_tokens": 2}, {"max_length": 3}],
)
def test_cut_output_says_so(server, translated, parameters):
    reply = server.post("/models/en-es", json={"inputs": TEXTS[0], "parameters": parameters})
    assert reply.json() == [
        {"translation_text": translated(TEXTS[0], max_tokens=2)[0], "finish_reason": "length"}
    ]


def test_a_limit_past_the_models_own_is_no_error(server, translated):
    reply = server.post("/models/en-es", json={"inputs": TEXTS, "parameters": {"max_length": 10**6}})
    assert reply.json() == [{"translation_text": text} for text in translated(TEXTS)]


def test_the_client_gets_the_native_scores(server, classified):
    classify, (native,) = client(server, "bert").text_classification, classified(TEXTS[0])
    assert list(scores(classify(TEXTS[0])).items()) == list(native["scores"].items())
    assert scores(classify(TEXTS[0], top_k=1)) == {native["label"]: native["score"]}
    best, other = logits = scores(classify(TEXTS[0], function_to_apply="none")).values()
    assert 1 / (1 + math.exp(other - best)) == pytest.approx(native["score"])
    sigmoids = list(scores(classify(TEXTS[0], function_to_apply="sigmoid")).values())
    assert sigmoids == pytest.approx([1 / (1 + math.exp(-logit)) for logit in logits])


def test_batches_pairs_and_truncation(server, classified):
    inputs = ["good", {"text": "good", "text_pair": "bad"}, TOO_LONG]
    reply = server.post("/models/bert", json={"inputs": inputs, "parameters": {"truncation": True}}).json()
    native = [*classified("good"), *classified("good", text_pair="bad"), *classified(TOO_LONG, truncate=True)]
    assert [scores(row) for row in reply] == [pytest.approx(each["scores"], abs=1e-4) for each in native]


@pytest.mark.parametrize(
    ("name", "options", "status", "says"),
    [
        ("blind-t5", {}, 503, "order-blind"),
        ("nope", {}, 404, "these are served"),
        ("org/en-es", {}, 404, "/docs lists the routes"),
        ("t5", {}, 400, "t5 translates en to de, en to fr"),
        ("en-es", {"truncation": "longest_first"}, 400, "`parameters.truncation"),
        ("en-es", {"clean_up_tokenization_spaces": True}, 400, "clean_up_tokenization_spaces"),
        ("en-es", {"generate_parameters": {"temperature": 0.7}}, 400, "generate_parameters.temperature"),
        ("en-es", {"generate_parameters": {"do_sample": True}}, 400, "do_sample"),
        ("en-es", {"generate_parameters": {"num_beams": 99}}, 400, "from 1 to 16"),
    ],
)
def test_the_client_shows_a_refusal(server, name, options, status, says):
    with pytest.raises(HfHubHTTPError) as caught:
        client(server, name).translation("Hi", **options)
    assert caught.value.response.status_code == status and says in caught.value.server_message


def test_the_token_is_the_key(locked):
    assert client(locked, "bert", KEY).text_classification("good")
    for token, text, status in [("wrong", "good", 401), (KEY, "a" * 2000, 413), (KEY, TOO_LONG, 400)]:
        with pytest.raises(HfHubHTTPError) as caught:
            client(locked, "bert", token).text_classification(text)
        assert (caught.value.response.status_code, list(caught.value.response.json())) == (status, ["error"])


def test_a_caller_may_wait_for_the_model(fleet, monkeypatch):
    may_load, load = threading.Event(), served.load_model
    monkeypatch.setattr(served, "load_model", lambda *arguments: may_load.wait() and load(*arguments))
    with serve({"bert": fleet["bert"]}, wait=False) as server, ThreadPoolExecutor() as pool:
        body = {"inputs": "good", "options": {"wait_for_model": True}}
        patient = pool.submit(server.post, "/models/bert", json=body)
        hasty = server.post("/models/bert", json={"inputs": "good"})
        may_load.set()
        assert (hasty.status_code, patient.result().status_code) == (503, 200)
