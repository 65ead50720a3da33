"""Graphs from torch's exporter, for encoders that no reader knows. Their linear layers are rebuilt."""

import logging
import tempfile
import warnings
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import onnx
import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from orderguard.errors import ModelError, first_line
from orderguard.runtime.manifest import Layout
from orderguard.types import Precision
from orderguard_models.graphs.dequantized import layers_for
from orderguard_models.graphs.graph import Graph, WeightFile

OPSET = 18


class SingleOutput(torch.nn.Module):
    """A transformers model as a function from tensors to its first output: logits, or hidden states."""

    def __init__(self, model: Any, segmented: bool) -> None:
        super().__init__()
        for config in (model.config, model.config.get_text_config()):
            config.use_cache = False
            if getattr(config, "pad_token_id", 0) is None and type(model).__name__.endswith(
                "SequenceClassification"
            ):
                # Such a head reads the last token, but refuses a batch. No token has this id.
                config.pad_token_id = -1
        if model._can_set_experts_implementation():
            model.set_experts_implementation("batched_mm")  # The others branch on the tokens.
        self.model = model
        self.names = ["input_ids", "attention_mask", *(["token_type_ids"] if segmented else [])]

    def forward(self, tensors: list[torch.Tensor]) -> Any:
        return self.model(**dict(zip(self.names, tensors, strict=True)))[0]


Exporter = Callable[[SingleOutput, list[torch.Tensor]], onnx.GraphProto]


def trace(network: SingleOutput, max_length: int, exporter: Exporter) -> onnx.GraphProto:
    config = network.model.config.get_text_config()
    ids = torch.full((3, min(11, max_length)), 5)
    if network.model.config.is_encoder_decoder and isinstance(config.eos_token_id, int):
        ids[:, -2] = config.eos_token_id
    mask = torch.ones_like(ids)
    mask[0, -1] = 0
    example = [ids, mask, torch.zeros_like(ids)][: len(network.names)]
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            return exporter(network.eval(), example)
    except Exception as error:  # The exporters pass on whatever the model's own code raises.
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise ModelError(f"torch cannot export this model: {first_line(cause)}") from error


def _with_torchscript(network: SingleOutput, example: list[torch.Tensor]) -> onnx.GraphProto:
    # When it fails, this exporter prints its whole graph, whatever `verbose` says.
    with tempfile.TemporaryDirectory() as scratch, patch.object(torch._C, "_jit_onnx_log"):
        torch.onnx.export(
            network,
            (example,),
            path := f"{scratch}/model.onnx",
            input_names=network.names,
            output_names=["logits"],
            dynamic_axes={name: {0: "rows", 1: "tokens"} for name in network.names},
            opset_version=OPSET,
            dynamo=False,
        )
        return onnx.load(path).graph


def _with_dynamo(network: SingleOutput, example: list[torch.Tensor]) -> onnx.GraphProto:
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    program = torch.onnx.export(
        network,
        (example,),
        input_names=network.names,
        output_names=["logits"],
        dynamic_shapes=([axes] * len(example),),
        opset_version=OPSET,
        verbose=False,
    )
    assert program
    return program.model_proto.graph


EXPORTERS = (_with_torchscript, _with_dynamo)
"""In the order to try them. The first is many times faster, but may take a shape or a branch for constant."""


def rewrite(traced: onnx.GraphProto, layout: Layout, precision: Precision, weights: WeightFile) -> bytes:
    """The traced graph at a precision, without the exporter's notes, which name local paths."""
    body = ir.serde.deserialize_graph(traced)
    graph, constants = Graph(weights, OPSET, body), dict(body.initializers)
    layers = layers_for(graph, layout, precision)
    for node in list(body):
        x, weight = node.inputs if node.op_type == "MatMul" else (None, None)
        if x and weight and weight.const_value and len(weight.const_value.shape) == 2:
            product = layers.multiply(x, weight.const_value.numpy().T)
            ir.convenience.replace_nodes_and_values(body, node, [node], [], node.outputs, [product])
        else:
            body.append(node)  # Moves it behind the new nodes, which keeps the order.
    for name, value in constants.items():
        if value.uses() and value.const_value:
            value.const_value = weights.tensor(name, value.const_value.numpy())
        else:
            del body.initializers[name]
    ClearMetadataAndDocStringPass()(graph.model)
    for value in ir.convenience.create_value_mapping(body).values():
        value.metadata_props.clear()
        if not (value.is_graph_input() or value.is_graph_output()):
            value.type = value.shape = None  # ONNX Runtime infers them.
    return graph.serialize()
