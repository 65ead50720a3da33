"""What a MODEL argument means: a folder, a bundled name or a hub id, and the folder to open for it."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable
from importlib import util
from pathlib import Path
from subprocess import PIPE

from orderguard.errors import ERROR_PREFIX, ModelError, StoppedError
from orderguard.runtime.base_models import adapter_base
from orderguard.runtime.config import ADAPTER
from orderguard.runtime.devices import Device
from orderguard.runtime.export_cache import cached_export
from orderguard.runtime.files import Files
from orderguard.runtime.hub import HUB_ID, TOKENIZERS, download, weights_for
from orderguard.runtime.manifest import MANIFEST
from orderguard.settings import PREFIX, ModelOptions
from orderguard.types import PrecisionChoice

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1] / "models" / "bundled"
CHECKPOINT_FILES = ["*.safetensors", "pytorch_model*.bin", "adapter_model.bin"]


def bundled_names() -> list[str]:
    return sorted(manifest.parents[1].name for manifest in BUNDLED.glob(f"*/built/{MANIFEST}"))


def require_extra(purpose: str, extra: str = "export") -> None:
    if not all(map(util.find_spec, ("torch", "transformers", "onnxscript"))):
        raise ModelError(
            f"{purpose} needs the {extra} extra: run `pip install '.[{extra}]'` in orderguard's checkout"
        )


def find_tokenizer(argument: str) -> Path:
    """A tokenizer's file or folder, downloaded if the argument is a hub id."""
    if (path := Path(argument).expanduser()).exists():
        return path
    if path.suffix in (".json", ".txt", ".model") or not HUB_ID.fullmatch(argument):
        raise ModelError(f"there is no tokenizer at {argument}")
    return download(argument, TOKENIZERS)


class Source:
    """A MODEL argument. Its kind is decided once, so a folder that has gone never reads as a hub id."""

    def __init__(self, argument: str) -> None:
        """Refuses at once, and with no network, what cannot be a model."""
        self.argument, path = argument, Path(argument).expanduser()
        self.is_graph = (
            path.suffix == ".onnx" and not path.is_dir() and (path.is_file() or "/" not in argument)
        )
        if path.is_file() and not self.is_graph:
            raise ModelError(f"{argument} is a file: give the model's folder, or an .onnx file")
        self._path = path.absolute() if path.is_dir() or self.is_graph else None
        self._is_bundled = not self._path and argument in bundled_names()
        if not (self._path or self._is_bundled or HUB_ID.fullmatch(argument)):
            raise ModelError(f"there is no model folder at {argument}")

    def checkpoint(self, precision: PrecisionChoice = "auto") -> Path:
        """The source's own files, downloaded if they are on the hub. `precision` picks among ONNX graphs."""
        if self.is_graph:
            raise ModelError(f"{self.argument} is an ONNX graph, and this needs a checkpoint")
        if self._path and not self._path.is_dir():
            raise ModelError(f"there is no model folder at {self._path}")
        return self._path or (
            BUNDLED / self.argument / "checkpoint"
            if self._is_bundled
            else download(self.argument, weights_for(precision))
        )

    def folder(
        self, options: ModelOptions, device: Device, cache_dir: Path, is_stopping: Callable[[], bool]
    ) -> Path:
        """A built or foreign folder, or an .onnx file. A checkpoint is exported into the cache first."""
        if self._path and self.is_graph:
            if not self._path.is_file():
                raise ModelError(f"there is no file at {self._path}")
            return self._path.parent.resolve() / self._path.name
        # A link that moves while the files are being read would mix two releases.
        folder = self.checkpoint(options.precision).resolve()
        if self._is_bundled and options.precision in ("auto", "int8"):
            return folder.with_name("built")
        if (folder / MANIFEST).is_file() or any(folder.glob("*.onnx")):
            return folder
        if any(any(folder.glob(pattern)) for pattern in CHECKPOINT_FILES):
            return self._exported(folder, options, device, cache_dir, is_stopping).resolve()
        if any(folder.glob("onnx/*.onnx")):
            return folder
        raise ModelError(
            f"{self.argument} holds no model: expected {MANIFEST}, an .onnx file or a checkpoint's weights"
        )

    def _exported(
        self,
        checkpoint: Path,
        options: ModelOptions,
        device: Device,
        cache_dir: Path,
        is_stopping: Callable[[], bool],
    ) -> Path:
        precision = "fp32" if options.precision == "auto" and device.is_gpu else options.precision
        flags = [
            "--precision",
            precision,
            *(["--max-length", str(options.max_length)] if options.max_length else []),
            *(["--pooling", options.pooling] if options.pooling else []),
        ]

        def export(folder: Path) -> None:
            require_extra(f"{self.argument} is a checkpoint, and exporting it")
            log.info("exporting %s into %s", self.argument, folder)
            how = ["--threads", str(device.threads), "--device", "cpu", "--no-audit"]
            _export([str(checkpoint), "--out", str(folder), *flags, *how], is_stopping)

        source = str(self._path or self.argument)
        base = adapter_base(files) if ADAPTER in (files := Files(checkpoint)) else None
        return cached_export(
            cache_dir, source=source, checkpoint=checkpoint, base=base, flags=flags, export=export
        )


def _export(arguments: list[str], is_stopping: Callable[[], bool]) -> None:
    """Exports in a child process, which keeps torch, its memory and its hold on the GIL out of the server."""
    command = [sys.executable, "-P", "-m", "orderguard", "export", *arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    with subprocess.Popen(
        command, stdout=PIPE, stderr=PIPE, env=environment, encoding="utf-8", errors="replace"
    ) as process:
        while True:
            try:
                summary, errors = process.communicate(timeout=0.2)
                break
            except subprocess.TimeoutExpired:
                if is_stopping():
                    process.terminate()
                    raise StoppedError from None
    if process.returncode:
        reason = errors.strip().rpartition("\n")[2] or f"the export ended with status {process.returncode}"
        raise ModelError(reason.removeprefix(ERROR_PREFIX))
    log.info("%s", summary.strip())
