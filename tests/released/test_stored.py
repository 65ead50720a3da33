"""What the release stored still opens whole. `record.py` says how each file was made."""

import json
import shutil

import pytest
from safetensors.numpy import load_file

from orderguard.audit.report import Report
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.loading import open_model
from orderguard.inference.search import new_search
from tests.released.interface import STORED
from tests.released.record import CLASSIFIER_EPOCHS, SENTENCES, TRAIN_CLASSIFIER, TRANSFERS, answers, run
from tests.support.server import run_command, serve_command


def read(name):
    return json.loads((STORED / name).read_text(encoding="utf-8"))


GIVEN = read("answers.json") | read("version-2/answers.json")
REPORT = read("report.json")
each_report = pytest.mark.parametrize("file", ["report.json", "version-2/report.json"])


@pytest.fixture
def stored(tmp_path):
    """A copy, since some commands write beside what they read."""
    return shutil.copytree(STORED, tmp_path / "stored")


def assert_same_results(results, expected, tolerance=1e-3):
    """Another CPU may round int8 scores differently. Everything else is exact."""
    for result, before in zip(results, expected, strict=True):
        for field, value in before.items():
            if field == "entities":
                assert_same_results(result[field], value, tolerance)
            elif "score" in field or field == "vector":
                assert result[field] == pytest.approx(value, abs=tolerance)
            else:
                assert result[field] == value


@pytest.mark.parametrize("name", GIVEN)
def test_a_built_folder_has_the_same_digest_checks_and_answers(name):
    now, before = answers(STORED / name), GIVEN[name]
    assert (now["digest"], now["probes"]) == (before["digest"], before["probes"])
    passed = {check for check, status in before["checks"].items() if status == "pass"}
    assert {check: now["checks"].get(check) for check in passed} == dict.fromkeys(passed, "pass")
    assert_same_results(now["results"], before["results"])


def test_a_folder_s_gpu_graphs_write_what_its_cpu_graphs_write(webgpu):
    def written(model):
        sources = map(model.tokenizer.encode, SENTENCES)
        searches = [new_search(model.generation, beam_size=size) for size in (3, 1, 2)]
        return run_jobs(model, list(map(Job, sources, searches)))

    on_gpu, on_cpu = (open_model(STORED / "translator-fp32", device=device) for device in (webgpu, None))
    assert written(on_gpu) == written(on_cpu)
    report = run_audit(on_gpu, AuditOptions(), seed=0, trigger="manual", only=["cache"])
    assert [check.status for check in report.checks] == ["pass"]


def test_a_checkpoint_exports_with_its_probes(stored):
    run("export", "checkpoint", "--out", "again", "--precision", "fp32", "--threads", 1, cwd=stored)
    now, before = answers(stored / "again"), GIVEN["classifier"]
    assert now["probes"] == before["probes"]
    assert_same_results(now["results"], before["results"], tolerance=0.02)


def test_a_training_run_resumes(stored):
    weights = stored / "checkpoint" / "weights.safetensors"
    weights.unlink()
    # With no epoch left to run, the weights can only come back from the saved state.
    run(*TRAIN_CLASSIFIER, "--epochs", CLASSIFIER_EPOCHS, cwd=stored)
    now, before = load_file(weights), load_file(STORED / "checkpoint" / "weights.safetensors")
    assert now.keys() == before.keys()
    assert all((now[name] == before[name]).all() for name in before)


@each_report
def test_a_report_is_a_baseline_and_a_probe_file_gives_the_same_pairs(file):
    command = ["audit", "classifier", "--probes", "probes.tsv", "--baseline", file, "--threads", 1]
    report = json.loads(run(*command, "--seed", REPORT["seed"], "--json"))
    assert (report["verdict"], report["digest"]) == ("pass", REPORT["digest"])
    for field in ("digest", "slices", "failed"):
        assert report["probes"][field] == REPORT["probes"][field]


def test_a_report_opens_whole_and_says_which_checks_gated():
    report = Report.model_validate(REPORT)
    assert (
        report.model_dump(mode="json", exclude_unset=True, exclude={"checks": {"__all__": {"gates"}}})
        == REPORT
    )
    assert [check.name for check in report.checks if not check.gates] == ["paired_order", "order_sensitivity"]


def test_a_report_of_version_2_opens_whole():
    stored = read("version-2/report.json")
    assert Report.model_validate(stored).model_dump(mode="json", exclude_unset=True) == stored


def test_a_report_still_holds_a_worse_model_to_its_score(stored):
    """Shows that the baseline is compared, and not merely parsed."""
    arguments = ["--probes", "probes.tsv", "--baseline", "report.json", "--threads", 1, "--json"]
    result = run_command("audit", "direction-blind", *arguments, cwd=stored)
    (check,) = [check for check in json.loads(result.stdout)["checks"] if check["name"] == "paired_order"]
    assert (result.returncode, check["status"]) == (1, "fail")


def test_a_settings_file_serves_its_models_with_their_own_settings(stored):
    with serve_command("--config", stored / "serve.toml") as client:
        assert client.get("/v1/models").status_code == 401
        client.headers["authorization"] = f"Bearer {(stored / 'key.txt').read_text().strip()}"
        models = {model["name"]: model for model in client.get("/v1/models").json()["models"]}
        assert models["payments"]["digest"] == GIVEN["classifier"]["digest"]
        assert models["spanish"]["digest"] == GIVEN["translator"]["digest"]
        assert models["payments"]["max_length"] == 24

        reply = client.post("/v1/classify", json={"text": TRANSFERS}).json()
        assert_same_results(reply["results"], GIVEN["classifier"]["results"])
        reply = client.post("/v1/translate", json={"text": SENTENCES}).json()
        assert_same_results(reply["translations"], GIVEN["translator"]["results"][len(SENTENCES) :])

        assert client.post("/v1/classify", json={"text": TRANSFERS * 2}).status_code == 413
        assert client.post("/v1/translate", json={"text": SENTENCES, "beam_size": 3}).status_code == 422


def test_a_settings_file_of_version_2_serves_its_models_with_their_own_settings(stored):
    with serve_command("--config", stored / "version-2" / "serve.toml") as client:
        headers = {"origin": "https://app.example"}
        reply = client.post("/v1/embed", json={"text": TRANSFERS}, headers=headers)
        assert reply.headers["access-control-allow-origin"] == headers["origin"]
        assert_same_results(reply.json()["embeddings"], GIVEN["version-2/embedder"]["results"])
        reply = client.post("/v1/tag", json={"text": TRANSFERS})
        assert_same_results(reply.json()["results"], GIVEN["version-2/tagger"]["results"])
        assert client.post("/v1/tag", json={"text": TRANSFERS * 2}).status_code == 413
        assert client.metric("orderguard_result_cache_bytes") > 0
