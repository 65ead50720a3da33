"""Keeps a command from writing over a file that it reads."""

import functools
import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from orderguard.cli.journal import journal_path
from orderguard.errors import InvalidInputError

OUTPUTS = ("out", "junit", "html")
"""The parameters that name what a command writes. Every other `Path` is read."""
SOURCES = ("model", "models", "source", "reference", "tokenizer")
"""The parameters that are strings, since they may name a hub model as well as a file or a folder."""
MODEL_FILES = (
    *("*.onnx*", "*.safetensors*", "*.bin", "*.model", "*.spm", "*config.json", "tokenizer.json", "vocab.*"),
    *("merges.txt", "modules.json", "*tokens*.json", "orderguard.json", "reference.json", "probes.tsv"),
)

FileId = tuple[int, int]


def protecting_inputs(command: Callable[..., None], *, in_place: str = "") -> Callable[..., None]:
    """The command, refused before it starts if an output is one of its inputs or another output.

    `in_place` names a parameter whose file the command may update, and so checks for itself.
    """

    @functools.wraps(command)
    def checked(**arguments: Any) -> None:
        _check(arguments, in_place)
        command(**arguments)

    return checked


def _check(arguments: Mapping[str, Any], in_place: str) -> None:
    outputs = {name: Path(path) for name in OUTPUTS if (path := arguments.get(name)) and str(path) != "-"}
    files = [os.path.realpath(path) for path in outputs.values() if not path.is_char_device()]
    if len(set(files)) < len(files):
        raise InvalidInputError(f"--{' and --'.join(outputs)} name the same file: give each its own")
    for parameter, read in _inputs(arguments):
        role = "the input" if parameter == "file" else f"read as the {parameter.replace('_', ' ')}"
        if read == _file_id(sys.stdout):
            raise InvalidInputError(f"standard output is a file that is {role}: send it to another")
        for flag, path in outputs.items():
            if read == _file_id(path) and (parameter != in_place or read == _file_id(sys.stdin)):
                raise InvalidInputError(f"{path} is {role}: give --{flag} another name")
            if path.name and read == _file_id(journal_path(path)):
                raise InvalidInputError(f"{journal_path(path)} is {role}: give --{flag} another name")


def _inputs(arguments: Mapping[str, Any]) -> Iterator[tuple[str, FileId]]:
    """Each file that a command reads, after the parameter that names it."""
    for name, given in arguments.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            files: list[Any] = []
            if name == "file" and value is None:
                files = [sys.stdin]
            elif isinstance(value, Path) and name not in OUTPUTS:
                files = [sys.stdin if value == Path("-") else value]
            elif isinstance(value, str) and name in SOURCES:
                files = [*_model_files(value), *_model_files(value.partition("=")[2])]
            yield from ((name, found) for found in map(_file_id, files) if found)


def _model_files(source: str) -> Iterator[Path]:
    if source and os.path.exists(source):  # noqa: PTH110  (Path.exists raises for a very long name.)
        yield (path := Path(source))
        folder = path.parent if path.suffix == ".onnx" else path
        for pattern in MODEL_FILES:
            yield from (*folder.glob(pattern), *folder.glob(f"*/{pattern}"))


def _file_id(file: Any) -> FileId | None:
    """What all the names and open streams of a regular file share. None for anything else."""
    with suppress(OSError, ValueError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
