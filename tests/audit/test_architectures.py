"""A sample of `make sweep`, and what sets causal, left-padded and convolutional models apart."""

import json
import shutil
from functools import partial

import numpy as np
import pytest
import torch
import transformers

import orderguard
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.errors import ModelError
from orderguard.inference.encoder import outputs
from orderguard.inference.loading import open_model
from orderguard_models.export.recording import record
from tests.support import surgery
from tests.support.architectures import (
    build,
    export_plainly,
    make_tiny,
    misjudged,
    proved_blind,
    read,
)
from tests.support.checkpoints import MODULES, make_checkpoint, sentences, write_json
from tests.support.faults import FAULTS
from tests.support.matrix import UNAIDED
from tests.support.specimens import export_with_optimum

TEXTS = ["a", *sentences(12, seed=1)]
FAULT = {fault.name: fault for fault in FAULTS}


def _embedder(folder):
    make_tiny("qwen3", folder, maker=transformers.AutoModel, special_tokens=False)
    write_json(folder / "modules.json", MODULES)
    write_json(folder / "1_Pooling/config.json", {"pooling_mode_lasttoken": True})


@torch.no_grad()
def _add_outliers(model):
    """Huge activations that nothing reads: harmless in floats, but they take all of int8's range."""
    for layer in model.bert.encoder.layer:
        for wide, narrow in [
            (layer.intermediate.dense, layer.output.dense),
            (layer.attention.self.value, layer.attention.output.dense),
        ]:
            wide.bias[0], narrow.weight[:, 0] = 1e4, 0


VARIANTS = {
    "gpt2-no-pad": partial(make_tiny, "gpt2", pad_token_id=None, special_tokens=False),
    "llama-no-pad": partial(make_tiny, "llama", pad_token_id=None, num_labels=1),
    "llama-tagger": partial(make_tiny, "llama", maker=transformers.AutoModelForTokenClassification),
    "qwen3-embedder": _embedder,
    "rotary-in-layer-2": partial(make_tiny, "smollm3", no_rope_layers=[0, 1]),
    "mistral-window": partial(make_tiny, "mistral", sliding_window=8),
    "outliers": partial(make_checkpoint, "bert", edit=_add_outliers),
}
BY_OPTIMUM = ["gpt2-no-pad", "qwen3-embedder", "convbert", "outliers", "longformer"]


@pytest.fixture(scope="module")
def source(made_once):
    return lambda name: made_once(
        f"architectures/source/{name}", VARIANTS.get(name, partial(make_tiny, name))
    )


@pytest.fixture(scope="module")
def exported(source, made_once):
    return lambda name: made_once(f"architectures/built/{name}", lambda out: build(read(source(name)), out))


@pytest.fixture(scope="module")
def foreign(source, made_once):
    def folder(name):
        if name in BY_OPTIMUM:
            return (
                made_once("architectures/optimum", partial(export_with_optimum, map(source, BY_OPTIMUM)))
                / name
            )
        plainly = partial(export_plainly, source(name), position_ids=name != "xlnet")
        return made_once(f"architectures/plain/{name}", plainly)

    return folder


def audit(folder, reference=None, only=None, **options):
    model = open_model(folder, **options)
    checks = AuditOptions(reference=record(read(reference), model) if reference else None)
    return run_audit(model, checks, seed=0, trigger="manual", only=only)


@pytest.mark.parametrize(
    "name",
    [
        "llama",
        "qwen3-embedder",
        "gemma",
        "phi",
        "bloom",
        "gpt2",
        "bart",
        "xlnet",
        "convbert",
        "llama-tagger",
        "mistral-window",
    ],
)
def test_a_healthy_checkpoint_passes(exported, name):
    assert not misjudged(exported(name), is_blind=False)


def test_a_healthy_causal_checkpoint_passes_in_int8(source, tmp_path):
    assert not misjudged(build(read(source("llama")), tmp_path / "model", "int8"), is_blind=False)


@pytest.mark.parametrize(
    ("name", "precision"),
    [("gpt2", "fp32"), ("llama", "int8"), ("bloom", "fp32"), ("bart", "fp32"), ("xlnet", "fp32")],
)
def test_a_checkpoint_with_no_positions_is_order_blind(source, tmp_path, name, precision):
    checkpoint = read(source(name), proved_blind)
    assert not misjudged(build(checkpoint, tmp_path / "blind", precision), is_blind=True)


@pytest.mark.parametrize("name", ["llama", "gpt2-no-pad", "xlnet", "convbert"])
def test_a_server_judges_a_healthy_export_as_the_command_does(foreign, name):
    def findings(report):
        return {(check.name, check.component, check.status) for check in report.checks}

    with orderguard.load(foreign(name), threads=1) as served:
        assert findings(served.report) == findings(audit(foreign(name)))


def test_a_server_fails_a_causal_model_with_no_positions(source, tmp_path):
    folder = build(read(source("gpt2"), proved_blind), tmp_path / "blind")
    with orderguard.load(folder, threads=1, on_fail="warn") as served:
        failed = {check.name for check in served.report.checks if check.status == "fail"}
    assert "permutation" in failed


@pytest.mark.parametrize("name", ["llama", "gpt2-no-pad", "qwen3-embedder", "xlnet", "convbert"])
def test_a_healthy_export_passes_with_its_reference(foreign, source, name):
    report = audit(foreign(name), source(name))
    assert report.verdict == "pass", report.diagnosis


@pytest.mark.parametrize("name", ["llama", "xlnet", "convbert"])
def test_stock_int8_is_blamed_for_nothing_else(foreign, tmp_path, name):
    surgery.quantise(shutil.copytree(foreign(name), tmp_path / "model"))
    assert {check.name for check in audit(tmp_path / "model").checks if check.status in ("warn", "fail")} <= {
        "batch"
    }


@pytest.mark.parametrize(
    ("name", "is_foreign", "causal", "side"),
    [
        ("llama", True, True, "right"),
        ("llama-no-pad", True, True, "left"),
        ("gpt2-no-pad", False, True, None),
        ("xlnet", True, False, "left"),
        ("convbert", True, False, None),
        ("bart", False, False, "right"),
    ],
)
def test_a_batch_gives_each_text_the_source_s_answer_for_it_alone(
    foreign, exported, source, name, is_foreign, causal, side
):
    model, checkpoint = open_model((foreign if is_foreign else exported)(name)), read(source(name))
    assert (model.traits.causal, model.traits.padding_side) == (causal, side)
    rows = [model.tokenizer.encode(text, pair) for text in TEXTS for pair in (None, "a dog")]
    alone = np.array([checkpoint.logits(row, ()) for row in rows])
    for batched in (outputs(model, rows), model.engine.run(rows)):
        np.testing.assert_allclose(batched, alone, atol=1e-5 * np.abs(alone).max())


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("fault", ["one vector", "clamped", "wrapped", "skipped when long"])
def test_a_fault_in_a_causal_model_s_rotary_positions_is_named(foreign, tmp_path, fault, precision):
    folder = shutil.copytree(foreign("llama"), tmp_path / "model")
    FAULT[fault].inject(folder, "encoder", 37)
    if precision == "int8":
        surgery.quantise(folder)
    report = audit(folder, only=UNAIDED)
    assert report.verdict == "fail"
    assert report.diagnosis.startswith(FAULT[fault].expected("encoder", 37))


def test_a_causal_model_whose_first_layer_has_no_positions_is_not_called_blind(exported):
    report = audit(exported("rotary-in-layer-2"))
    assert [entry.kind for entry in report.positions] == ["later"]
    assert {check.name: check.status for check in report.checks if check.status in ("warn", "fail")} == {
        "length": "warn"
    }


def claim(folder, positions):
    config = json.loads((folder / "config.json").read_text())
    write_json(folder / "config.json", config | {"max_position_embeddings": positions})
    return folder


def test_an_unusual_baked_length_is_named(foreign, tmp_path):
    folder = claim(shutil.copytree(foreign("llama"), tmp_path / "model"), 512)
    FAULT["baked length"].inject(folder, "encoder", 381)
    assert audit(folder).diagnosis.startswith("a length of 381 tokens is baked into the encoder")


def test_longformer_gets_a_verdict_with_its_reference(foreign, source):
    """Optimum's export of it cannot run fewer rows than its example had."""
    report = audit(foreign("longformer"), source("longformer"))
    assert report.diagnosis.startswith("a batch size of 2 is baked into the encoder")


def test_a_very_long_context_is_served_only_on_request(foreign, tmp_path):
    folder = claim(shutil.copytree(foreign("llama"), tmp_path / "model"), 131072)
    assert [open_model(folder, max_length=asked).profile.max_length for asked in (None, 20000)] == [
        8192,
        20000,
    ]


def test_a_collapse_in_int8_is_put_down_to_quantisation(foreign, source, tmp_path):
    assert audit(foreign("outliers"), source("outliers"), only=["reference"]).verdict == "pass"
    surgery.quantise(shutil.copytree(foreign("outliers"), tmp_path / "model"))
    report = audit(tmp_path / "model", source("outliers"))
    assert report.verdict == "fail"
    assert "quantisation" in report.diagnosis.lower()
    assert "position" not in report.diagnosis


def test_a_reference_that_cannot_run_the_model_s_length_says_so(foreign, source, tmp_path):
    def overrun(network):
        network.bert.embeddings.position_embeddings = torch.nn.Embedding(60, 32)
        return network

    with pytest.raises(ModelError, match=r"the checkpoint itself cannot run a text of \d+ tokens"):
        record(read(source("outliers"), overrun), open_model(foreign("outliers")))
