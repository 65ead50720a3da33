"""What a benchmark found, as JSON or as Markdown to paste into a report."""

from collections import Counter
from collections.abc import Iterator

from pydantic import BaseModel, Field

from orderguard.audit.render import printable
from orderguard.audit.report import Host, Verdict
from orderguard.types import TaskName


class Agreement(BaseModel):
    """How far the device's outputs are from the CPU's, as a share of their size."""

    inputs: int
    median_gap: float
    largest_gap: float
    median_limit: float
    largest_limit: float
    agrees: bool


class Load(BaseModel):
    callers: int
    requests: int
    texts_per_second: float
    p50_ms: float
    p99_ms: float
    peak_memory_mb: float | None = Field(description="Resident, since the server started. Only Linux tells.")


class Benchmark(BaseModel):
    version: str
    model: str
    digest: str
    task: TaskName
    device: str
    host: Host
    threads: int
    kernels: str | None = Field(description="The build of the fused kernels that this CPU runs.")
    verdict: Verdict
    diagnosis: str | None
    agreement: Agreement | None = Field(description="There is none if the device is the CPU.")
    nodes_on_cpu: Counter[str] = Field(description="The operators that fell back, with their counts.")
    texts: int
    tokens_per_text: float
    loads: list[Load]

    @property
    def failed(self) -> bool:
        return self.verdict == "fail" or bool(self.agreement and not self.agreement.agrees)


def markdown(found: Benchmark) -> str:
    lines = [f"- {printable(fact)}" for fact in _facts(found)]
    lines += "", "| Callers | Requests | Texts/s | p50, ms | p99, ms | Peak MB |", "|---:" * 6 + "|"
    for load in found.loads:
        memory = f"{load.peak_memory_mb:.0f}" if load.peak_memory_mb else ""
        figures = (f"{figure:.1f}" for figure in (load.texts_per_second, load.p50_ms, load.p99_ms))
        lines.append(f"| {load.callers} | {load.requests} | {' | '.join(figures)} | {memory} |")
    return "\n".join(lines)


def _facts(found: Benchmark) -> Iterator[str]:
    host = found.host
    yield f"Model: {found.model} ({found.task}, {host.precision}, {found.digest[:19]})"
    yield f"Software: orderguard {found.version}, ONNX Runtime {host.runtime_version}"
    yield f"Device: {found.device} ({host.provider})"
    yield f"CPU: {host.cpu}; threads: {found.threads}; fused kernels: {found.kernels or 'none'}"
    yield f"Audit: {found.verdict}" + (f", as {found.diagnosis}" if found.diagnosis else "")
    if agreement := found.agreement:
        yield (
            f"Outputs: {'agree with' if agreement.agrees else 'differ from'} the CPU's on {agreement.inputs} "
            f"inputs. The median gap is {agreement.median_gap:.2g} (limit {agreement.median_limit:g}), "
            f"and the largest {agreement.largest_gap:.2g} (limit {agreement.largest_limit:g})."
        )
        nodes = ", ".join(f"{count} {kind}" for kind, count in found.nodes_on_cpu.most_common())
        yield f"Nodes that fell back to the CPU: {nodes or 'none'}"
    yield f"Texts: {found.texts}, of {found.tokens_per_text:.0f} tokens on average, one in each request"
