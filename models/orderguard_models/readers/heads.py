"""The heads that transformers puts on the encoders that we read."""

from typing import Any

from orderguard_models.readers.modules import activation, layer_norm, linear
from orderguard_models.spec import Activation, EncoderSpec, Stack


def with_head(model: Any, encoder: Stack) -> EncoderSpec:
    if model is model.base_model:
        return EncoderSpec(encoder=encoder)
    tags = type(model).__name__.endswith("ForTokenClassification")
    if hasattr(model, "score"):  # Llama and its followers
        return EncoderSpec(
            encoder=encoder,
            pooling=None if tags else "last",
            pad_token=model.config.pad_token_id,
            output=linear(model.score),
        )
    if hasattr(model, "head"):  # ModernBERT
        return EncoderSpec(
            encoder=encoder,
            pooling=None if tags else "mean" if model.config.classifier_pooling == "mean" else "first",
            hidden=(linear(model.head.dense), activation(model.config.classifier_activation)),
            hidden_norm=layer_norm(model.head.norm),
            output=linear(model.classifier),
        )
    if tags:
        return EncoderSpec(encoder=encoder, output=linear(model.classifier))
    function: Activation
    if hasattr(model, "pre_classifier"):  # DistilBERT
        hidden, function, output = model.pre_classifier, "relu", model.classifier
    elif hasattr(model, "pooler"):  # DeBERTa
        hidden, output = model.pooler.dense, model.classifier
        function = activation(model.config.pooler_hidden_act)
    elif hasattr(model.classifier, "out_proj"):  # RoBERTa and MPNet
        hidden, function, output = model.classifier.dense, "tanh", model.classifier.out_proj
    else:
        hidden, function, output = model.base_model.pooler.dense, "tanh", model.classifier
    return EncoderSpec(
        encoder=encoder, pooling="first", hidden=(linear(hidden), function), output=linear(output)
    )
