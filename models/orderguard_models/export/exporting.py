"""Builds in fp32, compares that with the source, then lowers the precision if the answers hold."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mean

import onnx

from orderguard.errors import ModelError
from orderguard.inference.replay import distances
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import (
    FORMAT_VERSION,
    PROBES,
    REFERENCE,
    WEIGHTS,
    Layout,
    Manifest,
    RecordedAnswer,
    Reference,
    graph_file,
    layer_files,
)
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Precision, PrecisionChoice
from orderguard_models.export.agreement import figures
from orderguard_models.export.calibration import calibrate
from orderguard_models.export.overflow import refuse_overflow
from orderguard_models.export.recording import record
from orderguard_models.export.shortlisting import MOST_MISSES, miss_rate
from orderguard_models.export.staging import hash_files, publish, staging, write_files
from orderguard_models.graphs.build import build_graphs
from orderguard_models.graphs.graph import WeightFile
from orderguard_models.graphs.traced import EXPORTERS, SingleOutput, rewrite, trace
from orderguard_models.readers import Checkpoint
from orderguard_models.spec import EncoderSpec, Spec, TranslatorSpec

LAYOUTS: dict[Precision, tuple[Layout, ...]] = {
    "int8": ("fused", "portable"),
    "fp32": ("fused", "portable"),
    "fp16": ("portable",),
}
# Distances are errors as a share of the logits' size (see `distances`).
FP32_WORST = 1e-3
MEAN_LIMIT: dict[Precision, float] = {"fp16": 0.02, "int8": 0.25}
AUTO_INT8_MEAN = 0.08
LONGEST_PORTABLE_ON_CPU = 2048
"""Plain attention on more tokens takes many gigabytes. The audit on a GPU replays the longest answer too."""


@dataclass(frozen=True)
class Exported:
    precision: Precision
    reason: str
    """How well the graph agrees with the source, and why this precision was chosen."""


def export(
    checkpoint: Checkpoint,
    out: Path,
    *,
    precision: PrecisionChoice = "auto",
    judge: Callable[[Model], None] | None = None,
    device: Device | None = None,
    max_length: int | None = None,
) -> Exported:
    """Builds the folder `out`. `judge` sees the finished model first, and may raise to keep it back."""
    out, device = out.resolve(), device or Device()
    profile = checkpoint.profile.limited_to(max_length or checkpoint.profile.default_length)
    if precision == "auto" and device.is_gpu:
        precision = "fp32"
    with staging(out) as exact_stage, staging(out) as lower_stage:
        graphs, build, reference, worst = _exact(
            checkpoint, profile, partial(Build, exact_stage, out.name, device), exact_stage
        )
        reason = ""
        if precision == "fp16":
            refuse_overflow(checkpoint, reference.answers)
        if precision != "fp32":
            lower: Precision = "int8" if precision == "auto" else precision
            if lower == "int8" and isinstance(graphs, Spec):
                graphs = calibrate(graphs, build.open("fused", packs_weights=False))

            def build_lower(network: Spec | onnx.GraphProto) -> Build:
                manifest = _write(lower_stage, checkpoint, network, profile, lower)
                return Build(lower_stage, out.name, device, manifest)

            lowered, note = _tried(build_lower, graphs)
            found = max(
                (
                    distances(lowered.open(layout), _answers(reference, layout, device.is_gpu))
                    for layout in lowered.manifest.layouts
                ),
                key=mean,
            )
            limit = AUTO_INT8_MEAN if precision == "auto" else MEAN_LIMIT[lower]
            reason = f"{lower} logits are {mean(found):.1%} from the source's (the limit is {limit:.0%})"
            holds = mean(found) <= limit
            if holds and precision == "auto":
                measured = figures(lowered.open(), build.open(packs_weights=False))
                holds = all(figure.holds for figure in measured)
                reason = "; ".join([reason, *(figure.statement for figure in measured)])
            if holds:
                build, worst, reason = lowered, max(found), reason + note
            elif precision != "auto":
                raise ModelError(f"{reason}: use --precision fp32")
        # The other fp32 layout is compared only if it is published.
        for layout in build.manifest.layouts[1:] if build.manifest.precision == "fp32" else ():
            worst = max(worst, _worst_distance(build.open(layout, packs_weights=False), layout, reference))
        build = build.recording(reference.model_copy(update={"exported_distance": worst}))
        if judge:
            judge(build.open())
        publish(build.stage, build.manifest, out)
    return Exported(build.manifest.precision, reason or f"it differs from the source by {worst:.1e} at most")


@dataclass(frozen=True)
class Build:
    stage: Path
    name: str
    device: Device
    manifest: Manifest

    def open(self, layout: Layout | None = None, *, packs_weights: bool = True) -> Model:
        device = (
            self.device if layout in (None, self.manifest.gpu_layout) else Device(threads=self.device.threads)
        )
        return open_built(
            Files(self.stage), self.manifest, self.name, device, layout, packs_weights=packs_weights
        )

    def recording(self, reference: Reference) -> "Build":
        write_files(self.stage, {REFERENCE: reference.model_dump_json(exclude_defaults=True).encode()})
        return replace(self, manifest=self.manifest.model_copy(update={"hashes": hash_files(self.stage)}))


def _exact(
    checkpoint: Checkpoint, profile: Profile, build_of: Callable[[Manifest], Build], stage: Path
) -> tuple[Spec | onnx.GraphProto, Build, Reference, float]:
    """The fp32 build and its proof. A traced network comes from the first exporter whose graph is right."""

    def proved(graphs: Spec | onnx.GraphProto) -> tuple[Spec | onnx.GraphProto, Build, Reference, float]:
        build = build_of(_write(stage, checkpoint, graphs, profile, "fp32"))
        return graphs, build, *_prove(build, checkpoint)

    if isinstance(network := checkpoint.network, EncoderSpec):
        return proved(network.limited_to(profile.max_length))
    if not isinstance(network, SingleOutput):
        return proved(network)
    for exporter in EXPORTERS[:-1]:
        with suppress(ModelError):
            return proved(trace(network, profile.max_length, exporter))
    return proved(trace(network, profile.max_length, EXPORTERS[-1]))


def _tried(
    build_of: Callable[[Spec | onnx.GraphProto], Build], network: Spec | onnx.GraphProto
) -> tuple[Build, str]:
    """Builds the network, without its shortlist if that misses too often. The note says which."""
    build = build_of(network)
    if not (isinstance(network, TranslatorSpec) and network.shortlist):
        return build, ""
    missed = miss_rate(build.open("fused"), len(network.encoder.tokens))
    note = f"{missed:.1%} of trial steps (the limit is {MOST_MISSES:.0%})"
    if missed <= MOST_MISSES:
        return build, f"; greedy search uses a shortlist, which missed on {note}"
    return build_of(replace(network, shortlist=None)), f"; a shortlist is left out, as it missed on {note}"


def _write(
    stage: Path,
    checkpoint: Checkpoint,
    network: Spec | onnx.GraphProto,
    profile: Profile,
    precision: Precision,
) -> Manifest:
    layouts: tuple[Layout, ...]
    with (stage / WEIGHTS).open("wb") as file:
        weights = WeightFile(file)
        if isinstance(network, onnx.GraphProto):
            layouts = ("traced", "traced-portable") if precision == "int8" else ("traced",)
            graphs = {
                graph_file("encoder", layout): rewrite(network, layout, precision, weights)
                for layout in layouts
            }
        else:
            layouts = LAYOUTS[precision]
            graphs = {
                graph_file(role, layout): graph
                for layout in layouts
                for role, graph in build_graphs(network, layout, precision, weights).items()
            }
    probes = {PROBES: checkpoint.probes} if checkpoint.probes else {}
    write_files(stage, {**graphs, **checkpoint.tokenizer_files, **layer_files(profile), **probes})
    return Manifest(
        format_version=FORMAT_VERSION,
        precision=precision,
        layouts=layouts,
        profile=profile,
        hashes=hash_files(stage),
    )


def _prove(build: Build, checkpoint: Checkpoint) -> tuple[Reference, float]:
    """The source's answers, and the largest distance from them of the first fp32 layout."""
    layout = build.manifest.layouts[0]
    model = build.open(layout, packs_weights=False)
    reference = record(checkpoint, model)
    for answer in reference.answers:
        if list(model.tokenizer.encode(answer.text, answer.pair).ids) != list(answer.ids):
            raise ModelError(f"the exported tokenizer and the source's disagree on {answer.text[:80]!r}")
    return reference, _worst_distance(model, layout, reference)


def _answers(reference: Reference, layout: Layout, has_gpu: bool) -> list[RecordedAnswer]:
    takes_all = has_gpu or layout != "portable"
    return [answer for answer in reference.answers if takes_all or len(answer.ids) <= LONGEST_PORTABLE_ON_CPU]


def _worst_distance(model: Model, layout: Layout, reference: Reference) -> float:
    found = distances(model, answers := _answers(reference, layout, model.on_gpu))
    for answer, distance in zip(answers, found, strict=True):
        if not distance <= FP32_WORST:
            raise ModelError(
                f"the {layout} graph is {distance:.2g} from the source on {len(answer.ids)} tokens "
                f"(the limit is {FP32_WORST:g}): export does not support this checkpoint"
            )
    return max(found)
