"""Moves a built graph's int8 layers to the Linear kernel, and packs their weights for it.

A layer's outputs stay the same to the bit. It is done at load, so that one folder suits every CPU.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper
from onnx.external_data_helper import ExternalDataInfo

from orderguard.errors import ModelError, first_line
from orderguard.runtime import kernels
from orderguard.runtime.kernels import DOMAIN

GROUP = 4
"""One instruction takes this many inputs."""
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

    def make_linear(product: NodeProto, operands: Sequence[str], scaling: Sequence[str]) -> bool:
        """`operands` are MatMulInteger's, and `scaling` the peaks, the scales and any bias."""
        tokens, *names = operands
        weights, zero_point, weights_zero_point = (_read(constants[name], files) for name in names)
        if len(weights) % GROUP or weights_zero_point:
            return False
        has_vnni = kernels.libraries()[0].stem == kernels.VNNI
        panels, table = _for_vnni(weights, zero_point.item()) if has_vnni else _for_avx(weights)
        _write(constants[names[0]], panels, files)
        _write(beside := graph.initializer.add(name=f"{names[0]}.table"), table, files)
        product.domain, product.op_type = DOMAIN, "Linear"
        product.attribute.append(helper.make_attribute("zero_point", zero_point.item()))
        product.input[:] = tokens, names[0], beside.name, *scaling
        return True

    for node in graph.node:
        if node.op_type == "MatMulIntegerToFloat":  # The shortlist's, whose tokens all have one peak.
            tokens, weights, peak, scales, zero_point, weights_zero_point, bias = node.input
            make_linear(node, [tokens, weights, zero_point, weights_zero_point], [peak, scales, bias])
        elif node.domain == DOMAIN and node.op_type in LEFT_TO_DO:
            product = products.get(node.input[0])
            if product and make_linear(product, product.input, node.input[1:]):
                (node.domain, node.op_type), node.overload = LEFT_TO_DO[node.op_type], ""
                del node.input[1:]
    # With a file for each tensor, the folder's weights can be freed before ONNX Runtime makes its copy.
    for tensor in graph.initializer:
        if tensor.external_data and tensor.name not in files:
            _write(tensor, _read(tensor, files), files)


def _for_vnni(weights: NDArray[np.int8], zero_point: int) -> tuple[NDArray[np.int8], NDArray[np.int32]]:
    """The panels and the offsets that linear_vnni.c takes."""
    panels = _in_panels(weights, inputs=GROUP, outputs=64)
    return panels, -zero_point * panels.sum(axis=(1, 3), dtype=np.int32)


def _for_avx(weights: NDArray[np.int8]) -> tuple[NDArray[np.int8], NDArray[np.int32]]:
    """The panels and the limits that linear_avx.c takes."""
    panels = _in_panels(weights, inputs=32, outputs=16)
    spans = panels.reshape(len(panels), -1, 32 // GROUP, 16 * GROUP)
    squares = np.square(spans, dtype=np.int16).sum(axis=2, dtype=np.int32)
    greatest = (squares[..., ::2] + squares[..., 1::2]).max(axis=2, initial=1)
    return panels, np.iinfo(np.int16).max ** 2 // greatest


def _in_panels(weights: NDArray[np.int8], inputs: int, outputs: int) -> NDArray[np.int8]:
    """[panels, groups, outputs, GROUP], with zeros up to a multiple of `inputs` and of `outputs`."""
    padded = np.pad(weights, [(0, -weights.shape[0] % inputs), (0, -weights.shape[1] % outputs)])
    return padded.reshape(len(padded) // GROUP, GROUP, -1, outputs).transpose(2, 0, 3, 1)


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
