import pytest


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """A tiny classifier's `first`, `second` and `blind` releases. Copy one before you change it."""
    from tests.support.releases import make_releases

    return make_releases("bert", tmp_path_factory.mktemp("releases"))
