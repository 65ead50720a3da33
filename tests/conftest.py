import functools
import logging
import os
from pathlib import Path

import pytest

import orderguard.runtime  # noqa: F401  (sets ONNX Runtime's environment before anything imports it)
from orderguard.errors import ModelError
from orderguard.runtime.hub import download
from orderguard.runtime.sessions import choose_device
from tests.support.folders import made

# Test processes share the cores, and torch's idle threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SLOW_TESTS = (
    *(
        "api/test_files",
        "api/test_page",
        "audit/remote/",
        "audit/test_",
        "cli/test_bench",
        "deploy/",
        "evaluation/test_evaluate",
    ),
    *(
        "export/",
        "operations/",
        "released/",
        "serving/test_watching",
        "testing/test_permutation",
        "training/",
    ),
    *("test_installation", "test_platforms"),
)
"""These start many processes, or train or export models of their own."""


@pytest.fixture(autouse=True)
def restored_logging():
    """A command that a test runs in this process sets logging up for itself."""
    yield
    for name in ("orderguard", "orderguard.requests"):
        logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def hub():
    """Downloads a checkpoint by its id. Offline the test skips; in CI it fails."""

    def fetch(model_id):
        try:
            return download(model_id)
        except ModelError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return functools.cache(fetch)


@pytest.fixture(scope="session", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    try:
        return choose_device(request.param, threads=1)
    except ModelError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def webgpu():
    """The WebGPU device on a software adapter. From then on, servers and commands may name it too."""
    from tests.support.tools import software_gpu

    os.environ.update(software_gpu())
    return choose_device("webgpu", threads=1)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder that all the test processes see. ORDERGUARD_TEST_MODELS names one that outlives the run."""
    if kept := os.environ.get("ORDERGUARD_TEST_MODELS"):
        return Path(kept)
    own = tmp_path_factory.getbasetemp()
    return (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "shared"


@pytest.fixture(scope="session")
def made_once(shared):
    return lambda name, make: made(shared / name, make)


@pytest.fixture(scope="session")
def specimens(shared):
    """Tiny healthy models as checkpoints, built folders and Optimum exports."""
    from tests.support.specimens import Specimens

    return Specimens(shared)


@pytest.fixture(scope="session")
def checkpoint(specimens):
    return specimens.checkpoint


@pytest.fixture(scope="session")
def built(specimens):
    return specimens.built


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and every test process must give a test the same name."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    """Marks the tests that take long or need a download, so that `make check` can leave them out."""
    for item in items:
        needs_a_model = {"shared", "hub"} & set(item.fixturenames) or item.get_closest_marker("hub")
        if needs_a_model or item.nodeid.removeprefix("tests/").startswith(SLOW_TESTS):
            item.add_marker(pytest.mark.slow)
