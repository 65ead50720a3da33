"""Calls the model under test, and watches any torch modules that it runs, even from inside a lambda."""

import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.testing.arrays import FLOAT32_EPSILON, Array, epsilon, finite, first_output, is_tensor

Watcher = Callable[[Any, Any], Any]
"""Takes a module and its output, and may return another output."""


class Subject:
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

    def rounded_otherwise(self, x: Any, seed: int) -> Array:
        """The output when each module's result is off by up to one rounding step."""

        def nudge(module: Any, output: Any) -> Any:
            if not (is_tensor(output) and output.is_floating_point()):
                return None
            torch = sys.modules["torch"]
            noise = torch.rand(output.shape, generator=torch.Generator().manual_seed(seed + len(nudged)))
            nudged.append(module)
            return (output * (1 + (2 * noise.to(output.device) - 1) * epsilon(output))).to(output.dtype)

        nudged: list[Any] = []
        return self._run(x, nudge)

    def _run(self, x: Any, watcher: Watcher) -> Array:
        with self._evaluating(watcher):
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
    def _evaluating(self, watcher: Watcher) -> Iterator[None]:
        """No dropout, gradients or batch statistics. Afterwards every module has its own mode back."""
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
            return watcher(module, output)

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
