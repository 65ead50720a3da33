"""CrossEncoders whose score comes from sentence-transformers' modules, and not from a classification head."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from orderguard.errors import ModelError
from orderguard.inference.modules import Module, pooling_modes, read_layer
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Layer
from orderguard_models.readers.modules import UnsupportedError, array, layer_norm, linear
from orderguard_models.spec import Activation, EncoderSpec, Linear, Stack

POOLINGS: dict[str, Any] = {"cls": "first", "mean": "mean", "lasttoken": "last"}
ACTIVATIONS: dict[type, Activation] = {
    torch.nn.Tanh: "tanh",
    torch.nn.ReLU: "relu",
    torch.nn.GELU: "gelu",
    torch.nn.SiLU: "silu",
}


class Scorer:
    """`network` is the model with its scores as its first output."""

    def __init__(self, model: Any, files: Files, modules: Sequence[Module]) -> None:
        self._model, (first, *rest) = model, modules
        if first.kind == "LogitScore":
            self._pooling, self._head = POOLINGS["lasttoken"], _keep_logits(model, first)
        else:
            modes = pooling_modes(files, first)
            if len(modes) > 1 or modes[0] not in POOLINGS or not first.settings.get("include_prompt", True):
                raise ModelError(
                    f"{files.folder} must pool all its tokens by one of {', '.join(POOLINGS)} to score"
                )
            self._pooling = POOLINGS[modes[0]]
            self._head = torch.nn.Sequential(
                *(part for each in rest for part in _parts(read_layer(files, each)))
            )
        model.scoring_head = self._head  # So that torch's exporter finds its weights.
        self.network = copy.copy(model)
        self.network.forward = self._forward

    def _forward(self, attention_mask: torch.Tensor, **inputs: torch.Tensor) -> tuple[torch.Tensor]:
        states = self._model(attention_mask=attention_mask, **inputs)[0]
        mask = attention_mask.to(states.dtype)
        counts = mask.cumsum(dim=1)
        shares = {
            "first": mask * (counts == 1),
            "last": mask * (counts == counts[:, -1:]),
            "mean": mask / counts[:, -1:],
        }
        return (self._head((shares[self._pooling][:, :, None] * states).sum(dim=1)),)

    def spec(self, stack: Stack) -> EncoderSpec:
        *before, last = self._head
        if self._model is not self._model.base_model:
            if getattr(self._model.config, "final_logit_softcapping", None):
                raise UnsupportedError("this model caps its logits")
            output = Linear(array(last.weight @ self._model.get_output_embeddings().weight))
            return EncoderSpec(encoder=stack, pooling="last", output=output)
        norm = before.pop() if before and isinstance(before[-1], torch.nn.LayerNorm) else None
        is_hidden_layer = (
            len(before) == 2 and isinstance(before[0], torch.nn.Linear) and type(before[1]) in ACTIVATIONS
        )
        if not isinstance(last, torch.nn.Linear) or ((before or norm) and not is_hidden_layer):
            raise UnsupportedError("this head has more than one hidden layer")
        return EncoderSpec(
            encoder=stack,
            pooling=self._pooling,
            hidden=(linear(before[0]), ACTIVATIONS[type(before[1])]) if before else None,
            hidden_norm=layer_norm(norm) if norm else None,
            output=linear(last),
        )


def _keep_logits(model: Any, module: Module) -> torch.nn.Sequential:
    """Cuts a language model's output layer down to the true and the false token. Gives their difference."""
    ids = [module.settings["true_token_id"], module.settings.get("false_token_id")]
    ids, whole = [token for token in ids if token is not None], model.get_output_embeddings()
    model.set_output_embeddings(_linear(whole.weight[ids], None if whole.bias is None else whole.bias[ids]))
    return torch.nn.Sequential(_linear(torch.tensor([[1.0, -1.0][: len(ids)]]), None))


def _parts(layer: Layer) -> list[torch.nn.Module]:
    tensors = {
        name: torch.tensor(np.frombuffer(content, np.float32)) for name, content in layer.tensors.items()
    }
    if layer.kind == "Normalize" or layer.use_residual:
        raise ModelError("a CrossEncoder with a Normalize module, or with use_residual, is not supported")
    if layer.kind == "LayerNorm":
        norm = torch.nn.LayerNorm(len(tensors["norm.weight"]))
        norm.load_state_dict({name.removeprefix("norm."): tensor for name, tensor in tensors.items()})
        return [norm]
    dense = _linear(tensors["linear.weight"].reshape(layer.width or 0, -1), tensors.get("linear.bias"))
    return [dense] if layer.activation == "Identity" else [dense, getattr(torch.nn, layer.activation)()]


def _linear(weight: torch.Tensor, bias: torch.Tensor | None) -> torch.nn.Linear:
    module = torch.nn.Linear(weight.shape[1], len(weight), bias=bias is not None)
    module.load_state_dict({"weight": weight} if bias is None else {"weight": weight, "bias": bias})
    return module
