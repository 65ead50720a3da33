"""`orderguard audit URL` against orderguard's own route for each protocol."""

import json

import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.runtime.remote import RemoteModel
from tests.support.checkpoints import make_checkpoint
from tests.support.server import run_command, serve

KEY = "s3cret-key"


@pytest.fixture(scope="module")
def server(built, made_once):
    from orderguard_models.export import export
    from orderguard_models.readers import read_checkpoint

    def make_reranker(folder):
        source = make_checkpoint("bert", folder.with_name("reranker source"), id2label={0: "LABEL_0"})
        export(read_checkpoint(source), folder, precision="int8")

    models = {"embedder": built("bert+embedder"), "reranker": made_once("remote reranker", make_reranker)}
    models |= {name: name for name in ("direction", "direction-blind", "en-es")}
    with serve(models, api_key=KEY, on_fail="warn", audit_interval=0) as client:
        yield client


@pytest.mark.parametrize(
    "route",
    [
        *("embedder/v1/embeddings", "embedder/embed"),
        *("reranker/rerank", "reranker/v1/rerank", "reranker/v2/rerank"),
        *("direction/predict", "en-es/translate"),
    ],
)
def test_a_healthy_model_reads_order_on_every_route(server, route):
    model = RemoteModel(f"{server.url}/models/{route}", key=KEY)
    report = run_audit(model, AuditOptions(), seed=0, trigger="manual")
    statuses = {check.name: check.status for check in report.checks}
    assert report.verdict != "fail", report.diagnosis
    assert [statuses[name] for name in ("permutation", "padding", "batch")] == ["pass"] * 3
    assert report.requests <= 200


def test_the_command_fails_the_blind_twin_and_shows_no_key(server, tmp_path):
    (key := tmp_path / "key").write_text(f"{KEY}\n")
    url, page, junit = f"{server.url}/predict", tmp_path / "audit.html", tmp_path / "audit.xml"
    flags = ["--model", "direction-blind", "--server-key-file", key]
    process = run_command("audit", f"{url}?token={KEY}", *flags, "--json", "--html", page, "--junit", junit)
    report = json.loads(process.stdout)
    assert (process.returncode, report["model"]) == (1, url)
    assert report["diagnosis"].startswith("the model is order-blind")
    assert report["command"] == f"orderguard audit {url} {' '.join(map(str, flags))} --seed {report['seed']}"
    assert KEY not in process.stdout + process.stderr + page.read_text() + junit.read_text()
