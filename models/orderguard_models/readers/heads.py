"""The heads that transformers puts on the BERT family's encoders."""

from typing import Any

from orderguard_models.readers.modules import linear
from orderguard_models.spec import Activation, EncoderSpec, Stack


def with_head(model: Any, encoder: Stack) -> EncoderSpec:
    if model is model.base_model:
        return EncoderSpec(encoder=encoder)
    if type(model).__name__.endswith("ForTokenClassification"):
        return EncoderSpec(encoder=encoder, output=linear(model.classifier))
    activation: Activation
    if hasattr(model, "pre_classifier"):  # DistilBERT
        hidden, activation, output = model.pre_classifier, "relu", model.classifier
    elif hasattr(model.classifier, "out_proj"):  # RoBERTa and MPNet
        hidden, activation, output = model.classifier.dense, "tanh", model.classifier.out_proj
    else:
        hidden, activation, output = model.base_model.pooler.dense, "tanh", model.classifier
    return EncoderSpec(
        encoder=encoder, pooling="first", hidden=(linear(hidden), activation), output=linear(output)
    )
