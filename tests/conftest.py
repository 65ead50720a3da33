import functools
import os

import pytest

import orderguard.runtime  # noqa: F401  (sets ONNX Runtime's environment before anything imports it)


@pytest.fixture(scope="session")
def hub():
    """Downloads a checkpoint by its id. Offline the test skips; in CI it fails."""
    from orderguard.errors import ModelError
    from orderguard.runtime.hub import download

    def fetch(model_id):
        try:
            return download(model_id)
        except ModelError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return functools.cache(fetch)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A tiny checkpoint of a family, made once."""
    from tests.support.checkpoints import make_checkpoint

    return functools.cache(lambda family: make_checkpoint(family, tmp_path_factory.mktemp(family) / family))


@pytest.fixture(scope="session")
def built(checkpoint, tmp_path_factory):
    """The built folder of a tiny checkpoint, made once. Copy it before you change it."""
    from orderguard_models.export import export
    from orderguard_models.readers import read_checkpoint

    def build(family, precision="fp32"):
        folder = tmp_path_factory.mktemp("built") / family
        export(read_checkpoint(checkpoint(family)), folder, precision=precision)
        return folder

    return functools.cache(build)


@pytest.fixture(scope="session")
def specimens(tmp_path_factory):
    """Tiny healthy models as checkpoints, built folders and Optimum exports."""
    from tests.support.specimens import Specimens

    return Specimens(tmp_path_factory.mktemp("specimens"))
