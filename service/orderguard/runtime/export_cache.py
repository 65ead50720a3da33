"""The cache of exported checkpoints. An export is used while it is whole and its inputs are the same."""

import functools
import hashlib
import json
import logging
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from orderguard.errors import ModelError
from orderguard.runtime.files import Files, sha256
from orderguard.runtime.manifest import read_manifest

log = logging.getLogger(__name__)

KEPT_FOR_EACH_SOURCE = 2
"""The running release, and the one to roll back to."""
MOST_BYTES = 10 * 2**30
RECENT_SECONDS = 3600
"""An export that was used this recently stays even past MOST_BYTES, since a server may be loading it."""
ENTRY = re.compile(r"[0-9a-f]{24}")
UNFINISHED = re.compile(r"\.[0-9a-f]{24}\.[0-9a-f]+\.(partial|replaced)")
SOURCE_DIGITS = 8
NOT_EXPORTING = {"api", "bundled", "serving", "testing", "training"}
"""The parts of the two packages that have no hand in an export."""


def cached_export(
    cache_dir: Path,
    *,
    source: str,
    checkpoint: Path,
    base: Path | None = None,
    flags: Sequence[str],
    export: Callable[[Path], None],
) -> Path:
    """The export of a checkpoint with these flags. If the cache lacks a whole one, `export` writes it.

    `source` names where the checkpoint comes from, and stays the same from one release to the next.
    `base` is the model that an adapter changes.
    """
    key = _digest(source, flags)[:SOURCE_DIGITS] + _digest(
        _code_digest(), _stamps(checkpoint), base and _stamps(base)
    )
    folder = cache_dir / key[:24]
    if not _damage(folder):
        with suppress(OSError):  # A read-only cache still serves.
            os.utime(folder)
        return folder
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        # One export at a time: each takes all the cores and a few copies of its weights.
        with FileLock(cache_dir / "export.lock"):
            if damage := _damage(folder):
                if folder.exists():
                    log.warning("the cached export of %s is damaged, and is made again: %s", source, damage)
                    shutil.rmtree(folder)
                export(folder)
                _evict(cache_dir)
    except OSError as error:
        raise ModelError(f"cannot write to {cache_dir} ({error.strerror}): set --cache-dir") from error
    return folder


def _digest(*values: object) -> str:
    return sha256(json.dumps(values).encode())


@functools.cache
def _code_digest() -> str:
    """A hash of the code and the sample texts that make exports. A version number misses most changes."""
    service = Path(__file__).parents[1]
    installed = service.with_name("orderguard_models")
    models = installed if installed.is_dir() else service.parents[1] / "models" / installed.name
    return _digest(
        {
            str(path.relative_to(package.parent)): sha256(path.read_bytes())
            for package in (service, models)
            for path in sorted([*package.rglob("*.py"), *package.rglob("*.tsv")])
            if path.relative_to(package).parts[0] not in NOT_EXPORTING
        }
    )


def _stamps(checkpoint: Path) -> list[tuple[str, int, int]]:
    found = sorted([*checkpoint.iterdir(), *checkpoint.glob("[0-9]*/*")])
    paths = [path.resolve() for path in found if path.is_file()]
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def _damage(folder: Path) -> str | None:
    """Why the folder is not as its export left it, or None if it is."""
    try:
        for name, recorded in read_manifest(Files(folder)).hashes.items():
            with (folder / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != recorded:
                    return f"{name} has changed"
    except (ModelError, OSError) as error:
        return str(error)
    return None


def _evict(cache_dir: Path) -> None:
    """Removes the exports used longest ago, and what killed ones left. Other files are not the cache's."""
    folders = [path for path in cache_dir.iterdir() if path.is_dir()]
    unwanted = [folder for folder in folders if UNFINISHED.fullmatch(folder.name)]
    used = {folder: folder.stat().st_mtime for folder in folders if ENTRY.fullmatch(folder.name)}
    releases, total = Counter[str](), 0
    for folder in sorted(used, key=used.__getitem__, reverse=True):
        releases[source := folder.name[:SOURCE_DIGITS]] += 1
        size = sum(path.lstat().st_size for path in folder.iterdir())
        is_idle = time.time() - used[folder] > RECENT_SECONDS
        if releases[source] > KEPT_FOR_EACH_SOURCE or (is_idle and total + size > MOST_BYTES):
            unwanted.append(folder)
        else:
            total += size
    for folder in unwanted:
        log.info("removing %s from the export cache", folder)
        shutil.rmtree(folder, ignore_errors=True)
