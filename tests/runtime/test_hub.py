"""Downloads, against a stand-in hub on this machine."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from orderguard.errors import ModelError
from orderguard.runtime import hub as downloads
from orderguard.runtime.hub import download
from tests.support.server import run_command, serve


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Serves `files` as team/tiny at `commit`. A path that holds `hangs` or `fails` does just that."""
    files = {"config.json": b"{}", "model.safetensors": b"first"}
    hub = SimpleNamespace(seen=[], commit="1" * 40, files=files, hangs=None, fails=None)
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.seen.append((self.path, self.headers["authorization"]))
            if hub.hangs and hub.hangs in self.path:
                over.wait()
            if "team/tiny" not in self.path or over.is_set() or (hub.fails and hub.fails in self.path):
                self.reply(404, b"", {"x-error-code": "RepoNotFound"})
            elif "/resolve/" in self.path:
                content = hub.files[self.path.rpartition("/")[2]]
                self.reply(200, content, {"x-repo-commit": hub.commit, "etag": blob(content)})
            elif "/tree/" in self.path:
                tree = [
                    {"type": "file", "path": name, "size": len(content), "oid": blob(content)}
                    for name, content in hub.files.items()
                ]
                self.reply(200, json.dumps(tree).encode(), {})
            else:
                self.reply(200, json.dumps({"id": "team/tiny", "sha": hub.commit}).encode(), {})

        do_HEAD = do_GET

        def reply(self, status, content, headers):
            self.send_response(status)
            for name, value in (headers | {"content-length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "NO_PROXY": "*"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("ORDERGUARD_TEST_MODELS", raising=False)  # A command would warn of it.
        # This process has read those variables already.
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        yield hub
        over.set()
        server.shutdown()


def blob(content):
    return hashlib.sha1(content).hexdigest()


def release_another(hub):
    hub.commit, hub.files["model.safetensors"] = "2" * 40, b"second"


def weights():
    return (download("team/tiny") / "model.safetensors").read_bytes()


def test_the_endpoint_gets_the_token_and_the_revision(stand_in):
    process = run_command("audit", "team/model@v2", env=os.environ | {"HF_TOKEN": "secret"})
    assert ("/api/models/team/model/revision/v2", "Bearer secret") in stand_in.seen
    assert process.returncode == 2
    assert process.stderr.startswith("error: team/model@v2 is neither a folder nor a model on the hub")


def test_offline_asks_nobody(stand_in):
    process = run_command("audit", "team/model@v2", env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert (stand_in.seen, process.returncode, process.stderr.count("\n")) == ([], 2, 1)


def test_a_server_starts_from_the_cache_while_the_hub_hangs(stand_in, built, monkeypatch, caplog):
    """A built folder stands for the checkpoint and its export, which would take far longer."""
    stand_in.files |= {path.name: path.read_bytes() for path in Path(built("bert")).iterdir()}
    monkeypatch.setattr(downloads, "SMALL_FILES", ["*"])
    download("team/tiny")
    stand_in.hangs = "/"
    monkeypatch.setattr(downloads, "WAIT_SECONDS_IF_CACHED", 0.2)
    with serve({"tiny": "team/tiny"}) as server:
        assert server.post("/v1/classify", json={"text": "good"}).status_code == 200
    assert "using the cached copy of team/tiny, since the hub failed: no answer within" in caplog.text


@pytest.mark.parametrize(("fault", "path"), [("hangs", "/tree/"), ("fails", "/"), ("fails", "safetensors")])
def test_a_release_that_cannot_be_fetched_leaves_the_last_one_usable(stand_in, monkeypatch, fault, path):
    assert weights() == b"first"
    release_another(stand_in)
    with monkeypatch.context() as faulty:
        faulty.setattr(stand_in, fault, path)
        faulty.setattr(downloads, "WAIT_SECONDS_IF_CACHED", 0.5)
        assert [weights(), weights()] == [b"first", b"first"]
    assert weights() == b"second"
    stand_in.fails = "/"
    assert weights() == b"second"


def test_with_nothing_cached_a_hub_that_hangs_is_an_error(stand_in, monkeypatch):
    stand_in.hangs = "/"
    monkeypatch.setattr(downloads, "WAIT_SECONDS", 0.2)
    with pytest.raises(ModelError, match=r"downloading it failed: no answer within 0\.2 s"):
        download("team/tiny")
