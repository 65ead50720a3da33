"""Graphs from torch's exporter, for encoders that no reader knows. Their linear layers are rebuilt."""

import logging
import warnings
from typing import Any

import onnx
import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from orderguard.errors import ModelError, first_line
from orderguard.types import Precision
from orderguard_models.graphs.graph import Graph, WeightFile
from orderguard_models.graphs.layers import Layers

OPSET = 18


class SingleOutput(torch.nn.Module):
    """A transformers model as a function from tensors to its first output: logits, or hidden states."""

    def __init__(self, model: torch.nn.Module, segmented: bool) -> None:
        super().__init__()
        self.model = model
        self.names = ["input_ids", "attention_mask", *(["token_type_ids"] if segmented else [])]

    def forward(self, tensors: list[torch.Tensor]) -> Any:
        return self.model(**dict(zip(self.names, tensors, strict=True)))[0]


def trace(network: SingleOutput, max_length: int) -> onnx.GraphProto:
    ids = torch.full((3, min(11, max_length)), 5)
    mask = torch.ones_like(ids)
    mask[0, -1] = 0
    example = [ids, mask, torch.zeros_like(ids)][: len(network.names)]
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                network.eval(),
                (example,),
                input_names=network.names,
                output_names=["logits"],
                dynamic_shapes=([axes] * len(example),),
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise ModelError(f"torch cannot export this model: {first_line(error.__cause__ or error)}") from error
    assert program
    return program.model_proto.graph


def rewrite(traced: onnx.GraphProto, precision: Precision, weights: WeightFile) -> bytes:
    """The traced graph at a precision, without the exporter's notes, which name local paths."""
    body = ir.serde.deserialize_graph(traced)
    graph, constants = Graph(weights, OPSET, body), dict(body.initializers)
    layers = Layers(graph, precision)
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
