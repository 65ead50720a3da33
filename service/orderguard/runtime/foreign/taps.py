"""Finds the inner tensors that the audit reads, from a graph's structure alone, and makes them outputs."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field

from onnx import GraphProto, NodeProto, TensorProto, helper

from orderguard.runtime.engine import Tap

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


def output_name(tap: Tap) -> str:
    return f"orderguard.{tap}"


def subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    return (attribute.g for attribute in node.attribute if attribute.HasField("g"))


def add_taps(graph: GraphProto) -> list[Tap]:
    """Returns the taps that were found."""
    inputs = {value.name for value in graph.input} - {tensor.name for tensor in graph.initializer}
    flow = _Flow(varying=inputs, ids=inputs.intersection(TOKEN_INPUTS))
    if tensors := flow.find(graph):
        for tap, tensor in tensors.items():
            _expose(graph, tensor, output_name(tap))
        return list(tensors)

    # A merged decoder is one If, with a whole decoder in each branch.
    for node in graph.node:
        if node.op_type != "If":
            continue
        branches = [(branch, deepcopy(flow).find(branch)) for branch in subgraphs(node)]
        if shared := [tap for tap in branches[0][1] if all(tap in found for _, found in branches)]:
            for tap in shared:
                for index, (branch, found) in enumerate(branches):
                    _expose(branch, found[tap], f"{output_name(tap)}.{index}")
                node.output.append(output_name(tap))
                graph.output.append(helper.make_tensor_value_info(output_name(tap), TensorProto.FLOAT, None))
            return shared
    return []


def _expose(graph: GraphProto, tensor: str, name: str) -> None:
    graph.node.append(helper.make_node("Cast", [tensor], [name], name=name, to=TensorProto.FLOAT))
    graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))


def _reads(node: NodeProto) -> set[str]:
    inner = (name for graph in subgraphs(node) for child in graph.node for name in _reads(child))
    return {*node.input, *inner} - {""}


def _live_nodes(graph: GraphProto) -> list[NodeProto]:
    """The nodes that reach an output, each after those that it reads. Fusing tools leave files unsorted."""
    nodes = list(graph.node)
    makers = {name: index for index, node in enumerate(nodes) for name in node.output}
    order: list[int] = []
    seen: set[int] = set()
    stack = [(makers[value.name], False) for value in reversed(graph.output) if value.name in makers]
    while stack:
        index, ready = stack.pop()
        if ready:
            order.append(index)
        elif index not in seen:
            seen.add(index)
            stack.append((index, True))
            parents = sorted((makers[name] for name in _reads(nodes[index]) if name in makers), reverse=True)
            stack += [(parent, False) for parent in parents]
    return [nodes[index] for index in order]


@dataclass
class _Flow:
    """What each tensor depends on."""

    varying: set[str]
    """On any input. The rest are weights."""
    ids: set[str]
    """On the values of the token ids, and not only on their shape."""
    vectors: set[str] = field(default_factory=set)
    """On a table that was looked up by token."""
    attended: set[str] = field(default_factory=set)
    """On an attention."""
    unquantised: dict[str, str] = field(default_factory=dict)

    def find(self, graph: GraphProto) -> dict[Tap, str]:
        found: dict[Tap, str] = {}
        for node in _live_nodes(graph):
            operand = self._weighted_operand(node)
            if operand in self.attended:
                found["attended"] = self.unquantised.get(operand, operand)
                break
            if operand:
                found.setdefault("embedded", self.unquantised.get(operand, operand))
                if _mixes_neighbours(node) and node.output[0]:
                    found.setdefault("mixed", node.output[0])
            self._follow(node)
        return found

    def _weighted_operand(self, node: NodeProto) -> str:
        """The token vectors that this node multiplies by a weight, if it does."""
        kind = node.op_type
        multiplies = any(word in kind for word in ("MatMul", "Gemm", "Conv", "Einsum")) or kind in RECURRENCES
        projects = kind in ("Attention", "QAttention", "PackedAttention") and node.domain == "com.microsoft"
        if not (multiplies or projects):
            return ""
        operands = node.input[:1] + node.input[3:4] if kind.startswith("Q") and multiplies else node.input[:2]
        vectors = [name for name in operands if name in self.vectors]
        return vectors[0] if vectors and not self.varying.issuperset(operands) else ""

    def _follow(self, node: NodeProto) -> None:
        reads, kind = _reads(node), node.op_type
        if reads & self.varying:
            self.varying.update(node.output)
        if kind in ("Shape", "Size"):
            return
        if kind in QUANTISERS:
            self.unquantised[node.output[0]] = self.unquantised.get(node.input[0], node.input[0])
        for tensors in (self.ids, self.vectors, self.attended):
            if reads & tensors:
                tensors.update(node.output)
        if kind in LOOKUPS and reads & self.ids and (node.input[0] not in self.varying or "Embed" in kind):
            self.vectors.update(node.output[:1])
        compares = "MatMul" in kind and len(self.vectors.intersection(node.input[:2])) == 2
        if reads & self.vectors and (compares or "Softmax" in kind or "Attention" in kind):
            self.attended.update(node.output[:1])


def _mixes_neighbours(node: NodeProto) -> bool:
    kernel = next((attribute.ints for attribute in node.attribute if attribute.name == "kernel_shape"), [2])
    return node.op_type in RECURRENCES or ("Conv" in node.op_type and max(kernel) > 1)
