"""Edits to a copy of an Optimum export: the faults that real exports have had, and the usual conversions."""

import itertools
import json
import logging
import shutil
from contextlib import contextmanager

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

DECODER_FILES = {
    "merged": ["decoder_model_merged.onnx"],
    "separate": ["decoder_model.onnx", "decoder_with_past_model.onnx"],
    "uncached": ["decoder_model.onnx"],
}
_names = itertools.count()


def copy_export(source, folder, decoders="merged"):
    unwanted = {name for names in DECODER_FILES.values() for name in names} - set(DECODER_FILES[decoders])
    return shutil.copytree(source, folder, ignore=shutil.ignore_patterns(*unwanted))


def nested(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from nested(attribute.g)


@contextmanager
def editing(folder, component):
    """The graphs of a component, the branches of a merged decoder among them. Saved afterwards."""
    paths = [p for p in sorted(folder.glob("*.onnx")) if p.name.startswith("decoder") == (component == "decoder")]
    models = [onnx.load(path) for path in paths]
    yield [graph for model in models for graph in nested(model.graph)]
    for path, model in zip(paths, models, strict=True):
        onnx.save(model, path)


def reroute(graph, node, index, change):
    """Feeds `node` with `change(op, tensor)` in place of one input. `op` adds a node and names its output."""
    added = []

    def op(kind, *inputs, **attributes):
        names = [
            value if isinstance(value, str) else op("Constant", value=numpy_helper.from_array(np.asarray(value)))
            for value in inputs
        ]
        added.append(helper.make_node(kind, names, [f"fault_{next(_names)}"], **attributes))
        return added[-1].output[0]

    node.input[index] = change(op, node.input[index])
    at = next(at for at, other in enumerate(graph.node) if other.output == node.output)
    for new in reversed(added):
        graph.node.insert(at, new)


def change_input(folder, component, name, change, *, only=lambda graph: True):
    with editing(folder, component) as graphs:
        uses = [(g, n, i) for g in graphs if only(g) for n in g.node for i, x in enumerate(n.input) if x == name]
        assert uses
        for use in uses:
            reroute(*use, change)


def _looks_up_table(node):
    return node.op_type == "Gather" and "position" in node.name and "Shape" not in node.input[0]


def _position_uses(graph):
    """Where a position's number goes into a table, a relative distance or a rotary angle."""
    ranges = {node.output[0] for node in graph.node if node.op_type == "Range"}
    computed = {name for node in graph.node for name in node.output}
    for node in list(graph.node):
        in_attention = "SelfAttention" in node.name or node.name.startswith("/deberta/encoder/")
        if _looks_up_table(node) and node.input[0] not in computed:
            yield node, 1
        elif node.op_type == "Unsqueeze" and node.input[0] in ranges and (in_attention or node.name == "/model/Unsqueeze"):
            yield node, 0


def first_row(folder):
    """The row of the table that the first token uses."""
    family = json.loads((folder / "config.json").read_text())["model_type"]
    return 2 if family in ("roberta", "xlm-roberta", "bart") else 0


def change_positions(folder, component, change, *, only=lambda graph: True):
    """`change(op, positions)` works on positions that count from 0."""
    offset = first_row(folder)
    with editing(folder, component) as graphs:
        uses = [(graph, *use) for graph in graphs if only(graph) for use in _position_uses(graph)]
        assert uses
        for use in uses:
            reroute(*use, lambda op, tensor: op("Add", change(op, op("Sub", tensor, offset)), offset))


def change_table(folder, component, change):
    """`change(rows)` gives a new position table or relative bias."""
    with editing(folder, component) as graphs:
        lookups = [node for graph in graphs for node in graph.node if node.op_type == "Gather"]
        names = {n.input[0] for n in lookups if _looks_up_table(n) or "relative_attention_bias" in n.name}
        tables = [t for g in graphs for t in g.initializer if t.name in names or "rel_embeddings" in t.name]
        assert tables
        for table in tables:
            table.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(table).copy()), table.name))
        for graph in graphs:
            del graph.value_info[:]


def takes_past(graph):
    return any("past_key_values" in name for node in graph.node if node.op_type != "If" for name in node.input)


def remove_causal_mask(folder):
    with editing(folder, "decoder") as graphs:
        for graph in graphs:
            masks = {node.output[0] for node in graph.node if node.op_type == "Trilu"}
            for node, index in [(n, i) for n in graph.node for i, name in enumerate(n.input) if name in masks]:
                reroute(graph, node, index, lambda op, mask: op("Mul", mask, np.float32(0)))


def swap_mask_and_segments(folder):
    swapped = {"attention_mask": "token_type_ids", "token_type_ids": "attention_mask"}
    with editing(folder, "encoder") as [graph]:
        for node in graph.node:
            node.input[:] = [swapped.get(name, name) for name in node.input]


def leave_dropout_on(folder):
    def dropped(op, scores):
        kept = op("Greater", op("RandomUniformLike", scores), np.float32(0.1))
        return op("Where", kept, scores, np.float32(-1e4))

    with editing(folder, "encoder") as [graph, *_]:
        reroute(graph, next(node for node in graph.node if node.op_type == "Softmax"), 0, dropped)


def take_int32(folder):
    for component in ("encoder", "decoder"):
        with editing(folder, component) as graphs:
            narrowed = [v for g in graphs for v in g.input if v.type.tensor_type.elem_type == TensorProto.INT64]
            names = {value.name for value in narrowed}
            for value in narrowed:
                value.type.tensor_type.elem_type = TensorProto.INT32
            for use in [(g, n, i) for g in graphs for n in g.node for i, x in enumerate(n.input) if x in names]:
                reroute(*use, lambda op, tensor: op("Cast", tensor, to=TensorProto.INT64))


def quantise(folder):
    """Stock int8, as `optimum-cli onnxruntime quantize` names it."""
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)
    try:
        for path in sorted(folder.glob("*.onnx")):
            options = {"EnableSubgraph": True, "DefaultTensorType": TensorProto.FLOAT}
            quantize_dynamic(path, path.with_stem(f"{path.stem}_quantized"), extra_options=options)
            path.unlink()
    finally:
        logging.disable(logging.NOTSET)


def fuse(folder, *, half=False):
    """ONNX Runtime's own optimiser, which fuses embeddings and attention where it knows the pattern."""
    from onnxruntime.transformers.optimizer import optimize_model

    family = json.loads((folder / "config.json").read_text())["model_type"]
    kind = {"t5": "t5", "marian": "bart", "bart": "bart"}.get(family, "bert")
    for path in sorted(folder.glob("*.onnx")):
        model = optimize_model(str(path), kind, opt_level=0)
        if half:
            model.convert_float_to_float16(keep_io_types=True, use_symbolic_shape_infer=False)
        model.save_model_to_file(str(path))
