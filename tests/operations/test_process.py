"""What happens around the process: its logs, a drain, folders' names, the order of loading, and traces."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from orderguard.errors import InvalidInputError
from orderguard.serving import served
from orderguard.settings import load_settings
from tests.support.engines import stalled, wait_for_queue
from tests.support.server import Client, serve, wait_for

FEW_LINES = "from orderguard import cli, logs; logs.WAITING_LINES = 20; cli.main()"


def test_folders_with_odd_names_are_served_while_nobody_reads_the_log(releases, tmp_path):
    for name in ("модель", "lr=0.1"):
        (tmp_path / name).symlink_to(releases["first"])
    line = [sys.executable, "-c", FEW_LINES, "serve", "модель", "lr=0.1", "--port=0", "--log-format=json"]
    process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True, cwd=tmp_path, pipesize=4096)
    try:
        url = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line)))
        with Client(url) as server:
            server.wait_until_audited()
            for name in ("модель", "lr-0.1") * 50:
                assert server.post(f"/models/{name}", json={"inputs": "a dog"}).status_code == 200
        process.terminate()
        assert process.wait(120) == 0
        assert 0 < process.stderr.read().count('"request"') < 100
    finally:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    ("argument", "name"),
    [("runs/lr=0.1", "lr-0.1"), ("a=b/", "a-b"), ("x=runs", "x"), (".hidden", "hidden"), ("+++", "model")],
)
def test_a_default_name(tmp_path, monkeypatch, argument, name):
    monkeypatch.chdir(tmp_path)
    for folder in ("runs/lr=0.1", "a=b", "x=runs"):
        (tmp_path / folder).mkdir(parents=True)
    assert list(load_settings([argument], environment={}).models) == [name]


def test_the_default_route_waits_for_every_model(releases, monkeypatch):
    released, load = threading.Event(), served.load_model

    def slow_load(name, *arguments):
        assert name == "early" or released.wait(120)
        return load(name, *arguments)

    def statuses():
        calls = [("/v1/classify", {"text": "a"}), ("/predict", {"inputs": "a"})]
        return {server.post(path, json=body).status_code for path, body in calls}

    monkeypatch.setattr(served, "load_model", slow_load)
    with serve(dict.fromkeys(("early", "late"), releases["first"]), wait=False) as server:
        server.service.models["early"].started.result(120)
        assert statuses() == {503}
        assert server.post("/v1/classify", json={"text": "a", "model": "early"}).status_code == 200
        released.set()
        server.wait_until_audited()
        assert statuses() == {422}


def test_an_upload_in_progress_during_a_drain_is_answered(releases):
    """It ends late, and its answer takes most of another `timeout`."""
    body, seconds = b'{"text": "a dog"}', 4
    head = b"POST /v1/classify HTTP/1.1\r\ncontent-type: application/json\r\ncontent-length: 17\r\n\r\n"
    with (
        serve({"sorter": releases["first"]}, timeout=seconds) as server,
        socket.create_connection((server.base_url.host, server.base_url.port), timeout=60) as connection,
    ):
        with stalled(server, "sorter"):
            connection.sendall(head + body[:5])
            wait_for(lambda: len(server.server.server_state.tasks) == 2)
            server.server.handle_exit(signal.SIGTERM, None)
            threading.Event().wait(seconds - 1)
            connection.sendall(body[5:])
            wait_for_queue(server, "sorter", 1)
            threading.Event().wait(seconds - 1.3)
        assert connection.recv(4096).split()[1] == b"200"


def test_a_request_that_outlasts_the_drain_is_told_to_retry(releases):
    with serve({"sorter": releases["first"]}) as server, stalled(server, "sorter") as send:
        reply = send("a cat")
        wait_for_queue(server, "sorter", 1)
        for _ in range(2):
            server.server.handle_exit(signal.SIGINT, None)
        assert reply.result().status_code == 503


@pytest.fixture
def collector():
    class Collect(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append((self.path, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collect) as server:
        server.received = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_traces_show_the_phases_under_the_caller_s_span_and_hold_no_text(releases, collector):
    trace, parent = "ab" * 16, "cd" * 8
    endpoint = f"http://127.0.0.1:{collector.server_port}"
    with serve({"sorter": releases["first"]}, otlp_endpoint=endpoint) as server:
        body, headers = {"text": ["my secret"] * 100}, {"traceparent": f"00-{trace}-{parent}-01"}
        assert server.post("/v1/classify?q=secret", json=body, headers=headers).status_code == 200
        assert server.post("/models/secret", content=json.dumps({"secret": 1})).status_code == 400
    assert {path for path, _ in collector.received} == {"/v1/traces"}
    sent = b"".join(content for _, content in collector.received)
    assert b"secret" not in sent
    batches = ExportTraceServiceRequest.FromString(sent).resource_spans
    spans = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    *phases, root = (span for span in spans if span.trace_id.hex() == trace)
    assert (root.name, root.parent_span_id.hex()) == ("POST /v1/classify", parent)
    assert [span.name for span in phases] == ["tokenize", "queue", "inference"]
    assert {span.parent_span_id for span in phases} == {root.span_id}
    times = [time for span in phases for time in (span.start_time_unix_nano, span.end_time_unix_nano)]
    assert (times := [root.start_time_unix_nano, *times, root.end_time_unix_nano]) == sorted(times)


def test_traces_without_the_extra_name_it(releases, monkeypatch):
    monkeypatch.delitem(sys.modules, "orderguard.api.traces", raising=False)
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    with (
        pytest.raises(InvalidInputError, match=r"orderguard\[otel\]"),
        serve({"sorter": releases["first"]}, otlp_endpoint="http://127.0.0.1:1"),
    ):
        pass
