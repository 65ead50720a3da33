"""Measures a running server at each number of callers."""

import multiprocessing
import os
import re
import signal
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from orderguard.bench.callers import call
from orderguard.bench.results import Load

CALLERS = 1, 8, 64
WARM_UP_SHARE = 0.1


def measure_own_server(url: str, bodies: Sequence[Any], seconds: float) -> list[Load]:
    """The callers get a process of their own, so that they take neither the server's GIL nor its memory."""
    # Ctrl-C reaches that process too, and is for the server to act on.
    with multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return [pool.apply(_measure, (url, bodies, callers, seconds, os.getpid())) for callers in CALLERS]


def peak_megabytes(process_id: int) -> float | None:
    """The most that a process has had resident. Only Linux tells."""
    with suppress(OSError):
        if peak := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process_id}/status").read_text()):
            return int(peak[1]) / 1024
    return None


def _measure(url: str, bodies: Sequence[Any], callers: int, seconds: float, server_id: int) -> Load:
    call(url, cycle(bodies), callers, WARM_UP_SHARE * seconds)
    run = call(url, cycle(bodies), callers, seconds)
    p50, p99 = 1000 * np.percentile(run.latencies, [50, 99])
    return Load(
        callers=callers,
        requests=len(run.answers),
        texts_per_second=run.rate,
        p50_ms=p50,
        p99_ms=p99,
        peak_memory_mb=peak_megabytes(server_id),
    )
