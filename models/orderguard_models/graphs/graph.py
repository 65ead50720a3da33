"""An ONNX graph under construction, and the one file of weights that a folder's graphs share."""

import hashlib
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from orderguard.runtime.manifest import WEIGHTS

INLINE_BYTES = 1024
ALIGNMENT = 64

Value = str
Shape = Sequence[int | str]


class WeightFile:
    """Stores each distinct array once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[bytes, int] = {}

    def tensor(self, name: str, array: NDArray[Any]) -> TensorProto:
        if array.nbytes <= INLINE_BYTES:
            return numpy_helper.from_array(array, name)
        content = np.ascontiguousarray(array).data
        key = hashlib.sha256(content).digest()
        if key not in self._offsets:
            self._file.write(bytes(-self._file.tell() % ALIGNMENT))
            self._offsets[key] = self._file.tell()
            self._file.write(content)
        place = {"location": WEIGHTS, "offset": self._offsets[key], "length": array.nbytes}
        return TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
            external_data=[onnx.StringStringEntryProto(key=k, value=str(v)) for k, v in place.items()],
        )


class Graph:
    def __init__(self, weights: WeightFile, opset: int = 17) -> None:
        self.opset = opset
        self._weights = weights
        self.proto = onnx.GraphProto(name="orderguard")

    def input(self, name: str, element: int, shape: Shape) -> Value:
        if all(name != known.name for known in self.proto.input):
            self.proto.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, value: Value, rank: int = 2, element: int = TensorProto.FLOAT) -> None:
        """Gives `value` its public name. A copy would defeat writing a cache in place."""
        for node in self.proto.node:
            for names in (node.input, node.output):
                names[:] = [name if known == value else known for known in names]
        self.proto.output.append(helper.make_tensor_value_info(name, element, [None] * rank))

    def constant(self, content: ArrayLike, name: str = "constant") -> Value:
        """Python floats become float32, and Python integers int64."""
        array = np.asarray(content)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        name = f"{name}_{len(self.proto.initializer)}"
        self.proto.initializer.append(self._weights.tensor(name, array))
        return name

    def op(self, kind: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Value | ArrayLike, **attributes: Any) -> list[Value]:
        """A node with `count` outputs. An input that is not a value becomes a constant."""
        domain, _, kind = kind.rpartition(".")
        name = f"{kind}_{len(self.proto.node)}"
        values = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [f"{name}.{index}" for index in range(count)]
        self.proto.node.append(helper.make_node(kind, values, outputs, name, domain=domain, **attributes))
        return outputs

    def serialize(self) -> bytes:
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self.proto, opset_imports=opsets, ir_version=8, producer_name="orderguard")
        return bytes(model.SerializeToString())
