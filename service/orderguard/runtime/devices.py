"""The machine: its devices, cores and memory."""

import ctypes
import math
import os
import platform
import re
import sys
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from orderguard.errors import ModelError


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            return min(cores, math.ceil(quota / period))
    return cores


def cpu_name() -> str:
    with suppress(OSError):
        info = Path("/proc/cpuinfo").read_text()
        if name := re.search(r"^model name\s*:\s*(.+)", info, re.MULTILINE):
            return name[1] + (" (VNNI)" if "_vnni" in info else "")
    return platform.processor() or platform.machine()


def release_free_memory() -> None:
    """Hands freed memory back to the system. glibc would keep it, against a container's limit."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class NoDeviceError(ModelError):
    """The machine lacks a device or its package, which `--device auto` takes in silence."""


@dataclass(frozen=True)
class Provider:
    """One of ONNX Runtime's execution providers."""

    name: str
    title: str
    options: Mapping[str, str] = field(default_factory=dict)
    lock: AbstractContextManager[object] = field(default_factory=nullcontext)
    """Held during every call into it."""


DeviceKind = Literal["cpu", "cuda", "webgpu"]
PROVIDERS: dict[DeviceKind, Provider] = {
    "cpu": Provider("CPUExecutionProvider", "the CPU"),
    "cuda": Provider("CUDAExecutionProvider", "CUDA", {"use_tf32": "0", "device_id": "{index}"}),
    # All of its sessions share one command encoder, and two threads in it crash the process.
    "webgpu": Provider("WebGpuExecutionProvider", "WebGPU", {"enableInt64": "1"}, threading.RLock()),
}


@dataclass(frozen=True)
class Device:
    kind: DeviceKind = "cpu"
    index: int = 0
    threads: int = field(default_factory=available_cores)
    optional: bool = False
    """Whether a model that cannot run here may use the CPU instead, as under `--device auto`."""
    lends_cores: bool = False
    """Whether the kernels are lent the idle cores, so that a graph which they run needs no threads."""

    @property
    def provider(self) -> str:
        return PROVIDERS[self.kind].name

    @property
    def is_gpu(self) -> bool:
        return self.kind != "cpu"
