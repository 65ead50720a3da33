"""Makes one vector of a text's hidden states, as sentence-transformers does."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from orderguard.inference.templates import prompted
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Layer, Pooling, Profile
from orderguard.settings import PoolingMode
from orderguard.types import Floats

NORM_EPSILON = 1e-5
ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "GELU": lambda x: x * (1 + np.vectorize(math.erf, [np.float32])(x / 2**0.5)) / 2,
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
}


def pooling_of(profile: Profile) -> Pooling:
    assert profile.pooling
    return profile.pooling


def prompt_tokens(model: Model, prompt_name: str | None = None) -> int:
    """How many of a text's first tokens are left out of its vector."""
    if pooling_of(model.profile).include_prompt or not model.profile.template(prompt_name).prompt:
        return 0
    ids = prompted(model, prompt_name).tokenizer.encode("").ids
    return len(ids) - (ids[-1] in model.tokenizer.special_ids)


def pool(rules: Pooling, states: Floats, skip: int = 0) -> Floats:
    """One vector from a text's [tokens, width]. Some foreign graphs have pooled it already."""
    if states.ndim == 1:
        return states
    skip = min(skip, len(states) - 1)
    tokens = states[skip:]

    def pooled(mode: PoolingMode) -> Any:
        if mode in ("cls", "lasttoken"):
            return tokens[0 if mode == "cls" else -1]
        if mode == "max":
            return tokens.max(axis=0)
        if mode == "weightedmean":
            return np.average(tokens, axis=0, weights=np.arange(skip, len(states), dtype=np.float32) + 1)
        return tokens.sum(axis=0) / len(tokens) ** (1 if mode == "mean" else 0.5)

    vector = np.concatenate([pooled(mode) for mode in rules.modes])
    for layer in rules.layers:
        vector = _apply(layer, vector)
    return vector


def unit(vector: Floats) -> Floats:
    return vector / max(float(np.sqrt(np.square(vector).sum())), 1e-12)


def _apply(layer: Layer, x: Any) -> Any:
    tensors = {name: np.frombuffer(content, np.float32) for name, content in layer.tensors.items()}

    def product(name: str) -> Any:
        # `@` would wake BLAS's threads, which compete with the model's.
        return np.einsum("oi,i", tensors[name].reshape(layer.width or 0, -1), x)

    if layer.kind == "Normalize":
        return unit(x)
    if layer.kind == "LayerNorm":
        return (x - x.mean()) / np.sqrt(x.var() + NORM_EPSILON) * tensors["norm.weight"] + tensors[
            "norm.bias"
        ]
    output = ACTIVATIONS[layer.activation](product("linear.weight") + tensors.get("linear.bias", 0))
    if layer.use_residual:
        return output + (product("residual.weight") if "residual.weight" in tensors else x)
    return output
