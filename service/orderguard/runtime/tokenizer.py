"""Text to token ids and back, for the tokenizer files that models come with."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import Any, Protocol
from weakref import WeakKeyDictionary, proxy

import sentencepiece
import tokenizers

from orderguard.documents.sections import is_long, sections
from orderguard.errors import InvalidInputError, ModelError, OrderguardError, first_line
from orderguard.runtime.engine import Encoding
from orderguard.runtime.files import Files
from orderguard.runtime.language_tokens import (
    M2M100,
    M2M100_CODES,
    add_language_token,
    default_language_token,
    tokenizer_class,
)
from orderguard.runtime.vocabularies import SETTINGS, read_tokenizer
from orderguard.types import Side


@dataclass(frozen=True, slots=True)
class Alignment:
    """A whole text's encoding, and where each of its own tokens comes from."""

    encoding: Encoding
    lead: int
    """How many special tokens come before the text's own."""
    offsets: list[tuple[int, int]]
    """Each token's start and end, in characters."""
    words: list[int | None]
    """The number of each token's word."""


class Tokenizer(Protocol):
    special_ids: frozenset[int]
    unknown_ids: frozenset[int]
    """The token that stands for whatever the vocabulary cannot spell, if there is one."""
    truncation_side: Side
    """The end of a long text that the checkpoint cuts off, unless `encode` is given another."""
    added_tokens: Sequence[str]
    """The words that were added to the vocabulary, in the order of their ids. None is special."""

    def vocabulary(self) -> dict[str, int]: ...

    def encode(
        self, text: str, pair: str | None = None, *, limit: int | None = None, side: Side | None = None
    ) -> Encoding:
        """The ids of `text`, with special tokens. They are truncated from `side` if there is a `limit`."""

    def encode_with_spans(self, text: str, pair: str | None = None) -> tuple[Encoding, range, range]:
        """The whole encoding, and where the text's own tokens and the pair's are in it."""

    def align(self, text: str) -> Alignment: ...

    def encode_target(self, text: str) -> list[int]:
        """What a decoder writes after its start token to say `text`, the end token included."""

    def decode(self, ids: Sequence[int]) -> str:
        """A decoder's output as text, without special tokens."""

    def spell(self, ids: Sequence[int]) -> str:
        """The same for the ids of an input."""


def load_tokenizer(files: Files) -> Tokenizer:
    try:
        if "source.spm" in files:
            return MarianTokenizer(files)
        if all(name in files for name in M2M100Tokenizer.FILES) and tokenizer_class(files) == M2M100:
            return M2M100Tokenizer(files)
        tokenizer = read_tokenizer(files)
        add_language_token(tokenizer, files)
        return FastTokenizer(tokenizer, truncation_side=_stated_side(files))
    except OrderguardError:
        raise
    except Exception as error:  # Both libraries raise bare exceptions.
        raise ModelError(f"cannot read the tokenizer in {files.folder}: {first_line(error)}") from error


def _stated_side(files: Files) -> Side | None:
    side: Side | None = files.json(SETTINGS).get("truncation_side")
    if side not in ("left", "right", None):
        raise ModelError(f"{files.folder / SETTINGS} has the truncation_side {side!r}: use left or right")
    return side


def _without_cache(bpe: dict[str, Any]) -> tokenizers.models.BPE:
    """The serialised BPE model with no word cache. A thread's cache outlives its tokenizer, and so leaks."""
    options = {name: value for name, value in bpe.items() if name != "type" and value is not None}
    options["merges"] = [tuple(pair) for pair in bpe["merges"]]
    return tokenizers.models.BPE(**options, cache_capacity=0)


def _truncate(tokens: list[int], count: int, side: Side) -> list[int]:
    return tokens[:count] if side == "right" else tokens[max(0, len(tokens) - count) :]


class FastTokenizer:
    """A tokenizer of the `tokenizers` library, such as a `tokenizer.json`."""

    def __init__(self, tokenizer: tokenizers.Tokenizer, *, truncation_side: Side | None = None) -> None:
        self.truncation_side: Side = truncation_side or (tokenizer.truncation or {}).get("direction", "right")
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A caller's "[SEP]" is text, not a separator.
        tokenizer.encode_special_tokens = True
        if isinstance(tokenizer.model, tokenizers.models.BPE):
            tokenizer.model = _without_cache(json.loads(tokenizer.to_str())["model"])
        self.backend = tokenizer
        added = tokenizer.get_added_tokens_decoder()
        self.added_tokens: Sequence[str] = [token.content for token in added.values() if not token.special]
        self.special_ids = frozenset(index for index, token in added.items() if token.special)
        self._control_ids = {index for index in self.special_ids if "unk" not in added[index].content.lower()}
        # The unknown token may have any name, such as <oov>. Some models also end a text with it.
        unknown = tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", None) or "")
        self._control_ids -= {unknown} - set(tokenizer.encode("").ids)
        self.unknown_ids = self.special_ids - self._control_ids

    def vocabulary(self) -> dict[str, int]:
        return dict(self.backend.get_vocab())

    def encode(
        self, text: str, pair: str | None = None, *, limit: int | None = None, side: Side | None = None
    ) -> Encoding:
        if limit is None and not is_long(text, pair or ""):
            encoding = self._encode(text, pair)
            return Encoding(encoding.ids, encoding.type_ids)
        whole, first, second = self.encode_with_spans(text, pair)
        ids, segments, side = whole.ids, whole.segments or (), side or self.truncation_side
        if limit is None or len(ids) <= limit:
            return whole
        special = [at for at in range(len(ids)) if at not in first and at not in second]
        texts = list(first), list(second)
        shorter, longer = sorted(texts, key=len)
        room = max(0, limit - len(special))
        shorter = _truncate(shorter, room // 2, side)
        kept = sorted(special + shorter + _truncate(longer, room - len(shorter), side))
        return Encoding([ids[at] for at in kept], [segments[at] for at in kept])

    def _encode(
        self, text: str, pair: str | None, *, special: bool = True, offsets: bool = False
    ) -> tokenizers.Encoding:
        # Only the batch calls release the GIL.
        encode = self.backend.encode_batch if offsets else self.backend.encode_batch_fast
        (encoding,) = encode([text if pair is None else (text, pair)], add_special_tokens=special)
        # A SentencePiece vocabulary holds its control tokens as pieces, and so finds them in text.
        for token, sequence in zip(encoding.ids, encoding.sequence_ids, strict=True):
            if sequence is not None and token in self._control_ids:
                spelling = self.backend.id_to_token(token)
                raise InvalidInputError(f"this model reserves {spelling!r}, so a text cannot hold it")
        return encoding

    def encode_with_spans(self, text: str, pair: str | None = None) -> tuple[Encoding, range, range]:
        if is_long(text, pair or ""):
            return self._encode_in_sections(text, pair)
        encoding = self._encode(text, pair)
        owners = encoding.sequence_ids

        def span(owner: int) -> range:
            start = owners.index(owner) if owner in owners else 0
            return range(start, start + owners.count(owner))

        return Encoding(encoding.ids, encoding.type_ids), span(0), span(1)

    def _encode_in_sections(self, text: str, pair: str | None) -> tuple[Encoding, range, range]:
        """Puts each text's tokens in the place of a stand-in's, among the special tokens."""
        frame = self._encode("a", None if pair is None else "a")
        ids: list[int] = []
        segments: list[int] = []
        spans: dict[int, range] = {}
        for token, segment, owner in zip(frame.ids, frame.type_ids, frame.sequence_ids, strict=True):
            if owner is None:
                ids.append(token)
            elif owner not in spans:
                start, own = len(ids), pair or "" if owner else text
                for section in sections(own):
                    ids += self._encode(own[section], None, special=False).ids
                spans[owner] = range(start, len(ids))
            segments += repeat(segment, len(ids) - len(segments))
        return Encoding(ids, segments), spans[0], spans.get(1, range(0))

    def align(self, text: str) -> Alignment:
        encoding = self._encode(text, None, offsets=True)
        owners = encoding.sequence_ids
        lead = owners.index(0) if 0 in owners else len(owners)
        own = slice(lead, lead + owners.count(0))
        return Alignment(
            Encoding(encoding.ids, encoding.type_ids), lead, encoding.offsets[own], encoding.word_ids[own]
        )

    def encode_target(self, text: str) -> list[int]:
        return list(self.backend.encode(text).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.backend.decode_batch([ids])[0]).strip()

    spell = decode


class MarianTokenizer:
    """A SentencePiece model for each side, with ids from `vocab.json`."""

    LANGUAGE = re.compile(r">>([\w-]+)<<")
    added_tokens: Sequence[str] = ()

    def __init__(self, files: Files) -> None:
        self.truncation_side: Side = _stated_side(files) or "right"
        self._source, self._target = (
            sentencepiece.SentencePieceProcessor(model_proto=files.read(name))
            for name in ("source.spm", "target.spm")
        )
        self._source_ids: dict[str, int] = files.json("vocab.json")
        self._target_ids: dict[str, int] = files.json("target_vocab.json") or self._source_ids
        self._source_pieces = {index: piece for piece, index in self._source_ids.items()}
        self._target_pieces = {index: piece for piece, index in self._target_ids.items()}
        special = ("</s>", "<unk>", "<pad>")
        if missing := [piece for piece in special if piece not in self._source_ids]:
            raise ModelError(f"{files.folder / 'vocab.json'} is absent or lacks {', '.join(missing)}")
        self.special_ids = frozenset(self._source_ids[piece] for piece in special)
        self.unknown_ids = frozenset({self._source_ids["<unk>"]})
        self._skipped_ids = {self._target_ids.get(piece) for piece in special}

    def vocabulary(self) -> dict[str, int]:
        return self._source_ids

    def encode(
        self, text: str, pair: str | None = None, *, limit: int | None = None, side: Side | None = None
    ) -> Encoding:
        if pair is not None:
            raise InvalidInputError("this model takes no text pairs")
        language = self.LANGUAGE.match(text)
        tag = language[0] if language and language[0] in self._source_ids else ""
        pieces = ([tag] if tag else []) + self._source.encode(text.removeprefix(tag), out_type=str)
        *ids, end = self._look_up(pieces, self._source_ids)
        if limit is not None:
            ids = _truncate(ids, limit - 1, side or self.truncation_side)
        return Encoding([*ids, end])

    def encode_with_spans(self, text: str, pair: str | None = None) -> tuple[Encoding, range, range]:
        raise ModelError("a translator's tokenizer cannot cut a text into windows")

    def align(self, text: str) -> Alignment:
        raise ModelError("Marian's tokenizer gives no character offsets")

    def encode_target(self, text: str) -> list[int]:
        return self._look_up(self._target.encode(text, out_type=str), self._target_ids)

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self._target_pieces.get(token, "") for token in ids if token not in self._skipped_ids]
        return str(self._target.decode_pieces(pieces)).replace("▁", " ").strip()

    def spell(self, ids: Sequence[int]) -> str:
        pieces = (self._source_pieces.get(token, "") for token in ids if token not in self.special_ids)
        return "".join(pieces).replace("▁", " ").strip()

    @staticmethod
    def _look_up(pieces: list[str], ids: dict[str, int]) -> list[int]:
        return [ids.get(piece, ids["<unk>"]) for piece in [*pieces, "</s>"]]


class M2M100Tokenizer:
    """One SentencePiece model, with ids from `vocab.json`. The languages' tokens come after those."""

    FILES = ("sentencepiece.bpe.model", "vocab.json")
    added_tokens: Sequence[str] = ()

    def __init__(self, files: Files) -> None:
        self.truncation_side: Side = _stated_side(files) or "right"
        self._model = sentencepiece.SentencePieceProcessor(model_proto=files.read(self.FILES[0]))
        self._ids: dict[str, int] = files.json("vocab.json")
        codes = M2M100_CODES[files.json(SETTINGS).get("language_codes", "m2m100")].split()
        self._languages = {f"__{code}__": index for index, code in enumerate(codes, len(self._ids))}
        self._language = self._languages[default_language_token(files)]
        self._end, self._unknown = self._ids["</s>"], self._ids["<unk>"]
        self.unknown_ids = frozenset({self._unknown})
        control = (self._ids[piece] for piece in ("<s>", "<pad>", "</s>", "<unk>"))
        self.special_ids = frozenset({*control, *self._languages.values()})
        self._pieces = {index: piece for piece, index in self._ids.items() if index not in self.special_ids}

    def vocabulary(self) -> dict[str, int]:
        return self._ids | self._languages

    def encode(
        self, text: str, pair: str | None = None, *, limit: int | None = None, side: Side | None = None
    ) -> Encoding:
        if pair is not None:
            raise InvalidInputError("this model takes no text pairs")
        ids = [self._ids.get(piece, self._unknown) for piece in self._model.encode(text, out_type=str)]
        if limit is not None:
            ids = _truncate(ids, max(0, limit - 2), side or self.truncation_side)
        return Encoding([self._language, *ids, self._end])

    def encode_with_spans(self, text: str, pair: str | None = None) -> tuple[Encoding, range, range]:
        raise ModelError("a translator's tokenizer cannot cut a text into windows")

    def align(self, text: str) -> Alignment:
        raise ModelError("M2M100's tokenizer gives no character offsets")

    def encode_target(self, text: str) -> list[int]:
        return list(self.encode(text).ids)

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self._pieces[token] for token in ids if token in self._pieces]
        return str(self._model.decode_pieces(pieces)).replace("▁", " ").strip()

    spell = decode


_alphabets: WeakKeyDictionary[Tokenizer, Callable[[str], bool]] = WeakKeyDictionary()


def known_characters(tokenizer: Tokenizer) -> Callable[[str], bool]:
    """A cached test of whether the vocabulary can spell a character without its unknown token."""
    if tokenizer not in _alphabets:
        unknown = tokenizer.special_ids - set(tokenizer.encode("").ids)
        weak = proxy(tokenizer)  # A strong reference would keep every swapped-out model's tokenizer alive.
        _alphabets[tokenizer] = lru_cache(8192)(
            lambda character: unknown.isdisjoint(weak.encode(character).ids)
        )
    return _alphabets[tokenizer]
