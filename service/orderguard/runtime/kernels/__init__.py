"""Fused kernels in C: for the functions and products of a built int8 graph, and for ranking a beam's logits.

They are compiled as the package is built, for the platforms in hatch_build.py. Without them, ONNX Runtime
runs each function's body, and numpy ranks.
"""

import ctypes
import platform
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from orderguard.types import Floats, Integers

DOMAIN = "orderguard"
AVX2 = {"avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"}
AVX512 = AVX2 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
VNNI, ARM64 = "x86_64_v4+avx512vnni", "arm64"
LEVELS = {VNNI: AVX512 | {"avx512_vnni"}, "x86_64_v4": AVX512, "x86_64_v3": AVX2}
"""The CPU flags that each x86 build needs, with the fastest build first."""


@cache
def libraries() -> list[Path]:
    """The builds that this CPU can run, fastest first."""
    levels = [ARM64] if platform.machine() in ("aarch64", "arm64") else list(LEVELS)
    built = [path for level in levels if (path := Path(__file__).with_name(f"{level}.so")).exists()]
    return [path for path in built if path.stem == ARM64 or LEVELS[path.stem] <= _cpu_flags()]


def has_linear() -> bool:
    """Whether int8 products should run in our kernel.

    ONNX Runtime has faster instructions for AMX, for AVX-VNNI without AVX-512, and for arm64.
    """
    level = libraries()[0].stem if libraries() else None
    return level not in (None, ARM64) and ("amx_int8" if level == VNNI else "avx_vnni") not in _cpu_flags()


def lend_cores(count: int) -> None:
    """Lets the kernels start this many threads. Where the products are ONNX Runtime's, they use its own."""
    if has_linear():
        # PyDLL keeps the GIL, which takes far longer to get back than this call does.
        _load(libraries()[0], ctypes.PyDLL).set_spare_cores(count)


def rank_rows(logits: Floats, count: int) -> tuple[Integers, Floats, Floats]:
    """Each row's `count` best tokens and their logits, best first, and the log-sum-exp of all its logits."""
    logits = np.ascontiguousarray(logits, np.float32)
    rows, vocabulary = logits.shape
    shape = rows, min(count, vocabulary)
    ids, best, totals = np.empty(shape, np.int64), np.empty(shape, np.float32), np.empty(rows, np.float32)
    _load(libraries()[0]).rank_rows(
        logits.ctypes, rows, vocabulary, shape[1], ids.ctypes, best.ctypes, totals.ctypes
    )
    return ids, best, totals


def register(options: Any) -> None:
    """Adds the kernels, if there are any, to a session's options."""
    for library in libraries()[:1]:
        _load(library)
        options.register_custom_ops_library(str(library))


@cache
def _cpu_flags() -> set[str]:
    listed = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return set(listed[1].split()) if listed else set()


@cache
def _load(path: Path, kind: type[ctypes.CDLL] = ctypes.CDLL) -> ctypes.CDLL:
    """Sessions share the library's operators and threads, so this also keeps it from being unloaded."""
    library = kind(str(path))
    library.rank_rows.argtypes = ctypes.c_void_p, *[ctypes.c_int64] * 3, *[ctypes.c_void_p] * 3
    return library
