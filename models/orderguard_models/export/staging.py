"""A folder under construction. It has no manifest, and so is no model, until it is published."""

import hashlib
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from orderguard.errors import InvalidInputError
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import MANIFEST, Manifest


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A hidden folder beside `out`, on the same file system, removed unless it is published."""
    _refuse_to_overwrite(out)
    stage = out.parent / f".{out.name}.{secrets.token_hex(4)}.partial"
    try:
        stage.mkdir(parents=True)
        yield stage
    except OSError as error:
        raise InvalidInputError(f"cannot write {out}: {error.strerror}") from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def write_files(stage: Path, contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        (stage / name).write_bytes(content)


def hash_files(stage: Path) -> dict[str, str]:
    hashes = {}
    for path in sorted(stage.iterdir()):
        with path.open("rb") as file:
            hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def publish(stage: Path, manifest: Manifest, out: Path) -> None:
    _refuse_to_overwrite(out)
    (stage / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    replaced = stage.with_suffix(".replaced")
    if out.exists():
        out.rename(replaced)
    stage.rename(out)
    shutil.rmtree(replaced, ignore_errors=True)


def _refuse_to_overwrite(out: Path) -> None:
    """Raises unless `out` is new, empty, or holds an earlier export and nothing else."""
    if not out.exists():
        return
    if not out.is_dir():
        raise InvalidInputError(f"{out} is a file: give --out a folder")
    exported = {MANIFEST, *Files(out).json(MANIFEST).get("hashes", ())}
    if others := sorted(path.name for path in out.iterdir() if path.name not in exported):
        raise InvalidInputError(
            f"{out} holds files that no export wrote, such as {others[0]}: choose another folder"
        )
