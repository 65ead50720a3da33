"""Hook points: the inner tensors that the audit reads, found from a graph's structure and made outputs."""

from typing import NamedTuple

import onnx_ir as ir

from orderguard.runtime.engine import HookPoint

TOKEN_INPUTS = ("input_ids", "decoder_input_ids")
LOOKUPS = {
    "Gather",
    "GatherND",
    "GatherBlockQuantized",
    "EmbedLayerNormalization",
    "QEmbedLayerNormalization",
}
QUANTISERS = {"DynamicQuantizeLinear", "QuantizeLinear", "DequantizeLinear"}
RECURRENCES = {"LSTM", "GRU", "RNN", "DynamicQuantizeLSTM"}


def output_name(hook: HookPoint) -> str:
    return f"orderguard.{hook}"


def add_hooks(graph: ir.Graph) -> list[HookPoint]:
    """Adds an output for each hook that it finds in a sorted graph, and returns those hooks."""
    if tensors := _Dataflow(graph).find_hooks(graph):
        for hook, tensor in tensors.items():
            _expose(graph, tensor, output_name(hook))
        return list(tensors)

    # A merged decoder is one If, with a whole decoder in each branch.
    for node in graph:
        if node.op_type != "If":
            continue
        branches = [(branch, _Dataflow(graph).find_hooks(graph, branch)) for branch in _subgraphs(node)]
        if shared := [hook for hook in branches[0][1] if all(hook in found for _, found in branches)]:
            for hook in shared:
                for index, (branch, found) in enumerate(branches):
                    _expose(branch, found[hook], f"{output_name(hook)}.{index}")
                node.resize_outputs(len(node.outputs) + 1)
                node.outputs[-1].name, node.outputs[-1].dtype = output_name(hook), ir.DataType.FLOAT
                graph.outputs.append(node.outputs[-1])
            return shared
    return []


class Structure(NamedTuple):
    stacks: int
    """How many stacks of attention start from the tokens. BART's classifier also feeds them to a decoder."""
    reads_past_mask: bool
    """Whether tokens meet where no attention mask applies, as in a convolution or a Fourier transform."""


def find_structure(graph: ir.Graph) -> Structure:
    flow, mixes = _Dataflow(graph), False
    for node in _live_nodes(graph):
        flow.propagate(node)
        mixes |= _mixes_neighbours(node) and node.inputs[0] in flow.vectors
    return Structure(len(flow.stacks), mixes)


def _expose(graph: ir.Graph, tensor: ir.Value, name: str) -> None:
    output = ir.val(name, ir.DataType.FLOAT)
    graph.append(ir.node("Cast", [tensor], {"to": ir.DataType.FLOAT}, outputs=[output], name=name))
    graph.outputs.append(output)


def _subgraphs(node: ir.Node) -> list[ir.Graph]:
    return [attr.value for attr in node.attributes.values() if attr.type == ir.AttributeType.GRAPH]


def _reads(node: ir.Node) -> set[ir.Value | None]:
    """The inputs of a node and of the nodes inside it."""
    inner = (value for graph in _subgraphs(node) for child in graph.all_nodes() for value in child.inputs)
    return {*node.inputs, *inner}


def _live_nodes(graph: ir.Graph) -> list[ir.Node]:
    """The nodes of a sorted graph that reach an output."""
    needed: set[ir.Value | None] = set(graph.outputs)
    for node in reversed(graph):
        if needed.intersection(node.outputs):
            needed |= _reads(node)
    return [node for node in graph if needed.intersection(node.outputs)]


class _Dataflow:
    """What each tensor depends on, starting from a graph's inputs."""

    def __init__(self, graph: ir.Graph) -> None:
        self.varying = {value for value in graph.inputs if not value.is_initializer()}  # on any input
        self.ids = {value for value in self.varying if value.name in TOKEN_INPUTS}  # on the ids' values
        self.vectors: dict[ir.Value, frozenset[ir.Node]] = {}  # on these lookups of a table by token
        if not self.ids:  # An image's pixels are its tokens' vectors already.
            images = (value for value in self.varying if value.shape and len(value.shape) == 4)
            self.vectors = {image: frozenset(image.consumers()) for image in images}
        self.attended: set[ir.Value] = set()  # on an attention
        self.stacks: set[frozenset[ir.Node]] = set()  # the lookups behind each first attention

    def find_hooks(self, *graphs: ir.Graph) -> dict[HookPoint, ir.Value]:
        found: dict[HookPoint, ir.Value] = {}
        for node in (node for graph in graphs for node in _live_nodes(graph)):
            if operand := self._weighted_operand(node):
                if operand in self.attended:
                    return found | {"attended": _unquantised(operand)}
                found.setdefault("embedded", _unquantised(operand))
                if _mixes_neighbours(node) and node.outputs[0].name:
                    found.setdefault("mixed", node.outputs[0])
            self.propagate(node)
        return found

    def _weighted_operand(self, node: ir.Node) -> ir.Value | None:
        """The token vectors that this node multiplies by a weight, if it does."""
        kind, inputs = node.op_type, node.inputs
        multiplies = any(word in kind for word in ("MatMul", "Gemm", "Conv", "Einsum")) or kind in RECURRENCES
        projects = kind in ("Attention", "QAttention", "PackedAttention") and node.domain == "com.microsoft"
        operands = [*inputs[:1], *inputs[3:4]] if kind.startswith("Q") and multiplies else inputs[:2]
        if (multiplies or projects) and not self.varying.issuperset(operands):
            return next((value for value in operands if value in self.vectors), None)
        return None

    def propagate(self, node: ir.Node) -> None:
        reads, kind = _reads(node), node.op_type
        if reads & self.varying:
            self.varying.update(node.outputs)
        if kind in ("Shape", "Size"):
            return
        for tensors in (self.ids, self.attended):
            if reads & tensors:
                tensors.update(node.outputs)
        lookups = frozenset().union(*(self.vectors.get(value, ()) for value in reads if value))
        if lookups:
            self.vectors |= dict.fromkeys(node.outputs, lookups)
        if kind in LOOKUPS and reads & self.ids and (node.inputs[0] not in self.varying or "Embed" in kind):
            self.vectors[node.outputs[0]] = lookups | {node}
        compares = "MatMul" in kind and len(self.vectors.keys() & node.inputs[:2]) == 2
        if lookups and (compares or "Softmax" in kind or "Attention" in kind):
            if not reads & self.attended:
                self.stacks.add(lookups)
            self.attended.update(node.outputs[:1])


def _unquantised(value: ir.Value) -> ir.Value:
    """The tensor before any quantising and dequantising."""
    while (node := value.producer()) and node.op_type in QUANTISERS and node.inputs[0]:
        value = node.inputs[0]
    return value


def _mixes_neighbours(node: ir.Node) -> bool:
    kernel = node.attributes.get_ints("kernel_shape", [2])
    slides = "Conv" in node.op_type or node.op_type in ("AveragePool", "MaxPool")
    return node.op_type in (*RECURRENCES, "DFT") or (slides and max(kernel) > 1)
