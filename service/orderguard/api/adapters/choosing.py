"""Picks the model for protocols whose clients may name none, and which tell rerankers from classifiers."""

from collections.abc import Sequence
from typing import Any

from orderguard.errors import InvalidInputError, UnknownModelError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.types import Request
from orderguard.runtime.model import Model
from orderguard.serving.service import Service


def is_reranker(model: Model) -> bool:
    return model.profile.task == "classification" and len(model.profile.labels) == 1


def choose_model(service: Service, name: str | None, kind: type[Request[Any]], route: str) -> Model:
    """The named model, or the only one of its task. A classifier is preferred to a reranker."""
    if name is None:
        service.require_all_opened()
        able = [model for model in service.opened if model.profile.task == kind.task]
        name = _only([model for model in able if not is_reranker(model)] or able, route)
    return service.choose(kind(texts=[], model=name)).require_loaded().model


def choose_reranker(service: Service, name: str | None) -> Model:
    """The named reranker, or the only one. An error lists no model that cannot rerank."""
    if name in service.models:
        service.find(name).require_loaded()
    elif name is None:
        service.require_all_opened()
    rerankers = list(filter(is_reranker, service.opened))
    names = [model.name for model in rerankers]
    if name is not None and name not in names:
        fault = "is not a reranker" if name in service.models else "is not served"
        others = f"these can rerank: {', '.join(names)}" if names else "no served model can rerank"
        raise UnknownModelError(f"{name[:80]!r} {fault}; {others}")
    if not names:
        raise UnknownModelError("no reranker is served: that is a classifier with a single label")
    return choose_model(service, name or _only(rerankers, "/rerank"), ClassifyRequest, "/rerank")


def _only(models: Sequence[Model], route: str) -> str | None:
    names = [model.name for model in models]
    if len(names) > 1:
        raise InvalidInputError(f"set `model`, or use /models/NAME{route}, with one of: {', '.join(names)}")
    return names[0] if names else None
