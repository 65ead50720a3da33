"""What an audit ran on: the same int8 file can answer differently on another processor."""

import platform
import re
from contextlib import suppress
from pathlib import Path

import onnxruntime

from orderguard.audit.report import Host
from orderguard.runtime.model import Model


def describe_host(model: Model) -> Host:
    return Host(
        provider=model.provider,
        precision=model.precision,
        cpu=cpu_name(),
        runtime_version=onnxruntime.__version__,
    )


def cpu_name() -> str:
    with suppress(OSError):
        info = Path("/proc/cpuinfo").read_text()
        if name := re.search(r"^model name\s*:\s*(.+)", info, re.MULTILINE):
            return name[1] + (" (VNNI)" if "_vnni" in info else "")
    return platform.processor() or platform.machine()
