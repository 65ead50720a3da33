"""A server with no key refuses what a browser sends for another site's page, and nothing else."""

import pytest
from fastapi.testclient import TestClient

from orderguard.api.app import create_app
from tests.support.server import serve

SHOP = "https://shop.example"
EVIL = "https://evil.example"


@pytest.fixture(scope="module")
def server():
    with serve({"direction": "direction"}, cors_origin=[SHOP], audit_interval=0) as client:
        yield client


def classify(server, headers):
    return server.post("/v1/classify", json={"text": "send 50 from Ana to me"}, headers=headers).status_code


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": EVIL},
        {"origin": "null"},
        {"origin": EVIL, "sec-fetch-site": "cross-site"},
        {"origin": "http://127.0.0.1:1", "sec-fetch-site": "same-site"},
        {"origin": "http://localhost:1", "host": "localhost:2"},
        {"host": "evil.example:8000"},
        {"host": "127.0.0.1.evil.example"},
        {"host": "evil.example", "origin": "http://evil.example", "x-forwarded-for": "127.0.0.1"},
    ],
    ids=str,
)
def test_another_site_s_page_can_swap_nothing(server, headers):
    for path in ("/v1/models/direction/reload", "/v1/models/direction/audit", "/translate"):
        assert server.post(path, headers=headers).status_code == 403
    assert server.metric("orderguard_reloads_total", result="swapped") == 0


def test_a_page_under_a_rebound_name_can_read_nothing(server):
    for path in ("/health", "/v1/models/direction/audit", "/status", "/"):
        assert server.get(path, headers={"host": "evil.example"}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {},
        *({"host": name} for name in ("localhost:1", "[::1]:1", "10.1.2.3", "a.localhost", "orderguard")),
        {"host": "host.docker.internal:8000"},
        {"host": "shop.example"},
        {"host": "models.example", "via": "1.1 Caddy"},
        {"origin": SHOP, "sec-fetch-site": "cross-site"},
        {"origin": "http://localhost:1", "host": "localhost:1"},
        {"origin": "https://models.example", "sec-fetch-site": "same-origin"},
        {"origin": "http://models.example", "x-forwarded-host": "models.example"},
        {"origin": "http://models.example", "x-requested-with": "orderguard"},
    ],
    ids=str,
)
def test_clients_proxies_and_named_sites_notice_nothing(server, headers):
    assert classify(server, headers) == 200


def test_a_link_from_another_site_opens_the_page(server):
    assert server.get("/", headers={"sec-fetch-site": "cross-site"}).status_code == 200


def test_a_key_is_enough(server):
    with serve({"direction": "direction"}, api_key="key", audit_interval=0) as locked:
        assert classify(locked, {"host": "a.example", "origin": EVIL, "authorization": "Bearer key"}) == 200


def test_any_name_reaches_a_server_that_is_not_on_loopback():
    with serve({"direction": "direction"}, wait=False, audit_interval=0) as server:
        app = create_app(server.service, is_loopback=False)
    with TestClient(app, "http://orderguard.default.svc") as client:
        assert client.get("/health/live").status_code == 200
        assert client.post("/v1/models/direction/reload", headers={"origin": EVIL}).status_code == 403
