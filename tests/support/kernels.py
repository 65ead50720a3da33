"""The builds of the fused kernels that this CPU runs."""

import os
from pathlib import Path

import numpy as np
import pytest

from orderguard.runtime import kernels

BUILDS = kernels.libraries()
if sanitized := os.environ.get("ORDERGUARD_TEST_KERNELS"):  # See `make test-sanitized`.
    BUILDS = [Path(sanitized, build.name) for build in BUILDS]

each_build = pytest.mark.parametrize("build", BUILDS, ids=lambda path: path.stem)
with_linear = pytest.mark.parametrize(
    "build", [path for path in BUILDS if path.stem != kernels.ARM64], ids=lambda path: path.stem
)
with_and_without = pytest.mark.parametrize(
    "build", [*BUILDS, None], ids=lambda path: path.stem if path else "none"
)


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)
