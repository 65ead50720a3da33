"""Turns a lone SentencePiece model into a tokenizer of the `tokenizers` library, which also gives offsets."""

from typing import Any

from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from orderguard.errors import ModelError
from orderguard.runtime.files import Files

NAMES = ("spiece.model", "sentencepiece.bpe.model", "spm.model", "tokenizer.model", "sentencepiece.model")
CAN_LOWER_CASE = ("albert", "xlnet", "debertav2")
FIRST_PIECES = {
    "xlmroberta": (3, ["<s>", "<pad>", "</s>", "<unk>"]),
    "camembert": (1, ["<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>", "<unk>NOTUSED"]),
}
"""Models from fairseq replace so many of the first pieces with these, which moves every id."""


def find(files: Files) -> str | None:
    return next((name for name in NAMES if name in files), None)


def read(files: Files, family: str, settings: dict[str, Any]) -> Tokenizer:
    proto = ModelProto.FromString(files.read(find(files) or ""))
    trained, kinds = proto.trainer_spec, ModelProto.SentencePiece
    replaced, first = FIRST_PIECES.get(family, (0, []))
    blanks = range(settings.get("extra_ids", 100) if family == "t5" else 0)
    last = ["<mask>"] if first else [f"<extra_id_{number}>" for number in reversed(blanks)]
    scored = [(piece.piece, piece.score) for piece in proto.pieces[replaced:]]
    scored = [*((piece, 0.0) for piece in first), *scored, *((piece, 0.0) for piece in last)]
    ids = {piece: index for index, (piece, _) in enumerate(scored)}
    unknown = "<unk>" if first else proto.pieces[trained.unk_id].piece
    if trained.model_type == TrainerSpec.UNIGRAM:
        tokenizer = Tokenizer(models.Unigram(scored, ids[unknown], trained.byte_fallback))
    elif trained.model_type == TrainerSpec.BPE:
        options = {"unk_token": unknown, "fuse_unk": True, "byte_fallback": trained.byte_fallback}
        tokenizer = Tokenizer(models.BPE(ids, _merges(ids), **options))
        tokenizer.add_tokens([piece.piece for piece in proto.pieces if piece.type == kinds.USER_DEFINED])
    else:
        raise ModelError(f"the SentencePiece model in {files.folder} is neither unigram nor BPE")
    control = [piece.piece for piece in proto.pieces if piece.type == kinds.CONTROL]
    tokenizer.add_special_tokens([unknown, *control, *last])

    rules = proto.normalizer_spec
    scheme = "always" if rules.add_dummy_prefix else "never"
    tokenizer.normalizer = normalizers.Sequence(_normalizers(rules, family, settings))
    splitters: list[Any] = [pre_tokenizers.Punctuation()] if settings.get("split_by_punct") else []
    splitters.append(pre_tokenizers.Metaspace(prepend_scheme=scheme, split=rules.remove_extra_whitespaces))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitters)
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    )
    return tokenizer


def _normalizers(rules: Any, family: str, settings: dict[str, Any]) -> list[Any]:
    steps: list[Any] = []
    if family in ("albert", "xlnet"):
        steps += [normalizers.Replace("``", '"'), normalizers.Replace("''", '"')]
        steps += [] if settings["keep_accents"] else [normalizers.NFKD(), normalizers.StripAccents()]
    if family in CAN_LOWER_CASE and settings.get("do_lower_case"):
        steps.append(normalizers.Lowercase())
    if rules.precompiled_charsmap:
        steps.append(normalizers.Precompiled(rules.precompiled_charsmap))
    if rules.remove_extra_whitespaces:
        steps += [normalizers.Strip(), normalizers.Replace(Regex(" {2,}"), " ")]
    return steps


def _merges(ids: dict[str, int]) -> list[tuple[str, str]]:
    """Every way to make a piece from two others. SentencePiece lists pieces in the order of their merging."""
    splits = ((piece[:at], piece[at:]) for piece in ids for at in range(1, len(piece)))
    return [(left, right) for left, right in splits if left in ids and right in ids]
