"""How each kind of server is asked, and how its reply is read. A request sets only what any client would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from orderguard.errors import InvalidInputError
from orderguard.types import TaskName

Input = tuple[str, str | None]
"""A text and perhaps its pair. For a reranker, a query and a document."""


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str
    endings: tuple[str, ...]
    task: TaskName
    body: Callable[[Sequence[Input]], dict[str, Any]]
    read: Callable[[Any], list[Any]]
    """One answer for each input: a list of numbers, a score for each label, or a translation."""
    one_query: bool = False
    """Whether all the inputs of a request share their first text."""
    takes_languages: bool = False
    gives_vectors: bool = False


def _texts(inputs: Sequence[Input]) -> list[str]:
    return [text for text, _ in inputs]


def _documents(inputs: Sequence[Input]) -> list[str]:
    return [document or "" for _, document in inputs]


def _in_order(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    by_index = {item["index"]: item for item in items}
    return [by_index[index] for index in range(len(items))]


PROTOCOLS = (
    Protocol(
        name="openai",
        endings=("/v1/embeddings", "/embeddings"),
        task="embedding",
        gives_vectors=True,
        body=lambda inputs: {"input": _texts(inputs), "encoding_format": "float"},
        read=lambda reply: [item["embedding"] for item in _in_order(reply["data"])],
    ),
    Protocol(
        name="ollama",
        endings=("/api/embed",),
        task="embedding",
        gives_vectors=True,
        body=lambda inputs: {"input": _texts(inputs)},
        read=lambda reply: reply["embeddings"],
    ),
    Protocol(
        name="tei-embed",
        endings=("/embed",),
        task="embedding",
        gives_vectors=True,
        body=lambda inputs: {"inputs": _texts(inputs)},
        read=lambda reply: reply,
    ),
    Protocol(
        name="cohere",
        endings=("/v1/rerank", "/v2/rerank"),
        task="classification",
        body=lambda inputs: {"query": inputs[0][0], "documents": _documents(inputs)},
        read=lambda reply: [{"score": item["relevance_score"]} for item in _in_order(reply["results"])],
        one_query=True,
    ),
    Protocol(
        name="tei-rerank",
        endings=("/rerank",),
        task="classification",
        body=lambda inputs: {"query": inputs[0][0], "texts": _documents(inputs), "raw_scores": True},
        read=lambda reply: [{"score": item["score"]} for item in _in_order(reply)],
        one_query=True,
    ),
    Protocol(
        name="tei-predict",
        endings=("/predict",),
        task="classification",
        body=lambda inputs: {
            "inputs": [[text] if pair is None else [text, pair] for text, pair in inputs],
            "raw_scores": True,
        },
        read=lambda reply: [{item["label"]: item["score"] for item in row} for row in reply],
    ),
    Protocol(
        name="libretranslate",
        endings=("/translate",),
        task="translation",
        takes_languages=True,
        body=lambda inputs: {"q": _texts(inputs), "format": "text"},
        read=lambda reply: reply["translatedText"],
    ),
)
"""A longer ending stands before any that it ends with."""


def find_protocol(path: str, named: str | None = None) -> Protocol:
    """The protocol that is named, by its name or its usual route, or else the one that the path ends with."""
    for protocol in PROTOCOLS:
        if named == protocol.name or f"/{named or path}".endswith(protocol.endings):
            return protocol
    choices = ", ".join(f"{protocol.name} ({protocol.endings[0]})" for protocol in PROTOCOLS)
    fault = f"there is no protocol {named!r}" if named else "the URL ends with no known route"
    raise InvalidInputError(f"{fault}: give the whole route, or a --protocol from {choices}")
