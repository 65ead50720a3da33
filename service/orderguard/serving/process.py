"""What the models of one server share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from orderguard.runtime.devices import Device
from orderguard.serving.metrics import Metrics


@dataclass(frozen=True, kw_only=True)
class Process:
    device: Device
    workers: int
    cache_dir: Path
    metrics: Metrics
    is_busy: Callable[[], bool]
    stopping: threading.Event = field(default_factory=threading.Event)
    swapping: threading.Lock = field(default_factory=threading.Lock)
    """A swap holds two copies of a model in memory, so only one runs at a time."""
