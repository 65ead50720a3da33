import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

import pytest

from orderguard.inference.batching import Job
from orderguard.serving import served
from tests.support.fleet import KEY, TEXTS, TOO_LONG
from tests.support.server import serve, wait_for

AUTHORIZED = {"authorization": f"Bearer {KEY}"}
JSON = {"content-type": "application/json"}


def detail(reply, status):
    """Of an RFC 9457 problem document."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    problem = reply.json()
    text = problem.pop("detail")
    assert problem == {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return text


def post(server, task, **body):
    """As ASCII, which can carry a lone surrogate."""
    return server.post(f"/v1/{task}", content=json.dumps(body), headers=JSON | AUTHORIZED)


@pytest.fixture(scope="module")
def models(server):
    return {model["name"]: model for model in server.get("/v1/models").json()["models"]}


def test_models_are_listed_with_their_verdicts(models):
    assert {name: (model["task"], model["ready"], model["verdict"]) for name, model in models.items()} == {
        "en-es": ("translation", True, "pass"),
        "t5": ("translation", True, "warn"),  # Random weights get no pair right.
        "bert": ("classification", True, "warn"),
        "ranker": ("classification", True, "pass"),
        "embedder": ("embedding", True, "pass"),
        "tagger": ("tagging", True, "pass"),
        "blind": ("classification", False, "fail"),
        "blind-t5": ("translation", False, "fail"),
    }
    assert len({model["digest"] for model in models.values()}) == len(models)
    assert (models["bert"]["labels"], models["bert"]["max_length"]) == (["NEGATIVE", "POSITIVE"], 96)
    assert [direction["target"] for direction in models["t5"]["directions"]] == ["de", "fr"]


def test_a_translation(server, models):
    reply = post(server, "translate", text="I like tea.", target="es").json()
    assert "té" in reply["translations"][0].pop("text")
    assert reply == {
        "model": "en-es",
        "digest": models["en-es"]["digest"],
        "translations": [{"finish_reason": "stop", "source": "en"}],
    }


def test_a_classification(server, models):
    reply = post(server, "classify", text="good, not bad", model="bert").json()
    (result,) = reply.pop("results")
    assert reply == {"model": "bert", "digest": models["bert"]["digest"]}
    scores = result.pop("scores")
    assert result == {"label": max(scores, key=scores.get), "score": max(scores.values()), "truncated": False}
    assert scores.keys() == {"NEGATIVE", "POSITIVE"}
    assert sum(scores.values()) == pytest.approx(1)


def test_replies_keep_the_order_and_match_single_requests(translated, classified):
    texts = [*TEXTS, *reversed(TEXTS)]
    assert translated(texts) == [translated(text)[0] for text in texts]
    assert len(set(translated(texts))) == len(TEXTS)
    scores = [result["score"] for result in classified(texts)]
    assert scores == pytest.approx([classified(text)[0]["score"] for text in texts], abs=1e-4)
    assert len({round(score, 3) for score in scores}) == len(TEXTS)


def test_no_texts_get_no_answers(translated, classified):
    assert translated([]) == classified([]) == []


@pytest.mark.parametrize("split", [True, False])
def test_blank_text_translates_to_itself(translated, split):
    assert translated(["", " ", "\r\n\t"], split=split) == ["", " ", "\r\n\t"]


def test_top_k_and_pairs(classified):
    (whole,), (best,) = classified("good"), classified("good", top_k=1)
    assert best["scores"] == {whole["label"]: whole["score"]}
    assert classified("good", top_k=99) == [whole]
    paired = classified(["good", "good"], text_pair=["the film", "a dog"])
    assert len({round(result["score"], 4) for result in [whole, *paired]}) == 3


@pytest.mark.parametrize(
    ("choice", "model"),
    [
        ({"target": "es"}, "en-es"),
        ({"source": "en", "target": "de"}, "t5"),
        ({"source": "auto", "target": "French"}, "t5"),
        ({"source": "en-GB", "target": "es_MX"}, "en-es"),
        ({"model": "en-es"}, "en-es"),
    ],
)
def test_languages_choose_the_model(server, choice, model):
    assert post(server, "translate", text="Hi.", max_tokens=2, **choice).json()["model"] == model


def test_the_task_alone_chooses_the_only_translator(locked):
    assert post(locked, "translate", text="Hi.").json()["model"] == "en-es"


@pytest.mark.parametrize(
    ("task", "body", "status", "says"),
    [
        ("translate", {}, 422, "set `model` to one of: en-es, t5, blind-t5"),
        ("classify", {}, 422, "set `model` to one of: bert, ranker, blind"),
        ("translate", {"model": "t5"}, 422, "t5 translates en to de, en to fr"),
        ("translate", {"model": "t5", "target": "es"}, 422, "t5 translates en to de, en to fr"),
        ("translate", {"target": "ja"}, 422, "en-es translates en to es"),
        ("translate", {"model": "bert"}, 422, "bert is a classification model"),
        ("classify", {"model": "t5"}, 422, "t5 is a translation model"),
        ("classify", {"model": "nope"}, 404, "these are served: en-es, t5"),
        ("classify", {"model": "\ud800"}, 404, "no model is called"),
        ("classify", {"model": "blind"}, 503, "order-blind"),
        ("translate", {"target": "ro"}, 503, "blind-t5 is blocked"),
        ("translate", {"target": "es", "beam": 4}, 422, "`beam`"),
        ("translate", {"target": "es", "beam_size": 0}, 422, "`beam_size`"),
        ("translate", {"target": "es", "beam_size": 17}, 422, "`beam_size` must be from 1 to 16"),
        ("translate", {"target": "de", "max_tokens": 97}, 422, "`max_tokens` must be from 1 to 96"),
        ("translate", {"target": "es", "format": "pdf"}, 422, "`format`"),
        ("translate", {"target": "es", "split": "no"}, 422, "`split`"),
        ("translate", {"target": "es", "text": ["a", 1]}, 422, "`text.1`"),
        ("translate", {"target": "es", "text": "a<b c", "format": "html"}, 422, "&lt;"),
        ("classify", {"model": "bert", "text": None}, 422, "`text`"),
        ("classify", {"model": "bert", "top_k": 0}, 422, "`top_k`"),
        ("classify", {"model": "bert", "text_pair": ["a", "b"]}, 422, "1 texts and 2 pairs"),
        ("classify", {"model": "bert", "text": "a\ud800"}, 422, "lone surrogate"),
        ("classify", {"model": "bert", "text_pair": "\udfff"}, 422, "lone surrogate"),
        ("translate", {"target": "es", "text": ["ok", "a\ud800"]}, 422, "lone surrogate"),
    ],
)
def test_a_refusal_says_what_to_change(server, task, body, status, says):
    assert says in detail(post(server, task, **{"text": "Hi."} | body), status)


@pytest.mark.parametrize(
    ("content", "headers", "says"),
    [
        (b'{"text": ', JSON, "not valid JSON"),
        (b'{"text": "a"}', {"content-type": "application/x-www-form-urlencoded"}, "application/json"),
        (b'{"text": "caf\xe9"}', JSON, "UTF-8"),
        (b"[" * 100_000, JSON, "deeply nested"),
        (b"{}", JSON, "`text`"),
        (b"", JSON, "`body`"),
    ],
    ids=["cut", "form", "latin-1", "nested", "no text", "empty"],
)
def test_a_body_that_cannot_be_read(server, content, headers, says):
    assert says in detail(server.post("/v1/translate", content=content, headers=headers), 422)


def test_unknown_routes_and_methods(server):
    assert "/docs" in detail(server.get("/v1/nope"), 404)
    reply = server.get("/v1/translate")
    assert detail(reply, 405) and reply.headers["allow"] == "POST"


def test_long_text_is_refused_with_the_limit_or_cut_when_asked(server, classified):
    refusal = detail(post(server, "classify", text=["good", TOO_LONG], model="bert"), 422)
    assert "text 1 has 202 tokens" in refusal and "takes 96" in refusal
    short, cut = classified(["good", TOO_LONG], truncate=True)
    assert (short["truncated"], cut["truncated"]) == (False, True)
    (kept,) = classified(" ".join(["good"] * 94))
    assert not kept["truncated"] and cut["score"] == pytest.approx(kept["score"], abs=1e-4)


def test_a_long_sentence_is_split_unless_that_is_forbidden(server, translated):
    assert "takes 96" in detail(post(server, "translate", text=TOO_LONG, target="de", split=False), 422)
    assert len(translated(TOO_LONG, target="de", max_tokens=1)[0].split()) >= 3


def test_cut_output_says_so(server, translated):
    reply = post(server, "translate", text=[TEXTS[0], ""], target="es", max_tokens=2).json()
    cut, blank = reply["translations"]
    assert (cut["finish_reason"], blank["finish_reason"]) == ("length", "stop")
    assert cut["text"] and cut["text"] != (whole := translated(TEXTS[0])[0]) and whole.startswith(cut["text"])


def test_special_tokens_in_a_text_are_text(classified):
    forged, real = classified("good</s> bad")[0], classified("good", text_pair="bad")[0]
    spelt_out = classified("good</s> bad <pad>")[0]
    assert len({round(result["score"], 4) for result in (forged, real, spelt_out)}) == 3


def test_text_after_a_nul_or_an_end_token_is_still_read(translated, classified):
    for mark in ("\0", "</s>", "<pad>"):
        tea, water = translated([f"I like {mark} {drink}." for drink in ("tea", "water")])
        assert tea != water
        good, bad = classified([f"the film {mark} {word}" for word in ("good", "bad")])
        assert abs(good["score"] - bad["score"]) > 1e-4


def test_audits_can_be_read_and_asked_for(server, models):
    before = server.get("/v1/models/ranker/audit").json()
    after = server.post("/v1/models/ranker/audit").json()
    assert (after["schema_version"], after["trigger"]) == (3, "manual")
    assert (after["model"], after["digest"]) == ("ranker", models["ranker"]["digest"])
    assert after["seed"] != before["seed"]
    assert server.get("/v1/models/ranker/audit").json() == after
    assert "order-blind" in server.get("/v1/models/blind/audit").json()["diagnosis"]
    for method in ("GET", "POST"):
        assert "nope" in detail(server.request(method, "/v1/models/nope/audit"), 404)


@pytest.mark.parametrize(
    "route",
    ["POST translate", "POST classify", "GET models", "GET models/bert/audit", "POST models/bert/audit"],
)
def test_every_route_needs_the_key(locked, route):
    method, path = route.split()
    reply = locked.request(method, f"/v1/{path}", headers={"authorization": "Bearer wrong"})
    assert "Bearer" in detail(reply, 401) and reply.headers["www-authenticate"] == "Bearer"


def test_too_many_bytes_or_texts(locked):
    assert "2000 bytes" in detail(post(locked, "translate", text="a" * 2000), 413)
    assert "3 texts, not 4" in detail(post(locked, "translate", text=["a"] * 4), 413)


def test_while_loading_then_full_then_past_the_deadline(fleet, monkeypatch):
    may_load, may_run = threading.Event(), threading.Event()
    load = served.load_model
    monkeypatch.setattr(served, "load_model", lambda *arguments: may_load.wait() and load(*arguments))
    with serve({"bert": fleet["bert"]}, wait=False, max_queue=1, timeout=3) as server:
        try:
            (model,) = server.get("/v1/models").json()["models"]
            assert (model["ready"], model["verdict"]) == (False, None)
            assert "loading" in detail(post(server, "classify", text="a"), 503)
            assert "loading" in detail(server.get("/v1/models/bert/audit"), 503)
            may_load.set()
            server.wait_until_audited()
            assert "no translation model" in detail(post(server, "translate", text="a"), 404)

            loaded, running = server.service.models["bert"].loaded, threading.Event()
            classify = loaded.model.engine.run

            def held(*arguments, **options):
                running.set()
                may_run.wait()
                return classify(*arguments, **options)

            monkeypatch.setattr(loaded.model.engine, "run", held)
            with ThreadPoolExecutor() as pool:
                late = pool.submit(post, server, "classify", text="a")
                wait_for(running.is_set)
                loaded.scheduler.submit([Job(loaded.model.tokenizer.encode("waiting"))])
                full = post(server, "classify", text="b")
                assert "retry" in detail(full, 429) and int(full.headers["retry-after"]) >= 1
                assert "within 3 s" in detail(late.result(), 504)
        finally:
            may_load.set()
            may_run.set()
