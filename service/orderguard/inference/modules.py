"""Reads the modules that sentence-transformers lists in modules.json, and their settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import ml_dtypes
import numpy as np
import safetensors

from orderguard.errors import ModelError
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Layer
from orderguard.settings import PoolingMode

MODULES = "modules.json"
MODULE_WEIGHTS = "model.safetensors"
MODE_FLAGS: dict[str, PoolingMode] = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
"""How older checkpoints name their modes, in the order of the vector."""
_NAMES = "module_input_name", "module_output_name"
SETTINGS = {
    "Transformer": (),
    "Pooling": (
        "word_embedding_dimension",
        "embedding_dimension",
        "pooling_mode",
        "include_prompt",
        *MODE_FLAGS,
    ),
    "Dense": ("in_features", "out_features", "bias", "activation_function", "use_residual", *_NAMES),
    "LayerNorm": ("dimension",),
    "Normalize": _NAMES,
    "Dropout": ("dropout",),
    "LogitScore": ("true_token_id", "false_token_id", "module_input_name"),
}
"""The modules that are supported, and the settings of each that are applied or change nothing."""
VECTORS = (None, "sentence_embedding", "scores")
FLOATS = {"F64": np.float64, "F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}


@dataclass(frozen=True)
class Module:
    kind: str
    path: str
    settings: dict[str, Any]


def read_modules(files: Files) -> list[Module]:
    """The modules that follow the Transformer. A folder with no list may still have a Pooling folder."""
    if MODULES not in files:
        return [_module(files, "Pooling", "1_Pooling")] if "1_Pooling/config.json" in files else []
    modules = []
    for index, entry in enumerate(files.json_list(MODULES)):
        package, kind = entry["type"].partition(".")[0], entry["type"].rpartition(".")[2]
        if (
            package != "sentence_transformers"
            or kind not in SETTINGS
            or (kind == "Transformer") != (index == 0)
        ):
            raise ModelError(
                f"{files.folder / MODULES} has the module {entry['type']}, which is not supported there: "
                f"a Transformer comes first, and then any of {', '.join(list(SETTINGS)[1:])}"
            )
        if index == 0 and entry["path"] not in ("", "."):
            raise ModelError(
                f"{files.folder / MODULES} has its Transformer in {entry['path']}: save the model again"
            )
        if kind not in ("Transformer", "Dropout"):
            modules.append(_module(files, kind, entry["path"]))
    return modules


def refuse_unknown(files: Files, name: str, settings: Mapping[str, Any], known: Collection[str]) -> None:
    """Raises ModelError for a setting that is neither known nor empty."""
    if unknown := [key for key, value in settings.items() if value and key not in known]:
        raise ModelError(f"{files.folder / name} sets {unknown[0]}, which is not supported")


def pooling_modes(files: Files, module: Module) -> tuple[PoolingMode, ...]:
    stored = module.settings
    if not stored:
        raise ModelError(f"{files.folder} has no config.json for its Pooling module")
    named = stored.get("pooling_mode") or [mode for flag, mode in MODE_FLAGS.items() if stored.get(flag)]
    modes: Any = (named,) if isinstance(named, str) else tuple(named or ["mean"])
    if unknown := [mode for mode in modes if mode not in MODE_FLAGS.values()]:
        raise ModelError(f"{files.folder} pools by {unknown[0]!r}, which is not supported")
    return tuple(modes)


def read_layer(files: Files, module: Module) -> Layer:
    """A module that comes after Pooling, with its weights."""
    settings, where = module.settings, files.folder / module.path
    if module.kind not in ("Dense", "LayerNorm", "Normalize"):
        raise ModelError(f"{files.folder / MODULES} has the module {module.kind} after Pooling")
    if elsewhere := [name for name in _NAMES if settings.get(name) not in VECTORS]:
        raise ModelError(f"{where} has the {elsewhere[0]} {settings[elsewhere[0]]}, which is not supported")
    if module.kind == "Normalize":
        return Layer(kind="Normalize")
    if module.kind == "LayerNorm":
        shapes = dict.fromkeys(["norm.weight", "norm.bias"], (settings["dimension"],))
        return Layer(kind="LayerNorm", tensors=_tensors(files, module, shapes))
    outputs, inputs, residual = (
        settings["out_features"],
        settings["in_features"],
        settings.get("use_residual", False),
    )
    wanted: dict[str, tuple[int, ...]] = {"linear.weight": (outputs, inputs)}
    if settings.get("bias", True):
        wanted["linear.bias"] = (outputs,)
    if residual and outputs != inputs:
        wanted["residual.weight"] = (outputs, inputs)
    activation = settings.get("activation_function", "torch.nn.Tanh")
    if torch_class(activation) not in get_args(Layer.model_fields["activation"].annotation):
        raise ModelError(f"{where} has the activation_function {activation}, which is not supported")
    return Layer(
        kind="Dense",
        width=outputs,
        activation=torch_class(activation),
        use_residual=residual,
        tensors=_tensors(files, module, wanted),
    )


def torch_class(path: str) -> Any:
    """The last part of a name such as torch.nn.modules.activation.Tanh. Any other name stays whole."""
    return path.rpartition(".")[2] if path.startswith("torch.") else path


def _module(files: Files, kind: str, path: str) -> Module:
    settings = files.json(name := f"{path}/config.json")
    refuse_unknown(files, name, settings, SETTINGS[kind])
    return Module(kind, path, settings)


def _tensors(files: Files, module: Module, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, bytes]:
    name = f"{module.path}/{MODULE_WEIGHTS}"
    try:
        stored = dict(safetensors.deserialize(files.read(name)))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise ModelError(f"{files.folder / name} is damaged: {error}") from error
    if (found := {key: tuple(tensor["shape"]) for key, tensor in stored.items()}) != shapes:
        raise ModelError(f"{files.folder / name} holds {found}, and its config.json describes {shapes}")
    tensors = {key: np.frombuffer(each["data"], FLOATS[each["dtype"]]) for key, each in stored.items()}
    if damaged := [key for key, tensor in tensors.items() if not np.isfinite(tensor).all()]:
        raise ModelError(f"{damaged[0]} in {files.folder / name} holds an inf or a NaN")
    return {key: tensor.astype(np.float32).tobytes() for key, tensor in sorted(tensors.items())}
