"""A table's rows as a task's requests, and the columns that its answers add."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any, Literal

from orderguard.errors import InvalidTextError, OrderguardError, TextTooLongError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.routing import candidate_sources, has_choice
from orderguard.inference.tagging import Entity, TagRequest
from orderguard.inference.translation import TranslateRequest
from orderguard.inference.types import Request
from orderguard.runtime.profile import Profile
from orderguard.types import TaskName

Method = Literal["classify", "embed", "tag", "translate"]
"""A task's name as a command, and as a method of a loaded model."""

METHODS: dict[TaskName, Method] = {
    "classification": "classify",
    "embedding": "embed",
    "tagging": "tag",
    "translation": "translate",
}
_REQUESTS: dict[Method, type[Request[Any]]] = {
    "classify": ClassifyRequest,
    "embed": EmbedRequest,
    "tag": TagRequest,
    "translate": TranslateRequest,
}


def row_request(method: Method, options: Mapping[str, Any], *, pairs: bool = False) -> Request[Any]:
    """The request to stream rows with. With `pairs` it has one, since some options rule them out."""
    return _REQUESTS[method](**({"texts": ["a"], "pairs": ["a"]} if pairs else {"texts": []}), **options)


def row_item(texts: Sequence[str]) -> str | tuple[str, str] | OrderguardError:
    """What to stream for a row's text, and any second one."""
    if not texts[0].strip():
        return InvalidTextError(0, "is empty")
    return texts[0] if len(texts) == 1 else (texts[0], texts[1])


def row_error(error: OrderguardError, *, truncate: str) -> str:
    """What a row's `error` column says. `truncate` is how its reader would ask for that."""
    cure = f": shorten it, or {truncate}" if isinstance(error, TextTooLongError) else ""
    return f"the text {error.fault}{cure}" if isinstance(error, InvalidTextError) else str(error)


@dataclass(frozen=True)
class Column:
    name: str
    value: Callable[[Any], object]
    """Gives the cell for an answer."""
    example: object
    """A value of the column's type, for formats that declare one. A text column holds others as JSON."""


def answer_columns(method: Method, options: Mapping[str, Any], profile: Profile) -> list[Column]:
    """The columns for a call with these options, to a model with this profile."""
    if method == "classify":
        columns = [
            Column("predicted_label", attrgetter("label"), ""),
            Column("predicted_score", attrgetter("score"), 0.0),
        ]
        if (options.get("top_k") or 0) > 1 or options.get("multi_label"):
            columns.append(Column("predicted_scores", attrgetter("scores"), ""))
        if options.get("windows"):
            columns.append(Column("windows", attrgetter("windows"), 0))
    elif method == "embed":
        columns = [Column("embedding", attrgetter("vector"), [0.0])]
    elif method == "tag":
        example = [asdict(Entity("", 0.0, 0, 0, ""))]
        columns = [Column("entities", lambda tagged: list(map(asdict, tagged.entities)), example)]
    else:
        columns = [
            Column("translation", attrgetter("text"), ""),
            Column("finish_reason", attrgetter("finish_reason"), ""),
        ]
        source = options.get("source")
        if source == "auto" or has_choice(candidate_sources([profile], source, options.get("target"))):
            columns.append(Column("detected_language", attrgetter("source"), ""))
        if options.get("alternatives"):
            columns.append(Column("alternatives", attrgetter("alternatives"), [""]))
    if options.get("truncate"):
        columns.append(Column("truncated", attrgetter("truncated"), False))
    return columns
