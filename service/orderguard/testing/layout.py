"""Finds where the tokens are in an input, by what the model does with it."""

import math

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.testing.arrays import Array, largest
from orderguard.testing.inputs import Arguments, Sequences, patches, sequences
from orderguard.testing.subject import Subject


def find_sequences(
    subject: Subject, arguments: Arguments, axis: int | None, patch: int | None
) -> list[Sequences]:
    tokens = arguments.tokens
    if patch is not None or (axis is None and tokens.ndim == 4):
        return [patches(arguments, _patch_size(subject, arguments) if patch is None else patch)]
    if axis is None:
        axis = _token_axis(subject, arguments)
    if not -tokens.ndim <= axis < tokens.ndim:
        raise InvalidInputError(f"an input of shape {tokens.shape} has no axis {axis}")
    return list(sequences(arguments, axis % tokens.ndim))


def _token_axis(subject: Subject, arguments: Arguments) -> int:
    """Tokens meet each other and batch mates do not. Where nothing meets, the batch comes first."""
    tokens = arguments.tokens
    if tokens.ndim <= 1 + (tokens.dtype.kind == "f") or tokens.shape[1] == 1:
        return 0
    if tokens.shape[0] == 1:
        return 1
    return 0 if _mixes(subject, arguments, 0) and not _mixes(subject, arguments, 1) else 1


def _mixes(subject: Subject, arguments: Arguments, axis: int) -> bool:
    """Whether some number in the output depends on both the first slice of the axis and the others."""
    tokens = arguments.tokens
    first: Array = np.indices(tokens.shape, sparse=True)[axis] == 0
    others = np.roll(tokens, (1, 1), (0, 1))
    twins = [key for key, array in arguments.arrays.items() if np.array_equal(array, tokens)]

    def output(changed: Array) -> Array:
        return subject.output(arguments.with_arrays(dict.fromkeys(twins, np.where(changed, others, tokens))))

    base = output(np.array(False))
    by_first, by_rest = output(first), output(~first)
    if not base.shape == by_first.shape == by_rest.shape:
        return False
    by_first, by_rest = np.abs(by_first - base), np.abs(by_rest - base)
    return largest(np.minimum(by_first, by_rest)) > 1e-3 * largest(by_first)


def _patch_size(subject: Subject, arguments: Arguments) -> int:
    """From the layer that embeds the patches: a strided convolution, or a linear map of their pixels."""
    subject.output(arguments.with_arrays({}))
    channels = arguments.tokens.shape[1]
    for module in subject.modules:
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
