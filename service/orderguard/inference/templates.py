"""Tokenises a text inside its model's prompt or chat template."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast
from weakref import WeakKeyDictionary

import tokenizers

from orderguard.errors import InvalidInputError
from orderguard.inference.chat import fill
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Template
from orderguard.runtime.tokenizer import FastTokenizer, Tokenizer
from orderguard.types import Side

ALIAS = secrets.token_hex(16) + "{}z"
"""A second spelling of each special token, by its id. Templates use it, and no caller can."""


def prompted(model: Model, prompt_name: str | None = None) -> Model:
    """The model with a tokenizer that puts each text in its template. Apply it only once."""
    template = model.profile.template(prompt_name)
    if template == Template():
        return model
    return replace(model, tokenizer=cast(Tokenizer, TemplateTokenizer(model.tokenizer, template)))


class TemplateTokenizer:
    """A special token in the template is that token, while one in a caller's text is only text."""

    def __init__(self, plain: Tokenizer, template: Template) -> None:
        self._plain, self._template = plain, template
        self._real_ids: dict[int, int] = {}
        if isinstance(plain, FastTokenizer) and (aliased := _aliased(template, plain)) != template:
            self._template, (self._plain, self._real_ids) = aliased, _reading_aliases(plain)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plain, name)

    def encode(
        self, text: str, pair: str | None = None, *, limit: int | None = None, side: Side | None = None
    ) -> Encoding:
        whole = self._encode(text, pair, limit, side)
        if limit is None or len(whole.ids) <= limit or not self._template.chat:
            return whole
        # As in sentence-transformers, a chat's texts are cut as one, and the template's last tokens stay.
        one, other = (self._encode(filler, None if pair is None else filler) for filler in ("0", "1 2 3 4"))
        varying = _added(other, one)
        start, last = varying.start, other.ids[varying.stop :]
        if (room := limit - start - len(last)) < 1:
            raise InvalidInputError(f"the model's chat template leaves a text none of its {limit} tokens")
        own = whole.ids[start : len(whole.ids) - len(last)]
        kept = own[:room] if (side or self._plain.truncation_side) == "right" else own[-room:]
        return Encoding([*whole.ids[:start], *kept, *last], [0] * limit)

    def encode_with_spans(self, text: str, pair: str | None = None) -> tuple[Encoding, range, range]:
        whole = self._encode(text, pair)
        second = range(0) if pair is None else _added(whole, self._encode(text, ""))
        return whole, _added(whole, self._encode("", pair)), second

    def _encode(
        self, text: str, pair: str | None, limit: int | None = None, side: Side | None = None
    ) -> Encoding:
        """A chat is not cut to the limit here."""
        chat, cased = self._template.chat, str.lower if self._template.lowercase else str
        if not chat:
            texts = cased(self._template.prompt + text), pair and cased(pair)
            encoding = self._plain.encode(*texts, limit=limit, side=side)
        elif pair is not None and not chat.pair:
            raise InvalidInputError("this model's chat template takes one text, with no pair")
        else:
            rendered = fill(chat, [text] if pair is None and chat.single else [text, pair or ""])
            whole, own, _ = self._plain.encode_with_spans(cased(rendered))
            encoding = Encoding(whole.ids[own.start : own.stop], [0] * len(own))
        return Encoding([self._real_ids.get(token, token) for token in encoding.ids], encoding.segments)


def _shared(these: Sequence[int], those: Sequence[int]) -> int:
    """How many first tokens are the same."""
    differing = (at for at, (this, that) in enumerate(zip(these, those, strict=False)) if this != that)
    return next(differing, min(len(these), len(those)))


def _added(whole: Encoding, without: Encoding) -> range:
    """Where a text's tokens are, given the encoding with an empty text in its place."""
    start = _shared(whole.ids, without.ids)
    return range(start, len(whole.ids) - _shared(whole.ids[start:][::-1], without.ids[start:][::-1]))


def _aliased(template: Template, plain: FastTokenizer) -> Template:
    aliases = {str(plain.backend.id_to_token(token)): ALIAS.format(token) for token in plain.special_ids}
    special = "|".join(map(re.escape, sorted(aliases, key=len, reverse=True)))

    def spelled(piece: Any) -> Any:
        return (
            re.sub(special, lambda found: aliases[found[0]], piece)
            if special and isinstance(piece, str)
            else piece
        )

    if chat := template.chat:
        pieces = {"single": tuple(map(spelled, chat.single)), "pair": tuple(map(spelled, chat.pair))}
        chat = chat.model_copy(update=pieces)
    return template.model_copy(update={"prompt": spelled(template.prompt), "chat": chat})


_copies: WeakKeyDictionary[FastTokenizer, tuple[FastTokenizer, dict[int, int]]] = WeakKeyDictionary()


def _reading_aliases(plain: FastTokenizer) -> tuple[FastTokenizer, dict[int, int]]:
    """A copy of the tokenizer that has the aliases as tokens, and the id that each of those stands for."""
    if plain not in _copies:
        backend = tokenizers.Tokenizer.from_str(plain.backend.to_str())
        real_ids: dict[Any, int] = {}
        for real, token in plain.backend.get_added_tokens_decoder().items():
            if token.special:
                rules = {name: getattr(token, name) for name in ("lstrip", "rstrip", "normalized")}
                backend.add_tokens([tokenizers.AddedToken(ALIAS.format(real), **rules)])
                real_ids[backend.token_to_id(ALIAS.format(real))] = real
        _copies[plain] = FastTokenizer(backend, truncation_side=plain.truncation_side), real_ids
    return _copies[plain]
