"""A caller's input, seen as rows of tokens that can be put in another order."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.testing.arrays import Array, is_array, like, to_numpy

Key = str | int
STAYS = re.compile(r"(^|_)pos(ition)?s?(_|$)|decoder|tgt|target|label|query")
"""Arguments that are not the tokens under test, whatever their shape."""
MOST_ROWS = 4


@dataclass(frozen=True)
class Arguments:
    """One array, a tuple of positional arguments or a dict."""

    given: Any
    values: dict[Key, Any]
    arrays: dict[Key, Array]
    lead: Key
    """The argument that holds the tokens."""

    @classmethod
    def of(cls, x: Any) -> Self:
        values = dict(x if isinstance(x, Mapping) else enumerate(x if isinstance(x, tuple) else [x]))
        try:
            arrays = {key: to_numpy(value) for key, value in values.items() if is_array(value)}
        except ValueError as error:
            raise InvalidInputError("the input's rows differ in length: pad them, or pass one row") from error

        def likelihood(key: Key) -> tuple[bool, ...] | tuple[int, ...]:
            array = arrays[key]
            return not _is_mask(key, array), not STAYS.search(str(key)), array.ndim, array.shape[1:2] != (1,)

        if not any(array.ndim and array.size for array in arrays.values()):
            raise InvalidInputError(
                f"the input must hold token ids or vectors, in a tensor, array or list; got {x!r:.60}"
            )
        return cls(x, values, arrays, max(arrays, key=likelihood))

    @property
    def tokens(self) -> Array:
        return self.arrays[self.lead]

    def with_arrays(self, changed: dict[Key, Array]) -> Any:
        """In the caller's form. Every array is a copy, since models do write to their input."""
        values = self.values | {key: like(self.values[key], a) for key, a in (self.arrays | changed).items()}
        if isinstance(self.given, Mapping):
            return values
        return tuple(values.values()) if isinstance(self.given, tuple) else values[0]


@dataclass(frozen=True)
class Sequences:
    """Arguments whose rows all have their real tokens at the same places."""

    arguments: Arguments
    axis: int
    moving: tuple[Key, ...]
    places: Array
    patch: int | None = None

    @property
    def length(self) -> int:
        return int(self._as_tokens(self.arguments.tokens).shape[self.axis])

    @property
    def identities(self) -> Array:
        """A number for each token, the same where a swap would change nothing."""
        columns = np.moveaxis(self._as_tokens(self.arguments.tokens), self.axis, 0)
        seen: dict[bytes, int] = {}
        return np.array([seen.setdefault(column.tobytes(), len(seen)) for column in columns])

    def order(self, places: Array, sources: Array | int) -> Array:
        """An order that fills `places` from `sources`, and leaves the other tokens alone."""
        order = np.arange(self.length)
        order[places] = sources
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
        grid = array.reshape(
            batch, channels, height // self.patch, self.patch, width // self.patch, self.patch
        )
        return grid.transpose(0, 2, 4, 1, 3, 5).reshape(batch, -1, channels * self.patch**2)


def patches(arguments: Arguments, size: int) -> Sequences:
    shape = arguments.tokens.shape
    if len(shape) != 4 or size < 1 or shape[2] % size or shape[3] % size:
        raise InvalidInputError(
            f"images of shape {shape} are not [batch, channels, height, width] in patches of {size}"
        )
    return Sequences(arguments, 1, (arguments.lead,), np.arange(shape[2] * shape[3] // size**2), size)


def sequences(arguments: Arguments, axis: int) -> Iterator[Sequences]:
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
            masks[key] = (
                np.arange(array.size).reshape(real.shape[::-1]).T
                if flipped
                else np.arange(array.size).reshape(real.shape)
            )
            real = _real_tokens(str(key), array.flat[masks[key]])
    if batch_axis is None or (real == real[0]).all():
        yield Sequences(arguments, axis, moving, np.flatnonzero(real[0]))
        return
    for row in np.argsort(-real.sum(axis=1), kind="stable")[:MOST_ROWS]:
        arrays = arguments.arrays | {
            key: arguments.arrays[key].take([row] * rows, batch_axis) for key in moving
        }
        for key, cells in masks.items():
            arrays[key] = arrays[key].copy()
            arrays[key].flat[cells] = arrays[key].flat[cells[[row] * rows]]
        yield Sequences(replace(arguments, arrays=arrays), axis, moving, np.flatnonzero(real[row]))


def _is_mask(key: Key, array: Array) -> bool:
    if isinstance(key, str):
        return "mask" in key or array.dtype == bool
    return (
        key > 0 and array.dtype.kind in "biuf" and bool(((array == 0) | (array == 1) | (array <= -1e4)).all())
    )


def _moves(arguments: Arguments, key: Key, axis: int) -> bool:
    """Segment ids and other features of a token travel with it."""
    array, tokens = arguments.arrays[key], arguments.tokens
    if key == arguments.lead:
        return True
    if _is_mask(key, array):
        return False
    if np.array_equal(array, tokens) and not str(key).startswith(("decoder", "tgt", "target", "label")):
        return True
    leading = max(axis + 1, min(2, tokens.ndim - (tokens.dtype.kind == "f")))
    if array.shape[:leading] != tokens.shape[:leading] or STAYS.search(str(key)):
        return False
    if isinstance(key, int):
        raise InvalidInputError(
            f"arguments {arguments.lead} and {key} could both be the tokens: pass a dict to name them, "
            "or fix one of them in a lambda"
        )
    return True


def _real_tokens(name: str, mask: Array) -> Array:
    """Libraries disagree on whether true means padding. A full row settles it, or else the name."""
    full = (mask == mask[:, :1]).all(axis=1)
    if full.any():
        real = mask[full][0, 0]
    elif "pad" in name or (mask < 0).any():
        real = 0
    else:
        real = 1 if name == "attention_mask" else mask[0, 0]
    return np.asarray(mask == real)


def _without_trailing_padding(tokens: Array, axis: int, rows: int) -> Array:
    """[rows, length]. With no mask, an id that is 0 or repeated at the end of a row is padding."""
    if tokens.dtype.kind not in "iu" or tokens.ndim > 2:
        return np.ones((rows, tokens.shape[axis]), bool)
    ids = np.moveaxis(tokens, axis, -1).reshape(rows, -1)
    repeated = ids[:, -1][(ids[:, -2:] == ids[:, -1:]).all(axis=1)]
    padding = np.isin(ids, [0, *repeated]) & (ids == ids[:, -1:])
    return np.asarray(~np.logical_and.accumulate(padding[:, ::-1], axis=1)[:, ::-1])
