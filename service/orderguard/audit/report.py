"""The audit report. Its JSON form is a stored format: add fields, never change one."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from orderguard.types import Precision

CheckName = Literal[
    "permutation",
    "paired_order",
    "order_sensitivity",
    "length",
    "padding",
    "batch",
    "causality",
    "cache",
    "reference",
    "integrity",
]
Component = Literal["encoder", "decoder", "model"]
Status = Literal["pass", "warn", "fail", "skipped"]
Verdict = Literal["pass", "warn", "fail"]
Trigger = Literal["startup", "periodic", "manual", "reload"]


class Point(BaseModel):
    position: int
    gap: float


class Check(BaseModel):
    name: CheckName
    component: Component
    status: Status
    value: float | None = None
    threshold: float | None = None
    detail: str
    """What was measured; when it is not a pass, what is wrong, or why it was skipped."""
    advice: str | None = None
    """The likely cause and its cure."""
    inputs: list[str] = []
    """Two concrete inputs that show the fault."""
    from_token: int | None = None
    curve: list[Point] = []


class Entry(BaseModel):
    """Where positions enter one component."""

    component: Component
    kind: Literal["table", "attention", "convolution", "recurrence", "later", "nowhere", "unknown"]
    detail: str
    proved_by: CheckName


class Slice(BaseModel):
    name: str
    pairs: int
    pair_accuracy: float
    interval: tuple[float, float]
    """The 95% Wilson interval of the pair accuracy."""
    item_accuracy: float


class FailedPair(BaseModel):
    slice: str
    texts: tuple[str, str]
    expected: tuple[str, str]
    got: tuple[str, str]


class ProbeScores(BaseModel):
    source: str
    digest: str
    """Identifies the pairs that were scored: a baseline counts only with the same digest."""
    slices: list[Slice]
    failed: list[FailedPair]


class Host(BaseModel):
    provider: str
    precision: Precision
    cpu: str
    runtime_version: str


class Report(BaseModel):
    schema_version: Literal[1] = 1
    model: str
    digest: str
    verdict: Verdict
    seed: int
    diagnosis: str | None
    command: str
    """Repeats this run."""
    trigger: Trigger
    finished_at: datetime
    duration_seconds: float
    host: Host
    checks: list[Check]
    positions: list[Entry] = []
    probes: ProbeScores | None = None
