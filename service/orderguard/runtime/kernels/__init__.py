"""Fused kernels in C: for the functions and products of a built int8 graph, and for ranking a beam's logits.

They are compiled as the package is built, for Linux on x86-64. Elsewhere, ONNX Runtime runs each function's
body, and numpy ranks.
"""

import ctypes
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from orderguard.types import Floats, Integers

DOMAIN = "orderguard"
AVX2 = {"avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"}
AVX512 = AVX2 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
VNNI = "x86_64_v4+avx512vnni"
LEVELS = {VNNI: AVX512 | {"avx512_vnni"}, "x86_64_v4": AVX512, "x86_64_v3": AVX2}
"""The CPU flags that each build needs, with the fastest build first."""


@cache
def libraries() -> list[Path]:
    """The builds that this CPU can run, fastest first."""
    built = [path for level in LEVELS if (path := Path(__file__).with_name(f"{level}.so")).exists()]
    return [path for path in built if LEVELS[path.stem] <= _cpu_flags()]


def has_linear() -> bool:
    """Whether int8 products should run in our kernel. With AMX, ONNX Runtime has faster instructions."""
    return any(path.stem == VNNI for path in libraries()[:1]) and "amx_int8" not in _cpu_flags()


@cache
def _cpu_flags() -> set[str]:
    listed = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return set(listed[1].split()) if listed else set()


def rank_rows(logits: Floats, count: int) -> tuple[Integers, Floats, Floats]:
    """Each row's `count` best tokens and their logits, best first, and the log-sum-exp of all its logits."""
    logits = np.ascontiguousarray(logits, np.float32)
    rows, vocabulary = logits.shape
    shape = rows, min(count, vocabulary)
    ids, best, totals = np.empty(shape, np.int64), np.empty(shape, np.float32), np.empty(rows, np.float32)
    _rank_rows(libraries()[0])(
        logits.ctypes, rows, vocabulary, shape[1], ids.ctypes, best.ctypes, totals.ctypes
    )
    return ids, best, totals


@cache
def _rank_rows(library: Path) -> Any:
    function = ctypes.CDLL(str(library)).rank_rows
    function.argtypes = ctypes.c_void_p, *[ctypes.c_int64] * 3, *[ctypes.c_void_p] * 3
    function.restype = None
    return function
