"""The answers so far, kept beside `--out` so that an interrupted run goes on where it stopped."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from orderguard.cli.outputs import is_plain_file, writing
from orderguard.tables.formats.records import json_line


class Journal:
    """A line of JSON for each row, under a first line that says which run they belong to."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def resume(self, run: object) -> int:
        """How many rows this same run has answered before. Another run's answers are thrown away."""
        first, count, end = json_line(run), 0, 0
        self._stream.seek(0)
        if self._stream.readline() == first:
            end = len(first)
            for line in self._stream:
                if not line.endswith(b"\n") or b"\0" in line:  # The run was stopped in the middle of it.
                    break
                count, end = count + 1, end + len(line)
        self._stream.truncate(end)
        self._stream.seek(end)
        if not end:
            self._stream.write(first)
        return count

    def add(self, cells: Sequence[object]) -> None:
        self._stream.write(json_line(cells))
        self._stream.flush()

    def __iter__(self) -> Iterator[Any]:
        self._stream.seek(0)
        self._stream.readline()
        return map(json.loads, self._stream)


def journal_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.partial")


@contextmanager
def open_journal(out: Path) -> Iterator[Journal]:
    """The journal for an output file that this run is writing. It stays if it has answers."""
    if not is_plain_file(out):
        with writing(f"in the temporary folder {tempfile.gettempdir()}"), tempfile.TemporaryFile() as stream:
            yield Journal(stream)
        return
    path = journal_path(out)
    # The answers are as private as the file that they will replace.
    mode = out.stat().st_mode & 0o666 | 0o600 if out.exists() else 0o666
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield Journal(stream)
    finally:
        if path.exists() and not path.stat().st_size:
            path.unlink()
