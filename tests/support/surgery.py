"""Edits to a copy of a model folder: the faults that real exports have had, and the usual conversions."""

import itertools
import json
import logging
import re
import shutil
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic, quantize_static

from orderguard.runtime.files import Files, sha256
from orderguard.runtime.manifest import MANIFEST, WEIGHTS
from orderguard.runtime.tokenizer import load_tokenizer

DECODER_FILES = {
    "merged": ["decoder_model_merged.onnx"],
    "separate": ["decoder_model.onnx", "decoder_with_past_model.onnx"],
    "uncached": ["decoder_model.onnx"],
}
TABLE = re.compile("position_(embeddings|table|bias)|embed_positions|relative_attention_bias|rel_embeddings")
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
    paths = [
        p for p in sorted(folder.glob("*.onnx")) if p.name.startswith("decoder") == (component == "decoder")
    ]
    models = [onnx.load(path) for path in paths]
    yield [graph for model in models for graph in nested(model.graph)]
    for path, model in zip(paths, models, strict=True):
        onnx.save(model, path)
    if is_built(folder):  # As if export had written the fault, so that the hashes do not give it away.
        manifest = json.loads((folder / MANIFEST).read_text())
        manifest["hashes"] |= {path.name: sha256(path.read_bytes()) for path in paths}
        (folder / MANIFEST).write_text(json.dumps(manifest))


def reroute(graph, node, index, change):
    """Feeds `node` with `change(op, tensor)` in place of one input. `op` adds a node and names its output."""
    added = []

    def op(kind, *inputs, **attributes):
        names = [
            value
            if isinstance(value, str)
            else op("Constant", value=numpy_helper.from_array(np.asarray(value)))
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
        uses = [
            (g, n, i) for g in graphs if only(g) for n in g.node for i, x in enumerate(n.input) if x == name
        ]
        assert uses
        for use in uses:
            reroute(*use, change)


def _tables(graphs):
    return {tensor.name: tensor for graph in graphs for tensor in graph.initializer if len(tensor.dims) > 1}


def _position_uses(graph, tables):
    """Where a position's number goes into a table, a relative distance or a rotary angle."""
    makers = {name: node for node in graph.node for name in node.output}
    counters = {"position_ids", *(node.output[0] for node in graph.node if node.op_type == "Range")}
    uses, pending, seen = [], [], set()
    for node in graph.node:
        looks_up = node.op_type == "Gather" and node.input[0] in tables
        if looks_up and "position_embeddings" in node.input[0]:
            uses.append((node, 1))
        elif node.op_type == "RotaryEmbedding":
            pending.append((node, 1))
        elif looks_up or node.op_type in ("GatherElements", "Cos"):
            pending.append((node, len(node.input) - 1))
    while pending:
        node, index = pending.pop()
        if (name := node.input[index]) in counters:
            uses.append((node, index))
        elif name in makers and name not in seen and makers[name].op_type != "Shape":
            seen.add(name)
            pending += [(makers[name], at) for at in range(len(makers[name].input))]
    return uses


def is_built(folder):
    return (folder / MANIFEST).exists()


def first_row(folder):
    """The row of the table that the first token uses."""
    family = None if is_built(folder) else json.loads((folder / "config.json").read_text()).get("model_type")
    return 2 if family in ("roberta", "xlm-roberta", "bart") else 0


def change_positions(folder, component, change, *, only=lambda graph: True):
    """`change(op, positions)` works on positions that count from 0."""
    offset = first_row(folder)

    def changed(op, tensor):
        positions = op("Sub", op("Cast", tensor, to=TensorProto.INT64), offset)
        return op("CastLike", op("Add", change(op, positions), offset), tensor)

    with editing(folder, component) as graphs:
        tables = _tables(graphs)
        uses = [(graph, *use) for graph in graphs if only(graph) for use in _position_uses(graph, tables)]
        assert uses
        for use in uses:
            reroute(*use, changed)


def change_table(folder, component, change):
    """`change(rows)` gives a new position table or relative bias."""
    with editing(folder, component) as graphs:
        tables = [tensor for graph in graphs for tensor in graph.initializer if TABLE.search(tensor.name)]
        assert tables
        for table in tables:
            table.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(table).copy()), table.name))
        for graph in graphs:
            del graph.value_info[:]


def takes_past(graph):
    return any(
        "past_key_values" in name for node in graph.node if node.op_type != "If" for name in node.input
    )


def remove_causal_mask(folder):
    """Moves each triangle's edge out of reach. An upper one marks the future, a lower one the past."""
    with editing(folder, "decoder") as graphs:
        for graph, node in [(g, node) for g in graphs for node in g.node if node.op_type == "Trilu"]:
            node.input[:] = [node.input[0], ""]
            reroute(graph, node, 1, lambda op, _: op("Identity", 10**6))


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


def alter_weights(folder):
    """One bit, too small for any answer to show."""
    content = bytearray((folder / WEIGHTS).read_bytes())
    content[0] ^= 1
    (folder / WEIGHTS).write_bytes(content)


def take_int32(folder):
    for component in ("encoder", "decoder"):
        with editing(folder, component) as graphs:
            narrowed = [
                v for g in graphs for v in g.input if v.type.tensor_type.elem_type == TensorProto.INT64
            ]
            names = {value.name for value in narrowed}
            for value in narrowed:
                value.type.tensor_type.elem_type = TensorProto.INT32
            for use in [
                (g, n, i) for g in graphs for n in g.node for i, x in enumerate(n.input) if x in names
            ]:
                reroute(*use, lambda op, tensor: op("Cast", tensor, to=TensorProto.INT64))


def quantise(folder):
    """Stock int8, with one activation scale for each batch."""
    options = {"EnableSubgraph": True, "DefaultTensorType": TensorProto.FLOAT}
    _convert(folder, partial(quantize_dynamic, extra_options=options))


def quantise_statically(folder, texts):
    """A BERT classifier in int8, with activation scales calibrated on the texts."""
    rows = map(load_tokenizer(Files(folder)).encode, texts)
    feeds = (
        {"input_ids": [r.ids], "attention_mask": [[1] * len(r.ids)], "token_type_ids": [r.segments]}
        for r in rows
    )
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    _convert(
        folder, partial(quantize_static, calibration_data_reader=reader, op_types_to_quantize=["MatMul"])
    )


def _convert(folder, quantiser):
    """Names its results as `optimum-cli onnxruntime quantize` does."""
    logging.disable(logging.WARNING)
    try:
        for path in sorted(folder.glob("*.onnx")):
            quantiser(path, path.with_stem(f"{path.stem}_quantized"))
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
            model.convert_float_to_float16(keep_io_types=True)
        model.save_model_to_file(str(path))
