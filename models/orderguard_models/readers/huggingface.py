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

import torch
import transformers

from orderguard.errors import ModelError, OrderguardError, first_line
from orderguard.inference.loading import read_profile
from orderguard.inference.tasks import declared_task
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding
from orderguard.runtime.files import Files
from orderguard.runtime.language_tokens import M2M100
from orderguard.runtime.tokenizer import M2M100Tokenizer, load_tokenizer
from orderguard.runtime.vocabularies import SETTINGS, refuse_word_splitters, with_markers
from orderguard.types import Floats
from orderguard_models.graphs.traced import SingleOutput
from orderguard_models.readers import Checkpoint
from orderguard_models.readers.bart import read_bart, reading_last_token
from orderguard_models.readers.bert import read_bert, read_distilbert, read_mpnet, read_roberta
from orderguard_models.readers.deberta import read_deberta
from orderguard_models.readers.heads import with_head
from orderguard_models.readers.llama import read_llama
from orderguard_models.readers.modernbert import read_modernbert
from orderguard_models.readers.modules import UnsupportedError, array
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
MARIAN_FILES = ["source.spm", "target.spm", "vocab.json", "target_vocab.json"]


def read(folder: Path) -> Checkpoint:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            return _read(Files(folder))
    except OrderguardError:
        raise
    except Exception as error:  # transformers passes on the errors of every format that it reads.
        raise ModelError(f"cannot load the checkpoint in {folder}: {first_line(error)}") from error


def _read(files: Files) -> Checkpoint:
    config = Config(files)
    task = declared_task(config)
    refuse_word_splitters(files)
    tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
    if not any(name in files for name in [*tokenizer.vocab_files_names.values(), "tokenizer.json"]):
        raise ModelError(f"{files.folder} has no tokenizer: save it beside the weights")
    tokenizer_files = _tokenizer_files(files, tokenizer)
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in tokenizer_files.items():
            Path(scratch, name).write_bytes(content)
        profile = read_profile(task, config, load_tokenizer(Files(Path(scratch))))

    if profile.generation and config.family not in TRANSLATORS:
        raise ModelError(
            f"{config.family} translators are not supported; these are: {', '.join(TRANSLATORS)}"
        )
    model = _load(getattr(transformers, task.auto_class), files.folder)
    segmented = "token_type_ids" in tokenizer.model_input_names
    network = (
        TRANSLATORS[config.family](model) if profile.generation else _encoder(model, config.family, segmented)
    )
    return Checkpoint(
        profile=profile,
        tokenizer_files=tokenizer_files,
        network=network,
        tokenize=partial(_tokenize, tokenizer),
        logits=partial(_logits, model, segmented),
    )


def _encoder(model: Any, family: str, segmented: bool) -> EncoderSpec | SingleOutput:
    if family == "bart" and hasattr(model, "classification_head"):
        model, segmented = reading_last_token(model), False
    if family in ENCODERS and not getattr(model.config, "is_decoder", False):
        with suppress(UnsupportedError):
            stack = ENCODERS[family](model.base_model)
            if stack.segments is not None and not segmented:
                stack = replace(stack, segments=stack.segments[:1])
            return with_head(model, stack)
    return SingleOutput(model, segmented)


def _load(maker: Any, folder: Path) -> Any:
    model, loading = maker.from_pretrained(
        folder,
        dtype=torch.float32,
        attn_implementation="eager",
        trust_remote_code=False,
        weights_only=True,
        output_loading_info=True,
    )
    if model.main_input_name != "input_ids":
        raise ModelError(
            f"the model is a {type(model).__name__}, which reads {model.main_input_name}, not text"
        )
    # With no head, nothing reads BERT's pooler, and many checkpoints leave it out.
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
        raise ModelError(
            f"{folder} is not a trained model: it lacks {len(missing)} weights, "
            f"such as {missing[0]}, which would be random"
        )
    return model.eval()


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
