"""A swap that would break what callers rely on needs `accept_changes`."""

import json
import shutil
from dataclasses import replace

import pytest

from orderguard.inference.loading import open_model
from orderguard.runtime.profile import Direction
from orderguard.serving.changes import breaking_changes
from orderguard.serving.reconfiguring import reconfigure
from orderguard.settings import load_settings
from tests.support.releases import point
from tests.support.server import serve


@pytest.fixture(scope="module")
def embedder(built):
    return changed(open_model(built("bert+embedder")), pooling={"prompts": {"query": "query: "}})


def changed(model, **changes):
    """A table of changes is for a part of the profile."""
    for name, value in changes.items():
        if isinstance(value, dict):
            changes[name] = getattr(model.profile, name).model_copy(update=value)
    return replace(model, profile=model.profile.model_copy(update=changes))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"max_length": 16}, "the limit fell"),
        ({"pooling": {"modes": ("max",)}}, "the vectors moved"),
        ({"pooling": {"default_prompt": "the dog saw a cat: "}}, "the vectors moved"),
        ({"pooling": {"prompts": {"query": "the dog saw a cat: "}}}, "for the prompt query moved"),
        ({"pooling": {"prompts": {}}}, "no longer has the prompts query"),
        ({"pooling": {"dimensions": 4}}, "width changed"),
    ],
)
def test_an_embedder_s_change_is_named(embedder, changes, named):
    (change,) = breaking_changes(embedder, changed(embedder, **changes))
    assert named in change


def test_vectors_of_another_length_have_moved(embedder):
    other = changed(embedder, pooling={"normalize": not embedder.profile.pooling.normalize})
    assert "moved" in next(breaking_changes(embedder, other))


def test_a_higher_limit_and_a_new_prompt_break_nothing(embedder):
    assert not list(breaking_changes(changed(embedder, max_length=16, pooling={"prompts": {}}), embedder))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"directions": (Direction(source="en", target="de"),)}, "no longer translates en to fr"),
        ({"generation": {"max_tokens": 4}}, "limit on a translation fell"),
    ],
)
def test_a_translator_s_change_is_named(built, changes, named):
    directions = tuple(Direction(source="en", target=target) for target in ("de", "fr"))
    translator = changed(open_model(built("t5")), directions=directions)
    (change,) = breaking_changes(translator, changed(translator, **changes))
    assert named in change


def test_an_embedder_whose_vectors_moved_is_swapped_only_if_that_is_meant(built, tmp_path):
    def reload(**body):
        return server.post("/v1/models/a/reload", json=body)

    first, other = built("bert+embedder"), built("roberta+embedder")
    with serve({"a": point(tmp_path / "a", first)}, audit_interval=0) as server:
        assert reload().json()["changes"] == []
        point(tmp_path / "a", other)
        refused = reload()
        assert refused.status_code == 409
        assert all(words in refused.json()["detail"] for words in ("vectors moved", "accept_changes"))
        assert any("vectors moved" in change for change in reload(accept_changes=True).json()["changes"])
        point(tmp_path / "a", first)
        assert reload().status_code == 409  # Callers may have stored the other's vectors by now.


def test_new_files_or_settings_cannot_lower_the_limit_unasked(releases, tmp_path, caplog):
    def hang_up(**settings):
        reconfigure(server.service, lambda: load_settings([f"a={folder}"], environment={}, **settings))
        return server.get("/v1/models").json()["models"][0]["max_length"]

    folder = shutil.copytree(releases["first"], tmp_path / "a")
    with serve({"a": folder}, audit_interval=0) as server:
        assert hang_up(max_length=64) == 96
        assert "from 96 to 64 tokens. If that is meant, restart" in caplog.text
        manifest = json.loads((folder / "orderguard.json").read_text())
        manifest["profile"]["max_length"] = 80
        (folder / "orderguard.json").write_text(json.dumps(manifest))
        assert hang_up() == 96
        assert server.post("/v1/models/a/reload", json={"accept_changes": True}).status_code == 200
        assert hang_up() == 80
