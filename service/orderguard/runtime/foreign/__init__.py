"""Engines for anyone's ONNX export in Optimum's layout. Its files are read and never changed."""

import re
from pathlib import Path

from orderguard.errors import ModelError
from orderguard.runtime.config import Config
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Engine
from orderguard.runtime.files import Files
from orderguard.runtime.foreign.bare import open_bare as open_bare
from orderguard.runtime.foreign.encoder import GraphEncoder as GraphEncoder
from orderguard.runtime.foreign.graph import Graph as Graph
from orderguard.runtime.foreign.translator import GraphTranslator
from orderguard.types import Precision, PrecisionChoice

FOLDERS = ("", "onnx")
ROLE = re.compile(r"(encoder_model|decoder_model_merged|decoder_with_past_model|decoder_model|model)(.*)")
SUFFIXES: dict[Precision, str] = {
    "fp32": r"(_optimized|_O[123])?",
    "int8": r".*(quantized|int8).*",
    "fp16": r".*(fp16|_O4).*",
}


def find_graphs(folder: Path, prefer: PrecisionChoice = "auto") -> list[str]:
    """A classifier's graph, or an encoder and then a decoder, perhaps with its with-past companion."""
    names = [path.relative_to(folder).as_posix() for sub in FOLDERS for path in (folder / sub).glob("*.onnx")]
    ranked = sorted(names, key=lambda name: _rank(name, prefer))

    def best(*roles: str) -> str | None:
        return next((name for name in ranked if _split(name)[0] in roles), None)

    encoder, decoder = best("encoder_model"), best("decoder_model_merged", "decoder_model")
    if encoder and decoder:
        companion = decoder.replace("decoder_model", "decoder_with_past_model")
        return [encoder, decoder, *([companion] if companion in names else [])]
    if encoder or decoder or best("decoder_with_past_model"):
        missing = "decoder_model.onnx or decoder_model_merged.onnx" if encoder else "encoder_model.onnx"
        raise ModelError(f"{folder} holds part of a translator: it has no {missing}")
    if classifier := best("model") or (names[0] if len(names) == 1 else None):
        return [classifier]
    found = f"holds {', '.join(sorted(names))}: name one model.onnx" if names else "holds no .onnx file"
    raise ModelError(f"{folder} {found}")


def _split(name: str) -> tuple[str, str]:
    match = ROLE.fullmatch(Path(name).stem)
    return (match[1], match[2]) if match else ("", "")


def _rank(name: str, prefer: PrecisionChoice) -> tuple[int, int, bool, bool, str]:
    role, suffix = _split(name)
    order = sorted(SUFFIXES, key=lambda precision: precision != prefer)
    matches = (rank for rank, precision in enumerate(order) if re.fullmatch(SUFFIXES[precision], suffix))
    # A merged decoder holds its weights once, and is the one that Optimum itself loads.
    return next(matches, len(order)), len(suffix), "/" in name, role != "decoder_model_merged", name


def open_foreign(files: Files, device: Device, prefer: PrecisionChoice = "auto") -> tuple[Engine, Precision]:
    """The folder's engine and its precision. `prefer` chooses among the folder's variants."""
    config = Config(files)
    first, *decoders = [Graph.read(files, name, device) for name in find_graphs(files.folder, prefer)]
    precisions = {graph.precision for graph in (first, *decoders)}
    precision: Precision = "int8" if "int8" in precisions else "fp16" if "fp16" in precisions else "fp32"
    encoder = GraphEncoder(first, config.pad_id, config.first_position)
    return GraphTranslator(encoder, *decoders) if decoders else encoder, precision
