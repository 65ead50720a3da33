"""Engines for anyone's ONNX export in Optimum's layout. Its files are read and never changed."""

from orderguard.errors import ModelError
from orderguard.runtime.configs import OFFSET_BY_PAD_ID
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Engine
from orderguard.runtime.files import Files
from orderguard.runtime.foreign.encoder import Encoder, GraphClassifier
from orderguard.runtime.foreign.graph import Graph
from orderguard.runtime.foreign.layout import find_graphs
from orderguard.runtime.foreign.translator import GraphTranslator
from orderguard.types import Precision, PrecisionChoice

__all__ = ["Graph", "GraphClassifier", "open_foreign"]


def open_foreign(files: Files, device: Device, prefer: PrecisionChoice = "auto") -> tuple[Engine, Precision]:
    """`prefer` chooses among a folder's variants. The precision returned is that of the graphs chosen."""
    config = files.json("config.json")
    pad_id = config.get("pad_token_id") or 0
    first_position = pad_id + 1 if config.get("model_type") in OFFSET_BY_PAD_ID else 0
    first, *decoders = [Graph.read(files, name, device) for name in find_graphs(files.folder, prefer)]
    precisions = {graph.precision for graph in (first, *decoders)}
    precision: Precision = "int8" if "int8" in precisions else "fp16" if "fp16" in precisions else "fp32"
    if decoders:
        return GraphTranslator(Encoder(first, pad_id, first_position), *decoders), precision

    classifier = GraphClassifier(first, pad_id, first_position)
    labels = len(config.get("id2label") or ()) or config.get("num_labels", 2)
    if classifier.labels not in (None, labels):
        raise ModelError(
            f"{first.name} gives {classifier.labels} logits, but config.json has {labels} labels"
        )
    return classifier, precision
