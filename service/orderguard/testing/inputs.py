"""Finds the tokens in a user's input, and puts them in another order."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.testing.model import Array, ModelUnderTest, is_array, like, max_abs, to_numpy

Key = str | int
NOT_TOKENS = re.compile(r"(^|_)pos(ition)?s?(_|$)|decoder|tgt|target|label|query")
"""The names of arguments that are not the tokens under test, whatever their shape."""
MAX_ROWS = 4


@dataclass(frozen=True)
class Arguments:
    """A model's input: one array, a tuple of positional arguments or a dict."""

    given: Any
    values: dict[Key, Any]
    arrays: dict[Key, Array]
    token_key: Key
    """The argument that holds the tokens."""

    @classmethod
    def of(cls, x: Any) -> Self:
        values = dict(x if isinstance(x, Mapping) else enumerate(x if isinstance(x, tuple) else [x]))
        try:
            arrays = {key: to_numpy(value) for key, value in values.items() if is_array(value)}
        except ValueError as error:
            raise InvalidInputError("the input's rows differ in length: pad them, or pass one row") from error

        def likelihood(key: Key) -> tuple[int, ...]:
            array = arrays[key]
            return (
                not _is_mask(key, array),
                not NOT_TOKENS.search(str(key)),
                array.ndim,
                array.shape[1:2] != (1,),
            )

        if not any(array.ndim and array.size for array in arrays.values()):
            raise InvalidInputError(
                f"the input must hold token ids or vectors, in a tensor, array or list; got {x!r:.60}"
            )
        return cls(x, values, arrays, max(arrays, key=likelihood))

    @property
    def tokens(self) -> Array:
        return self.arrays[self.token_key]

    def with_arrays(self, changed: dict[Key, Array]) -> Any:
        """The input in the caller's form, with `changed`. Arrays are copied, since models write to them."""
        values = self.values | {key: like(self.values[key], a) for key, a in (self.arrays | changed).items()}
        if isinstance(self.given, Mapping):
            return values
        return tuple(values.values()) if isinstance(self.given, tuple) else values[0]


@dataclass(frozen=True)
class TokenBatch:
    """Arguments whose rows all have their real tokens at the same places."""

    arguments: Arguments
    axis: int
    moving: tuple[Key, ...]
    positions: Array
    patch: int | None = None

    @property
    def length(self) -> int:
        return int(self._as_tokens(self.arguments.tokens).shape[self.axis])

    @property
    def token_ids(self) -> Array:
        """A number for each token, the same where a swap would change nothing."""
        columns = np.moveaxis(self._as_tokens(self.arguments.tokens), self.axis, 0)
        seen: dict[bytes, int] = {}
        return np.array([seen.setdefault(column.tobytes(), len(seen)) for column in columns])

    def order(self, positions: Array, sources: Array | int) -> Array:
        """An order that fills `places` from `sources`, and leaves the other tokens alone."""
        order = np.arange(self.length)
        order[positions] = sources
        return order

    def arranged(self, order: Array | None = None) -> Any:
        """The input, with token order[i] at place i."""
        arrays = self.arguments.arrays
        moved = {} if order is None else {key: self._take(arrays[key], order) for key in self.moving}
        return self.arguments.with_arrays(moved)

    def _take(self, array: Array, order: Array) -> Array:
        if self.patch is None:
            return array.take(order, self.axis)
        # Arranging the pixels' own indices shows where each one goes.
        pixels = self._as_tokens(np.arange(array.size).reshape(array.shape))
        result = array.copy()
        result.flat[pixels] = array.flat[pixels.take(order, self.axis)]
        return result

    def _as_tokens(self, array: Array) -> Array:
        if self.patch is None:
            return array
        batch, channels, height, width = array.shape
        size = self.patch
        grid = array.reshape(batch, channels, height // size, size, width // size, size)
        return grid.transpose(0, 2, 4, 1, 3, 5).reshape(batch, -1, channels * size**2)


def _patches(arguments: Arguments, size: int) -> TokenBatch:
    shape = arguments.tokens.shape
    if len(shape) != 4 or size < 1 or shape[2] % size or shape[3] % size:
        raise InvalidInputError(
            f"images of shape {shape} are not [batch, channels, height, width] in patches of {size}"
        )
    return TokenBatch(arguments, 1, (arguments.token_key,), np.arange(shape[2] * shape[3] // size**2), size)


def _sequences(arguments: Arguments, axis: int) -> Iterator[TokenBatch]:
    """The batch itself or, where rows are padded differently, batches that each repeat one long row."""
    tokens = arguments.tokens
    unbatched = axis == 0 and tokens.ndim <= 1 + (tokens.dtype.kind == "f")
    batch_axis = None if unbatched else int(axis == 0)
    rows = 1 if batch_axis is None else tokens.shape[batch_axis]
    moving = tuple(key for key in arguments.arrays if _moves(arguments, key, axis))
    real = _without_trailing_padding(tokens, axis, rows)
    masks = {}
    for key, array in arguments.arrays.items():
        if key not in moving and _is_mask(key, array) and array.size == real.size:
            # torch's padding masks are [batch, length] even when the tokens are not.
            flipped = axis == 0 and array.shape[0] == real.shape[1] and "key_padding" not in str(key)
            flat = np.arange(array.size)
            masks[key] = flat.reshape(real.shape[::-1]).T if flipped else flat.reshape(real.shape)
            real = _real_tokens(str(key), array.flat[masks[key]])
    if batch_axis is None or (real == real[0]).all():
        yield TokenBatch(arguments, axis, moving, np.flatnonzero(real[0]))
        return
    for row in np.argsort(-real.sum(axis=1), kind="stable")[:MAX_ROWS]:
        arrays = dict(arguments.arrays)
        arrays |= {key: arrays[key].take([row] * rows, batch_axis) for key in moving}
        for key, cells in masks.items():
            arrays[key] = arrays[key].copy()
            arrays[key].flat[cells] = arrays[key].flat[cells[[row] * rows]]
        yield TokenBatch(replace(arguments, arrays=arrays), axis, moving, np.flatnonzero(real[row]))


def _is_mask(key: Key, array: Array) -> bool:
    if isinstance(key, str):
        return "mask" in key or array.dtype == bool
    if key <= 0 or array.dtype.kind not in "biuf":
        return False
    return bool(((array == 0) | (array == 1) | (array <= -1e4)).all())


def _moves(arguments: Arguments, key: Key, axis: int) -> bool:
    """Whether an argument is shuffled with the tokens, as segment ids are."""
    array, tokens = arguments.arrays[key], arguments.tokens
    if key == arguments.token_key:
        return True
    if _is_mask(key, array):
        return False
    if np.array_equal(array, tokens) and not str(key).startswith(("decoder", "tgt", "target", "label")):
        return True
    leading = max(axis + 1, min(2, tokens.ndim - (tokens.dtype.kind == "f")))
    if array.shape[:leading] != tokens.shape[:leading] or NOT_TOKENS.search(str(key)):
        return False
    if isinstance(key, int):
        raise InvalidInputError(
            f"arguments {arguments.token_key} and {key} could both be the tokens: pass a dict to name them, "
            "or fix one of them in a lambda"
        )
    return True


def _real_tokens(name: str, mask: Array) -> Array:
    """Which tokens are not padding. Libraries disagree on true, so a full row decides, or else the name."""
    full = (mask == mask[:, :1]).all(axis=1)
    if full.any():
        real = mask[full][0, 0]
    elif "pad" in name or (mask < 0).any():
        real = 0
    else:
        real = 1 if name == "attention_mask" else mask[0, 0]
    return np.asarray(mask == real)


def _without_trailing_padding(tokens: Array, axis: int, rows: int) -> Array:
    """A [rows, length] mask of real tokens, taking a final id that is 0 or repeated as padding."""
    if tokens.dtype.kind not in "iu" or tokens.ndim > 2:
        return np.ones((rows, tokens.shape[axis]), bool)
    ids = np.moveaxis(tokens, axis, -1).reshape(rows, -1)
    repeated = ids[:, -1][(ids[:, -2:] == ids[:, -1:]).all(axis=1)]
    padding = np.isin(ids, [0, *repeated]) & (ids == ids[:, -1:])
    return np.asarray(~np.logical_and.accumulate(padding[:, ::-1], axis=1)[:, ::-1])


def token_batches(
    model: ModelUnderTest, arguments: Arguments, axis: int | None, patch: int | None
) -> list[TokenBatch]:
    tokens = arguments.tokens
    if patch is not None or (axis is None and tokens.ndim == 4):
        return [_patches(arguments, _patch_size(model, arguments) if patch is None else patch)]
    if axis is None:
        axis = _token_axis(model, arguments)
    if not -tokens.ndim <= axis < tokens.ndim:
        raise InvalidInputError(f"an input of shape {tokens.shape} has no axis {axis}")
    return list(_sequences(arguments, axis % tokens.ndim))


def _token_axis(model: ModelUnderTest, arguments: Arguments) -> int:
    """The axis along which the model mixes its input. If it mixes along neither, the batch is first."""
    tokens = arguments.tokens
    if tokens.ndim <= 1 + (tokens.dtype.kind == "f") or tokens.shape[1] == 1:
        return 0
    if tokens.shape[0] == 1:
        return 1
    return 0 if _mixes_along(model, arguments, 0) and not _mixes_along(model, arguments, 1) else 1


def _mixes_along(model: ModelUnderTest, arguments: Arguments, axis: int) -> bool:
    """Whether some number in the output depends on both the first slice of the axis and the others."""
    tokens = arguments.tokens
    first: Array = np.indices(tokens.shape, sparse=True)[axis] == 0
    others = np.roll(tokens, (1, 1), (0, 1))
    copies = [key for key, array in arguments.arrays.items() if np.array_equal(array, tokens)]

    def output(changed: Array) -> Array:
        return model.output(arguments.with_arrays(dict.fromkeys(copies, np.where(changed, others, tokens))))

    base = output(np.array(False))
    by_first, by_rest = output(first), output(~first)
    if not base.shape == by_first.shape == by_rest.shape:
        return False
    by_first, by_rest = np.abs(by_first - base), np.abs(by_rest - base)
    return max_abs(np.minimum(by_first, by_rest)) > 1e-3 * max_abs(by_first)


def _patch_size(model: ModelUnderTest, arguments: Arguments) -> int:
    """The patch size of the embedding layer: a strided convolution, or a linear map of pixels."""
    model.output(arguments.with_arrays({}))
    channels = arguments.tokens.shape[1]
    for module in model.modules:
        kind = type(module).__name__
        if kind in ("Conv2d", "Unfold") and module.kernel_size == module.stride:
            return int(np.max(module.stride))
        if kind == "Linear":
            size = math.isqrt(module.in_features // channels)
            if channels * size**2 == module.in_features:
                return size
            break
    raise InvalidInputError(
        f"cannot tell what a token is in an input of shape {arguments.tokens.shape}: pass patch_size or axis"
    )
