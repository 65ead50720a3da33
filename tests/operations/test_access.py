"""The API key, and what a caller can and cannot make the server do."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from orderguard.runtime.sources import BUNDLED
from tests.support.engines import intercepted
from tests.support.server import serve, wait_for

KEY = "s3cret-ключ"
AUTHORIZED = {"authorization": f"Bearer {KEY}".encode()}
OPEN = {"/", "/health", "/health/live", "/health/ready", "/metrics", "/status.css", "/status.js"}
OPEN |= {
    "/ping",
    "/v2/health/live",
    "/v2/health/ready",
    "/v2/models/sorter/ready",
    "/v2/models/sorter/versions/1/ready",
}


@pytest.fixture(scope="module")
def server(releases, tmp_path_factory):
    key_file = tmp_path_factory.mktemp("secret") / "key"
    key_file.write_text(KEY + "\n", encoding="utf-8")
    with serve({"sorter": releases["first"]}, api_key_file=key_file, audit_interval=0) as client:
        yield client


def test_every_route_but_health_and_metrics_needs_the_key(server):
    paths = server.get("/openapi.json").json()["paths"]
    assert {"/v1/classify", "/v1/models/{name}/reload"} <= paths.keys()
    # Clients fetch a translated file with no key, so its address is the secret.
    assert server.get("/download_file/a.txt").status_code == 404
    del paths["/download_file/{name}"]
    for path, operations in paths.items():
        for method in operations:
            address = path.format(name="sorter", model="sorter", version=1)
            status = server.request(method, address, json={}).status_code
            assert status in ((200,) if address in OPEN and method == "get" else (401, 403)), (method, path)


@pytest.mark.parametrize(
    "header", ["", "Bearer", f"Bearer {KEY[:-1]}", f"Bearer {KEY}x", f"Basic {KEY}", KEY, "Bearer \udcff"]
)
def test_a_wrong_key_is_refused(server, header):
    reply = server.get("/v1/models", headers={"authorization": header.encode(errors="surrogateescape")})
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("scheme", ["Bearer", "bearer"])
def test_the_right_key_is_taken(server, scheme):
    assert server.get("/v1/models", headers={"authorization": f"{scheme} {KEY}".encode()}).status_code == 200


def test_the_key_is_checked_before_the_body_and_the_model(server):
    assert server.post("/v1/classify", content=b"{").status_code == 401
    assert server.get("/v1/models/other/audit").status_code == 401


def test_the_docs_page_can_send_the_key(server):
    schemes = server.get("/openapi.json").json()["components"]["securitySchemes"]
    assert {"type": "http", "scheme": "bearer"} in schemes.values()


def test_no_open_route_shows_the_key(server):
    for path in (*OPEN, "/openapi.json"):
        assert "s3cret" not in server.get(path).text


def test_no_open_route_shows_a_probe_or_a_path(tmp_path):
    probes = tmp_path / "private.tsv"
    probes.write_text((BUNDLED / "direction/built/probes.tsv").read_text())
    blocked = {"probes": probes, "min_pair_accuracy": 1, "max_length": 8, "audit_interval": 0}
    with serve({"sorter": "direction"}, api_key=KEY, **blocked) as server:
        (model,) = server.get("/health", headers=AUTHORIZED).json()["models"]
        assert "private.tsv" in model["diagnosis"]
        (shown,) = server.get("/health").json()["models"]
        assert {name for name, value in shown.items() if value} == {"name", "state", "verdict", "checks"}
        assert not any("private" in server.get(path).text for path in (*OPEN, "/openapi.json", "/docs"))


def test_the_names_of_slices_need_the_key():
    def slices(**options):
        return set(re.findall(r'slice="(.*?)"', server.get("/metrics", **options).text))

    with serve({"sorter": "direction"}, api_key=KEY, audit_interval=0) as server:
        assert slices(headers=AUTHORIZED) > slices() == {"all"}


def test_a_reload_takes_no_path_from_its_caller(server, releases):
    other = {"source": str(releases["second"]), "path": str(releases["second"])}
    assert server.post("/v1/models/sorter/reload", json=other, headers=AUTHORIZED).status_code == 422
    assert server.post("/v1/models/..%2Fsecond/reload", headers=AUTHORIZED).status_code == 404


def test_callers_who_ask_for_an_audit_together_share_one(server, monkeypatch):
    served, asked, released = server.service.models["sorter"], [], threading.Event()
    request = served.request
    monkeypatch.setattr(served, "request", lambda trigger: asked.append(request(trigger)) or asked[-1])
    with intercepted(server, "sorter", lambda rows: released.wait(60)), ThreadPoolExecutor(12) as pool:
        replies = [pool.submit(server.post, "/v1/models/sorter/audit", headers=AUTHORIZED) for _ in range(12)]
        wait_for(lambda: len(asked) == 12)
        released.set()
    assert {reply.result().status_code for reply in replies} == {200}
    assert server.metric("orderguard_audit_runs_total", trigger="manual", verdict="warn") in (1, 2)


@pytest.mark.parametrize(("given", "kept"), [("trace-1.a:b", True), ('a "b"', False), ("a" * 129, False)])
def test_a_request_id_is_echoed_only_when_it_is_plain(server, given, kept):
    found = server.get("/v1/models", headers={"x-request-id": given}).headers["x-request-id"]
    assert found == given if kept else len(found) == 32
