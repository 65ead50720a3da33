"""Checks that a checkpoint's linear layers fit fp16's range.

Running the fp16 graph on a CPU does not show that, since ONNX Runtime computes it there in fp32.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook
from torch.overrides import TorchFunctionMode

from orderguard.errors import ModelError
from orderguard.runtime.manifest import RecordedAnswer
from orderguard_models.readers import Checkpoint

FP16_MAX = torch.finfo(torch.float16).max
HEADROOM = 2
"""The room to leave for texts that give larger values than the recorded ones."""
PRODUCTS = {torch.nn.functional.linear, torch.matmul, torch.Tensor.matmul}


def refuse_overflow(checkpoint: Checkpoint, answers: Sequence[RecordedAnswer]) -> None:
    name, peak = max(linear_peaks(checkpoint, answers).items(), key=lambda item: item[1], default=("", 0))
    if peak * HEADROOM > FP16_MAX:
        raise ModelError(
            f"{name} can overflow in fp16: it reaches {peak:,.0f} on sample texts "
            f"(the limit is {FP16_MAX / HEADROOM:,.0f}, of fp16's {FP16_MAX:,.0f}): use --precision fp32"
        )


def linear_peaks(checkpoint: Checkpoint, answers: Sequence[RecordedAnswer]) -> dict[str, float]:
    """The largest input, weight or output of each linear layer on these inputs, by the layer's name."""
    watch = _Peaks()
    with watch, register_module_forward_pre_hook(watch.enter), register_module_forward_hook(watch.leave):
        for answer in answers:
            checkpoint.logits(answer.encoding, answer.decoder_ids)
    return watch.peaks


class _Peaks(TorchFunctionMode):
    """Sees each product with a matrix, and which module is running it."""

    def __init__(self) -> None:
        self.peaks: dict[str, float] = {}
        self._running: list[torch.nn.Module] = []
        self._names: dict[torch.nn.Module, str] = {}

    def enter(self, module: torch.nn.Module, *_: Any) -> None:
        if module not in self._names:
            self._names |= {part: name or type(part).__name__ for name, part in module.named_modules()}
        self._running.append(module)

    def leave(self, *_: Any) -> None:
        self._running.pop()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **kwargs or {})
        # A head, which reads one row for a whole text, stays in fp32.
        if func in PRODUCTS and args[1].ndim == 2 and args[0].shape[:-1] != (1,):
            name = self._names[self._running[-1]]
            sizes = (float(abs(end)) for tensor in (*args[:2], result) for end in tensor.aminmax())
            self.peaks[name] = max(self.peaks.get(name, 0), *sizes)
        return result
