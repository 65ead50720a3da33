"""Moves between a caller's tensors, arrays or lists and NumPy, without importing torch."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FLOAT32_EPSILON = float(np.finfo(np.float32).eps)


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_array(value: object) -> bool:
    return isinstance(value, list) or hasattr(value, "shape")


def to_numpy(value: Any) -> Array:
    if not is_tensor(value):
        return np.array(value)
    value = value.detach().cpu()
    return np.array((value.float() if value.is_floating_point() and value.itemsize < 4 else value).numpy())


def like(original: Any, array: Array) -> Any:
    """A copy of the array, with the original's container, type and device."""
    if is_tensor(original):
        return original.new_tensor(np.ascontiguousarray(array))
    return array.tolist() if isinstance(original, list) else array.copy()


def first_output(output: Any) -> Any:
    """The first array in what a model returns, passing over a loss; None when there is none."""
    if isinstance(output, Mapping):
        output = tuple(output.values())
    elif hasattr(output, "__dataclass_fields__"):
        output = tuple(vars(output).values())
    elif isinstance(output, list) and any(getattr(part, "ndim", 0) > 1 for part in output):
        output = tuple(output)
    if not isinstance(output, tuple):
        return output if is_array(output) or isinstance(output, int | float) else None
    parts = [part for part in map(first_output, output) if part is not None]
    return min(
        parts, key=lambda part: not isinstance(part, list) and not getattr(part, "ndim", 0), default=None
    )


def finite(value: Any, kind: type[np.floating] = np.float64) -> Array:
    """Masked scores are often infinite or NaN, and must compare equal."""
    return np.nan_to_num(to_numpy(value).astype(kind, copy=False), nan=0.0, posinf=0.0, neginf=0.0)


def epsilon(value: Any) -> float:
    """The rounding step of an array's type. Never finer than float32's, which may be used inside."""
    if is_tensor(value) and value.is_floating_point():
        return max(FLOAT32_EPSILON, float(sys.modules["torch"].finfo(value.dtype).eps))
    return float(np.finfo(np.float16).eps) if getattr(value, "dtype", None) == np.float16 else FLOAT32_EPSILON


def largest(difference: Array) -> float:
    return float(np.abs(difference).max(initial=0.0))
