import pytest


@pytest.fixture(scope="session")
def releases(made_once):
    """A tiny classifier's `first`, `second` and `blind` releases. Copy one before you change it."""
    from tests.support.releases import EDITS, make_releases

    folder = made_once("releases", lambda folder: make_releases("bert", folder))
    return {name: folder / name for name in EDITS}
