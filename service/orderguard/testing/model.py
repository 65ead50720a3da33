"""Calls a user's model and records the torch modules that it runs, in NumPy and without importing torch."""

import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orderguard.errors import InvalidInputError

Array = NDArray[Any]
FLOAT32_EPSILON = float(np.finfo(np.float32).eps)
Hook = Callable[[Any, Any], Any]
"""A forward hook: takes a module and its output, and may return another output."""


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
    arrays = [part for part in parts if isinstance(part, list) or getattr(part, "ndim", 0) > 0]
    return next(iter(arrays or parts), None)


def finite(value: Any, kind: type[np.floating] = np.float64) -> Array:
    """The value as an array with NaN and infinity set to zero, so that masked scores compare equal."""
    return np.nan_to_num(to_numpy(value).astype(kind, copy=False), nan=0.0, posinf=0.0, neginf=0.0)


def epsilon(value: Any) -> float:
    """The rounding step of an array's type. Never finer than float32's, which may be used inside."""
    if is_tensor(value) and value.is_floating_point():
        return max(FLOAT32_EPSILON, float(sys.modules["torch"].finfo(value.dtype).eps))
    return float(np.finfo(np.float16).eps) if getattr(value, "dtype", None) == np.float16 else FLOAT32_EPSILON


def max_abs(difference: Array) -> float:
    return float(np.abs(difference).max(initial=0.0))


class ModelUnderTest:
    def __init__(self, model: Callable[..., Any]) -> None:
        self.model = model
        self.epsilon = FLOAT32_EPSILON
        """The coarsest rounding step seen so far."""
        self.modules: list[Any] = []
        """The torch modules seen so far."""

    def output(self, x: Any) -> Array:
        return self._run(x, lambda module, output: None)

    def layers(self, x: Any) -> list[Array]:
        """What each inner module gave, in order, and then the output."""
        seen = []

        def record(module: Any, output: Any) -> None:
            if module is not self.model and is_tensor(tensor := first_output(output)):
                seen.append(finite(tensor, np.float32))

        output = self._run(x, record)
        return [*seen, output]

    def with_rounding_noise(self, x: Any, seed: int) -> Array:
        """The output when each module's result is off by up to one rounding step."""

        def perturb(module: Any, output: Any) -> Any:
            if not (is_tensor(output) and output.is_floating_point()):
                return None
            torch = sys.modules["torch"]
            noise = torch.rand(output.shape, generator=torch.Generator().manual_seed(seed + len(perturbed)))
            perturbed.append(module)
            return (output * (1 + (2 * noise.to(output.device) - 1) * epsilon(output))).to(output.dtype)

        perturbed: list[Any] = []
        return self._run(x, perturb)

    def _run(self, x: Any, hook: Hook) -> Array:
        with self._evaluating(hook):
            returned = self._call(x)
        output = first_output(returned)
        try:
            if output is not None:
                self.epsilon = max(self.epsilon, epsilon(output))
                return finite(output)
        except (TypeError, ValueError):
            pass
        raise InvalidInputError(
            f"the model must return an array of numbers, such as logits; it gave a {type(returned).__name__} "
            "that holds none"
        )

    def _call(self, x: Any) -> Any:
        if isinstance(x, tuple):
            return self.model(*x)
        if isinstance(x, Mapping) and _takes_keywords(self.model, x):
            return self.model(**x)
        if type(self.model).__name__ == "MultiheadAttention":
            return self.model(x, x, x)
        return self.model(x)

    @contextmanager
    def _evaluating(self, hook: Hook) -> Iterator[None]:
        """Turns off dropout, gradients and batch statistics, then gives each module its own mode back."""
        torch = sys.modules.get("torch")
        if torch is None:
            yield
            return
        modes: dict[Any, bool] = {}
        thread = threading.get_ident()

        def before(module: Any, inputs: Any = None) -> None:
            if threading.get_ident() == thread and module not in modes:
                for part in module.modules():
                    modes.setdefault(part, part.training)
                    part.training = False

        def after(module: Any, inputs: Any, output: Any) -> Any:
            if threading.get_ident() != thread:
                return None
            if is_tensor(output):
                self.epsilon = max(self.epsilon, epsilon(output))
            return hook(module, output)

        with ExitStack() as stack:
            stack.enter_context(torch.no_grad())
            stack.enter_context(torch.nn.modules.module.register_module_forward_pre_hook(before))
            stack.enter_context(torch.nn.modules.module.register_module_forward_hook(after))
            # The fused path hides a layer's parts, and passes nested tensors between layers.
            stack.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
            torch.backends.mha.set_fastpath_enabled(False)
            try:
                if isinstance(owner := getattr(self.model, "__self__", self.model), torch.nn.Module):
                    before(owner)
                yield
            finally:
                self.modules = list(modes)
                for module, training in modes.items():
                    module.training = training


def _takes_keywords(model: Callable[..., Any], x: Mapping[str, Any]) -> bool:
    """Whether the dict is the call's keywords, rather than its one argument."""
    try:
        signature = inspect.signature(getattr(model, "forward", model))
    except ValueError:
        return True
    kinds = [parameter.kind for parameter in signature.parameters.values()]
    return inspect.Parameter.VAR_KEYWORD in kinds or any(name in signature.parameters for name in x)
