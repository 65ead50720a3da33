"""Makes a tokenizer of the `tokenizers` library from a folder's files, as transformers would.

transformers lets tokenizer_config.json overrule tokenizer.json. Without the latter, it takes the special
tokens and the rules for splitting from the tokenizer's class, so those of the common classes are listed here.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from orderguard.errors import ModelError
from orderguard.runtime import sentence_pieces
from orderguard.runtime.files import Files

SETTINGS = "tokenizer_config.json"
EXPECTED = "tokenizer.json, vocab.txt, vocab.json with merges.txt, or a SentencePiece model"
ROLES = ("unk", "pad", "mask", "cls", "sep", "bos", "eos")
WORD_SPLITTERS = {"bertjapanese": "MeCab", "roformer": "Jieba", "cpm": "Jieba", "cpmant": "Jieba"}
"""The classes that split words with a program of their own, and the program that they use by default."""
NEVER_IN_TEXT = re.compile(r"[a-z]{2,3}_[A-Za-z]{2,4}|__\w+__|<extra_id_\d+>|.*NOTUSED")
"""Languages' tokens and T5's blanks, which are listed like a user's own special tokens."""


@dataclass(frozen=True)
class Family:
    """What a tokenizer class knows and its files do not say."""

    kind: Literal["word pieces", "bytes", "sentence pieces"]
    single: str
    pair: str
    """Templates that name special tokens by their roles."""
    tokens: dict[str, str]
    defaults: dict[str, Any] = field(default_factory=dict)


_BRACKETS = {role: f"[{role.upper()}]" for role in ROLES[:5]}
_ANGLES = {role: f"<{role}>" for role in ROLES[:3]} | {
    "cls": "<s>",
    "sep": "</s>",
    "bos": "<s>",
    "eos": "</s>",
}
_BERT = "cls $A sep", "cls $A sep $B:1 sep:1"
_ROBERTA = "cls $A sep", "cls $A sep sep $B sep"
_PLAIN = "$A", "$A $B:1"
_UNCASED = {"do_lower_case": True}
_WORD_PIECES = _UNCASED | {"strip_accents": None, "tokenize_chinese_chars": True}
_BYTES = {"add_prefix_space": False}
_FOLDED = {"keep_accents": False}

FAMILIES: dict[str, Family] = {
    **dict.fromkeys(
        ["bert", "distilbert", "electra", "mobilebert", "squeezebert", "convbert", "megatronbert", "ernie"],
        Family("word pieces", *_BERT, _BRACKETS, _WORD_PIECES),
    ),
    "mpnet": Family("word pieces", *_ROBERTA, _ANGLES | {"unk": "[UNK]"}, _WORD_PIECES),
    **dict.fromkeys(
        ["roberta", "bart", "longformer", "led", "mvp", "data2vectext"],
        Family("bytes", *_ROBERTA, _ANGLES, _BYTES),
    ),
    "deberta": Family("bytes", *_ROBERTA, _BRACKETS, _BYTES),
    **dict.fromkeys(["gpt2", "gptj", "gptneo"], Family("bytes", *_PLAIN, {"eos": "<|endoftext|>"}, _BYTES)),
    "t5": Family(
        "sentence pieces", "$A eos", "$A eos $B eos", {"unk": "<unk>", "pad": "<pad>", "eos": "</s>"}
    ),
    "xlmroberta": Family("sentence pieces", *_ROBERTA, _ANGLES),
    "camembert": Family("sentence pieces", *_ROBERTA, _ANGLES),
    "albert": Family(
        "sentence pieces", *_BERT, _BRACKETS | {"unk": "<unk>", "pad": "<pad>"}, _UNCASED | _FOLDED
    ),
    "debertav2": Family("sentence pieces", *_BERT, _BRACKETS),
    "xlnet": Family(
        "sentence pieces",
        "$A sep cls:2",
        "$A sep $B:1 sep:1 cls:2",
        _ANGLES | {"cls": "<cls>", "sep": "<sep>"},
        _FOLDED,
    ),
    "llama": Family("sentence pieces", *_PLAIN, {"unk": "<unk>", "bos": "<s>", "eos": "</s>"}),
}


def read_tokenizer(files: Files) -> Tokenizer:
    refuse_word_splitters(files)
    name, stated = _class_of(files), _settings(files)
    # With no settings at all, nothing shows that a tokenizer.json was ever read by that class.
    defaults = FAMILIES[name].defaults if name in FAMILIES and SETTINGS in files else {}
    if "tokenizer.json" not in files:
        tokenizer = _from_vocabulary(files, name, stated)
    else:
        tokenizer = Tokenizer.from_buffer(files.read("tokenizer.json"))
        if name not in ("pretrained", "tokenizersbackend"):  # These two take the file as it is.
            _overrule(tokenizer, name, defaults | stated)
        _add_tokens(tokenizer, files, stated)
    return with_markers(tokenizer, files)


def find_pad_id(files: Files, vocabulary: dict[str, int]) -> int:
    """The id of the pad token that the settings name, or of one with a usual spelling, or else 0."""
    spellings = _spelling(_settings(files).get("pad_token")), "[PAD]", "<pad>"
    return next((vocabulary[token] for token in spellings if token and token in vocabulary), 0)


def refuse_word_splitters(files: Files) -> None:
    splitter = files.json(SETTINGS).get("word_tokenizer_type") or WORD_SPLITTERS.get(_class_of(files))
    if splitter:
        raise ModelError(
            f"the tokenizer in {files.folder} splits words with {splitter}, as Japanese and Chinese models' "
            "can, and that word splitter is not supported"
        )


def _markers(files: Files) -> list[str]:
    """The special tokens that a model's author added for texts to hold, such as <e1> around an entity."""
    stated = _settings(files)
    listed = stated.get("extra_special_tokens") or stated.get("additional_special_tokens") or []
    spellings = map(_spelling, listed.values() if isinstance(listed, dict) else listed)
    reserved = {_spelling(stated.get(f"{role}_token")) for role in ROLES[:5]}
    return [token for token in spellings if token not in reserved and not NEVER_IN_TEXT.fullmatch(token)]


def _settings(files: Files) -> dict[str, Any]:
    stated = files.json(SETTINGS)
    return stated if "added_tokens_decoder" in stated else stated | files.json("special_tokens_map.json")


def _stated_class(files: Files) -> str:
    # A built folder has no config.json.
    config = files.json("config.json")
    stated = files.json(SETTINGS).get("tokenizer_class") or config.get("tokenizer_class")
    return str(stated or config.get("model_type") or "")


def _class_of(files: Files) -> str:
    """The tokenizer's class, or else the model's type, in a spelling that the two share."""
    return re.sub(r"Tokenizer(Fast)?$|[-_]", "", _stated_class(files)).lower()


def _spelling(token: Any) -> str:
    return str(token["content"] if isinstance(token, dict) else token or "")


def _from_vocabulary(files: Files, name: str, stated: dict[str, Any]) -> Tokenizer:
    piece_file = sentence_pieces.find(files)
    kinds = {
        "word pieces": "vocab.txt" in files,
        "bytes": "vocab.json" in files and "merges.txt" in files,
        "sentence pieces": piece_file,
    }
    if not any(kinds.values()):
        raise ModelError(f"{files.folder} has no tokenizer: expected {EXPECTED}")
    family = FAMILIES.get(name)
    names_class = "tokenizer_class" in stated
    if kinds["word pieces"] and not (names_class or "bpe.codes" in files or (family and kinds[family.kind])):
        family = FAMILIES["bert"]
    elif piece_file and not name:  # Someone's own, which adds no special tokens.
        family = Family("sentence pieces", *_PLAIN, {})
    if not (family and kinds[family.kind]):
        what = f"how a {_stated_class(files)} tokenizer" if name else "which class of tokenizer"
        raise ModelError(
            f"{files.folder} has no tokenizer.json, and it is not known {what} reads its vocabulary: "
            "load it with transformers' AutoTokenizer, and call save_pretrained"
        )
    settings = family.defaults | stated
    tokens = {role: _spelling(stated.get(f"{role}_token") or family.tokens.get(role)) for role in ROLES}
    if family.kind == "sentence pieces":
        tokenizer = sentence_pieces.read(files, name, settings)
    else:
        tokenizer = _word_pieces(files, tokens["unk"]) if family.kind == "word pieces" else _bytes(files)
        _overrule(tokenizer, name, settings)
    _add_tokens(tokenizer, files, stated, named=tokens.values())
    tokenizer.post_processor = _frame(tokenizer, family, tokens, settings)
    return tokenizer


def _word_pieces(files: Files, unknown: str) -> Tokenizer:
    pieces = _lines(files, "vocab.txt")
    ids = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=unknown))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    return tokenizer


def _bytes(files: Files) -> Tokenizer:
    merges = [line.split(" ") for line in _lines(files, "merges.txt") if not line.startswith("#version")]
    tokenizer = Tokenizer(models.BPE(files.json("vocab.json"), [(left, right) for left, right in merges]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _lines(files: Files, name: str) -> list[str]:
    return re.split(r"\r?\n", files.read(name).decode("utf-8-sig").rstrip("\r\n"))


def _overrule(tokenizer: Tokenizer, name: str, settings: dict[str, Any]) -> None:
    normalizer, splitter = tokenizer.normalizer, tokenizer.pre_tokenizer
    if isinstance(normalizer, normalizers.BertNormalizer):
        options = {"do_lower_case": "lowercase", "tokenize_chinese_chars": "handle_chinese_chars"}
        for setting, option in (options | {"strip_accents": "strip_accents"}).items():
            if setting in settings:
                setattr(normalizer, option, settings[setting])
    elif name in sentence_pieces.CAN_LOWER_CASE:
        steps: Any = (
            normalizer if isinstance(normalizer, normalizers.Sequence) else filter(None, [normalizer])
        )
        if "do_lower_case" in settings:
            steps = [step for step in steps if not isinstance(step, normalizers.Lowercase)]
        if settings.get("keep_accents"):
            steps = [
                step for step in steps if not isinstance(step, normalizers.NFKD | normalizers.StripAccents)
            ]
        lower = [normalizers.Lowercase()] if settings.get("do_lower_case") else []
        tokenizer.normalizer = normalizers.Sequence([*lower, *steps])
    if name in FAMILIES and isinstance(splitter, pre_tokenizers.ByteLevel) and "add_prefix_space" in settings:
        splitter.add_prefix_space = bool(settings["add_prefix_space"])


def _add_tokens(
    tokenizer: Tokenizer, files: Files, stated: dict[str, Any], named: Iterable[str] = ()
) -> None:
    """Adds the tokens that the settings or added_tokens.json list, and then the special ones with no id."""
    if "added_tokens_decoder" in stated:
        listed = {int(index): AddedToken(**token) for index, token in stated["added_tokens_decoder"].items()}
    else:
        special = {_spelling(stated.get(f"{role}_token")) for role in ROLES} | {*_markers(files)}
        special |= {*_BRACKETS.values(), *_ANGLES.values()}
        listed = {
            index: AddedToken(token, special=token in special, normalized=token not in special)
            for token, index in files.json("added_tokens.json").items()
        }
    known = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
    tokenizer.add_tokens([token for _, token in sorted(listed.items()) if token.content not in known])
    known |= {"", *(token.content for token in listed.values())}
    tokenizer.add_special_tokens([token for token in (*named, *_markers(files)) if token not in known])


def _frame(
    tokenizer: Tokenizer, family: Family, tokens: dict[str, str], settings: dict[str, Any]
) -> processors.PostProcessor:
    """Puts the special tokens around a text, or a pair."""
    single, pair = family.single, family.pair
    if (single, pair) == _PLAIN:
        ends = [role for role in ("bos", "eos") if settings.get(f"add_{role}_token") and tokens[role]]
        parts = [part for part in ("bos", "$A", "eos") if part in (*ends, "$A")]
        single = " ".join(parts)
        pair = " ".join([*parts, *(f"{part.replace('$A', '$B')}:1" for part in parts)])
    roles = [role for role in ROLES if role in pair]
    special = [
        {"id": role, "ids": [tokenizer.token_to_id(tokens[role])], "tokens": [tokens[role]]} for role in roles
    ]
    return processors.TemplateProcessing(single=single, pair=pair, special_tokens=special)


def with_markers(tokenizer: Tokenizer, files: Files) -> Tokenizer:
    """The tokenizer with its markers as ordinary added tokens: special ones in a text are read as text."""
    spellings = _markers(files)
    found = set(spellings) - set(tokenizer.encode("", "").tokens) if spellings else set()
    if not found:
        return tokenizer
    document = json.loads(tokenizer.to_str())
    for token in document["added_tokens"]:
        token["special"] &= token["content"] not in found
    return Tokenizer.from_str(json.dumps(document))
