"""One ONNX graph of unknown origin: loaded from memory, hooked, and fed in the types that it asks for."""

import posixpath
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np
import onnx
import onnx_ir as ir
from onnx.external_data_helper import ExternalDataInfo

from orderguard.errors import ModelError, first_line
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.foreign.hooks import add_hooks, find_structure
from orderguard.runtime.sessions import Session
from orderguard.types import Precision

ONE_SCALE_PER_BATCH = {"DynamicQuantizeLinear", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM"}
QUANTISED = ("quantize", "Quantize", "Integer", "QLinear", "NBits", "Bnb4")
GIT_LFS_POINTER = b"version https://git-lfs"
SMALL_BYTES = 4096
MOST_AXES = 8


class Graph:
    """An ONNX file, ready to run. `read_external` gives the content of a weight file that it names."""

    def __init__(
        self,
        content: bytes,
        device: Device,
        *,
        name: str,
        read_external: Callable[[str], bytes] | None = None,
    ) -> None:
        self.name = name
        model, graph = _parse(content, name)
        operators = {node.op_type for node in graph.all_nodes()}
        self.depends_on_batch = bool(operators & ONE_SCALE_PER_BATCH)
        if "DynamicQuantizeLSTM" in operators:
            # It would give each thread's rows their own scale, which the audit would take for a leak.
            device = replace(device, threads=1)
        self.precision = _precision(graph, operators)
        self.selects_tokens = "NonZero" in operators
        self.sizes = _sizes(graph)
        """The whole numbers that the graph holds. A length that was baked in is one of them."""
        self.stacks, self.reads_past_mask = find_structure(graph)
        self.hooks = add_hooks(graph)
        external = _gather_external(graph, name, read_external)
        content = _serialize(model, graph)
        del model
        try:
            self._session = Session(content, device, external=external)
        except ModelError as error:
            raise ModelError(f"{name}: {error}") from error
        self.inputs, self.outputs = self._session.inputs, self._session.outputs
        self.nodes_on_cpu = self._session.nodes_on_cpu
        self._types = {value.name: value.dtype.numpy() for value in graph.inputs if value.dtype}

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


def _parse(content: bytes, name: str) -> tuple[onnx.ModelProto, ir.Graph]:
    """The parsed file, and its graph as sorted IR that shares the file's weights."""
    if content.startswith(GIT_LFS_POINTER):
        raise ModelError(f"{name} is a Git LFS pointer, not the model: run git lfs pull")
    try:
        model = onnx.load_model_from_string(content)
    except Exception as error:  # Protobuf's own class, which differs among its back ends.
        raise ModelError(f"{name} is not an ONNX graph, or is cut short: {first_line(error)}") from error
    if not model.graph.output:
        raise ModelError(f"{name} holds no graph")
    for tensor in model.graph.initializer:
        try:
            ExternalDataInfo(tensor)
        except ValueError as error:
            raise ModelError(f"{name} says wrongly where {tensor.name} is: {first_line(error)}") from error
    try:
        graph = ir.serde.deserialize_graph(model.graph)
        graph.sort()  # Fusing tools leave files unsorted.
    except (ir.serde.SerdeError, ValueError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise ModelError(f"{name} holds a graph that cannot be read: {first_line(cause)}") from error
    return model, graph


def _serialize(model: onnx.ModelProto, graph: ir.Graph) -> bytes:
    """The file with the edits made to `graph`, which is left without its tensors.

    `ir.to_proto` would copy every weight. And the IR is cyclic, so any tensor left in it would keep
    the whole parsed file in memory until the next garbage collection.
    """
    for tensor in model.graph.initializer:
        if tensor.external_data and (edited := graph.initializers[tensor.name].const_value):
            tensor.CopyFrom(ir.serde.serialize_tensor(edited))
    del model.graph.node[:], model.graph.output[:]
    for node in graph:
        ir.serde.serialize_node_into(model.graph.node.add(), node)
    model.graph.output.extend(map(ir.serde.serialize_value, graph.outputs))
    for value in _initializers(graph):
        value.const_value = None
    for node in list(graph.all_nodes()):
        node.attributes.clear()
    return bytes(model.SerializeToString())


def _initializers(graph: ir.Graph) -> list[ir.Value]:
    return [value for scope in (graph, *graph.subgraphs()) for value in scope.initializers.values()]


def _constants(graph: ir.Graph) -> list[tuple[ir.Node, ir.Attr]]:
    attributes = ((node, attr) for node in graph.all_nodes() for attr in node.attributes.values())
    return [(node, attr) for node, attr in attributes if attr.type == ir.AttributeType.TENSOR]


def _tensors(graph: ir.Graph) -> list[ir.TensorProtocol]:
    tensors = [value.const_value for value in _initializers(graph)]
    return list(filter(None, tensors + [attr.value for _, attr in _constants(graph)]))


def _sizes(graph: ir.Graph) -> set[int]:
    sizes = {size for value in graph.inputs for size in value.shape or () if isinstance(size, int)}
    for tensor in _tensors(graph):
        sizes.update(tensor.shape.numpy())
        is_shape = tensor.dtype == ir.DataType.INT64 and tensor.size <= MOST_AXES
        if is_shape and not isinstance(tensor, ir.ExternalTensor):
            with suppress(ValueError):  # It is damaged, which ONNX Runtime will report.
                sizes.update(tensor.numpy().ravel().tolist())
    return sizes


def _precision(graph: ir.Graph, operators: set[str]) -> Precision:
    if any(word in operator for operator in operators for word in QUANTISED):
        return "int8"
    sizes: Counter[ir.DataType] = Counter()
    for tensor in _tensors(graph):
        sizes[tensor.dtype] += tensor.size
    return "fp16" if sizes[ir.DataType.FLOAT16] > sizes[ir.DataType.FLOAT] else "fp32"


def _gather_external(graph: ir.Graph, name: str, read: Callable[[str], bytes] | None) -> dict[str, bytes]:
    """The weight files, by the names that the graph knows them by.

    ONNX Runtime takes only the outer graph's initializers from memory, and only after it has inferred
    shapes from the small ones. It would look for the others on disk, so they are moved into the graph.
    """
    read_once = cache(read) if read else None
    files: dict[str, bytes] = {}

    def resolve(tensor: Any, may_stay: bool) -> Any:
        if not isinstance(tensor, ir.ExternalTensor):
            return tensor
        if read_once is None:
            raise ModelError(f"{name} keeps its weights in other files, which were not given")
        # Never ask an ExternalTensor for its values: it would open the file itself.
        location, start = str(tensor.location), tensor.offset or 0
        content = read_once(location)
        end = len(content) if tensor.length is None else start + tensor.length
        if end > len(content):
            raise ModelError(f"{location}, which holds the weights of {name}, is cut short")
        if may_stay and end - start > SMALL_BYTES:
            files[location] = content
            return tensor
        inline = onnx.TensorProto(name=tensor.name, dims=tensor.shape.numpy(), data_type=tensor.dtype)
        inline.raw_data = content[start:end]
        return ir.serde.deserialize_tensor(inline)

    for value in _initializers(graph):
        value.const_value = resolve(value.const_value, may_stay=value.graph is graph)
    for node, attr in _constants(graph):
        node.attributes.add(ir.AttrTensor(attr.name, resolve(attr.value, may_stay=False)))
    return files
