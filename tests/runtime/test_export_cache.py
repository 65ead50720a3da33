"""The export cache. Copying a built folder stands for exporting, except where a server starts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import orderguard
import orderguard_models
from orderguard.runtime import export_cache
from orderguard.runtime.export_cache import cached_export
from tests.support.server import serve


@pytest.fixture
def fetch(built, tmp_path):
    """Gives the export of a release. `fetch.made` lists the folders that had to be written."""

    def export(folder):
        fetch.made.append(folder)
        os.utime(shutil.copytree(built("bert"), folder))

    def fetch(release="1", source="sorter", flags=()):
        if not (checkpoint := tmp_path / source / release).exists():
            checkpoint.mkdir(parents=True)
            (checkpoint / "model.safetensors").touch()
        return cached_export(
            tmp_path / "cache", source=source, checkpoint=checkpoint, flags=flags, export=export
        )

    fetch.made = []
    return fetch


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights.bin", flip_a_bit),
        ("weights.bin", Path.unlink),
        ("tokenizer.json", lambda path: os.truncate(path, 10)),
        ("orderguard.json", lambda path: os.truncate(path, 0)),
        ("orderguard.json", Path.unlink),
    ],
)
def test_a_damaged_export_is_made_again(fetch, name, damage):
    folder = fetch()
    whole = (folder / name).read_bytes()
    damage(folder / name)
    assert [fetch(), fetch()] == fetch.made == [folder, folder]
    assert (folder / name).read_bytes() == whole


def test_a_server_starts_on_a_damaged_export_and_outlives_its_eviction(checkpoint, built, tmp_path, caplog):
    source = checkpoint("bert")
    folder = cached_export(
        tmp_path,
        source=str(source),
        checkpoint=source,
        flags=["--precision", "fp32"],
        export=lambda folder: shutil.copytree(built("bert"), folder),
    )
    os.truncate(folder / "weights.bin", 100)
    with serve({"bert": source}, cache_dir=tmp_path, precision="fp32") as server:
        assert server.get("/health").json()["models"][0]["checks"]["integrity"] == "pass"
        shutil.rmtree(folder)
        assert server.service.find("bert").request("manual").result().verdict != "fail"
        assert server.post("/v1/classify", json={"text": "a dog"}).status_code == 200
    assert "is damaged, and is made again: weights.bin has changed" in caplog.text


def test_other_files_or_flags_get_another_export(fetch, tmp_path):
    fetch(), fetch(), fetch(flags=["--max-length", "8"])
    (tmp_path / "sorter/1/model.safetensors").write_text("retrained")
    fetch()
    assert len(set(fetch.made)) == len(fetch.made) == 3


def test_the_key_changes_with_the_code_that_exports(tmp_path):
    for package in (orderguard, orderguard_models):
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__)
    script = """
from pathlib import Path
from orderguard.runtime.export_cache import _code_digest
for name in "orderguard/api/app.py", "orderguard_models/graphs/layers.py", "orderguard/inference/search.py":
    Path(name).write_text("changed")
    print(_code_digest.__wrapped__())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert printed[0] == export_cache._code_digest.__wrapped__()
    assert len(set(printed)) == 3


def age(folder, hours):
    os.utime(folder, (0, folder.stat().st_mtime - 3600 * hours))
    return folder


def test_a_source_keeps_the_two_releases_that_were_used_last(fetch, tmp_path):
    other, first, second = age(fetch(source="other"), 9), age(fetch("1"), 3), age(fetch("2"), 2)
    (killed := tmp_path / "cache" / f".{first.name}.0badf00d.partial").mkdir()
    (not_ours := tmp_path / "cache" / "notes").mkdir()
    fetch("1"), fetch("3")
    assert [path.exists() for path in (other, first, not_ours, second, killed)] == [True] * 3 + [False] * 2


def test_a_full_cache_drops_the_oldest_and_never_one_in_recent_use(fetch, monkeypatch):
    folders = [age(fetch(source=str(hours)), hours) for hours in (3, 2, 0)]
    monkeypatch.setattr(
        export_cache, "MOST_BYTES", 3 * sum(file.stat().st_size for file in folders[0].iterdir())
    )
    fetch(source="fourth")
    assert [folder.exists() for folder in folders] == [False, True, True]
    monkeypatch.setattr(export_cache, "MOST_BYTES", 0)
    assert fetch(source="fifth").exists()
    assert [folder.exists() for folder in folders] == [False, False, True]
