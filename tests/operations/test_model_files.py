"""A model folder is data: it runs no code, reads nothing outside itself, and is whole or no model."""

import json
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest
import torch
from onnx import TensorProto, helper

from orderguard.errors import ModelError
from orderguard.inference.loading import open_model
from orderguard_models.readers import read_checkpoint
from tests.support.server import COMMAND, wait_for


@pytest.fixture
def folder(releases, tmp_path, monkeypatch):
    """Good weights lie beside it and in the working directory, where a graph must not find them."""
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for place in (tmp_path, tmp_path / "elsewhere"):
        shutil.copy(releases["first"] / "weights.bin", place / "outside.bin")
    return shutil.copytree(releases["first"], tmp_path / "sorter")


def outside(folder, location):
    return str(folder.parent / "outside.bin") if location == "absolute" else location


@pytest.mark.parametrize("location", ["../outside.bin", "absolute"])
def test_a_manifest_cannot_name_a_file_outside_its_folder(folder, location):
    manifest = json.loads((folder / "orderguard.json").read_text())
    manifest["hashes"][outside(folder, location)] = "0" * 64
    (folder / "orderguard.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match="outside the folder"):
        open_model(folder)


@pytest.mark.parametrize("kind", ["built", "foreign"])
@pytest.mark.parametrize("location", ["../outside.bin", "absolute", "outside.bin"])
def test_a_graph_cannot_take_weights_from_outside_its_folder(folder, checkpoint, kind, location):
    path = folder / "classifier.fused.onnx"
    graph = onnx.load(path, load_external_data=False)
    entries = [entry for tensor in graph.graph.initializer for entry in tensor.external_data]
    next(entry for entry in entries if entry.key == "location").value = outside(folder, location)
    if kind == "foreign":
        for own in (folder / "orderguard.json", *folder.glob("*.onnx")):
            own.unlink()
        shutil.copy(checkpoint("bert") / "config.json", folder)
        path = folder / "model.onnx"
    path.write_bytes(graph.SerializeToString())
    with pytest.raises(ModelError, match=r"outside|load the graph"):
        open_model(folder)


def test_nor_can_a_branch_of_a_built_graph(folder):
    """ONNX Runtime takes only the outer graph's weights from memory, and looks for the others on disk."""
    stolen = TensorProto(
        name="stolen", data_type=TensorProto.FLOAT, dims=[4], data_location=TensorProto.EXTERNAL
    )
    stolen.external_data.add(key="location", value="outside.bin")
    stolen.external_data.add(key="length", value="16")
    inner, outer = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [4]) for name in ("inner", "outer")
    )
    branch = helper.make_graph(
        [helper.make_node("Identity", ["stolen"], ["inner"])], "branch", [], [inner], [stolen]
    )
    path = folder / "classifier.fused.onnx"
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer.append(helper.make_tensor("always", TensorProto.BOOL, [], [True]))
    model.graph.node.append(
        helper.make_node("If", ["always"], ["outer"], then_branch=branch, else_branch=branch)
    )
    model.graph.output.append(outer)
    path.write_bytes(model.SerializeToString())
    with pytest.raises(ModelError, match="load the graph"):
        open_model(folder)


class TouchesAFile:
    def __init__(self, path):
        self._path = path

    def __reduce__(self):
        return Path.touch, (self._path,)


def test_a_checkpoint_runs_none_of_its_code(checkpoint, tmp_path):
    folder, marker = shutil.copytree(checkpoint("bert"), tmp_path / "bert"), tmp_path / "ran"
    (folder / "model.safetensors").unlink()
    torch.save({"weight": TouchesAFile(marker)}, folder / "pytorch_model.bin")
    (folder / "custom.py").write_text(f"open({str(marker)!r}, 'w')\nclass Network: ...\n")
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = dict.fromkeys(["AutoConfig", "AutoModelForSequenceClassification"], "custom.Network")
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="auto_map"):
        read_checkpoint(folder)
    shutil.copy(checkpoint("bert") / "config.json", folder)
    with pytest.raises(ModelError, match=r"(?i)weights.only|pickle"):
        read_checkpoint(folder)
    assert not marker.exists()


def test_kill_9_during_an_export_leaves_nothing_that_loads(checkpoint, tmp_path):
    """Killed at the worst moment: every file but the manifest is written, and the audit is running."""
    arguments = ["export", checkpoint("bert"), "--out", tmp_path / "sorter", "--precision", "fp32"]
    with subprocess.Popen([*COMMAND, *arguments, "--threads", "1"]) as export:
        try:
            wait_for(lambda: any(tmp_path.glob(".*/reference.json")) or export.poll() is not None, 600, 0.01)
        finally:
            export.kill()
    (left,) = [path for path in tmp_path.iterdir() if any(path.glob("*.onnx"))]
    assert not (tmp_path / "sorter").exists()
    with pytest.raises(ModelError):
        open_model(left)
