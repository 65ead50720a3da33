"""One ONNX graph of unknown origin: loaded from memory, tapped, and fed in the types that it asks for."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any, Self

import numpy as np
import onnx
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from orderguard.errors import ModelError, first_line
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.foreign.taps import add_taps, subgraphs
from orderguard.runtime.sessions import Session
from orderguard.types import Precision

ONE_SCALE_PER_BATCH = {"DynamicQuantizeLinear", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM"}
QUANTISED = ("quantize", "Quantize", "Integer", "QLinear", "NBits", "Bnb4")
GIT_LFS_POINTER = b"version https://git-lfs"
SMALL_BYTES = 4096


class Graph:
    def __init__(
        self,
        content: bytes,
        device: Device,
        *,
        name: str,
        read_external: Callable[[str], bytes] | None = None,
    ) -> None:
        """`read_external` gives the content of a weight file that the graph names."""
        self.name = name
        model = _parse(content, name)
        graphs = list(_nested(model.graph))
        operators = {node.op_type for graph in graphs for node in graph.node}
        self.depends_on_batch = bool(operators & ONE_SCALE_PER_BATCH)
        if "DynamicQuantizeLSTM" in operators:
            # It would give each thread's rows their own scale, which the audit would take for a leak.
            device = replace(device, threads=1)
        self.precision = _precision(graphs, operators)
        self.taps = add_taps(model.graph)
        external = _gather_external(graphs, name, read_external)
        try:
            self._session = Session(model.SerializeToString(), device, external=external)
        except ModelError as error:
            raise ModelError(f"{name}: {error}") from error
        self.inputs, self.outputs = self._session.inputs, self._session.outputs
        self._types = {
            value.name: onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            for value in model.graph.input
            if value.type.HasField("tensor_type")
        }

    @classmethod
    def read(cls, files: Files, name: str, device: Device) -> Self:
        def beside(location: str) -> bytes:
            return files.read(posixpath.join(posixpath.dirname(name), location))

        return cls(files.read(name), device, name=str(files.folder / name), read_external=beside)

    def expect_inputs(self, known: Callable[[str], bool]) -> None:
        if unknown := [name for name in self.inputs if not known(name)]:
            raise ModelError(f"{self.name} takes {', '.join(unknown)}, which Optimum's layout does not have")

    def output(self, name: str) -> str:
        """The output of that name, or else the first."""
        return name if name in self.outputs else next(iter(self.outputs))

    def run(self, feeds: Mapping[str, Any], outputs: Sequence[str]) -> list[Any]:
        typed = {name: np.asarray(feeds[name], self._types[name]) for name in self.inputs}
        return self._session.run(typed, outputs)


def _parse(content: bytes, name: str) -> onnx.ModelProto:
    if content.startswith(GIT_LFS_POINTER):
        raise ModelError(f"{name} is a Git LFS pointer, not the model: run git lfs pull")
    try:
        model = onnx.load_model_from_string(content)
    except Exception as error:  # Protobuf's own class, which differs among its back ends.
        raise ModelError(f"{name} is not an ONNX graph, or is cut short: {first_line(error)}") from error
    if not model.graph.output:
        raise ModelError(f"{name} holds no graph")
    return model


def _nested(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from _nested(inner)


def _constants(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    return (attribute.t for node in graph.node for attribute in node.attribute if attribute.HasField("t"))


def _precision(graphs: list[onnx.GraphProto], operators: set[str]) -> Precision:
    if any(word in operator for operator in operators for word in QUANTISED):
        return "int8"
    weights: Counter[int] = Counter()
    for graph in graphs:
        for tensor in (*graph.initializer, *_constants(graph)):
            weights[tensor.data_type] += prod(tensor.dims)
    return "fp16" if weights[onnx.TensorProto.FLOAT16] > weights[onnx.TensorProto.FLOAT] else "fp32"


def _gather_external(
    graphs: list[onnx.GraphProto], name: str, read: Callable[[str], bytes] | None
) -> dict[str, bytes]:
    """The weight files, by the names that the graph knows them by.

    ONNX Runtime takes only the outer graph's initializers from memory, and only after it has inferred
    shapes from the small ones. It would look for the others on disk, so they are moved into the graph.
    """
    contents: dict[str, bytes] = {}
    handed_over: dict[str, bytes] = {}
    outer = [(tensor, True) for tensor in graphs[0].initializer]
    inner = [(tensor, False) for graph in graphs[1:] for tensor in graph.initializer]
    constants = [(tensor, False) for graph in graphs for tensor in _constants(graph)]
    for tensor, may_stay in (*outer, *inner, *constants):
        if not uses_external_data(tensor):
            continue
        if read is None:
            raise ModelError(f"{name} keeps its weights in other files, which were not given")
        try:
            place = ExternalDataInfo(tensor)
        except ValueError as error:
            raise ModelError(f"{name} says wrongly where {tensor.name} is: {first_line(error)}") from error
        if place.location not in contents:
            contents[place.location] = read(place.location)
        content, start = contents[place.location], place.offset or 0
        end = len(content) if place.length is None else start + place.length
        if end > len(content):
            raise ModelError(f"{place.location}, which holds the weights of {name}, is cut short")
        if may_stay and end - start > SMALL_BYTES:
            handed_over[place.location] = content
        else:
            tensor.raw_data, tensor.data_location = content[start:end], onnx.TensorProto.DEFAULT
            del tensor.external_data[:]
    return handed_over
