"""Reads a Profile from the configuration files of a Hugging Face checkpoint or ONNX export."""

import re
from typing import Any

from orderguard.errors import ModelError, first_line
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Direction, Generation, Profile
from orderguard.runtime.tokenizer import MarianTokenizer, Tokenizer
from orderguard.types import Head

Config = dict[str, Any]

UNSTATED_LENGTH = 512
# These number their positions from the pad id plus one, which leaves fewer than the config says.
OFFSET_BY_PAD_ID = {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet", "data2vec-text"}
# These need a language token chosen per request, and would answer in the wrong language without it.
NEED_LANGUAGE_TOKENS = {"m2m_100", "mbart", "nllb-moe"}


def read_profile(files: Files, tokenizer: Tokenizer) -> Profile:
    if "config.json" not in files:
        raise ModelError(f"{files.folder} has no config.json")
    config = files.json("config.json")
    try:
        return _profile(files, config, tokenizer)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"cannot use {files.folder / 'config.json'}: {first_line(error)}") from error


def _profile(files: Files, config: Config, tokenizer: Tokenizer) -> Profile:
    tokenizer_config = files.json("tokenizer_config.json")
    pad_id = config.get("pad_token_id") or 0
    positions = config.get("max_position_embeddings") or config.get("n_positions") or UNSTATED_LENGTH
    if config.get("model_type") in OFFSET_BY_PAD_ID:
        positions -= pad_id + 1
    max_length = int(min(positions, tokenizer_config.get("model_max_length") or positions))

    classifies = any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ())
    if classifies or not config.get("is_encoder_decoder"):
        labels = _labels(config)
        head = _head(config, labels)
        return Profile(task="classification", max_length=max_length, pad_id=pad_id, labels=labels, head=head)
    if config.get("model_type") in NEED_LANGUAGE_TOKENS:
        raise ModelError(f"{config['model_type']} translators are not supported: use T5, Marian or BART")
    return Profile(
        task="translation",
        max_length=max_length,
        pad_id=pad_id,
        directions=_directions(config, tokenizer_config, tokenizer),
        generation=_generation(files.json("generation_config.json") or config, config, positions),
    )


def _labels(config: Config) -> tuple[str, ...]:
    names = config.get("id2label") or {
        index: f"LABEL_{index}" for index in range(config.get("num_labels", 2))
    }
    labels = tuple(str(names[index]) for index in sorted(names, key=int))
    if len(set(labels)) < len(labels):
        raise ValueError("id2label gives two classes one name")
    return labels


def _head(config: Config, labels: tuple[str, ...]) -> Head:
    problem = config.get("problem_type")
    if problem == "regression":
        return "identity"
    return "sigmoid" if problem == "multi_label_classification" or len(labels) == 1 else "softmax"


def _directions(config: Config, tokenizer_config: Config, tokenizer: Tokenizer) -> tuple[Direction, ...]:
    tasks = config.get("task_specific_params") or {}
    if prompted := [match for task in tasks if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", task))]:
        return tuple(
            Direction(source=task[1], target=task[2], prefix=tasks[task[0]].get("prefix", ""))
            for task in prompted
        )
    source, target = tokenizer_config.get("source_lang"), tokenizer_config.get("target_lang")
    if isinstance(tokenizer, MarianTokenizer):
        tags = [tag for piece in tokenizer.vocabulary() if (tag := tokenizer.LANGUAGE.fullmatch(piece))]
        if tags:
            return tuple(
                Direction(source=source or "mul", target=tag[1], prefix=f"{tag[0]} ") for tag in tags
            )
    return (Direction(source=source, target=target),) if source and target else ()


def _generation(generation: Config, config: Config, positions: int) -> Generation:
    rules = {key: value for key, value in generation.items() if value is not None}
    end_id = rules.get("eos_token_id", config.get("eos_token_id"))
    if isinstance(end_id, list):
        end_id = end_id[0]
    start_id = rules.get("decoder_start_token_id", config.get("decoder_start_token_id"))
    if start_id is None:
        start_id = config["pad_token_id"]
    # max_length counts the start token, and 20 is a default that old configs were saved with.
    length = rules.get("max_length", 20)
    default_tokens = rules.get("max_new_tokens") or (positions if length == 20 else length - 1)
    banned = [*rules.get("bad_words_ids", ()), *([token] for token in rules.get("suppress_tokens", ()))]
    return Generation(
        start_id=start_id,
        end_id=end_id,
        max_tokens=positions,
        default_tokens=min(default_tokens, positions),
        first_id=rules.get("forced_bos_token_id"),
        forces_end="forced_eos_token_id" in rules,
        banned=tuple(tuple(words) for words in banned if words != [end_id]),
        beam_size=rules.get("num_beams", 1),
        length_penalty=rules.get("length_penalty", 1.0),
        early_stopping=rules.get("early_stopping", False),
        min_tokens=rules.get("min_new_tokens") or max(0, rules.get("min_length", 0) - 1),
        no_repeat_ngram_size=rules.get("no_repeat_ngram_size", 0),
        repetition_penalty=rules.get("repetition_penalty", 1.0),
    )
