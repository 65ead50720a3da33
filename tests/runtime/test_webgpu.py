"""The WebGPU provider, on a software adapter."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

from orderguard.errors import ModelError
from orderguard.inference.loading import load_model, open_model
from orderguard.inference.replay import distances
from orderguard.inference.tasks import answer
from orderguard.inference.translation import TranslateRequest
from orderguard.runtime.sessions import choose_device
from orderguard.runtime.sources import Source
from orderguard.settings import SOFTWARE_GPU, ModelOptions
from tests.export.test_translators import written
from tests.support import surgery
from tests.support.matrix import cases

FAULTS = [
    "batch axis: built fp32 bert encoder",
    "clamped: built int8 bert encoder",
    "mask dropped: built fp32 bert encoder",
    "table regenerated: built fp32 bert encoder",
    "wrapped: foreign fp32 own-sinusoidal encoder",
    "one offset for all rows: built fp32 marian decoder",
]


def test_a_software_adapter_needs_both_the_flag_and_the_variable(webgpu, monkeypatch):
    assert choose_device("webgpu:0").provider == "WebGpuExecutionProvider"
    assert choose_device("auto").kind != "webgpu"
    monkeypatch.delenv(SOFTWARE_GPU)
    with pytest.raises(ModelError, match=f"cannot use --device webgpu: .* set {SOFTWARE_GPU}=1"):
        choose_device("webgpu")


def test_a_named_adapter_that_is_not_there_is_an_error(webgpu, monkeypatch):
    with pytest.raises(ModelError, match="cannot use --device webgpu:1"):
        choose_device("webgpu:1")
    monkeypatch.setenv("VK_ICD_FILENAMES", "none.json")
    with pytest.raises(ModelError, match="Vulkan finds no adapter"):
        choose_device("webgpu")


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_matrix_products_and_attention_are_on_the_device(webgpu, built, precision):
    assert set(open_model(built("t5", precision), device=webgpu).traits.nodes_on_cpu) == {"Shape"}


def test_a_graph_whose_products_would_stay_on_the_cpu_is_refused(webgpu, specimens, tmp_path):
    surgery.quantise(surgery.copy_export(specimens.foreign("own-sinusoidal"), tmp_path / "stock"))
    with pytest.raises(ModelError, match=r"WebGPU cannot run this graph's \w*MatMul"):
        open_model(tmp_path / "stock", device=webgpu)


@pytest.mark.parametrize("family", ["bert", "mpnet", "t5"])
def test_an_int8_folder_runs_on_a_gpu_with_no_more_weights(webgpu, built, family):
    def offsets(pattern):
        graphs = [onnx.load(path, load_external_data=False).graph for path in folder.glob(pattern)]
        tensors = [each for graph in graphs for each in graph.initializer if each.data_type == each.INT8]
        return {entry.value for each in tensors for entry in each.external_data if entry.key == "offset"}

    folder = built(family, "int8")
    assert set() < offsets("*portable.onnx") <= offsets("*.fused.onnx") | offsets("*.traced.onnx")
    model = open_model(folder, device=webgpu)
    assert 0 < np.mean(distances(model, model.reference.answers[:4])) < 0.08


def test_the_bundled_translator_needs_no_export(webgpu, tmp_path):
    model = load_model("en-es", Source("en-es"), ModelOptions(), webgpu, tmp_path)
    assert (model.provider, model.precision) == (webgpu.provider, "int8")
    [translation] = answer(model, TranslateRequest(texts=["The dog is big."]))
    assert translation.text == "El perro es grande."


def test_a_foreign_translator_writes_what_it_writes_on_a_cpu(webgpu, specimens):
    on_gpu, on_cpu = (open_model(specimens.foreign("marian"), device=device) for device in (webgpu, None))
    assert [each.ids for each in written(on_gpu, 2)] == [each.ids for each in written(on_cpu, 2)]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gets_its_own_diagnosis(webgpu, specimens, tmp_path, name):
    case = next(case for case in cases(longest=24) if str(case).startswith(name))
    model = case.open(specimens, tmp_path / "model", webgpu)
    report = case.audit(specimens, replace(model, profile=model.profile.limited_to(32)))
    assert (report.verdict, report.host.provider) == ("fail", webgpu.provider)
    assert report.diagnosis.startswith(case.expected)
