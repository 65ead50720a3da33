"""The WebGPU provider, on a software adapter."""

import pytest

from orderguard.errors import ModelError
from orderguard.inference.loading import open_model
from orderguard.runtime.sessions import choose_device
from orderguard.settings import SOFTWARE_GPU
from tests.export.test_translators import written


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


def test_searches_write_what_they_write_on_a_cpu(webgpu, built):
    on_gpu, on_cpu = (open_model(built("marian"), device=device) for device in (webgpu, None))
    for beam_size in (1, 4):
        assert [each.ids for each in written(on_gpu, beam_size)] == [
            each.ids for each in written(on_cpu, beam_size)
        ]
