"""Loads a Hugging Face checkpoint, without running any code of its own."""

import json
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import transformers

from orderguard.errors import ModelError, OrderguardError, first_line
from orderguard.inference.loading import read_profile
from orderguard.inference.modules import MODULE_WEIGHTS, Module
from orderguard.inference.pipeline import scoring_modules
from orderguard.inference.tasks import declared_task
from orderguard.runtime.config import ADAPTER, Config
from orderguard.runtime.engine import Encoding
from orderguard.runtime.files import Files
from orderguard.runtime.language_tokens import M2M100
from orderguard.runtime.tokenizer import M2M100Tokenizer, load_tokenizer
from orderguard.runtime.vocabularies import SETTINGS, refuse_word_splitters, with_markers
from orderguard.settings import PoolingMode
from orderguard.types import Floats
from orderguard_models.graphs.traced import SingleOutput
from orderguard_models.readers import Checkpoint, accounting
from orderguard_models.readers.adapters import Adapter
from orderguard_models.readers.bart import read_bart, reading_last_token
from orderguard_models.readers.bert import read_bert, read_distilbert, read_mpnet, read_roberta
from orderguard_models.readers.deberta import read_deberta
from orderguard_models.readers.heads import with_head
from orderguard_models.readers.llama import read_llama
from orderguard_models.readers.modernbert import read_modernbert
from orderguard_models.readers.modules import UnsupportedError, array
from orderguard_models.readers.scorers import Scorer
from orderguard_models.readers.t5 import read_t5
from orderguard_models.spec import EncoderSpec, Spec, Stack

ENCODERS: dict[str, Callable[[Any], Stack]] = {
    "bert": read_bert,
    "distilbert": read_distilbert,
    "roberta": read_roberta,
    "xlm-roberta": read_roberta,
    "camembert": read_roberta,
    "mpnet": read_mpnet,
    "deberta-v2": read_deberta,
    "modernbert": read_modernbert,
    **dict.fromkeys(["llama", "mistral", "qwen2", "qwen3", "gemma3_text"], read_llama),
}
TRANSLATORS: dict[str, Callable[[Any], Spec]] = {
    "t5": read_t5,
    **dict.fromkeys(["marian", "bart", "mbart", "m2m_100"], read_bart),
}
LONGEST_EAGER = 1024
"""Past this many tokens, torch's plain attention takes gigabytes. Only its exporters need that one."""
ONCE_SEGMENTED = [
    "TokenizersBackend",
    *(f"{name}Tokenizer" for name in ("Albert", "Funnel", "Herbert", "RemBert", "XLNet")),
]
MARIAN_FILES = ["source.spm", "target.spm", "vocab.json", "target_vocab.json"]


def read(folder: Path, pooling: PoolingMode | None = None) -> Checkpoint:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            return _read(folder, pooling)
    except OrderguardError:
        raise
    except Exception as error:  # transformers passes on the errors of every format that it reads.
        raise ModelError(f"cannot load the checkpoint in {folder}: {first_line(error)}") from error


def _read(folder: Path, pooling: PoolingMode | None) -> Checkpoint:
    adapter = Adapter(folder) if (folder / ADAPTER).is_file() else None
    files = adapter.files() if adapter else Files(folder)
    _convert_module_weights(files)
    config = Config(files, pooling)
    task = declared_task(config)
    accounting.refuse_ignored_settings(config)
    tokenizer = _load_tokenizer(config, adapter.tokenizer_folder if adapter else folder)
    tokenizer_files = _tokenizer_files(files, tokenizer)
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in tokenizer_files.items():
            Path(scratch, name).write_bytes(content)
        profile = read_profile(task, config, load_tokenizer(Files(Path(scratch))))

    if profile.generation and config.family not in TRANSLATORS:
        raise ModelError(
            f"{config.family} translators are not supported; these are: {', '.join(TRANSLATORS)}"
        )
    scoring = scoring_modules(config)
    model = _load(_auto_class(config, task.auto_class, scoring), config, adapter)
    scorer = Scorer(model, files, scoring) if scoring else None
    segmented = "token_type_ids" in tokenizer.model_input_names
    network = (
        TRANSLATORS[config.family](model)
        if profile.generation
        else _encoder(model, config.family, segmented, scorer)
    )
    if isinstance(network, EncoderSpec) and profile.max_length > LONGEST_EAGER and model._supports_sdpa:
        model.set_attn_implementation("sdpa")
    module = scorer.network if scorer else model
    return Checkpoint(
        profile=profile,
        tokenizer_files=tokenizer_files,
        network=network,
        tokenize=partial(_tokenize, tokenizer),
        logits=partial(_logits, module, segmented),
        module=module,
    )


def _encoder(model: Any, family: str, segmented: bool, scorer: Scorer | None) -> EncoderSpec | SingleOutput:
    if family == "bart" and hasattr(model, "classification_head"):
        model, segmented = reading_last_token(model), False
    if family in ENCODERS and not getattr(model.config, "is_decoder", False):
        with suppress(UnsupportedError):
            stack = ENCODERS[family](model.base_model)
            if stack.segments is not None and not segmented:
                stack = replace(stack, segments=stack.segments[:1])
            return scorer.spec(stack) if scorer else with_head(model, stack)
    return SingleOutput(scorer.network if scorer else model, segmented)


def _auto_class(config: Config, usual: str, scoring: Sequence[Module]) -> str:
    if scoring:
        return "AutoModelForCausalLM" if scoring[0].kind == "LogitScore" else "AutoModel"
    return (
        "AutoModelForTextEncoding"
        if usual == "AutoModel" and config.family in ("t5", "mt5", "umt5")
        else usual
    )


def _load(auto_class: str, config: Config, adapter: Adapter | None) -> Any:
    folder = config.files.folder
    # An adapter's names start from the model that it was trained in.
    in_language_model = auto_class == "AutoModel" and adapter and adapter.is_for_causal_lm
    model, loading = getattr(
        transformers, "AutoModelForCausalLM" if in_language_model else auto_class
    ).from_pretrained(
        adapter.base if adapter else folder,
        config=_native(config),
        dtype=torch.float32,
        attn_implementation="eager",
        trust_remote_code=False,
        weights_only=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        adapter_kwargs={"subfolder": "none"},  # Otherwise it loads an adapter that it finds, unchecked.
    )
    if model.main_input_name != "input_ids":
        raise ModelError(
            f"the model is a {type(model).__name__}, which reads {model.main_input_name}, not text"
        )
    missing = [*loading["missing_keys"], *(name for name, *_ in loading["mismatched_keys"])]
    missing = adapter.lacking(missing) if adapter else missing
    accounting.refuse_ignored_weights(model, folder, missing=missing, unexpected=loading["unexpected_keys"])
    model = adapter.merge(model) if adapter else model
    accounting.refuse_damaged_weights(model, folder)
    return (model.base_model if in_language_model else model).eval()


def _native(config: Config) -> Any:
    return transformers.CONFIG_MAPPING[config.family].from_dict(config.files.json("config.json"))


def _convert_module_weights(files: Files) -> None:
    """Older sentence-transformers modules keep their weights in a format that only torch reads."""
    for path in files.folder.glob("[1-9]*/pytorch_model.bin"):
        if (name := f"{path.parent.name}/{MODULE_WEIGHTS}") not in files:
            tensors = torch.load(path, map_location="cpu", weights_only=True)
            files.stand_ins[name] = safetensors.torch.save(
                {key: each.contiguous() for key, each in tensors.items()}
            )


def _load_tokenizer(config: Config, folder: Path) -> Any:
    refuse_word_splitters(config.files)
    native = None if (folder / "config.json").is_file() else _native(config)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, config=native, trust_remote_code=False)
    if not any(name in config.files for name in [*tokenizer.vocab_files_names.values(), "tokenizer.json"]):
        raise ModelError(f"{folder} has no tokenizer: save it beside the weights")
    accounting.refuse_ignored_tokenizer(config, tokenizer)
    if _had_segments(config, tokenizer):
        tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    return tokenizer


def _had_segments(config: Config, tokenizer: Any) -> bool:
    """Whether the model was trained with segment ids that transformers gave by default until version 5."""
    saved_by = int(str(config.values.get("transformers_version") or 0).partition(".")[0])
    takes_them = config.values.get("type_vocab_size", 0) > 1 or config.family in ("xlnet", "funnel")
    by_default = "model_input_names" not in config.tokenizer and type(tokenizer).__name__ in ONCE_SEGMENTED
    return saved_by < 5 and takes_them and by_default


def _tokenizer_files(files: Files, tokenizer: Any) -> dict[str, bytes]:
    settings = {"truncation_side": tokenizer.truncation_side}
    if "source.spm" in files:
        contents = {name: files.read(name) for name in MARIAN_FILES if name in files}
    elif type(tokenizer).__name__ == M2M100:
        contents = {name: files.read(name) for name in M2M100Tokenizer.FILES}
        settings |= {name: getattr(tokenizer, name) for name in ("src_lang", "language_codes")}
        settings["tokenizer_class"] = M2M100
    else:
        contents = {"tokenizer.json": _backend(files, tokenizer).to_str().encode()}
    return contents | {SETTINGS: json.dumps(settings).encode()}


def _backend(files: Files, tokenizer: Any) -> Any:
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ModelError(f"{type(tokenizer).__name__} is not supported: it exists only as Python code")
    return with_markers(tokenizer.backend_tokenizer, files)


def _tokenize(tokenizer: Any, text: str, pair: str | None, limit: int) -> Encoding:
    encoding = tokenizer(text, pair, truncation=True, max_length=limit)
    return Encoding(encoding["input_ids"], encoding.get("token_type_ids"))


@torch.no_grad()
def _logits(model: Any, segmented: bool, row: Encoding, decoder_ids: Sequence[int]) -> Floats:
    ids = torch.tensor([row.ids])
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    if decoder_ids:
        inputs["decoder_input_ids"] = torch.tensor([decoder_ids])
    elif segmented and row.segments:
        inputs["token_type_ids"] = torch.tensor([row.segments])
    return array(model(**inputs)[0][0])
