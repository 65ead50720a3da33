"""ONNX Runtime's WebGPU plug-in, and whether the adapter that it would take is a real GPU."""

import ctypes
import os
import sys
from functools import cache
from importlib import util
from typing import Any

import onnxruntime

from orderguard.errors import ModelError, first_line
from orderguard.runtime.devices import NoDeviceError
from orderguard.settings import SOFTWARE_GPU

# From vulkan_core.h.
INSTANCE_CREATE_INFO = 1
DEVICE_TYPE_CPU = 4
DEVICE_TYPE_FIELD = 4


def require_adapter(index: int, *, named: bool) -> None:
    """Raises unless WebGPU has a GPU, or the device was `named` and a software adapter is allowed."""
    if not util.find_spec("onnxruntime_ep_webgpu"):
        raise NoDeviceError("the webgpu extra is not installed (`make webgpu` installs it)")
    if index:
        raise NoDeviceError("ONNX Runtime's WebGPU plug-in takes the fastest adapter, and no other")
    adapters = _vulkan_adapters() if sys.platform == "linux" else [_is_gpu(plugin_device())]
    if not adapters:
        raise NoDeviceError("Vulkan finds no adapter: install libvulkan1 and the GPU's Vulkan driver")
    if not (any(adapters) or (named and os.environ.get(SOFTWARE_GPU) == "1")):
        raise NoDeviceError(f"its only adapter is software, which is slow: set {SOFTWARE_GPU}=1 to allow it")


@cache
def plugin_device() -> Any:
    """The plug-in's entry among ONNX Runtime's devices. The first call registers it."""
    import onnxruntime_ep_webgpu as plugin

    # Without this it offers nothing where ONNX Runtime sees no card in /sys, as in some containers.
    os.environ["ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"] = "1"
    onnxruntime.set_default_logger_severity(3)  # It warns about that variable.
    try:
        onnxruntime.register_execution_provider_library("webgpu", plugin.get_library_path())
        return next(each for each in onnxruntime.get_ep_devices() if each.ep_name == plugin.get_ep_name())
    except Exception as error:  # ONNX Runtime's exception classes share no other base.
        raise ModelError(f"ONNX Runtime cannot load its WebGPU plug-in: {first_line(error)}") from error


def _is_gpu(entry: Any) -> bool:
    return bool(entry.device.type == onnxruntime.OrtHardwareDeviceType.GPU)


def _vulkan_adapters() -> list[bool]:
    """For each Vulkan adapter, whether it is a GPU.

    ONNX Runtime counts any display chip as one, though the plug-in may then run on Mesa's software driver.
    """
    try:
        vulkan = ctypes.CDLL("libvulkan.so.1")
    except OSError:
        return []
    instance, count = ctypes.c_void_p(), ctypes.c_uint32(64)
    if vulkan.vkCreateInstance((ctypes.c_uint32 * 16)(INSTANCE_CREATE_INFO), None, ctypes.byref(instance)):
        return []
    handles, properties, found = (ctypes.c_void_p * count.value)(), (ctypes.c_uint32 * 256)(), []
    if vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), handles) >= 0:
        for handle in handles[: count.value]:
            vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(handle), properties)
            found.append(properties[DEVICE_TYPE_FIELD] != DEVICE_TYPE_CPU)
    vulkan.vkDestroyInstance(instance, None)
    return found
