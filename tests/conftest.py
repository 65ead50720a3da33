import functools
import os

import pytest
from filelock import FileLock

import orderguard.runtime  # noqa: F401  (sets ONNX Runtime's environment before anything imports it)
from orderguard.errors import ModelError
from orderguard.runtime.cuda import choose_device
from orderguard.runtime.hub import download

# Test processes share the cores, and torch's idle threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")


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
def made_once(tmp_path_factory):
    """`made_once(name, make)` is a folder that `make(folder)` fills, in whichever test process asks first."""
    own = tmp_path_factory.getbasetemp()
    root = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "shared"

    def folder_of(name, make):
        folder = root / name
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                make(folder)
        return folder

    return folder_of


@pytest.fixture(scope="session")
def checkpoint(made_once):
    """A tiny checkpoint of a family."""
    from tests.support.checkpoints import make_checkpoint

    return lambda family: made_once(f"checkpoints/{family}", functools.partial(make_checkpoint, family))


@pytest.fixture(scope="session")
def built(checkpoint, made_once):
    """The built folder of a tiny checkpoint. Copy it before you change it."""
    from orderguard_models.export import export
    from orderguard_models.readers import read_checkpoint

    def build(family, precision="fp32"):
        def make(folder):
            source = read_checkpoint(checkpoint(family))
            export(source, folder, precision=precision, device=choose_device("cpu", threads=1))

        return made_once(f"{precision}/{family}", make)

    return build


@pytest.fixture(scope="session")
def specimens(tmp_path_factory):
    """Tiny healthy models as checkpoints, built folders and Optimum exports."""
    from tests.support.specimens import Specimens

    return Specimens(tmp_path_factory.mktemp("specimens"))
