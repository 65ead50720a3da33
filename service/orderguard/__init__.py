"""Serves Transformers that translate, classify, embed and tag, and proves that they read word order."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orderguard.errors import AuditFailedError, InvalidInputError, ModelError, OrderguardError
    from orderguard.inference.classification import Classification
    from orderguard.inference.embedding import Embedding
    from orderguard.inference.tagging import Entity, TaggedText
    from orderguard.inference.translation import Translation
    from orderguard.serving.local import LocalModel, load
    from orderguard.serving.predictor import Predictor

__all__ = [
    "AuditFailedError",
    "Classification",
    "Embedding",
    "Entity",
    "InvalidInputError",
    "LocalModel",
    "ModelError",
    "OrderguardError",
    "Predictor",
    "TaggedText",
    "Translation",
    "load",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports a name on first use, so that `orderguard.testing` imports no ONNX Runtime."""
        if name in __all__:
            for home in ("errors", "serving.local", "inference.tagging", "serving.predictor"):
                if hasattr(module := import_module(f"orderguard.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'orderguard' has no attribute {name!r}")
