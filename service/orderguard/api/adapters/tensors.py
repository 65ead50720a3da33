"""The Open Inference Protocol's tensors, as JSON and in Triton's binary extension."""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import Field, NonNegativeInt, model_validator

from orderguard.api.replies import write_json
from orderguard.api.schemas import Body
from orderguard.errors import InvalidInputError, TooLargeError

HEADER_LENGTH = "Inference-Header-Content-Length"
LENGTH = struct.Struct("<I")

Datatype = Literal["BYTES", "FP32", "BOOL"]


class Message(Body):
    """A part of a request. Clients write null for what they leave unset."""

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict) or None not in given.values():
            return given
        return {name: value for name, value in given.items() if value is not None}


class Parameters(Message):
    content_type: Literal["str", "np", "pd"] | None = Field(
        None, description="What MLServer would decode tensors to. These all hold plain values."
    )


class InputParameters(Parameters):
    binary_data_size: NonNegativeInt | None = None


class InputTensor(Message):
    name: str
    shape: Annotated[list[NonNegativeInt], Field(min_length=1, max_length=2)]
    datatype: Literal["BYTES"]
    data: Annotated[list[Any], Field(description="Strings, flat or nested as the shape is.")] | None = None
    parameters: InputParameters = InputParameters()


@dataclass(frozen=True)
class OutputTensor:
    name: str
    datatype: Datatype
    shape: list[int]
    data: list[Any]
    binary: bool


def split_body(content: bytes, header_length: str | None) -> tuple[bytes, bytes]:
    """The JSON, and the binary tensors that follow it."""
    if header_length is None:
        return content, b""
    if not (header_length.isdecimal() and len(header_length) < 16 and int(header_length) <= len(content)):
        raise InvalidInputError(f"{HEADER_LENGTH} must be a number up to the body's {len(content)} bytes")
    return content[: int(header_length)], content[int(header_length) :]


def read_texts(tensors: Sequence[InputTensor], binary: bytes, most: int) -> dict[str, list[str]]:
    """Each tensor's texts, by its name. A tensor may hold `most`."""
    sizes = [tensor.parameters.binary_data_size for tensor in tensors]
    if (declared := sum(size or 0 for size in sizes)) != len(binary):
        raise InvalidInputError(
            f"`binary_data_size` adds up to {declared} bytes, and {len(binary)} were sent"
        )
    found, start = {}, 0
    for tensor, size in zip(tensors, sizes, strict=True):
        name, count = tensor.name[:80], math.prod(tensor.shape)
        if tensor.name in found:
            raise InvalidInputError(f"the input `{name}` was sent twice")
        if count > most:
            raise TooLargeError(f"a request may hold {most} texts, not {count}: send several")
        if (size is None) == (tensor.data is None):
            raise InvalidInputError(f"the input `{name}` needs either `data` or `binary_data_size`")
        if size is None:
            texts = [text for row in tensor.data or [] for text in (row if isinstance(row, list) else [row])]
        else:
            texts = list(_unpack(name, binary[start : start + size], count + 1))
            start += size
        if len(texts) != count or not all(isinstance(text, str) for text in texts):
            raise InvalidInputError(
                f"the input `{name}` has shape {tensor.shape}, so it needs {count} strings"
            )
        found[tensor.name] = texts
    return found


def _unpack(name: str, content: bytes, most: int) -> Iterator[str]:
    end = 0
    for index in range(most):
        if end == len(content):
            return
        start = end + LENGTH.size
        end = start + int.from_bytes(content[end:start], "little")
        if end > len(content):
            raise InvalidInputError(f"the input `{name}` ends inside element {index}")
        try:
            yield content[start:end].decode()
        except UnicodeDecodeError as error:
            raise InvalidInputError(f"element {index} of the input `{name}` is not UTF-8") from error


def write_reply(head: dict[str, Any], tensors: Iterable[OutputTensor]) -> Response:
    outputs, packed = [], []
    for tensor in tensors:
        output: dict[str, Any] = {"name": tensor.name, "datatype": tensor.datatype, "shape": tensor.shape}
        if tensor.binary:
            packed.append(_pack(tensor))
            outputs.append(output | {"parameters": {"binary_data_size": len(packed[-1])}})
        else:
            outputs.append(output | {"data": tensor.data})
    header = write_json(head | {"outputs": outputs})
    if not packed:
        return Response(header, media_type="application/json")
    return Response(
        b"".join([header, *packed]),
        headers={HEADER_LENGTH: str(len(header))},
        media_type="application/octet-stream",
    )


def _pack(tensor: OutputTensor) -> bytes:
    if tensor.datatype == "BYTES":
        return b"".join(LENGTH.pack(len(text)) + text for text in map(str.encode, tensor.data))
    return struct.pack(f"<{len(tensor.data)}{'f' if tensor.datatype == 'FP32' else '?'}", *tensor.data)
