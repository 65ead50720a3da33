"""Published weights of newer families, built or traced: each passes in ten seeds, and fails once blinded."""

import os

import pytest
import torch
import transformers

from benchmarks.margins import SEEDED
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from tests.support.architectures import build, proved_blind, read

pytestmark = [pytest.mark.hub, pytest.mark.large]
MAX_LENGTH = int(os.environ.get("ORDERGUARD_TEST_LENGTH", "512"))
PRECISION = os.environ.get("ORDERGUARD_TEST_PRECISION", "fp32")
TRAINED = ["cross-encoder/nli-deberta-v3-xsmall", "facebook/bart-large-mnli"]
HEADLESS = ["answerdotai/ModernBERT-base", "HuggingFaceTB/SmolLM2-135M-Instruct"]


@pytest.fixture(scope="module", params=TRAINED + HEADLESS)
def source(request, hub, tmp_path_factory):
    published = hub(request.param)
    if request.param in TRAINED:
        return published
    folder = tmp_path_factory.mktemp("fresh-head")
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_pretrained(published).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(published).save_pretrained(folder)
    return folder


def test_it_passes_in_ten_seeds(source, tmp_path):
    model = open_model(build(read(source), tmp_path / "healthy", PRECISION, max_length=MAX_LENGTH))
    for seed in range(10):
        report = run_audit(
            model,
            AuditOptions(),
            seed=seed,
            trigger="manual",
            only=SEEDED if seed else (*SEEDED, "reference"),
        )
        assert report.verdict == "pass", report.diagnosis


def test_it_fails_once_blinded(source, tmp_path):
    checkpoint = read(source, proved_blind)
    model = open_model(build(checkpoint, tmp_path / "blind", PRECISION, max_length=MAX_LENGTH))
    report = run_audit(model, AuditOptions(), seed=0, trigger="manual", only=SEEDED)
    assert report.verdict == "fail"
    assert report.diagnosis.startswith("the encoder is order-blind")
