"""Opens a model folder, built or foreign, as a model of its task.

`runtime.foreign` is imported only when it is needed, since onnx-ir brings SymPy and so takes 35 MB.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from orderguard.errors import InvalidInputError, ModelError, first_line
from orderguard.inference.tasks import TASKS, Task, declared_task
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.config import Config
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Encoding, Engine
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import MANIFEST, read_manifest
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.sources import Source, find_tokenizer
from orderguard.runtime.tokenizer import Tokenizer, load_tokenizer
from orderguard.settings import ModelOptions, PoolingMode
from orderguard.types import Precision, PrecisionChoice, TaskName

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
        folder,
        name=name,
        device=device,
        precision=options.precision,
        max_length=options.max_length,
        pooling=options.pooling,
        task=options.task,
        tokenizer=find_tokenizer(options.tokenizer) if options.tokenizer else None,
    )


def open_model(
    folder: Path,
    *,
    name: str | None = None,
    device: Device | None = None,
    precision: PrecisionChoice = "auto",
    max_length: int | None = None,
    pooling: PoolingMode | None = None,
    task: TaskName | None = None,
    tokenizer: Path | None = None,
) -> Model:
    """`folder` may also be a bare .onnx file, for which `task` and `tokenizer` say what a folder would."""
    name, device = name or folder.name, device or Device()

    def open_on(device: Device) -> Model:
        if not (graph := _bare_graph(folder, precision, described=bool(task or tokenizer))):
            return _open(Files(folder), name, device, precision, pooling)
        if task == "translation":
            raise ModelError(
                f"cannot use {graph}: a translator needs a folder in Optimum's layout, "
                "with its encoder and its decoder"
            )
        from orderguard.runtime.foreign import open_bare

        bare = open_bare(graph, device, task=task, tokenizer=tokenizer, max_length=max_length)
        bare.config.pooling = pooling
        return _foreign(bare.config, bare.tokenizer, bare.engine, bare.precision, name, device, task)

    try:
        model = open_on(device)
    except ModelError as error:
        if not device.optional:
            raise
        model = open_on(replace(device, kind="cpu", index=0, optional=False))
        log.warning("%s uses the CPU: %s", name, error)
    if precision not in ("auto", model.precision):
        raise InvalidInputError(
            f"{folder} is {model.precision}, not {precision}: "
            "leave the precision out, or export the checkpoint again"
        )
    if pooling and model.profile.pooling and model.profile.pooling.modes != (pooling,):
        raise InvalidInputError(
            f"{folder} pools by {'+'.join(model.profile.pooling.modes)}, not {pooling}: "
            "leave `pooling` out, or export the checkpoint again"
        )
    if model.kind == "foreign":
        max_length = max_length or model.profile.default_length
    return replace(model, profile=model.profile.limited_to(max_length))


def read_profile(task: Task, config: Config, tokenizer: Tokenizer) -> Profile:
    try:
        return task.read_profile(config, tokenizer)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"cannot use {config.files.folder / 'config.json'}: {first_line(error)}") from error


def _bare_graph(path: Path, precision: PrecisionChoice, *, described: bool) -> Path | None:
    """The graph to open by itself: a file, or that of a folder whose config.json is absent or overruled."""
    if path.is_file():
        return path
    files = Files(path)
    if MANIFEST in files and described:
        raise InvalidInputError("--task and --tokenizer are only for an ONNX graph from another tool")
    if MANIFEST in files or ("config.json" in files and not described):
        return None
    from orderguard.runtime.foreign import find_graphs

    first, *decoders = find_graphs(path, precision)
    if decoders and described:
        raise InvalidInputError(f"{path} is a translator, which takes no --task or --tokenizer")
    return None if decoders else path / first


def _open(
    files: Files, name: str, device: Device, precision: PrecisionChoice, pooling: PoolingMode | None
) -> Model:
    if MANIFEST in files:
        return open_built(files, read_manifest(files), name, device)
    from orderguard.runtime.foreign import open_foreign

    config = Config(files, pooling)
    faults = []
    try:
        tokenizer = load_tokenizer(files)
    except ModelError as error:
        faults.append(str(error))
    try:
        engine, found = open_foreign(files, device, precision)
    except ModelError as error:
        faults.append(str(error))
    if faults:
        declared_task(config)  # A head that is not served is the better reason to give.
        raise ModelError("; and ".join(faults))
    return _foreign(config, tokenizer, engine, found, name, device)


def _pools(engine: Engine) -> bool:
    """Whether a graph gives one vector for a whole text. One that declares no shape is asked."""
    if engine.traits.output == "logits":  # It is about to be refused, and not for want of a pooling.
        return True
    return len(engine.traits.output_shape or engine.run([Encoding([1, 2, 3])])[0].shape) == 1


def _foreign(
    config: Config,
    tokenizer: Tokenizer,
    engine: Engine,
    precision: Precision,
    name: str,
    device: Device,
    task_name: TaskName | None = None,
) -> Model:
    # People export their own head beside the base model's config, so a graph that gives its labels wins.
    classifies = engine.traits.output_shape == (config.label_count,)
    if config.is_language_model and engine.traits.output == "last_hidden_state":
        task_name = task_name or "embedding"
    task = TASKS[task_name or "classification"] if task_name or classifies else declared_task(config)
    config.graph_pools = task is TASKS["embedding"] and _pools(engine)
    profile = read_profile(task, config, tokenizer)
    model = Model(
        name=name,
        kind="foreign",
        digest=config.files.digest,
        provider=device.provider,
        threads=device.threads,
        precision=precision,
        profile=profile,
        tokenizer=tokenizer,
        engine=engine,
    )
    task.check_graphs(model)
    return model
