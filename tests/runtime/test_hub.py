"""The hub's variables, against a stand-in hub on this machine."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.server import run_command


@pytest.fixture
def stand_in(tmp_path):
    """Has no models. Gives the requests that it saw, and a way to audit a model from it."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, self.headers["authorization"]))
            self.send_response(404)
            self.send_header("x-error-code", "RepoNotFound")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        own = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "NO_PROXY": "*",
        }
        yield seen, lambda **more: run_command("audit", "team/model@v2", env=os.environ | own | more)
        server.shutdown()


def test_the_endpoint_gets_the_token_and_the_revision(stand_in):
    seen, audit = stand_in
    process = audit(HF_TOKEN="secret")
    assert ("/api/models/team/model/revision/v2", "Bearer secret") in seen
    assert process.returncode == 2
    assert process.stderr.startswith("error: team/model@v2 is neither a folder nor a model on the hub")


def test_offline_asks_nobody(stand_in):
    seen, audit = stand_in
    process = audit(HF_HUB_OFFLINE="1")
    assert (seen, process.returncode, process.stderr.count("\n")) == ([], 2, 1)
