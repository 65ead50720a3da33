"""Compiles the fused kernels into the wheel. pip fetches the compiler, so the user needs none."""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

KERNELS = "service/orderguard/runtime/kernels"
LEVELS = ("x86_64_v3", "x86_64_v4", "x86_64_v4+avx512vnni")
HEADERS = "third_party/onnxruntime"
FLAGS = "-target x86_64-linux-gnu.2.27 -O3 -std=c17 -Wall -fno-math-errno -fvisibility=hidden -s"
# Sessions share one set of operators, so the library is never unloaded.
LINKING = "-shared -fPIC -pthread -Wl,-z,nodelete"


class KernelsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not find_spec("ziglang"):  # pyproject.toml asks for it only where the kernels run.
            return
        folder = Path(self.root, KERNELS)
        with tempfile.TemporaryDirectory() as cache:
            for level in LEVELS:
                compiler = [sys.executable, "-m", "ziglang", "cc", *FLAGS.split(), *LINKING.split()]
                compiler += ["-isystem", str(Path(self.root, HEADERS))]
                subprocess.run(
                    [*compiler, f"-mcpu={level}", *sorted(folder.glob("*.c")), "-o", folder / f"{level}.so"],
                    env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache},
                    check=True,
                )
        build_data["artifacts"] += [f"{KERNELS}/{level}.so" for level in LEVELS]
        build_data |= {"pure_python": False, "tag": "py3-none-linux_x86_64"}
