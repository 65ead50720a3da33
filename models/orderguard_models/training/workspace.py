"""The folder where a run keeps what it needs to resume, and in the end its checkpoint."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from orderguard.errors import InvalidInputError
from orderguard.runtime.files import Files
from orderguard_models.networks.saved import CONFIG, TOKENIZER

FORMAT_VERSION = 1
RUN = "run.json"
STATE = "state.pt"
LOCK = ".lock"


@contextmanager
def workspace(folder: Path, settings: dict[str, Any], *, restart: bool) -> Iterator[None]:
    """Holds the folder for one run. What is in it is resumed only with the settings that began it."""
    settings = {"format_version": FORMAT_VERSION, **settings}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / RUN).exists() and any(path.name != LOCK for path in folder.iterdir()):
            raise InvalidInputError(f"{folder} holds something other than a run: choose another --checkpoint")
        with FileLock(folder / LOCK, timeout=0):
            if restart or not (folder / STATE).exists():
                for name in (STATE, CONFIG, TOKENIZER):
                    (folder / name).unlink(missing_ok=True)
                (folder / RUN).write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
            else:
                _check_same(folder, Files(folder).json(RUN), settings)
            yield
    except Timeout as error:
        raise InvalidInputError(f"another run is using {folder}") from error
    except OSError as error:
        raise InvalidInputError(f"cannot write to {folder}: {error.strerror}") from error


def _check_same(folder: Path, before: dict[str, Any], now: dict[str, Any]) -> None:
    for name, value in now.items():
        if before.get(name) != value:
            was, asked = ("unset" if each is None else each for each in (before.get(name), value))
            change = "other data" if name == "data" else f"{name} {was}, not {asked}"
            raise InvalidInputError(
                f"{folder} holds a run with {change}: repeat its command to resume it, or pass --restart"
            )
