"""Moves a built graph's int8 layers to the Linear kernel, and packs their weights for it.

The answers stay the same to the bit. It is done at load, so that one folder suits every CPU.
"""

import math
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper
from onnx.external_data_helper import ExternalDataInfo

from orderguard.errors import ModelError, first_line
from orderguard.runtime.kernels import DOMAIN

PANEL, GROUP = 64, 4
"""The kernel works on a panel of outputs at a time, and one instruction takes a group of inputs."""
LEFT_TO_DO = {"Dequantize": ("", "Identity"), "Requantize": (DOMAIN, "Quantize")}
"""What the function after a product becomes, since Linear dequantises."""

External = dict[str, bytes]


def pack_layers(graph: bytes, external: External) -> tuple[bytes, External]:
    """The graph and its external data, rewritten."""
    try:
        model, files = onnx.load_from_string(graph), dict(external)
        _rewrite(model.graph, files)
    except (DecodeError, KeyError, ValueError) as error:
        raise ModelError(f"the graph or its weights are damaged: {first_line(error)}") from error
    return model.SerializeToString(), {name: files[name] for name in files.keys() - external.keys()}


def _rewrite(graph: GraphProto, files: External) -> None:
    products = {node.output[0]: node for node in graph.node if node.op_type == "MatMulInteger"}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.domain == DOMAIN and node.op_type in LEFT_TO_DO and node.input[0] in products:
            _fuse(graph, products[node.input[0]], node, constants, files)
    # With a file for each tensor, the folder's weights can be freed before ONNX Runtime makes its copy.
    for tensor in graph.initializer:
        if tensor.external_data and tensor.name not in files:
            _write(tensor, _read(tensor, files), files)


def _fuse(
    graph: GraphProto,
    product: NodeProto,
    after: NodeProto,
    constants: dict[str, TensorProto],
    files: External,
) -> None:
    tokens, *names = product.input
    weights, zero_point, weights_zero_point = (_read(constants[name], files) for name in names)
    inputs, outputs = weights.shape
    if inputs % GROUP or weights_zero_point:
        return
    padded = np.pad(weights, [(0, 0), (0, -outputs % PANEL)])
    panels = padded.reshape(inputs // GROUP, GROUP, -1, PANEL).transpose(2, 0, 3, 1)
    offsets = graph.initializer.add(name=f"{names[0]}.offsets")
    _write(offsets, -zero_point.item() * padded.sum(axis=0, dtype=np.int32), files)
    _write(constants[names[0]], panels, files)
    product.domain, product.op_type = DOMAIN, "Linear"
    product.input[:] = tokens, names[0], offsets.name, *after.input[1:]
    (after.domain, after.op_type), after.overload = LEFT_TO_DO[after.op_type], ""
    del after.input[1:]


def _read(tensor: TensorProto, files: External) -> NDArray[Any]:
    if not tensor.external_data:
        return numpy_helper.to_array(tensor)
    place, dtype = ExternalDataInfo(tensor), helper.tensor_dtype_to_np_dtype(tensor.data_type)
    flat = np.frombuffer(files[place.location], dtype, math.prod(tensor.dims), place.offset or 0)
    return flat.reshape(tensor.dims)


def _write(tensor: TensorProto, array: NDArray[Any], files: External) -> None:
    files[tensor.name], element = array.tobytes(), helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor.CopyFrom(TensorProto(name=tensor.name, dims=array.shape, data_type=element))
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=tensor.name)
