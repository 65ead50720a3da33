"""Opens a folder that `orderguard export` built."""

import logging
from dataclasses import replace
from functools import cache, partial

from orderguard.errors import ModelError
from orderguard.runtime import kernels
from orderguard.runtime.built.decoder import BuiltTranslator
from orderguard.runtime.built.encoder import BuiltEncoder
from orderguard.runtime.built.fused import FusedDecoding
from orderguard.runtime.built.portable import PortableDecoding, rearranger
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Engine
from orderguard.runtime.files import Files, sha256
from orderguard.runtime.kernels.packing import External, pack_layers
from orderguard.runtime.manifest import (
    MANIFEST,
    PROBES,
    REFERENCE,
    WEIGHTS,
    Layout,
    Manifest,
    Reference,
    graph_file,
)
from orderguard.runtime.model import Model
from orderguard.runtime.sessions import Session
from orderguard.runtime.tokenizer import load_tokenizer

log = logging.getLogger(__name__)


def open_built(
    files: Files,
    manifest: Manifest,
    name: str,
    device: Device,
    layout: Layout | None = None,
    *,
    packs_weights: bool = True,
) -> Model:
    """The folder's model. `layout` overrides the best one for the device. See Session for the rest."""
    layout = layout or _best_layout(files, manifest, device)
    # Version 1 has no functions for the kernels to run.
    has_functions = (layout, manifest.precision) == ("fused", "int8") and manifest.format_version > 1
    uses_linear = has_functions and packs_weights and kernels.has_linear()
    if has_functions and not kernels.libraries():
        _warn_once_of_no_kernels()
    if uses_linear and device.lends_cores:
        device = replace(device, threads=1)
    # A stray config.json or added_tokens.json must not change how the tokenizer is read.
    unlisted = {path.name for path in files.folder.glob("*")} - {MANIFEST, *manifest.hashes}
    files.stand_ins |= dict.fromkeys(unlisted)
    try:
        engine = _engine(files, manifest, device, layout, packs_weights, uses_linear)
        tokenizer = load_tokenizer(files)
        reference = files.record(REFERENCE, Reference) if REFERENCE in manifest.hashes else None
    except ModelError as error:
        altered = _altered(files, manifest)
        hint = f" (changed since export: {', '.join(altered)})" if altered else ""
        raise ModelError(f"{error}{hint}") from error
    probes = files.read(PROBES) if PROBES in manifest.hashes else None
    for unused in manifest.hashes.keys() - files.hashes.keys():
        files.read(unused)
    files.hashes[MANIFEST] = sha256(manifest.model_dump_json(exclude_defaults=True).encode())
    return Model(
        name=name,
        kind="built",
        digest=files.digest,
        provider=device.provider,
        threads=device.threads,
        precision=manifest.precision,
        profile=manifest.profile,
        tokenizer=tokenizer,
        engine=engine,
        reference=reference,
        probes=probes,
        altered_files=_altered(files, manifest),
    )


@cache
def _warn_once_of_no_kernels() -> None:
    log.warning(
        "int8 models run more slowly here, since this installation has no fused kernels for this CPU: "
        "pip compiles them on Linux (x86-64 with AVX2, or arm64) and on macOS (arm64)"
    )


def _best_layout(files: Files, manifest: Manifest, device: Device) -> Layout:
    if not device.is_gpu:
        return manifest.layouts[0]
    if not manifest.gpu_layout:
        raise ModelError(
            f"{files.folder} is an older int8 folder, which runs only on a CPU: "
            f"run `orderguard export CHECKPOINT --out {files.folder}` again, or use --device cpu"
        )
    return manifest.gpu_layout


def _engine(
    files: Files, manifest: Manifest, device: Device, layout: Layout, packs_weights: bool, uses_linear: bool
) -> Engine:
    def has(role: str) -> bool:
        return graph_file(role, layout) in manifest.hashes

    # A graph that pools its tokens is a classifier. So was every traced one in format version 1.
    first = "classifier" if has("classifier") else "encoder"
    if layout.startswith("traced"):
        from orderguard.runtime.foreign import Graph, GraphEncoder  # No other layout needs onnx-ir.

        return GraphEncoder(Graph.read(files, graph_file(first, layout), device), manifest.profile.pad_id)
    roles = ["encoder", "decoder"] if has("decoder") else [first]
    graphs = _read_graphs(files, [graph_file(role, layout) for role in roles])
    if uses_linear:
        graphs = [pack_layers(*graph) for graph in graphs]

    def next_session() -> Session:
        graph, external = graphs.pop(0)
        return Session(graph, device, external=external, may_saturate=False, packs_weights=packs_weights)

    if not has("decoder"):
        return BuiltEncoder(next_session(), pooled=first == "classifier")
    encoder, decoder = next_session(), next_session()
    if layout == "fused":
        return BuiltTranslator(encoder, decoder, partial(FusedDecoding, encoder, decoder))
    return BuiltTranslator(encoder, decoder, partial(PortableDecoding, encoder, decoder, rearranger(decoder)))


def _read_graphs(files: Files, names: list[str]) -> list[tuple[bytes, External]]:
    external = {WEIGHTS: files.read(WEIGHTS)}
    return [(files.read(name), external) for name in names]


def _altered(files: Files, manifest: Manifest) -> tuple[str, ...]:
    return tuple(
        name
        for name, found in sorted(files.hashes.items())
        if name != MANIFEST and found != manifest.hashes.get(name)
    )
