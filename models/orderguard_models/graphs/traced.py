"""Classifiers that no reader knows go through torch's exporter. Only their linear layers are ours."""

import logging
import warnings
from typing import Any

import onnx
import torch
from onnx import numpy_helper

from orderguard.errors import ModelError, first_line
from orderguard.types import Precision
from orderguard_models.graphs.graph import Graph, WeightFile
from orderguard_models.graphs.layers import Layers

OPSET = 18


class SingleOutput(torch.nn.Module):
    """A transformers classifier as a function from tensors to logits."""

    def __init__(self, model: torch.nn.Module, segmented: bool) -> None:
        super().__init__()
        self.model = model
        self.names = ["input_ids", "attention_mask", *(["token_type_ids"] if segmented else [])]

    def forward(self, tensors: list[torch.Tensor]) -> Any:
        return self.model(**dict(zip(self.names, tensors, strict=True))).logits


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
    graph = Graph(weights, OPSET)
    layers = Layers(graph, precision)
    constants = {tensor.name: tensor for tensor in traced.initializer}
    for node in traced.node:
        weight = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight and len(weight.dims) == 2:
            layers.multiply(node.input[0], numpy_helper.to_array(weight).T)
            graph.proto.node[-1].output[0] = node.output[0]
        else:
            graph.proto.node.add(
                op_type=node.op_type,
                domain=node.domain,
                input=node.input,
                output=node.output,
                attribute=node.attribute,
            )
    used = {name for node in graph.proto.node for name in node.input}
    graph.proto.initializer.extend(
        weights.tensor(name, numpy_helper.to_array(tensor))
        for name, tensor in constants.items()
        if name in used
    )
    for ours, theirs in ((graph.proto.input, traced.input), (graph.proto.output, traced.output)):
        ours.extend(onnx.ValueInfoProto(name=value.name, type=value.type) for value in theirs)
    return graph.serialize()
