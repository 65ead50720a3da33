"""Chooses the device by trying it: ONNX Runtime lists CUDA even where there is no GPU."""

import logging
from dataclasses import replace
from importlib import metadata

import numpy as np
import onnxruntime

from orderguard.errors import ModelError
from orderguard.runtime.devices import Device
from orderguard.runtime.sessions import one_operator

log = logging.getLogger(__name__)


def choose_device(choice: str, threads: int | None = None) -> Device:
    """`choice` is auto, cpu, cuda or cuda:N."""
    _refuse_two_runtimes()
    cpu = Device(threads=threads) if threads else Device()
    if choice == "cpu":
        return cpu
    gpu = replace(cpu, kind="cuda", index=int(choice.partition(":")[2] or 0), optional=choice == "auto")
    installed = gpu.provider in onnxruntime.get_available_providers()
    try:
        if not installed:
            raise ModelError("onnxruntime-gpu is not installed (`make gpu` installs it)")
        _multiply_on(gpu)
    except ModelError as error:
        if not gpu.optional:
            raise ModelError(f"cannot use --device {choice}: {error}") from error
        if installed:
            log.warning("using the CPU: %s", error)
        return cpu
    return gpu


def _multiply_on(gpu: Device) -> None:
    onnxruntime.preload_dlls()
    one_operator("MatMul", ["x", "x"], gpu).run({"x": np.ones((2, 2), np.float32)}, ["y"])


def _refuse_two_runtimes() -> None:
    if all(any(metadata.distributions(name=name)) for name in ("onnxruntime", "onnxruntime-gpu")):
        raise ModelError(
            "onnxruntime and onnxruntime-gpu are both installed and overwrite each other: "
            "uninstall both, then install one"
        )
