"""Refuses a checkpoint with a weight or a setting that the loaded network would ignore.

transformers loads such a checkpoint with at most a warning, and export's comparison cannot see the loss,
since both of its sides come from that network.
"""

import inspect
import json
import re
import string
from collections.abc import Collection
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from transformers import masking_utils, modeling_rope_utils
from transformers.models.auto import modeling_auto

from orderguard.errors import ModelError
from orderguard.runtime.config import LENGTH_KEYS, Config
from orderguard.runtime.vocabularies import SETTINGS, read_tokenizer

LIBRARY = f"transformers {transformers.__version__}"
UNUSED_WEIGHTS = re.compile(
    # The heads of pretraining, and the pooler that next-sentence prediction reads.
    r"^(cls\.(predictions|seq_relationship)|lm_head|embed_out|vocab_(transform|layer_norm|projector))\."
    r"|^((mask_|lm_|discriminator_|generator_)?predictions|generator_lm_head|sop_classifier|lm_loss)\."
    r"|^((\w+\.)?pooler\.(dense\.)?|decoder\.)(weight|bias)$|^final_logits_bias$"
    # Constants that older versions saved.
    r"|\b(position_ids|token_type_ids|inv_freq|masked_bias|attn\.bias|attention\.bias|causal_mask)$"
    r"|\b(version|embed_positions\.(_float_tensor|weights)|word_embeddings\._weight)$"
)
TASK_HEADS = re.compile(r"^(classifier|pre_classifier|score|qa_outputs|head)\.")
"""Unused only by an embedder, which reads the states before them."""
SHAPES_ANSWERS = re.compile(
    r"(?<![a-z])(position|m?rope)|rotary|alibi|causal|bidirectional|sliding_window$|softcap|pruned_heads"
    r"|pre_?(layer_?)?norm$|pre_ln|norm_type|att(n|ention)_type|feed_forward_type|tie_encoder_decoder"
)
"""The settings of config.json that describe a network's computation. Any other may be someone's note."""
DESCRIPTIVE = {*LENGTH_KEYS, "static_position_embeddings", "max_source_positions", "max_target_positions"}
SWITCHES = {
    "rotary": re.compile(r"(use_)?(rope|rotary)(_\w*emb\w*)?"),
    "table": re.compile(r"(use|add)_position(al)?_(emb|enc)\w*"),
    "causal": re.compile(r"(use_)?causal(_attn|_attention|_mask)?"),
}
"""Settings that matter when they are false, if they switch off what the architecture has."""


def refuse_ignored_settings(config: Config) -> None:
    """Each setting that shapes answers must be one that the architecture's code reads."""
    path, own_code = config.files.folder / "config.json", config.values.get("auto_map") or {}
    if config.family not in transformers.CONFIG_MAPPING:
        raise ModelError(
            f"{path} has the model_type {config.family!r}, which {LIBRARY} lacks, "
            "and a model's own code is never run"
        )
    native = transformers.CONFIG_MAPPING[config.family]
    # A model that transformers has since adopted still names its first code, with the same config class.
    if own_code and not str(own_code.get("AutoConfig")).endswith(f".{native.__name__}"):
        raise ModelError(f"{path} names the model's own code in auto_map, which is never run")
    _refuse_own_network(config)
    shared = (transformers.PreTrainedConfig, masking_utils, modeling_rope_utils)
    sources = [*Path(inspect.getfile(native)).parent.glob("*.py"), *map(Path, map(inspect.getfile, shared))]
    read = set(re.findall(r"\w+", "".join(source.read_text("utf-8") for source in sources))) | DESCRIPTIVE
    is_rotary = hasattr(native, "rope_parameters")
    usual = ("absolute", *(("rope", "rotary", "sans_pos") if is_rotary else ()))
    has = ["rotary" if is_rotary else "table", *["causal"] * _is_decoder_only(config)]
    for key, value in config.values.items():
        switches_off = value is False and any(SWITCHES[part].fullmatch(key) for part in has)
        is_unusual = value and value not in usual and SHAPES_ANSWERS.search(key)
        if key not in read and (switches_off or is_unusual):
            raise ModelError(
                f"{path} sets {key} to {json.dumps(value)}, which {LIBRARY} ignores "
                f"for {config.family}, so the answers would not be the model's own"
            )


def _refuse_own_network(config: Config) -> None:
    """A subclass can keep every weight and setting and still compute otherwise, as without a causal mask."""
    named = {"auto_map": (config.values.get("auto_map") or {}).get("AutoModel")}
    if _is_decoder_only(config):
        named["architectures"] = re.sub(r"^(TF|Flax|FSDP)", "", config.head)
    known = {name.casefold() for name in dir(transformers)}
    for key, name in named.items():
        if name and str(name).rpartition(".")[2].casefold() not in known:
            raise ModelError(
                f"{config.files.folder / 'config.json'} names {name} in {key}, which {LIBRARY} lacks, "
                "and a model's own code is never run"
            )


def _is_decoder_only(config: Config) -> bool:
    return (
        config.family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
        and config.family not in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        and config.family not in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES
    )


def refuse_ignored_weights(
    model: Any, folder: Path, *, missing: Collection[str], unexpected: Collection[str]
) -> None:
    headless = model is model.base_model
    # With no head, nothing reads BERT's pooler, and many checkpoints leave it out.
    if missing := sorted(key for key in missing if not (headless and key.startswith("pooler."))):
        raise ModelError(
            f"{folder} is not a trained model: it lacks {len(missing)} weights of the shapes in config.json, "
            f"such as {missing[0]}, which would be random"
        )
    unused = [
        key for key in unexpected if not (UNUSED_WEIGHTS.search(key) or (headless and TASK_HEADS.search(key)))
    ]
    if unused:
        raise ModelError(
            f"{folder} has {len(unused)} weights that a {type(model).__name__} with its config.json "
            f"would leave out, such as {min(unused)}"
        )


def refuse_damaged_weights(model: torch.nn.Module, folder: Path) -> None:
    """One bad row of an embedding table spoils only the texts with its token, which no sample may have."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and tensor.numel() and not all(map(torch.isfinite, tensor.aminmax())):
            place = (~tensor.isfinite()).nonzero()[0].tolist()
            raise ModelError(f"the weights in {folder} are damaged: {name} holds {tensor[*place]} at {place}")


def refuse_ignored_tokenizer(config: Config, tokenizer: Any) -> None:
    """transformers builds most tokenizers from their class, and takes only parts of their files."""
    path, stated = config.files.folder / SETTINGS, config.tokenizer
    if stated.get("auto_map") and not type(tokenizer).__name__.startswith(str(stated.get("tokenizer_class"))):
        raise ModelError(f"{path} names the tokenizer's own code in auto_map, which is never run")
    ids = tokenizer("a")["input_ids"]
    for role in ("bos", "eos"):
        if stated.get(f"add_{role}_token") and getattr(tokenizer, f"{role}_token_id") not in (None, *ids):
            raise ModelError(
                f"{path} sets add_{role}_token, and the post_processor in tokenizer.json adds no such token: "
                "make the two agree"
            )
    if "tokenizer.json" in config.files and hasattr(tokenizer, "backend_tokenizer"):
        stored = read_tokenizer(config.files)
        # White space and compatibility forms are left out: equivalent normalizers differ on those.
        replaced = re.findall(r'"String": ?("(?:[^"\\]|\\.)*")', _steps(stored))
        sample = " ".join(
            [*string.ascii_letters, *string.digits, *string.punctuation, "Éü", *map(json.loads, replaced)]
        )
        if _normalized(stored, sample) != _normalized(tokenizer.backend_tokenizer, sample):
            raise ModelError(
                f"the normalizer in {path.with_name('tokenizer.json')} is not the one that "
                f"{type(tokenizer).__name__} uses: to apply it, set tokenizer_class in {SETTINGS} "
                f"to PreTrainedTokenizerFast, and model_input_names to "
                + json.dumps(tokenizer.model_input_names)
            )


def _steps(tokenizer: tokenizers.Tokenizer) -> str:
    return str(tokenizer.normalizer.__getstate__().decode()) if tokenizer.normalizer else ""


def _normalized(tokenizer: tokenizers.Tokenizer, text: str) -> str:
    return re.sub(r"[\s▁]", "", tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text)
