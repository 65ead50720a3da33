"""Where training runs."""

import ctypes
import re
import sys

import torch

from orderguard.errors import InvalidInputError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def choose_device(choice: str, threads: int) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,2})?", choice):
        raise InvalidInputError(f"--device is auto, cpu, cuda or cuda:N, not {choice!r}")
    torch.set_num_threads(threads)
    _keep_freed_memory()
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    device = torch.device(("cuda" if gpus else "cpu") if choice == "auto" else choice)
    if device.type == "cuda" and (device.index or 0) >= gpus:
        raise InvalidInputError(f"cannot use --device {choice}: torch {torch.__version__} sees {gpus} GPUs")
    return device


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _keep_freed_memory() -> None:
    """glibc would map each step's large tensors afresh, and the page faults cost a tenth of the step."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
