"""Reads a checkpoint's generation settings, and refuses those that search would not follow."""

import re
from typing import Any

from orderguard.errors import ModelError
from orderguard.inference.languages import MULTILINGUAL_FAMILIES
from orderguard.runtime.config import Config
from orderguard.runtime.profile import Generation

NOT_IMPLEMENTED: dict[str, Any] = {
    **dict.fromkeys(["num_beam_groups", "encoder_repetition_penalty", "guidance_scale"], 1),
    **dict.fromkeys(["do_sample", "penalty_alpha", "dola_layers", "token_healing", "watermarking_config"]),
    **dict.fromkeys(["encoder_no_repeat_ngram_size", "exponential_decay_length_penalty", "sequence_bias"]),
    **dict.fromkeys(["begin_suppress_tokens", "forced_decoder_ids", "force_words_ids", "constraints"]),
    **dict.fromkeys(["stop_strings", "max_time"]),
}
"""Settings that change what transformers writes, unless they are empty, zero or the value given here."""
KNOWN = re.compile(
    # What search follows.
    r"(min|max)_(length|new_tokens)|num_beams|early_stopping|(length|repetition)_penalty|no_repeat_ngram_size"
    r"|bad_words_ids|suppress_tokens|renormalize_logits|(forced_)?(bos|eos)_token_id|(pad|decoder_start)_token_id"
    # What acts only in sampling or with groups of beams, which are refused.
    r"|temperature|top_[kph]|(min|typical)_p|(epsilon|eta)_cutoff|diversity_penalty"
    # What changes only speed, or what else is returned.
    r"|_.*|.*(cache|compile|assistant|lookbehind|batching).*|output_.*|return_.*|num_return_sequences|low_memory"
    r"|prefill_chunk_size|prompt_lookup_num_tokens|max_matching_ngram_size|remove_invalid_values|transformers_version"
)
"""Any other setting in generation_config.json is refused, since it may change what is written."""
SENTENCE_TOKENS = 512
"""The multilingual models were trained on sentences, and each step that an audit must check is costly."""


def read_generation(config: Config) -> Generation:
    own_file = config.files.json("generation_config.json")
    rules = {key: value for key, value in (own_file or config.values).items() if value is not None}

    def token(name: str) -> Any:
        return rules.get(name, config.values.get(name))

    end_id, *other_ends = _ids(token("eos_token_id"))
    unknown = dict.fromkeys(name for name in own_file if not KNOWN.fullmatch(name))
    refused = [
        name
        for name, neutral in (unknown | NOT_IMPLEMENTED).items()
        if rules.get(name) and rules[name] != neutral
    ]
    if other_ends:
        refused.append("more than one eos_token_id")
    if _ids(rules.get("forced_eos_token_id", end_id)) != [end_id]:
        refused.append("a forced_eos_token_id other than eos_token_id")
    if refused:
        path = config.files.folder / ("generation_config.json" if own_file else "config.json")
        raise ModelError(
            f"{path} sets {' and '.join(refused)}, which orderguard does not implement: "
            "remove that to accept other translations than transformers gives"
        )
    starts = [token(f"{name}_token_id") for name in ("decoder_start", "bos", "pad")]
    # max_length counts the start token, and 20 is a default that old configs were saved with.
    length = rules.get("max_length", 20)
    default_tokens = rules.get("max_new_tokens") or (config.positions if length == 20 else length - 1)
    banned = [*rules.get("bad_words_ids", ()), *([each] for each in rules.get("suppress_tokens", ()))]
    most = config.positions
    if config.family in MULTILINGUAL_FAMILIES:
        most = min(most, max(SENTENCE_TOKENS, rules.get("max_new_tokens") or length))
    return Generation(
        start_id=next((start for start in starts if start is not None), None),
        end_id=end_id,
        max_tokens=most,
        default_tokens=min(default_tokens, most),
        first_id=rules.get("forced_bos_token_id"),
        forces_end="forced_eos_token_id" in rules,
        banned=tuple(tuple(words) for words in banned if words != [end_id]),
        beam_size=rules.get("num_beams", 1),
        length_penalty=rules.get("length_penalty", 1.0),
        early_stopping=rules.get("early_stopping", False),
        min_tokens=rules.get("min_new_tokens") or max(0, rules.get("min_length", 0) - 1),
        no_repeat_ngram_size=rules.get("no_repeat_ngram_size", 0),
        repetition_penalty=rules.get("repetition_penalty", 1.0),
        renormalizes=rules.get("renormalize_logits", False),
    )


def _ids(value: Any) -> list[Any]:
    return list(dict.fromkeys(value)) if isinstance(value, list) else [value]
