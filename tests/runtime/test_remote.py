"""The client is a good guest, and a bad reply is a clear error."""

import gzip
import json
import time
from email.utils import formatdate

import pytest

from orderguard.errors import InvalidInputError, ModelError
from orderguard.runtime.remote import RemoteModel, RequestLimitError, ServerError, client
from orderguard.runtime.remote.client import Client
from orderguard.runtime.remote.protocols import find_protocol
from tests.support.stand_in import stand_in, toy_embedder
from tests.support.tools import free_port

KEY = 'k3y/"secret'


@pytest.mark.parametrize(
    ("path", "named", "protocol"),
    [
        ("/models/a/v1/embeddings", None, "openai"),
        ("/api/embed", None, "ollama"),
        ("/embed", None, "tei-embed"),
        ("/rerank", None, "tei-rerank"),
        ("/v2/rerank", None, "cohere"),
        ("/rerank", "cohere", "cohere"),
        ("/embed", "libretranslate", "libretranslate"),
        ("/score", "/predict", "tei-predict"),
        ("/score", "v1/rerank", "cohere"),
    ],
)
def test_the_ending_or_the_name_picks_the_protocol(path, named, protocol):
    assert find_protocol(path, named).name == protocol


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("http://127.0.0.1:1", "--protocol"),
        ("http://me:pw@127.0.0.1:1/embed", "password"),
        ("http://me:pw/d@127.0.0.1:1/embed", "not a URL"),
        ("http://", "whole"),
    ],
)
def test_a_url_that_cannot_be_used_is_refused_unsent(url, says):
    with pytest.raises(InvalidInputError, match=says) as refusal:
        RemoteModel(url)
    assert "pw" not in str(refusal.value)


@pytest.mark.parametrize(
    ("status", "header", "waits"),
    [
        (429, "7", [7, 7]),
        (503, "0.5", [0.5, 0.5]),
        (429, None, [1, 2]),
        (429, "soon", [1, 2]),
        (429, "Wed, 21 Oct 99999999999999999999 07:28:00 GMT", [1, 2]),
        (429, "date", [30, 30]),
    ],
)
def test_a_busy_server_is_asked_again_when_it_says(status, header, waits):
    header = formatdate(time.time() + 30, usegmt=True) if header == "date" else header
    replies, slept = [*[(status, {"retry-after": header} if header else {}, b"")] * 2, ["ok"]], []
    with stand_in(lambda _: replies.pop(0)) as server:
        guest = Client(server.url)
        guest.sleep = slept.append
        assert (guest.post({}), guest.requests) == (["ok"], 3)
    assert slept == pytest.approx([0, *waits], rel=0.5 if waits[0] == 30 else 0)


def test_retries_count_towards_the_limit():
    with stand_in(lambda _: (429, {"retry-after": "0"}, b"")) as server:
        with pytest.raises(RequestLimitError), Client(server.url).limited_to(3) as guest:
            guest.post({})
        assert len(server.seen) == 3


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        ((307, {"location": "/elsewhere"}, b""), "no redirect is followed"),
        ((429, {"retry-after": "3600"}, b""), "a wait of 3600 s"),
        ((429, {"retry-after": "9" * 400}, b""), "a wait of inf s"),
        ((401, {}, b"no"), "ORDERGUARD_SERVER_KEY"),
        ((200, {}, b"<html>\x1b[2J"), r"not answer with JSON: <html>\[2J"),
        ((200, {}, b"[" * 3000), "not answer with JSON"),
        ((200, {"content-encoding": "gzip"}, gzip.compress(b" " * 10**6)), "not answer with JSON"),
        ((200, {}, b" " * 5000), "sent more than"),
        ({"error": "x"}, "one answer for each"),
        ([[1.0], [2.0]], "one answer for each"),
        (None, "one answer for each"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reply_that_cannot_be_used(reply, says, monkeypatch):
    monkeypatch.setattr(client, "MAX_REPLY_BYTES", 4096)
    with stand_in(lambda _: reply) as server, pytest.raises(ServerError, match=says):
        RemoteModel(f"{server.url}/embed")
    assert [request.path for request in server.seen] == ["/embed"]


def test_a_slow_or_absent_server_ends_the_wait(monkeypatch):
    monkeypatch.setattr(client, "REPLY_SECONDS", 0.1)
    with (
        stand_in(lambda _: time.sleep(1)) as server,
        pytest.raises(ServerError, match="did not answer within"),
    ):
        Client(server.url).post({})
    with pytest.raises(ServerError, match="cannot reach"):
        Client(f"http://127.0.0.1:{free_port()}").post({})


def test_a_key_goes_only_to_the_url_and_is_never_quoted(monkeypatch):
    echo = (400, {}, f"bad key {KEY} or {json.dumps(KEY)[1:-1]} or token t0ken-in-query".encode())
    with stand_in(lambda _: []) as proxy, stand_in(lambda _: echo) as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        with pytest.raises(ServerError) as refusal:
            RemoteModel(f"{server.url}/embed?token=t0ken-in-query", key=KEY)
    [request] = server.seen
    assert (request.path, request.headers["authorization"]) == (
        "/embed?token=t0ken-in-query",
        f"Bearer {KEY}",
    )
    assert not proxy.seen
    assert str(refusal.value) == f"{server.url}/embed answered 400: bad key … or … or token …"


def test_answers_come_back_in_the_order_asked_whatever_the_batches():
    def reply(body):
        scores = [{"index": at, "score": len(body["query"] + text)} for at, text in enumerate(body["texts"])]
        return scores[::-1]

    inputs = [("q" * (index % 2 + 1), "d" * index) for index in range(80)]
    with stand_in(reply) as server:
        scores = RemoteModel(f"{server.url}/rerank").scores(inputs)
    assert scores.ravel().tolist() == [len(query + text) for query, text in inputs]
    assert [len(request.body["texts"]) for request in server.seen[1:]] == [32, 8, 32, 8]


def test_a_vector_that_is_not_numbers_is_the_models_fault():
    healthy = toy_embedder()
    with stand_in(lambda body: [[None]] if body["inputs"] == ["x"] else healthy(body)) as server:
        model = RemoteModel(f"{server.url}/embed")
        with pytest.raises(ModelError, match="NaN"):
            model.scores([("x", None)])
