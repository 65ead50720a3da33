"""A GPU that stops working, by way of a Vulkan driver that fails on demand."""

import json
import os
from pathlib import Path

import pytest

from tests.support.server import run_command, serve_command
from tests.support.tools import run_tool, software_gpu

ROUTES = ["/health", "/health/live", "/health/ready", "/v2/health/live", "/v2/models/sorter/ready"]


@pytest.fixture
def faulty(tmp_path):
    """The environment of a process whose GPU fails once `lost` or `idle` appears in tmp_path."""
    environment = os.environ | software_gpu()
    manifest = json.loads(Path(environment["VK_ICD_FILENAMES"]).read_text())
    source, library = Path(__file__).parents[1] / "support" / "faulty_vulkan.c", tmp_path / "faulty.so"
    names = f'-DDRIVER="{manifest["ICD"]["library_path"]}"', f'-DFAULTS="{tmp_path}"'
    run_tool("cc", "-shared", "-fPIC", *names, source, "-o", library)
    manifest["ICD"]["library_path"] = str(library)
    (tmp_path / "faulty.json").write_text(json.dumps(manifest))
    return environment | {"VK_ICD_FILENAMES": str(tmp_path / "faulty.json")}


def classify(server, text="a dog"):
    return server.post("/v1/classify", json={"text": text})


@pytest.mark.parametrize(
    ("fault", "noticed_by"),
    [
        ("lost", lambda server: classify(server, "a cat")),
        ("idle", lambda server: server.post("/v1/models/sorter/audit")),
    ],
    ids=["lost under a request", "wrong under an audit"],
)
def test_a_failed_device_fails_liveness_and_not_the_model(releases, faulty, tmp_path, fault, noticed_by):
    arguments = f"sorter={releases['first']}", "--device", "webgpu", "--drain-delay", 0, "--result-cache", 1
    with serve_command(*arguments, env=faulty) as server:
        assert classify(server).status_code == 200
        (before,) = server.get("/health").json()["models"]
        assert {server.get(route).status_code for route in ROUTES} == {200}
        (tmp_path / fault).touch()
        for reply in (noticed_by(server), classify(server), server.post("/v1/models/sorter/audit")):
            assert reply.status_code == 503
            assert "the WebGPU device has failed" in reply.json()["detail"]
        assert 200 not in {server.get(route).status_code for route in ROUTES}
        assert server.get("/health/live").status_code == 503
        assert server.metric("orderguard_model_ready") == 0
        (after,) = server.get("/health").json()["models"]
        assert "the WebGPU device has failed" in after["unfinished"]
        assert after == before | {"stale": True, "unfinished": after["unfinished"]}
        assert server.metric("orderguard_audit_runs_total", trigger="manual", verdict="fail") == 0
        assert "GPU failed" in server.get("/status").text
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_a_device_whose_kernels_do_not_work_is_refused_at_the_start(faulty, tmp_path):
    (tmp_path / "idle").touch()
    refused = run_command("audit", "direction", "--device", "webgpu", env=faulty)
    assert refused.returncode == 2
    assert "cannot use --device webgpu: it gives wrong answers on a test graph" in refused.stderr
