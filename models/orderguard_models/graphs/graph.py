"""An ONNX graph under construction, and the one file of weights that a folder's graphs share."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

import numpy as np
import onnx_ir as ir
from numpy.typing import ArrayLike, NDArray

from orderguard.runtime.kernels import DOMAIN
from orderguard.runtime.manifest import WEIGHTS

INLINE_BYTES = 1024
ALIGNMENT = 64
IR_VERSION_WITH_OVERLOADS = 10

Value = ir.Value
Operand = Value | ArrayLike | None


class WeightFile:
    """The file of weights, which stores each distinct array once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[bytes, int] = {}

    def tensor(self, name: str, array: NDArray[Any]) -> ir.TensorProtocol:
        if array.nbytes <= INLINE_BYTES:
            return ir.Tensor(array, name=name)
        content = np.ascontiguousarray(array).data
        key = hashlib.sha256(content).digest()
        if key not in self._offsets:
            self._file.write(bytes(-self._file.tell() % ALIGNMENT))
            self._offsets[key] = self._file.tell()
            self._file.write(content)
        dtype, shape = ir.DataType.from_numpy(array.dtype), ir.Shape(array.shape)
        return ir.ExternalTensor(WEIGHTS, self._offsets[key], array.nbytes, dtype, shape=shape, name=name)


class Graph:
    """A builder that appends operators to `body`, which is an empty graph by default."""

    def __init__(self, weights: WeightFile, opset: int = 17, body: ir.Graph | None = None) -> None:
        self.opset, self.is_traced, self._weights = opset, body is not None, weights
        self._body = ir.Graph([], [], nodes=[], name="orderguard") if body is None else body
        self._body.opset_imports.update({"": opset, "com.microsoft": 1})
        self.model = ir.Model(self._body, ir_version=8, producer_name="orderguard")

    def input(self, name: str, element: int, shape: Sequence[int | str]) -> Value:
        """The input of that name, which is declared on first use."""
        if all(name != known.name for known in self._body.inputs):
            self._body.inputs.append(ir.val(name, ir.DataType(element), shape))
        return next(known for known in self._body.inputs if known.name == name)

    def output(self, name: str, value: Value, rank: int = 2, element: int = ir.DataType.FLOAT) -> None:
        """Makes `value` an output by renaming it. A copy would defeat writing a cache in place."""
        value.name, value.dtype, value.shape = name, ir.DataType(element), ir.Shape([None] * rank)
        self._body.outputs.append(value)

    def constant(self, content: ArrayLike, name: str = "constant") -> Value:
        """A new initializer. Python floats become float32, and Python integers int64."""
        array = np.asarray(content)
        return self._store(array.astype(np.float32) if array.dtype == np.float64 else array, name)

    def op(self, kind: str, *inputs: Operand, **attributes: Any) -> Value:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Operand, **attributes: Any) -> list[Value]:
        """The `count` outputs of a new node. Arrays become constants, and None omits an optional input."""
        domain, _, kind = kind.rpartition(".")
        values = [x if x is None or isinstance(x, Value) else self.constant(x) for x in inputs]
        node = ir.node(kind, values, attributes, domain=domain, num_outputs=count, graph=self._body)
        return list(node.outputs)

    def call(
        self, name: str, body: Callable[..., Sequence[Value]], *inputs: Operand, **attributes: Any
    ) -> list[Value]:
        """What `body(graph, *inputs, **attributes)` returns, from one node that calls an ONNX function.

        Any runtime can run the body. Ours runs the kernel of that name instead, where it has one.
        """
        given = [x is not None for x in inputs]
        overload = hashlib.sha256(repr((given, attributes)).encode()).hexdigest()[:8]
        if (DOMAIN, name, overload) not in self.model.functions:
            inner = FunctionBody(self._weights, self.opset)
            inner._body.inputs.extend(ir.val(f"input_{at}") for at in range(len(inputs)))
            operands = (x if used else None for x, used in zip(inner._body.inputs, given, strict=True))
            inner._body.outputs.extend(body(inner, *operands, **attributes))
            declared = [ir.Attr(key, ir.AttributeType.UNDEFINED, None) for key in attributes]
            function = ir.Function(DOMAIN, name, overload, graph=inner._body, attributes=declared)
            self.model.functions[function.identifier()] = function
            self.model.opset_imports[DOMAIN], self.model.ir_version = 1, IR_VERSION_WITH_OVERLOADS
        count = len(self.model.functions[DOMAIN, name, overload].outputs)
        outputs = self.ops(f"{DOMAIN}.{name}", count, *inputs, **attributes)
        self._body[-1].overload = overload
        return outputs

    def serialize(self) -> bytes:
        return bytes(ir.to_proto(self.model).SerializeToString())

    def _store(self, array: NDArray[Any], name: str) -> Value:
        name = f"{name}_{len(self._body.initializers)}"
        self._body.register_initializer(Value(name=name, const_value=self._weights.tensor(name, array)))
        return self._body.initializers[name]


class FunctionBody(Graph):
    """A function has no initializers, so its constants are nodes."""

    def _store(self, array: NDArray[Any], name: str) -> Value:
        return self.op("Constant", value=ir.tensor(array))
