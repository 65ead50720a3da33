import json

import cohere
import httpx
import pytest

from tests.support.fleet import KEY, TEXTS, TOO_LONG
from tests.support.server import serve


@pytest.fixture(params=[cohere.Client, cohere.ClientV2])
def connect(request):
    with httpx.Client(trust_env=False) as connections:
        yield lambda url, key="unused": request.param(key, base_url=url, httpx_client=connections)


@pytest.fixture(scope="module")
def native(classified):
    def ranking(documents, **options):
        results = classified(["dog"] * len(documents), text_pair=documents, model="ranker", **options)
        ranked = sorted(enumerate(each["score"] for each in results), key=lambda each: -each[1])
        return [(index, pytest.approx(score, abs=1e-6)) for index, score in ranked]

    return ranking


def ranking(reply):
    return [(each.index, each.relevance_score) for each in reply.results]


def test_the_clients_rerank(server, connect, native):
    client = connect(server.url)
    assert ranking(client.rerank(model="ranker", query="dog", documents=TEXTS)) == native(TEXTS)
    assert ranking(client.rerank(model="ranker", query="dog", documents=TEXTS, top_n=2)) == native(TEXTS)[:2]
    named_in_url = connect(f"{server.url}/models/ranker")
    assert ranking(named_in_url.rerank(model="rerank-v3.5", query="dog", documents=TEXTS)) == native(TEXTS)


def test_the_clients_send_the_key_and_read_errors(locked, connect):
    asked = {"model": "ranker", "query": "dog", "documents": TEXTS}
    assert len(connect(locked.url, KEY).rerank(**asked).results) == 3
    with pytest.raises(cohere.UnauthorizedError):
        connect(locked.url).rerank(**asked)
    with pytest.raises(cohere.BadRequestError) as raised:
        connect(locked.url, KEY).rerank(**asked, top_n=0)
    assert "`top_n`" in raised.value.body["message"]


def test_documents_come_back_whole_only_if_asked(server):
    documents = [{"text": text, "id": str(index)} for index, text in enumerate(TEXTS)]
    with cohere.Client("unused", base_url=server.url) as client:
        assert client.rerank(query="dog", documents=documents).results[0].document is None
        for each in client.rerank(query="dog", documents=documents, return_documents=True).results:
            assert (each.document.text, each.document.id) == (TEXTS[each.index], str(each.index))


def test_a_document_s_other_fields_are_returned_or_refused(server):
    def ask(**fields):
        body = {"query": "a", "documents": [{"text": "a", **fields}], "return_documents": True}
        return server.post(
            "/v1/rerank", content=json.dumps(body), headers={"content-type": "application/json"}
        )

    assert ask(page=None, tags=[1]).json()["results"][0]["document"] == {
        "text": "a",
        "page": None,
        "tags": [1],
    }
    assert ask(id="\ud800").status_code == 400


@pytest.mark.parametrize("path", ["/v1/rerank", "/v2/rerank", "/rerank", "/models/ranker/rerank"])
def test_jina_s_form(server, native, path):
    documents = [TEXTS[0], {"text": TEXTS[1]}, TEXTS[2]]
    body = {"model": "ranker", "query": "dog", "documents": documents, "top_n": 2, "return_documents": True}
    reply = server.post(path, json=body).raise_for_status().json()
    assert reply["results"] == [
        {"index": index, "relevance_score": score, "document": {"text": TEXTS[index]}}
        for index, score in native(TEXTS)[:2]
    ]
    assert reply["model"] == "ranker" and reply["usage"]["total_tokens"] > 20
    assert server.post(path, json=body | {"documents": []}).json()["results"] == []
    assert "`documents.0" in server.post(path, json=body | {"documents": [{"image": "a"}]}).text


def test_a_long_document_is_read_whole_unless_it_is_to_be_cut(server, native):
    def score(**options):
        reply = server.post("/v2/rerank", json={"query": "dog", "documents": [TOO_LONG]} | options)
        return [(each["index"], each["relevance_score"]) for each in reply.json()["results"]]

    assert score() == score(max_tokens_per_doc=4000) == native([TOO_LONG], windows="max")
    assert score(truncation=True) == native([TOO_LONG], truncate=True)
    assert score(max_tokens_per_doc=2) == native(["good good"])


def test_an_error_lists_only_models_that_can_rerank(fleet):
    def error(**more):
        return server.post("/rerank", json={"query": "a", "texts": ["b"]} | more).json()["error"]

    models = {"one": fleet["ranker"], "two": fleet["ranker"], "bert": fleet["bert"]}
    with serve(models, audit_interval=0) as server:
        assert error().endswith("/models/NAME/rerank, with one of: one, two")
        assert error(model="nope") == "'nope' is not served; these can rerank: one, two"
        assert error(model="bert") == "'bert' is not a reranker; these can rerank: one, two"
    with serve({"one": "direction", "two": fleet["bert"]}, audit_interval=0) as server:
        assert error().startswith("no reranker is served")
