"""From what a user calls a model to an open one: a folder, a bundled name, or a checkpoint to export."""

import json
import logging
import os
import shlex
import subprocess
import sys
import threading
from importlib import metadata, util
from pathlib import Path
from subprocess import PIPE

from filelock import FileLock

from orderguard.audit.probes import load_probes
from orderguard.audit.runner import AuditOptions
from orderguard.errors import ModelError
from orderguard.runtime.devices import Device
from orderguard.runtime.files import sha256
from orderguard.runtime.folder import open_model
from orderguard.runtime.hub import HUB_ID, download
from orderguard.runtime.manifest import FORMAT_VERSION, MANIFEST
from orderguard.runtime.model import Model
from orderguard.serving.throttling import StoppedError
from orderguard.settings import PREFIX, ModelSettings

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1] / "models" / "bundled"
CHECKPOINT_FILES = ["*.safetensors", "pytorch_model*.bin"]
ERROR_PREFIX = "error: "


def bundled_names() -> list[str]:
    return sorted(manifest.parents[1].name for manifest in BUNDLED.glob(f"*/built/{MANIFEST}"))


def check_source(source: str) -> None:
    """Refuses at once, and with no network, what cannot be a model."""
    path = Path(source).expanduser()
    if path.is_file():
        raise ModelError(f"{source} is a file: give the model's folder")
    if not (path.is_dir() or source in bundled_names() or HUB_ID.fullmatch(source)):
        raise ModelError(f"there is no model folder at {source}")


def anchored(settings: ModelSettings) -> ModelSettings:
    """A folder stays a folder: if `models/sst2` were gone at a swap, it would read as a hub id."""
    path = Path(settings.source).expanduser()
    return settings.model_copy(update={"source": str(path.absolute())}) if path.is_dir() else settings


def find_checkpoint(source: str) -> Path:
    check_source(source)
    if (path := Path(source).expanduser()).is_dir():
        return path
    return BUNDLED / source / "checkpoint" if source in bundled_names() else download(source)


def require_extra(purpose: str, extra: str = "export") -> None:
    if not all(map(util.find_spec, ("torch", "transformers", "onnxscript"))):
        raise ModelError(
            f"{purpose} needs the {extra} extra: run `pip install '.[{extra}]'` in orderguard's checkout"
        )


def load_model(
    name: str,
    settings: ModelSettings,
    device: Device,
    cache_dir: Path,
    stopping: threading.Event | None = None,
) -> Model:
    folder = _find_folder(settings, device, cache_dir, stopping or threading.Event())
    # A link that moves while the files are being read would mix two releases.
    folder = folder.resolve()
    return open_model(
        folder, name=name, device=device, precision=settings.precision, max_length=settings.max_length
    )


def audit_options(settings: ModelSettings) -> AuditOptions:
    command = ["orderguard", "audit", settings.source]
    for option in ("precision", "max_length", "probes", "min_pair_accuracy", "require_probes"):
        value = getattr(settings, option)
        if value != ModelSettings.model_fields[option].default:
            command += [f"--{option.replace('_', '-')}", *([] if value is True else [str(value)])]
    return AuditOptions(
        probes=load_probes(settings.probes) if settings.probes else None,
        min_pair_accuracy=settings.min_pair_accuracy,
        require_probes=settings.require_probes,
        command=shlex.join(command),
    )


def _find_folder(settings: ModelSettings, device: Device, cache_dir: Path, stopping: threading.Event) -> Path:
    folder = find_checkpoint(settings.source)
    needs_float = settings.precision in ("fp32", "fp16") or (device.kind == "cuda" and not device.optional)
    if folder.parents[1:2] == (BUNDLED,) and folder.name == "checkpoint" and not needs_float:
        return folder.with_name("built")
    if (folder / MANIFEST).is_file() or any(folder.glob("*.onnx")):
        return folder
    if any(any(folder.glob(pattern)) for pattern in CHECKPOINT_FILES):
        return _exported(folder, settings, device, cache_dir, stopping)
    if any(folder.glob("onnx/*.onnx")):
        return folder
    raise ModelError(
        f"{settings.source} holds no model: expected {MANIFEST}, an .onnx file or a checkpoint's weights"
    )


def _exported(
    checkpoint: Path, settings: ModelSettings, device: Device, cache_dir: Path, stopping: threading.Event
) -> Path:
    precision = "fp32" if settings.precision == "auto" and device.kind == "cuda" else settings.precision
    options = ["--precision", precision]
    if settings.max_length:
        options += ["--max-length", str(settings.max_length)]
    files = {str(path.resolve()): path.stat() for path in sorted(checkpoint.iterdir()) if path.is_file()}
    versions = [metadata.version("orderguard"), FORMAT_VERSION]
    stamps = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in files.items()]
    key = sha256(json.dumps([versions, options, stamps]).encode())
    options += ["--threads", str(device.threads), "--device", "cpu", "--no-audit"]
    folder = cache_dir / key[:24]
    if (folder / MANIFEST).is_file():
        return folder
    require_extra(f"{settings.source} is a checkpoint, and exporting it")
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        # One export at a time: each takes all the cores and a few copies of its weights.
        with FileLock(cache_dir / "export.lock"):
            if not (folder / MANIFEST).is_file():
                log.info("exporting %s into %s", settings.source, folder)
                _export([str(checkpoint.absolute()), "--out", str(folder), *options], stopping)
    except OSError as error:
        raise ModelError(f"cannot write to {cache_dir} ({error.strerror}): set --cache-dir") from error
    return folder


def _export(arguments: list[str], stopping: threading.Event) -> None:
    """In its own process, which keeps torch, its memory and its hold on the GIL out of the server."""
    command = [sys.executable, "-P", "-m", "orderguard", "export", *arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, env=environment) as process:
        while True:
            try:
                summary, errors = process.communicate(timeout=0.2)
                break
            except subprocess.TimeoutExpired:
                if stopping.is_set():
                    process.terminate()
                    raise StoppedError from None
    if process.returncode:
        reason = errors.strip().rpartition("\n")[2] or f"the export ended with status {process.returncode}"
        raise ModelError(reason.removeprefix(ERROR_PREFIX))
    log.info("%s", summary.strip())
