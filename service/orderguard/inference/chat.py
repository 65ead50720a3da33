"""Renders a checkpoint's chat template once, in Jinja's sandbox, so that requests only fill its gaps."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from orderguard.decoding import decode
from orderguard.errors import ModelError, first_line
from orderguard.runtime.config import Config
from orderguard.runtime.profile import Chat

TEMPLATE = "chat_template.jinja"
ROLES = {1: ["user"], 2: ["query", "document"]}
"""The roles that sentence-transformers gives to a text, and to a pair."""
GAP = re.compile("\ue000([01])\ue001")
READS_PARTS = re.compile(r"""content\[0\]|message\.content\[|\.type|["']type["']""")
TRIALS = ['\n "Zoë" & <b>Max</b>  met\nat 5. ', "Words " * 100_000, ""]
"""Texts that show whether a template strips, escapes, recases, cuts or skips what it is given."""


def read_chat(config: Config, prompt: str, form: str | None, variables: Mapping[str, Any]) -> Chat:
    """`form` says whether a message's content is `flat` text or `structured`, as a list of parts."""
    if not (source := chat_source(config)):
        raise _refusal(config, f"there is no {TEMPLATE}")
    structured = form == "structured" or (form != "flat" and bool(READS_PARTS.search(source)))
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(
        value, **{"ensure_ascii": False} | options
    )
    environment.globals |= {
        "raise_exception": _fail,
        "strftime_now": lambda _: _fail("it shows today's date"),
    }
    given = {"tools": None, "documents": None, "add_generation_prompt": False}
    try:
        template = environment.from_string(source, {**_special_tokens(config), **given, **variables})
    except TemplateError as error:
        raise _refusal(config, first_line(error)) from error

    def render(texts: Sequence[str]) -> str:
        turns = [*([("system", prompt)] if prompt else []), *zip(ROLES[len(texts)], texts, strict=True)]
        messages = [
            {"role": role, "content": [{"type": "text", "text": text}] if structured else text}
            for role, text in turns
        ]
        try:
            return template.render(messages=messages)
        except Exception as error:  # A template can raise whatever Python does.
            raise _refusal(config, first_line(error)) from error

    chat = Chat(single=_pieces(render, 1), pair=_pieces(render, 2))
    if not (chat.single or chat.pair):
        render(["a", "b"])  # Its own error says more.
        raise _refusal(config, "it has no single place for a user's text, or for a query and a document")
    inputs = [[text] * count for text in TRIALS for count, own in [(1, chat.single), (2, chat.pair)] if own]
    for candidate in (chat, chat.model_copy(update={"strips": True})):
        if all(fill(candidate, texts) == render(texts) for texts in inputs):
            return candidate
    raise _refusal(config, "it changes the text that it is given")


def fill(chat: Chat, texts: Sequence[str]) -> str:
    texts = [text.strip() for text in texts] if chat.strips else texts
    pieces = chat.single if len(texts) == 1 else chat.pair
    return "".join(piece if isinstance(piece, str) else texts[piece] for piece in pieces)


def _pieces(render: Callable[[Sequence[str]], str], count: int) -> tuple[str | int, ...]:
    """What is around this many texts, or nothing if the template does not show each of them once."""
    with suppress(ModelError):  # A template may insist on one text, or on a pair.
        parts = GAP.split(render([f"\ue000{index}\ue001" for index in range(count)]))
        if sorted(map(int, parts[1::2])) == list(range(count)):
            return tuple(int(part) if at % 2 else part for at, part in enumerate(parts))
    return ()


def chat_source(config: Config) -> str:
    stated = config.tokenizer.get("chat_template")
    if TEMPLATE in config.files:
        stated = decode(config.files.read(TEMPLATE))
    elif isinstance(stated, list):
        stated = {each["name"]: each["template"] for each in stated}.get("default")
    # These tags only mark the tokens to train on.
    return re.sub(r"(\{%-?\s*)(end)?generation\b", r"\1\2with", stated or "")


def _special_tokens(config: Config) -> dict[str, str]:
    stated = config.files.json("special_tokens_map.json") | config.tokenizer
    tokens = {name: token for name, token in stated.items() if name.endswith("_token")}
    spelled = {name: token["content"] if isinstance(token, dict) else token for name, token in tokens.items()}
    return {name: token for name, token in spelled.items() if isinstance(token, str)}


def _fail(message: str) -> NoReturn:
    raise TemplateError(message)


def _refusal(config: Config, reason: str) -> ModelError:
    return ModelError(f"cannot follow the chat template of {config.files.folder}: {reason}")
