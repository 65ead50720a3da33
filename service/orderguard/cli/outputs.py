"""Where the offline commands write: standard output, or a file that is never left half written."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import typer
from filelock import FileLock, Timeout

from orderguard.errors import InvalidInputError, first_line

CLOSED_PIPE = {errno.EPIPE, errno.EINVAL} if sys.platform == "win32" else {errno.EPIPE}


@contextmanager
def output(path: Path | None) -> Iterator[IO[bytes]]:
    """A stream to write bytes to. A file appears, or is replaced, only if the block ends without an error."""
    if path is None or path == Path("-"):
        with _standard_output() as stream:
            yield stream
        return
    with writing(path):
        if not is_plain_file(path):
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        with _draft_of(target) as draft:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A free name beside the target. It is the same for every run, so the next one clears up after a kill."""
    draft, lock = (target.with_name(f".{target.name[:100]}.{suffix}") for suffix in ("draft", "lock"))
    target.parent.stat()  # FileLock would create a mistyped folder.
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InvalidInputError(f"another run is writing {target}") from None
    try:
        with held:
            try:
                draft.unlink(missing_ok=True)
                yield draft
            finally:
                draft.unlink(missing_ok=True)
    finally:
        lock.unlink(missing_ok=True)


def is_plain_file(path: Path) -> bool:
    """False for a device, a pipe or a folder, which must not be replaced."""
    return path.is_file() or not path.exists()


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turns a full disk, and the like, into one line."""
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"cannot write {name}: {error.strerror or first_line(error)}") from error


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    with writing("standard output"):
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except OSError as error:
            # Otherwise Python tries the rest again as it exits, and complains.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if error.errno in CLOSED_PIPE:
                raise typer.Exit from None  # The reader has all that it wants, as `head` has.
            raise
