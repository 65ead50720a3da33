"""Fits the OpenAPI document's examples to the served models, so that /docs can send each as it stands."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

from orderguard.api.adapters.choosing import is_reranker
from orderguard.inference.languages import offered_directions
from orderguard.runtime.model import Model
from orderguard.serving.status import ModelStatus

Schema = dict[str, Any]


def _does(*tasks: str) -> Callable[[Model], bool]:
    return lambda model: model.profile.task in tasks


NEEDS: dict[str, Callable[[Model], bool]] = {
    "translate": _does("translation"),
    "translate_file": _does("translation"),
    "detect": _does("translation"),
    "languages": _does("translation"),
    "classify": _does("classification"),
    "predict": _does("classification"),
    "rerank": is_reranker,
    "embed": _does("embedding"),
    "embeddings": _does("embedding"),
    "similarity": _does("embedding"),
    "tag": _does("tagging"),
    "info": _does("classification", "embedding"),
    "": _does("classification", "embedding"),
}
"""The models that a route can use, by its path's last part. Any other route takes them all."""
LANGUAGE_PARAMETERS = {"{name}": ("src_lang", "tgt_lang"), "infer": ("source", "target")}
"""Where the routes that serve every task take a translator's languages, in `parameters`."""


def fit_examples(document: Schema, statuses: Sequence[ModelStatus]) -> Schema:
    """A copy of the document, whose examples name models that answer and languages that they have."""
    document = copy.deepcopy(document)
    models = [
        status.model
        for status in sorted(statuses, key=lambda each: not each.ready)
        if isinstance(status.model, Model)
    ]
    for path, operations in document["paths"].items():
        route = path.rpartition("/")[2]
        model = next(filter(NEEDS.get(route), models), None)
        for operation in operations.values():
            if not model:
                if route in NEEDS:
                    note = "No model that has loaded here suits this route."
                    operation["description"] = f"{operation.get('description', '')}\n\n{note}".strip()
                continue
            for parameter in operation.get("parameters", ()):
                is_named_in_body = parameter["in"] == "query" and "requestBody" in operation
                name = model.name if "/models/" in path else None
                value = {"name": name, "model": model.name, "version": "1"}.get(parameter["name"])
                if value and not is_named_in_body:
                    parameter["example"] = value
            for content in operation.get("requestBody", {}).get("content", {}).values():
                schema = content["schema"]
                if "$ref" in schema:
                    schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
                for example in schema.get("examples", ()):
                    example |= _fields(model, route, schema["properties"])
                    content["example"] = example
                if route == "translate_file":  # A form shows each field's own example.
                    for field, given in _fields(model, route, schema["properties"]).items():
                        schema["properties"][field]["example"] = given
    return document


def _fields(model: Model, route: str, properties: Schema) -> Schema:
    fields: Schema = {"model": model.name}
    for languages in offered_directions(model.profile)[:1]:
        fields["source"], fields["target"] = languages
        if route in LANGUAGE_PARAMETERS:
            fields["parameters"] = dict(zip(LANGUAGE_PARAMETERS[route], languages, strict=True))
    return {name: value for name, value in fields.items() if name in properties}
