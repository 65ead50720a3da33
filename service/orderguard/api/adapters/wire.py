"""What the adapters share: forms of errors and scores, and bodies that FastAPI cannot parse for us."""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from orderguard.api.problems import STATUSES, error_reply
from orderguard.api.routing import protected_router
from orderguard.api.schemas import Body
from orderguard.inference.classification import Classification
from orderguard.inference.encoder import TruncationOptions
from orderguard.serving.service import Service
from orderguard.types import Side


class ErrorReply(BaseModel):
    error: str

    @staticmethod
    def body(status: int, message: str) -> dict[str, Any]:
        return {"error": message}


@dataclass(frozen=True)
class Protocol:
    name: str
    statuses: Mapping[int, int]
    """Where its status for an error differs from the native one."""
    reply: Any = ErrorReply
    """The schema of its errors, whose `body(status, message)` writes one."""

    def refuse(self, status: int, message: str) -> Response:
        status = self.statuses.get(status, status)
        return error_reply(status, self.reply.body(status, message))

    def router(self, service: Service, key_field: str | None = None) -> APIRouter:
        statuses = {400, *(self.statuses.get(status, status) for status in [*STATUSES.values(), 408, 500])}
        responses: dict[int | str, Any] = {
            status: {"model": self.reply, "description": HTTPStatus(status).phrase}
            for status in sorted(statuses - {409})
        }
        # Also keeps FastAPI from documenting a 422 of its own shape.
        responses["default"] = {"model": self.reply, "description": "Any other error"}
        return protected_router(service, self.refuse, key_field, tags=[self.name], responses=responses)


class LabelScore(BaseModel):
    label: str
    score: float


def ranked(result: Classification) -> list[LabelScore]:
    return [LabelScore(label=label, score=score) for label, score in result.scores.items()]


class Truncating(TruncationOptions, Body):
    """Hugging Face's servers have their own name for `truncation_side`."""

    truncation_direction: Literal["Left", "Right", "left", "right"] = "Right"

    @property
    def side(self) -> Side | None:
        """None leaves the choice to the checkpoint."""
        if "truncation_direction" not in self.model_fields_set:
            return self.truncation_side
        return "left" if self.truncation_direction.lower() == "left" else "right"


def request_body(schema: type[BaseModel], *media_types: str) -> dict[str, Any]:
    """A body's description for /docs. Nested schemas are written out, since nothing else publishes them."""
    described = schema.model_json_schema()
    definitions = described.pop("$defs", {})

    def written_out(node: Any) -> Any:
        if isinstance(node, list):
            return [written_out(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return written_out(definitions[node["$ref"].rpartition("/")[2]])
        return {key: written_out(value) for key, value in node.items()}

    content = {media_type: {"schema": written_out(described)} for media_type in media_types}
    return {"requestBody": {"required": True, "content": content}}
