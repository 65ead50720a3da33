"""Healthy tiny models of every family: as checkpoints, as built folders and as other people's exports."""

import json
import os
import shutil
import subprocess
import warnings
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import torch
from torch import nn

from orderguard.inference.loading import open_model
from orderguard.runtime.devices import Device
from orderguard.runtime.hub import download
from orderguard.runtime.profile import Direction
from orderguard_models.export import export
from orderguard_models.export.recording import record
from orderguard_models.networks import END, PAD, START, Classifier, Shape
from orderguard_models.networks.positions import AddedPositions
from orderguard_models.networks.saved import Config, Saved
from orderguard_models.readers import read_checkpoint
from orderguard_models.training.vocabulary import learn_tokenizer
from tests.support.checkpoints import MAX_LENGTH, MULTILINGUAL, make_checkpoint, sentences
from tests.support.folders import made

OPTIMUM = Path(__file__).parents[2] / ".venv-optimum" / "bin" / "python"
HUGGING_FACE = ("bert", "roberta", "deberta-v2", "modernbert", "t5", "marian", "bert+embedder", "bert+tagger")
OWN = {"own-learned": "translation", "own-rotary": "translation", "own-sinusoidal": "classification"}
HUB = {
    "bert": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "roberta": "cross-encoder/nli-MiniLM2-L6-H768",
    "t5": "google-t5/t5-small",
}


def export_with_optimum(checkpoints, out):
    script = Path(__file__).with_name("optimum_script.py")
    run = subprocess.run(
        [OPTIMUM, script, out, *checkpoints],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    assert run.returncode == 0, run.stderr


class Specimens:
    """Each folder is made on first use. Copy it before you change it."""

    def __init__(self, root):
        self._root = Path(root)
        self.reference = cache(self._record)

    def checkpoint(self, family):
        make = _make_own if family in OWN else make_checkpoint
        return made(self._root / "checkpoints" / family, partial(make, family))

    def built(self, family, precision="fp32"):
        def build(folder):
            export(
                read_checkpoint(self.checkpoint(family)),
                folder,
                precision=precision,
                device=Device(threads=1),
            )

        return made(self._root / precision / family, build)

    def foreign(self, family):
        if family in OWN:
            return made(self._root / "foreign" / family, partial(_export_own, self.checkpoint(family)))
        # All at once, since Optimum is slow to start.
        name, families = (
            ("optimum-multilingual", MULTILINGUAL) if family in MULTILINGUAL else ("optimum", HUGGING_FACE)
        )
        checkpoints = map(self.checkpoint, families)
        return made(self._root / name, partial(export_with_optimum, checkpoints)) / family

    def _record(self, family):
        return record(read_checkpoint(self.checkpoint(family)), open_model(self.foreign(family)))


class RealSpecimens(Specimens):
    """Trained models in place of the tiny ones."""

    def checkpoint(self, family):
        return download(HUB[family])

    def foreign(self, family):
        checkpoint = self.checkpoint(family)
        return (
            made(self._root / "real" / family, partial(export_with_optimum, [checkpoint])) / checkpoint.name
        )


def _make_own(family, folder):
    tokenizer = learn_tokenizer(sentences(400), 400)
    shape = Shape(
        positions=family.removeprefix("own-"),
        width=32,
        layers=2,
        feedforward=64,
        vocabulary=tokenizer.get_vocab_size(),
        max_length=MAX_LENGTH,
    )
    if OWN[family] == "translation":
        config = Config(task="translation", shape=shape, directions=(Direction(source="en", target="xx"),))
    else:
        config = Config(task="classification", shape=shape, labels=("NEGATIVE", "POSITIVE"))
    torch.manual_seed(0)
    folder.mkdir(parents=True)
    Saved(config, config.network(), tokenizer.to_str().encode(), None).write(folder)


class _LookedUp(nn.Module):
    """The same table, read by position numbers, which a fault can then change."""

    def __init__(self, table):
        super().__init__()
        self.position_table = nn.Embedding.from_pretrained(table.detach().clone())

    def forward(self, tokens):
        return tokens + self.position_table(torch.arange(tokens.shape[1]))


class _Part(nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, ids, mask, memory=None):
        network, real = self.network, mask.bool()
        if memory is not None:
            return network.decoder(network.tokens(ids), memory, real) @ network.tokens.weight.T
        states = network.encoder(network.tokens(ids), real)
        if isinstance(network, Classifier):
            return network.output((states * real[..., None]).sum(1) / real.sum(1, keepdim=True))
        return states


def _export_own(checkpoint, folder):
    """With torch's older exporter, into Optimum's layout. The decoder has no cache."""
    saved = Saved.read(checkpoint)
    for stack in saved.network.children():
        if isinstance(getattr(stack, "positions", None), AddedPositions):
            stack.positions = _LookedUp(stack.positions.table)
    translates = saved.config.task == "translation"
    folder.mkdir(parents=True)
    shutil.copy(checkpoint / "tokenizer.json", folder)
    config = {"max_position_embeddings": MAX_LENGTH, "is_encoder_decoder": translates}
    config |= {"pad_token_id": PAD, "decoder_start_token_id": START, "eos_token_id": END}
    (folder / "config.json").write_text(json.dumps(config))

    torch.onnx.register_custom_op_symbolic(
        "aten::mT", lambda g, x: g.op("Transpose", x, perm_i=[0, 1, 3, 2]), 9
    )
    ids = torch.ones(2, 5, dtype=torch.long)
    source = {"input_ids": ids, "attention_mask": ids.clone()}
    target = {"input_ids": ids[:, :3], "encoder_attention_mask": ids.clone()}
    target["encoder_hidden_states"] = torch.zeros(2, 5, saved.config.shape.width)
    graphs = {"encoder_model": source, "decoder_model": target} if translates else {"model": source}
    for name, inputs in graphs.items():
        # This exporter records the result of `unflatten` with the example's shape.
        split = patch.object(torch.Tensor, "unflatten", lambda x, _, sizes: x.reshape(*x.shape[:-1], *sizes))
        with split, warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Part(saved.network).eval(),
                tuple(inputs.values()),
                folder / f"{name}.onnx",
                input_names=list(inputs),
                output_names=["last_hidden_state" if name == "encoder_model" else "logits"],
                dynamic_axes={key: {0: "rows", 1: f"{key}_tokens"} for key in inputs},
                dynamo=False,
            )
