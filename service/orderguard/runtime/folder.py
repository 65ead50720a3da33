"""Opens any model folder, built or foreign."""

import logging
from dataclasses import replace
from pathlib import Path

from orderguard.errors import InvalidInputError, ModelError
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.configs import read_profile
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.foreign import open_foreign
from orderguard.runtime.manifest import MANIFEST, read_manifest
from orderguard.runtime.model import Model
from orderguard.runtime.tokenizer import load_tokenizer
from orderguard.types import PrecisionChoice

log = logging.getLogger(__name__)


def open_model(
    folder: Path,
    *,
    name: str | None = None,
    device: Device | None = None,
    precision: PrecisionChoice = "auto",
    max_length: int | None = None,
) -> Model:
    name, device = name or folder.name, device or Device()
    try:
        model = _open(Files(folder), name, device, precision)
    except ModelError as error:
        if not device.optional:
            raise
        model = _open(Files(folder), name, Device(threads=device.threads), precision)
        log.warning("%s uses the CPU: %s", name, error)
    if precision not in ("auto", model.precision):
        raise InvalidInputError(
            f"{folder} is {model.precision}, not {precision}: "
            "leave the precision out, or export the checkpoint again"
        )
    return replace(model, profile=model.profile.limited_to(max_length))


def _open(files: Files, name: str, device: Device, precision: PrecisionChoice) -> Model:
    if MANIFEST in files:
        return open_built(files, read_manifest(files), name, device)
    tokenizer = load_tokenizer(files)
    profile = read_profile(files, tokenizer)
    engine, found = open_foreign(files, device, precision)
    return Model(
        name=name,
        kind="foreign",
        digest=files.digest,
        provider=device.provider,
        precision=found,
        profile=profile,
        tokenizer=tokenizer,
        engine=engine,
    )
