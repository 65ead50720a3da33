"""Reads the files in which sentence-transformers describes what comes before and after the network."""

import logging
import re
from itertools import zip_longest
from typing import Any

from orderguard.errors import ModelError
from orderguard.runtime.config import Config
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Pooling, PoolingMode, Profile

log = logging.getLogger(__name__)

MODULES = "modules.json"
MODE_FLAGS: dict[str, PoolingMode] = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
"""How older checkpoints name their modes, in the order of the vector."""
UNSUPPORTED_OPTIONS = ("processing_kwargs", "query_length", "document_length", "query_expansion")


def embedder_profile(config: Config) -> Profile:
    files = config.files
    transformer, general = map(files.json, ("sentence_bert_config.json", "config_sentence_transformers.json"))
    _check_transformer(transformer)
    prompts = {name: prompt or "" for name, prompt in (general.get("prompts") or {}).items()}
    default = general.get("default_prompt_name")
    pooling = Pooling(
        **_read_modules(files),
        lowercase=transformer.get("do_lower_case", False),
        dimensions=general.get("truncate_dim"),
        prompts=prompts,
        default_prompt=prompts[default] if default else "",
    )
    return config.profile(task="embedding", max_length=transformer.get("max_seq_length"), pooling=pooling)


def _read_modules(files: Files) -> dict[str, Any]:
    """The pooling that the checkpoint's list of modules describes."""
    if MODULES not in files:
        log.warning("%s has no %s, so its tokens are averaged and not normalised", files.folder, MODULES)
        return {}
    modules = files.json_list(MODULES)
    for module, expected in zip_longest(modules, ["Transformer", "Pooling", "Normalize"][: len(modules)]):
        if not re.fullmatch(rf"sentence_transformers\..*\.{expected}", module["type"]):
            raise ModelError(
                f"{files.folder / MODULES} has the module {module['type']}, which is not supported: "
                "only a Transformer, then Pooling, then perhaps Normalize"
            )
    if len(modules) < 2 or not (stored := files.json(f"{modules[1]['path']}/config.json")):
        raise ModelError(f"{files.folder} has no config.json for its Pooling module")
    named = stored.get("pooling_mode") or [mode for flag, mode in MODE_FLAGS.items() if stored.get(flag)]
    modes = [named] if isinstance(named, str) else named or ["mean"]
    if unknown := [mode for mode in modes if mode not in MODE_FLAGS.values()]:
        raise ModelError(f"{files.folder} pools by {unknown[0]!r}, which is not supported")
    return {
        "modes": modes,
        "include_prompt": stored.get("include_prompt", True),
        "normalize": len(modules) == 3,
    }


def _check_transformer(options: dict[str, Any]) -> None:
    """Refuses the Transformer module's options that would change the vectors."""
    unsupported = [name for name in UNSUPPORTED_OPTIONS if options.get(name)]
    if options.get("transformer_task", "feature-extraction") != "feature-extraction":
        unsupported.append("transformer_task")
    if "message" in (options.get("modality_config") or ()):
        unsupported.append("a chat template")
    if unsupported:
        raise ModelError(f"sentence_bert_config.json sets {unsupported[0]}, which is not supported")
