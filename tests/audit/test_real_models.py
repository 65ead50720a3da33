"""Trained models with their positions zeroed. Their rounding noise is what fools a fixed threshold."""

import json

import pytest
import torch
import transformers

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import zero_positions
from tests.support.server import run_command, serve

pytestmark = pytest.mark.hub


def without_positions(maker, source, folder, within="", **config):
    model = maker.from_pretrained(source, **config)
    with torch.no_grad():
        zero_positions(model, within)
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    return read_checkpoint(folder)


@pytest.fixture(scope="module")
def blind(hub, tmp_path_factory):
    source = hub("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    folder = tmp_path_factory.mktemp("blind")
    return without_positions(transformers.AutoModelForSequenceClassification, source, folder)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_distilbert_without_its_table_is_blocked_beside_a_healthy_model(blind, built, tmp_path, precision):
    export(blind, folder := tmp_path / "blind", precision=precision, max_length=64)
    process = run_command("audit", folder, "--json", "--threads", 1)
    report = json.loads(process.stdout)
    assert (process.returncode, report["host"]["precision"]) == (1, precision)
    assert report["diagnosis"].startswith("the encoder is order-blind")
    assert report["probes"]["slices"][0]["pair_accuracy"] == 0

    with serve({"blind": folder, "healthy": built("bert")}) as client:
        refused, answered = (
            client.post("/v1/classify", json={"model": name, "text": "good"}) for name in ("blind", "healthy")
        )
        assert (refused.status_code, answered.status_code) == (503, 200)
        assert "order-blind" in refused.json()["detail"]
        assert [client.get(f"/health/{probe}").status_code for probe in ("ready", "live")] == [503, 200]
        for name, passed in [("blind", 0), ("healthy", 1)]:
            assert client.metric("orderguard_audit_passed", model=name, check="permutation") == passed


def test_t5_without_its_decoder_s_bias_fails_there_alone(hub, tmp_path):
    # The limit is the only change besides the bias: a shorter one spares export most of its time.
    source, maker = hub("google-t5/t5-small"), transformers.AutoModelForSeq2SeqLM
    checkpoint = without_positions(maker, source, tmp_path / "source", "decoder", n_positions=32)
    export(checkpoint, tmp_path / "t5", precision="int8")
    report = run_audit(
        open_model(tmp_path / "t5"), AuditOptions(), seed=0, trigger="manual", only=["permutation"]
    )
    assert [(check.component, check.status) for check in report.checks] == [
        ("encoder", "pass"),
        ("decoder", "fail"),
    ]
    assert report.diagnosis.startswith("the decoder is order-blind")
