"""Torch modules as the Spec's plain arrays."""

from typing import Any

import torch

from orderguard.errors import ModelError
from orderguard.types import Floats
from orderguard_models.spec import Activation, Linear, Norm

ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_python": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "silu": "silu",
    "swish": "silu",
}


class UnsupportedError(ModelError):
    """A configuration that a Spec cannot describe. An encoder then goes through torch's exporter."""


def array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()


def linear(module: Any) -> Linear:
    return Linear(array(module.weight), None if module.bias is None else array(module.bias))


def layer_norm(module: Any) -> Norm:
    bias = torch.zeros_like(module.weight) if module.bias is None else module.bias
    return Norm(array(module.weight), array(bias), module.eps)


def activation(name: str) -> Activation:
    if name not in ACTIVATIONS:
        raise UnsupportedError(
            f"the activation {name!r} is not supported; these are: {', '.join(ACTIVATIONS)}"
        )
    return ACTIVATIONS[name]
