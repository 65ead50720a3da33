"""Opens a model folder, built or foreign, as a model of its task."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from orderguard.errors import InvalidInputError, ModelError, first_line
from orderguard.inference.tasks import TASKS, Task, declared_task
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.config import Config
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.foreign import open_foreign
from orderguard.runtime.manifest import MANIFEST, read_manifest
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.sources import Source
from orderguard.runtime.tokenizer import Tokenizer, load_tokenizer
from orderguard.settings import ModelOptions
from orderguard.types import PrecisionChoice

log = logging.getLogger(__name__)


def load_model(
    name: str,
    source: Source,
    options: ModelOptions,
    device: Device,
    cache_dir: Path,
    is_stopping: Callable[[], bool] = lambda: False,
) -> Model:
    """Opens whatever a MODEL argument names. `is_stopping` is asked while a checkpoint is being exported."""
    folder = source.folder(options, device, cache_dir, is_stopping)
    return open_model(
        folder, name=name, device=device, precision=options.precision, max_length=options.max_length
    )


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


def read_profile(task: Task, config: Config, tokenizer: Tokenizer) -> Profile:
    try:
        return task.read_profile(config, tokenizer)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"cannot use {config.files.folder / 'config.json'}: {first_line(error)}") from error


def _open(files: Files, name: str, device: Device, precision: PrecisionChoice) -> Model:
    if MANIFEST in files:
        return open_built(files, read_manifest(files), name, device)
    config = Config(files)
    try:
        tokenizer, (engine, found) = load_tokenizer(files), open_foreign(files, device, precision)
    except ModelError:
        declared_task(config)  # A head that is not served is the better reason to give.
        raise
    # People export their own head beside the base model's config, so a graph that gives its labels wins.
    classifies = engine.output_shape == (config.label_count,)
    task = TASKS["classification"] if classifies else declared_task(config)
    profile = read_profile(task, config, tokenizer)
    model = Model(
        name=name,
        kind="foreign",
        digest=files.digest,
        provider=device.provider,
        precision=found,
        profile=profile,
        tokenizer=tokenizer,
        engine=engine,
    )
    task.check_graphs(model)
    return model
