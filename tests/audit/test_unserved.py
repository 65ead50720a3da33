"""Exported vision and language models, each beside a twin with no positions."""

import json
import warnings
from unittest import mock

import pytest
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from transformers.models.llama import modeling_llama

from tests.cli.test_audit import run  # noqa: F401

SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
LANGUAGE_MODEL = "--task", "language-model"


class Logits(torch.nn.Module):
    def __init__(self, model, prepare=lambda x: x):
        super().__init__()
        self.model, self.prepare = model, prepare

    def forward(self, x):
        return self.model(self.prepare(x)).logits


class CausalLogits(Logits):
    def forward(self, x):
        places = torch.arange(x.shape[1])
        return self.model(x, attention_mask=-1e9 * (places > places[:, None])[None, None]).logits


def export(module, example, path, axes=(0,)):
    with warnings.catch_warnings(action="ignore"):
        dynamic = {"x": {axis: f"axis{axis}" for axis in axes}}
        torch.onnx.export(
            module.eval(), (example,), path, input_names=["x"], dynamic_axes=dynamic, dynamo=False
        )
    return path


def vit(path, blind, channels_last=False, **options):
    torch.manual_seed(0)
    model = transformers.ViTForImageClassification(
        transformers.ViTConfig(image_size=32, patch_size=8, **SMALL)
    )
    if blind:
        model.vit.embeddings.position_embeddings.data.zero_()
    if channels_last:
        return export(Logits(model, lambda x: x.permute(0, 3, 1, 2)), torch.randn(1, 32, 32, 3), path)
    return export(Logits(model), torch.randn(1, 3, 32, 32), path, **options)


def language_model(path, family, blind):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=50, use_cache=False, **SMALL)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    if blind and family == "gpt2":
        model.transformer.wpe.weight.data.zero_()
    rotate = (lambda q, k, *_, **__: (q, k)) if blind else modeling_llama.apply_rotary_pos_emb
    with mock.patch.object(modeling_llama, "apply_rotary_pos_emb", rotate):
        return export(CausalLogits(model), torch.randint(50, (1, 16)), path, axes=(0, 1))


def audit(run, *arguments):  # noqa: F811
    result = run("audit", *arguments, "--json")
    return result.code, json.loads(result.out)


@pytest.mark.parametrize("options", [{}, {"channels_last": True}, {"axes": (0, 1, 2, 3)}])
@pytest.mark.parametrize(("blind", "outcome"), [(False, (0, "pass")), (True, (1, "fail"))])
def test_a_vision_transformers_patches_are_shuffled(run, tmp_path, options, blind, outcome):  # noqa: F811
    code, report = audit(run, vit(tmp_path / "vit.onnx", blind, **options))
    assert (code, report["verdict"]) == outcome
    assert "8-pixel patches" in report["checks"][0]["detail"] and report["unchecked"]


def test_int8_rounding_is_not_taken_for_order(run, tmp_path):  # noqa: F811
    quantize_dynamic(
        vit(tmp_path / "vit.onnx", True), tmp_path / "int8.onnx", op_types_to_quantize=["MatMul"]
    )
    assert audit(run, tmp_path / "int8.onnx")[1]["verdict"] == "fail"


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@pytest.mark.parametrize(("blind", "outcome"), [(False, (0, "pass")), (True, (1, "fail"))])
def test_a_causal_mask_is_not_taken_for_positions(run, tmp_path, family, blind, outcome):  # noqa: F811
    code, report = audit(run, language_model(tmp_path / "lm.onnx", family, blind), *LANGUAGE_MODEL)
    assert (code, report["verdict"]) == outcome
    assert "--task language-model --seed" in report["command"]


def test_what_cannot_be_judged_is_no_pass_and_a_floor_is_not_ignored(run, tmp_path):  # noqa: F811
    path = export(torch.nn.Conv2d(3, 4, 3), torch.randn(1, 3, 8, 8), tmp_path / "cnn.onnx")
    _, report = audit(run, path)
    assert report["verdict"] == "warn" and "no attention" in report["diagnosis"]
    for flags, message in [(["--require-probes"], "is not for a vision"), (LANGUAGE_MODEL, "no token ids")]:
        result = run("audit", path, *flags)
        assert result.code == 2 and message in result.err
