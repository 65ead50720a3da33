"""Our own Transformers, in torch."""

from orderguard_models.networks.blocks import PositionKind, Shape
from orderguard_models.networks.transformers import END, PAD, START, Classifier, Translator

__all__ = ["END", "PAD", "START", "Classifier", "PositionKind", "Shape", "Translator"]
