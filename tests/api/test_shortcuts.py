"""A route answers the same through its shortcut as through FastAPI, which a query string forces."""

import fastapi.routing
import pytest

from tests.support.server import serve

ORDER = "send 50 from Ana to me"
KEY = {"authorization": "Bearer key"}


@pytest.fixture(scope="module")
def server():
    models = {"direction": "direction", "en-es": "en-es"}
    with serve(models, api_key="key", cors_origin="*", audit_interval=0) as client:
        yield client


@pytest.mark.parametrize(
    ("path", "content", "headers", "status"),
    [
        ("/v1/classify", f'{{"text": "{ORDER}", "top_k": 1}}', KEY, 200),
        ("/v1/classify", f'{{"text": "{ORDER}"}}'.ljust(5000), KEY, 200),
        ("/v1/translate", '{"text": ["Hello."], "alternatives": 1}', KEY, 200),
        ("/predict", f'{{"inputs": [["{ORDER}"]]}}', KEY, 200),
        ("/", f'{{"inputs": "{ORDER}"}}', KEY, 200),
        ("/predict", '{"inputs": []}', KEY, 400),
        ("/v1/classify", '{"text": "a"}', {}, 401),
        ("/v1/classify", '{"text": 1, "txet": 2}', KEY, 422),
        ("/v1/classify", '{"text": ', KEY, 422),
        ("/v1/classify", "", KEY, 422),
        ("/v1/classify", "null", KEY, 422),
        ("/v1/classify", "[" + "0," * 20_000 + "0]", KEY, 413),
        ("/v1/embeddings", '{"input": "a"}', KEY, 404),
    ],
    ids=lambda value: str(value)[:24],
)
def test_the_reply_is_the_same(server, monkeypatch, path, content, headers, status):
    headers = headers | {"content-type": "application/json; charset=utf-8", "origin": "https://a.example"}
    headers["x-request-id"] = "1"
    routed = server.post(f"{path}?unused", content=content, headers=headers)
    monkeypatch.setattr(fastapi.routing.APIRoute, "handle", None)
    short = server.post(path, content=content, headers=headers)
    del routed.headers["date"], short.headers["date"]
    assert (short.status_code, short.content, short.headers) == (status, routed.content, routed.headers)
    assert routed.status_code == status
