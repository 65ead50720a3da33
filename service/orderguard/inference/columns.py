"""The columns that each task's answers add to a table."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any, Literal

from orderguard.inference.tagging import Entity
from orderguard.inference.translation import sources_to_detect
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
        if source == "auto" or sources_to_detect([profile], source, options.get("target")):
            columns.append(Column("detected_language", attrgetter("source"), ""))
        if options.get("alternatives"):
            columns.append(Column("alternatives", attrgetter("alternatives"), [""]))
    if options.get("truncate"):
        columns.append(Column("truncated", attrgetter("truncated"), False))
    return columns
