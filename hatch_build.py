"""Compiles the fused kernels into the wheel. pip fetches the compiler, so the user needs none."""

import os
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

KERNELS = "service/orderguard/runtime/kernels"
X86_64 = {level: level for level in ("x86_64_v3", "x86_64_v4", "x86_64_v4+avx512vnni")}
PLATFORMS = {
    "linux-x86_64": ("linux_x86_64", "x86_64-linux-gnu.2.27", X86_64),
    "linux-aarch64": ("linux_aarch64", "aarch64-linux-gnu.2.27", {"arm64": "baseline"}),
    "macosx": ("macosx_13_0_arm64", "aarch64-macos.13.0", {"arm64": "baseline"}),
}
"""The wheel's tag, the compiler's target, and the CPU of each build."""
HEADERS = "third_party/onnxruntime"
FLAGS = "-O3 -std=c17 -Wall -fno-math-errno -fvisibility=hidden -s -shared -fPIC -pthread"
FLAGS += " -mprefer-vector-width=512"  # Otherwise clang uses half of each AVX-512 register.


class KernelsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        wanted = os.environ.get("KERNELS_PLATFORM") or sysconfig.get_platform()  # It may cross-compile.
        platform = next(filter(wanted.startswith, PLATFORMS), None)
        if not (platform and find_spec("ziglang")):  # pyproject.toml asks for it only where the kernels run.
            return
        tag, target, builds = PLATFORMS[platform]
        folder = Path(self.root, KERNELS)
        compiler = [sys.executable, "-m", "ziglang", "cc", "-target", target, *FLAGS.split()]
        compiler += ["-isystem", str(Path(self.root, HEADERS))]
        cache = str(Path(self.root, "build", "zig"))  # Each extra installs the package again.
        for level, cpu in builds.items():
            subprocess.run(
                [*compiler, f"-mcpu={cpu}", *sorted(folder.glob("*.c")), "-o", folder / f"{level}.so"],
                env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache},
                check=True,
            )
        build_data["artifacts"] += [f"{KERNELS}/{level}.so" for level in builds]
        build_data |= {"pure_python": False, "tag": f"py3-none-{tag}"}
