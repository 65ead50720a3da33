"""Engines for anyone's ONNX export in Optimum's layout. Its files are read and never changed."""

from orderguard.runtime.config import Config
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Engine
from orderguard.runtime.files import Files
from orderguard.runtime.foreign.encoder import GraphEncoder
from orderguard.runtime.foreign.graph import Graph
from orderguard.runtime.foreign.layout import find_graphs
from orderguard.runtime.foreign.translator import GraphTranslator
from orderguard.types import Precision, PrecisionChoice

__all__ = ["Graph", "GraphClassifier", "open_foreign"]

GraphClassifier = GraphEncoder  # Its name in release 0.1.


def open_foreign(files: Files, device: Device, prefer: PrecisionChoice = "auto") -> tuple[Engine, Precision]:
    """The folder's engine and its precision. `prefer` chooses among the folder's variants."""
    config = Config(files)
    first, *decoders = [Graph.read(files, name, device) for name in find_graphs(files.folder, prefer)]
    precisions = {graph.precision for graph in (first, *decoders)}
    precision: Precision = "int8" if "int8" in precisions else "fp16" if "fp16" in precisions else "fp32"
    encoder = GraphEncoder(first, config.pad_id, config.first_position)
    return GraphTranslator(encoder, *decoders) if decoders else encoder, precision
