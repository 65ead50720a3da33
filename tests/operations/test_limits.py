"""Each stated limit: what is within it is answered, and what is past it is refused with its cause."""

import json
import socket
from contextlib import ExitStack, contextmanager

import pytest

from orderguard.api.bodies import LARGEST_BODIES
from tests.support.server import serve, wait_for

BODY_BYTES = 200_000
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def server(releases, built):
    models = {"sorter": releases["first"], "translator": built("t5")}
    with serve(models, max_body_bytes=BODY_BYTES, max_texts=50, audit_interval=0) as client:
        yield client


def body_of(size):
    return b'{"text": "a dog"}'.ljust(size)


@contextmanager
def unfinished_upload(server, header, content=b""):
    """Yields a function that reads the reply's status. The request's end is never sent."""
    with socket.create_connection((server.base_url.host, server.base_url.port), timeout=60) as connection:
        connection.sendall(f"POST /v1/classify HTTP/1.1\r\nhost: test\r\n{header}\r\n\r\n".encode() + content)
        yield lambda: int(connection.recv(4096).split()[1])


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(BODY_BYTES, 200), (BODY_BYTES + 1, 413)])
def test_the_body_limit_is_exact(server, chunked, size, status):
    content = iter([body_of(size)[:100], body_of(size)[100:]]) if chunked else body_of(size)
    assert server.post("/v1/classify", content=content, headers=JSON).status_code == status


def test_a_declared_size_is_refused_before_the_body_is_sent(server):
    with unfinished_upload(server, f"content-length: {10**12}") as status:
        assert status() == 413


def test_a_chunked_body_is_refused_before_it_ends(server):
    chunk = b"%x\r\n%s\r\n" % (BODY_BYTES + 1, body_of(BODY_BYTES + 1))
    with unfinished_upload(server, "transfer-encoding: chunked", chunk) as status:
        assert status() == 413


def test_large_bodies_share_a_budget_that_small_ones_are_outside(server):
    def post(size):
        return server.post("/v1/classify", content=body_of(size), headers=JSON).status_code

    with ExitStack() as uploads:
        for _ in range(LARGEST_BODIES):
            header = f"content-length: {BODY_BYTES}"
            uploads.enter_context(unfinished_upload(server, header, body_of(BODY_BYTES - 1)))
        wait_for(
            lambda: server.server.app.state.uploads.authenticated_bytes == LARGEST_BODIES * (BODY_BYTES - 1)
        )
        assert (post(100_000), post(1000)) == (429, 200)
    wait_for(lambda: server.server.app.state.uploads.authenticated_bytes == 0)
    assert post(100_000) == 200


def test_a_body_that_stops_arriving_is_given_up(releases):
    with (
        serve({"sorter": releases["first"]}, wait=False, timeout=0.2) as server,
        unfinished_upload(server, "content-length: 100", b"{") as status,
    ):
        assert status() == 408


@pytest.mark.parametrize(
    ("route", "within", "past", "status", "cause"),
    [
        ("classify", {"text": ["a"] * 50}, {"text": ["a"] * 51}, 413, "50 texts"),
        ("classify", {"text": " dog" * 94}, {"text": " dog" * 95}, 422, "takes 96"),
        ("translate", {"text": ["a"] * 50}, {"text": ["a"] * 51}, 413, "50 texts"),
        ("translate", {"text": " dog" * 200}, {"text": " dog" * 200, "split": False}, 422, "takes 96"),
        ("translate", {"text": "a", "beam_size": 16}, {"text": "a", "beam_size": 17}, 422, "beam_size"),
        ("translate", {"text": "a"}, {"text": "a", "max_tokens": 10**9}, 422, "max_tokens"),
        (
            "translate",
            {"text": "<div>" * 200 + "a", "format": "html"},
            {"text": "<div>" * 30_000 + "a", "format": "html"},
            422,
            "deep",
        ),
    ],
)
def test_a_limit(server, route, within, past, status, cause):
    options = {"target": "de", "max_tokens": 2} if route == "translate" else {}
    assert server.post(f"/v1/{route}", json=options | within).status_code == 200
    refusal = server.post(f"/v1/{route}", json=options | past)
    assert (refusal.status_code, refusal.headers["content-type"]) == (status, "application/problem+json")
    assert cause in refusal.json()["detail"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b'{"text": ' + b"[" * 90_000 + b"]" * 90_000 + b"}", "nested", id="deep"),
        pytest.param(b'{"text": ' + b"[" * 500 + b"]" * 500 + b"}", "text", id="nested"),
        pytest.param(b'{"text": "a", "top_k": ' + b"9" * 90_000 + b"}", "parsed", id="long number"),
        pytest.param(b'{"text": "caf\xe9"}', "UTF-8", id="latin-1"),
        pytest.param(b'{"text": "a', "not valid JSON", id="cut short"),
        pytest.param(b"", "body", id="empty"),
    ],
)
def test_a_body_that_cannot_be_read(server, content, cause):
    refusal = server.post("/v1/classify", content=content, headers=JSON)
    assert refusal.status_code == 422
    assert cause in refusal.json()["detail"]


@pytest.mark.parametrize("route", ["classify", "translate"])
@pytest.mark.parametrize("field", ["text", "model", "text_pair", "target", "a key"])
def test_a_lone_surrogate_is_refused_wherever_it_is(server, route, field):
    body = {"text": "a dog"} | ({"target": "de"} if route == "translate" else {})
    body |= {"\ud800": 1} if field == "a key" else {field: "a \ud800 dog"}
    reply = server.post(f"/v1/{route}", content=json.dumps(body), headers=JSON)
    assert reply.status_code in ((404, 422) if field == "model" else (422,))


def test_a_nul_does_not_end_a_text(server):
    reply = server.post("/v1/classify", json={"text": ["a\0 dog bit", "a\0 cat saw"]})
    first, second = reply.json()["results"]
    assert first["scores"] != second["scores"]


def test_a_special_token_in_a_text_is_only_text(server):
    """Read as a separator, it would be one token."""
    assert server.post("/v1/classify", json={"text": "</s>"}).status_code == 200
    assert server.post("/v1/classify", json={"text": "</s>" * 40}).status_code == 422
