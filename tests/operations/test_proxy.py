"""deploy/haproxy.cfg in a real HAProxy: its limits, and its checks of readiness."""

import itertools
import json
import socket
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.engines import stalled, wait_for_queue
from tests.support.releases import AnswerKey
from tests.support.server import Client, serve, serve_command, wait_for
from tests.support.tools import daemon, free_port
from tests.support.traffic import Call, traffic

CALLS = [Call("/v1/classify", {"text": text}) for text in ("Zoe paid Max", "Max paid Zoe")]
CONFIG = Path(__file__).parents[2] / "deploy/haproxy.cfg"


@contextmanager
def haproxy(folder, first, second=None):
    """The shipped file, with a second in place of its 10 s for headers."""
    address, config = f"127.0.0.1:{free_port()}", folder / "haproxy.cfg"
    text = CONFIG.read_text().replace("http-request 10s", "http-request 1s")
    # With no retries, a request that reaches a stopped replica fails.
    config.write_text(text + "    retries 0\n" + (f"    server second {second}\n" if second else ""))
    with pytest.MonkeyPatch.context() as patch, Client(f"http://{address}") as client:
        patch.setenv("LISTEN", address)
        patch.setenv("REPLICA", first.base_url.netloc.decode())
        with daemon("haproxy", "-db", "-f", config, log=folder / "log", ready=f"{client.url}/health"):
            yield client


@pytest.fixture(scope="module")
def server(releases):
    with serve({"sorter": releases["first"]}, audit_interval=0) as client:
        yield client


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    with haproxy(tmp_path_factory.mktemp("proxy"), server) as client:
        yield client


@contextmanager
def connected(proxy, sent):
    with socket.create_connection((proxy.base_url.host, proxy.base_url.port), timeout=60) as connection:
        connection.sendall(sent)
        yield connection


def status(connection):
    return int(connection.recv(4096).split()[1])


@pytest.mark.parametrize(
    "sent",
    [
        pytest.param(b"GET /health HTTP/1.1\r\na: " + b"a" * 66_000, id="unfinished"),
        pytest.param(b"GET /health HTTP/1.1\r\n" + b"a: a\r\n" * 1000 + b"\r\n", id="many"),
        pytest.param(b"GET /" + b"a" * 66_000, id="address"),
    ],
)
def test_headers_have_a_limit_on_size(proxy, sent):
    with connected(proxy, sent) as connection:
        assert status(connection) in (400, 414, 431)  # By HAProxy's version.
    assert proxy.get("/health", params={"a": "a" * 60_000}).status_code == 200


def test_headers_have_a_limit_on_time_that_trickling_does_not_extend(proxy):
    with connected(proxy, b"GET /health HTTP/1.1\r\na: ") as connection:
        connection.settimeout(0.3)

        def trickle():
            try:
                return status(connection)
            except TimeoutError:
                connection.sendall(b"a")

        assert wait_for(trickle, pause=0) == 408


def test_a_silent_connection_is_closed(proxy):
    with connected(proxy, b"") as connection:
        wait_for(lambda: connection.recv(4096) == b"")


def test_a_hang_up_reaches_the_server(proxy, server):
    body = json.dumps({"text": "a cat"})
    headers = f"host: a\r\ncontent-type: application/json\r\ncontent-length: {len(body)}"
    with stalled(server, "sorter"):
        with connected(proxy, f"POST /v1/classify HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode()):
            wait_for_queue(server, "sorter", 1)
        wait_for_queue(server, "sorter", 0)


def test_the_proxy_s_own_name_and_page_are_taken_and_another_site_s_is_not(proxy):
    def post(origin):
        headers = {"host": "models.example", "origin": origin}
        return proxy.post("/v1/classify", json={"text": "a dog"}, headers=headers).status_code

    assert (post("https://models.example"), post("https://other.example")) == (200, 403)


def test_a_replica_restarted_with_a_blind_model_gets_no_traffic(releases, tmp_path):
    answers, restarted = AnswerKey("sorter", releases, CALLS), free_port()

    def replica(release, *options):
        return serve_command(f"sorter={releases[release]}", "--port", restarted, "--threads", 1, *options)

    with ExitStack() as stack:
        steady = stack.enter_context(serve({"sorter": releases["first"]}))
        old = stack.enter_context(replica("first", "--drain-delay", 5))
        url = stack.enter_context(haproxy(tmp_path, steady, f"127.0.0.1:{restarted}")).url
        with traffic(url, itertools.cycle(CALLS), 20) as replies:
            wait_for(lambda: all(each.metric("orderguard_requests_total") for each in (steady, old)))
            old.process.terminate()
            assert old.process.wait(120) == 0
            new = stack.enter_context(replica("blind"))
            seen = len(replies)
            wait_for(lambda: len(replies) > seen + 30)
        assert new.get("/health").json()["models"][0]["state"] == "blocked"
        assert new.metric("orderguard_requests_total") is None
    assert answers.rejects(replies) == []
