"""The audit report. Its JSON form is a stored format: a change to it needs a new version."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, model_validator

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
    "tokenizer",
    "truncation",
]
Component = Literal["encoder", "decoder", "model"]
Kind = Literal["table", "attention", "convolution", "recurrence", "later", "nowhere", "unknown"]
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
    gates: bool = True
    """False where the figure is only reported, so that no value of it could have failed."""
    value: float | None = None
    threshold: float | None = None
    detail: str
    """What was measured; when it is not a pass, what is wrong, or why it was skipped."""
    advice: str | None = None
    """The likely cause and its cure."""
    cause: str | None = None
    """The known mistake that the answers were shown to match, such as `no segment ids`."""
    inputs: list[str] = []
    """Two concrete inputs that show the fault."""
    from_token: int | None = None
    curve: list[Point] = []
    seed: int | None = None
    """The check's own seed, which differs from the report's if a periodic audit carried it over."""

    @property
    def outcome(self) -> Status | Literal["measured"]:
        """The word that people are shown. A figure that gates nothing has passed nothing."""
        return "measured" if self.status == "pass" and not self.gates else self.status

    def failing(
        self,
        detail: str,
        advice: str,
        inputs: Sequence[str] = (),
        from_token: int | None = None,
        cause: str | None = None,
    ) -> Self:
        """A copy of the check, with the status `fail`."""
        found = {"detail": detail, "advice": advice, "inputs": list(inputs), "from_token": from_token}
        return self.model_copy(update={"status": "fail", "cause": cause, **found})

    def warning(self, detail: str, advice: str | None = None) -> Self:
        return self.model_copy(update={"status": "warn", "detail": detail, "advice": advice})


class Table(BaseModel):
    """A position table, as one repeated token shows it at the model's input."""

    positions: int
    width: int
    distinct: bool
    """Whether every position has a vector of its own."""
    bounded: bool
    """Whether the vectors of the last positions are about as large as the others."""
    local: bool
    """Whether neighbouring positions are more alike than distant ones."""


class Entry(BaseModel):
    """Where positions enter one component."""

    component: Component
    kind: Kind
    detail: str
    proved_by: CheckName
    table: Table | None = None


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
    """Identifies the pairs that were scored."""
    written_digest: str | None = None
    """The same, with the labels as the probe file spells them. It survives renaming a model's labels."""
    slices: list[Slice]
    failed: list[FailedPair]

    def is_comparable(self, other: "ProbeScores | None") -> bool:
        """Whether the other scores were taken on the same pairs."""
        digests = {self.digest, self.written_digest} - {None}
        return other is not None and not digests.isdisjoint({other.digest, other.written_digest})


class ShuffledText(BaseModel):
    text: str
    shuffled: str
    changed: bool
    size: float
    effect: str
    """What the shuffle did to the answer, in words."""


class Sensitivity(BaseModel):
    """How often shuffling the user's own texts changes the answer."""

    source: str
    texts: int
    changed: int
    interval: tuple[float, float]
    """The 95% Wilson interval of the share that changed."""
    most_affected: list[ShuffledText]
    median: ShuffledText
    least_affected: list[ShuffledText]


class Host(BaseModel):
    """Where the model ran. Of another server, only its protocol and its Server header are known."""

    provider: str
    precision: Precision | Literal["unknown"]
    cpu: str
    runtime_version: str


class Report(BaseModel):
    schema_version: Literal[1, 2, 3] = 3
    model: str
    digest: str
    verdict: Verdict
    seed: int
    diagnosis: str | None
    command: str
    """The command that repeats this run."""
    trigger: Trigger
    finished_at: datetime
    duration_seconds: float
    host: Host
    checks: list[Check]
    unchecked: list[str] = []
    """The faults that this audit could not have found."""
    requests: int | None = None
    """How many were sent, if the model is another server's."""
    positions: list[Entry] = []
    probes: ProbeScores | None = None
    sensitivity: Sensitivity | None = None
    changes: list[str] = []
    """After a swap, what callers will notice: other labels, or another order of them."""

    @model_validator(mode="after")
    def _infer_gates(self) -> Self:
        """Version 1 has no `gates`. These two checks gated nothing unless they had a threshold."""
        for check in self.checks if self.schema_version == 1 else ():
            if check.name in ("paired_order", "order_sensitivity"):
                check.gates = check.status == "fail" or bool(check.threshold)
        return self
