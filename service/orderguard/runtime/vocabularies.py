"""Makes a tokenizer of the `tokenizers` library from a folder's files, as transformers would."""

import re

import tokenizers

from orderguard.errors import ModelError
from orderguard.runtime.files import Files

SETTINGS = "tokenizer_config.json"


def read_tokenizer(files: Files) -> tokenizers.Tokenizer:
    if "tokenizer.json" in files:
        return tokenizers.Tokenizer.from_buffer(files.read("tokenizer.json"))
    if "vocab.txt" in files:
        return _word_pieces(files)
    raise ModelError(f"{files.folder} has no tokenizer: expected tokenizer.json, vocab.txt or source.spm")


def _word_pieces(files: Files) -> tokenizers.Tokenizer:
    config = files.json(SETTINGS)
    pieces = re.split(r"\r?\n", files.read("vocab.txt").decode().rstrip("\r\n"))
    bert = tokenizers.BertWordPieceTokenizer(
        {piece: index for index, piece in enumerate(pieces)},
        lowercase=config.get("do_lower_case", True),
        strip_accents=config.get("strip_accents"),
    )
    return tokenizers.Tokenizer.from_str(bert.to_str())
