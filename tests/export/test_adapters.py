"""LoRA folders against peft's own answers."""

import json
import shutil

import numpy as np
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from orderguard.errors import ModelError
from orderguard.inference.encoder import outputs
from orderguard.inference.loading import open_model
from orderguard.runtime.engine import Encoding
from orderguard_models.readers import read_checkpoint
from tests.support.architectures import build
from tests.support.checkpoints import write_json

ROW = Encoding([2, 50, 61, 72, 3])


def adapt(base, folder, maker=transformers.AutoModelForSequenceClassification, task="SEQ_CLS", **config):
    """Saves an adapter that changes the answers, and returns peft's output for ROW."""
    torch.manual_seed(0)
    lora = peft.LoraConfig(task_type=task, r=2, init_lora_weights=False)
    model = peft.get_peft_model(maker.from_pretrained(base, **config), lora).eval()
    model.save_pretrained(folder)
    decoder = {"decoder_input_ids": torch.tensor([[0, 9]])} if task == "SEQ_2_SEQ_LM" else {}
    with torch.no_grad():
        return model(input_ids=torch.tensor([ROW.ids]), **decoder)[0][0].numpy()


@pytest.mark.parametrize("beside", [False, True])
def test_an_adapter_is_merged_beside_its_base_or_naming_it(checkpoint, tmp_path, beside):
    base, folder = checkpoint("bert"), tmp_path / "lora"
    wanted = adapt(base, folder)
    if beside:
        shutil.copytree(base, folder, dirs_exist_ok=True)
    model = open_model(build(read_checkpoint(folder), tmp_path / "built"))
    assert model.profile.labels == ("NEGATIVE", "POSITIVE")
    np.testing.assert_allclose(outputs(model, [ROW])[0], wanted, atol=1e-4)
    assert np.abs(read_checkpoint(base).logits(ROW, ()) - wanted).max() > 0.01


def test_an_adapter_brings_its_own_head_to_a_bare_encoder(checkpoint, tmp_path):
    wanted = adapt(checkpoint("bert+embedder"), tmp_path, num_labels=3)
    source = read_checkpoint(tmp_path)
    assert (source.profile.task, len(source.profile.labels)) == ("classification", 3)
    np.testing.assert_allclose(source.logits(ROW, ()), wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "maker", "task", "written"),
    [
        ("bert+embedder", transformers.AutoModel, "FEATURE_EXTRACTION", ()),
        ("bert+tagger", transformers.AutoModelForTokenClassification, "TOKEN_CLS", ()),
        ("t5", transformers.AutoModelForSeq2SeqLM, "SEQ_2_SEQ_LM", (0, 9)),
    ],
)
def test_every_task_takes_one(checkpoint, tmp_path, family, maker, task, written):
    wanted = adapt(checkpoint(family), tmp_path, maker, task)
    source = read_checkpoint(tmp_path)
    assert source.profile == read_checkpoint(checkpoint(family)).profile
    np.testing.assert_allclose(source.logits(ROW, written), wanted, atol=1e-4)


def test_an_adapter_that_cannot_be_merged_whole_is_refused(checkpoint, tmp_path):
    adapt(checkpoint("bert"), tmp_path)
    weights, config = tmp_path / "adapter_model.safetensors", tmp_path / "adapter_config.json"
    tensors = {name.replace("layer.1", "layer.7"): each.clone() for name, each in load_file(weights).items()}
    save_file(tensors, weights)
    with pytest.raises(ModelError, match=r"does not fit .*layer\.7"):
        read_checkpoint(tmp_path)
    write_json(config, json.loads(config.read_text()) | {"base_model_name_or_path": "/gone/base"})
    with pytest.raises(ModelError, match=r"base_model_name_or_path .* no folder at /gone/base"):
        read_checkpoint(tmp_path)
