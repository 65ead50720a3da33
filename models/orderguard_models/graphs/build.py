"""The graphs of one Spec, in one layout. `orderguard.runtime.built` feeds them."""

from onnx import TensorProto

from orderguard.runtime.built.encoder import CAUSAL
from orderguard.runtime.manifest import Layout
from orderguard.types import Precision
from orderguard_models.graphs.attention import Kernels
from orderguard_models.graphs.dequantized import layers_for
from orderguard_models.graphs.fused import FusedKernels
from orderguard_models.graphs.graph import Graph, Value, WeightFile
from orderguard_models.graphs.layers import Layers
from orderguard_models.graphs.portable import PortableKernels
from orderguard_models.graphs.ranking import output_ranking
from orderguard_models.graphs.shortlist import shortlist
from orderguard_models.graphs.stack import StackBuilder
from orderguard_models.spec import EncoderSpec, Spec, TranslatorSpec


def build_graphs(spec: Spec, layout: Layout, precision: Precision, weights: WeightFile) -> dict[str, bytes]:
    """Serialised graphs, by their role."""
    kernels = FusedKernels if layout == "fused" else PortableKernels
    if isinstance(spec, EncoderSpec):
        role = "classifier" if spec.pooling else "encoder"
        layers = layers_for(Graph(weights), layout, precision, spreads_outliers=spec.has_outliers)
        return {role: _with_head(spec, layers, kernels)}
    return {
        "encoder": _encoder(spec, layers_for(Graph(weights), layout, precision), kernels),
        "decoder": _decoder(spec, layers_for(Graph(weights), layout, precision), kernels),
    }


def _with_head(spec: EncoderSpec, layers: Layers, kernels: type[Kernels]) -> bytes:
    builder = StackBuilder(spec.encoder, layers, kernels)
    x = builder.encoder(first_tokens_only=spec.pooling == "first")
    if spec.pooling == "mean":
        x = _mean(x, builder.kernels)
    elif spec.pooling == "last":
        x = _last(x, builder, spec.pad_token)
    if spec.encoder.causal:
        layers.graph.model.metadata_props[CAUSAL] = "true"
    head = Layers(layers.graph, "fp32")
    if spec.hidden:
        layer, activation = spec.hidden
        x = head.normalize(head.activate(head.linear(x, layer), activation), spec.hidden_norm)
    return _finish(builder, head.linear(x, spec.output) if spec.output else x)


def _mean(tokens: Value, kernels: Kernels) -> Value:
    op = kernels.graph.op
    lengths = op("Unsqueeze", kernels.lengths, [1])
    real = op("Cast", op("Less", kernels.grid_columns, lengths), to=TensorProto.FLOAT)
    shares = op("Unsqueeze", op("Div", real, op("Cast", lengths, to=TensorProto.FLOAT)), [1])
    return op("Squeeze", op("MatMul", shares, op("Gather", tokens, kernels.grid)), [1])


def _last(tokens: Value, builder: StackBuilder, pad_token: int | None) -> Value:
    """Each row's last token that is not `pad_token`, or its first if all are."""
    op = builder.graph.op
    # Indices and ids are floats here, since WebGPU has few operators for int64.
    indices = op("Cast", builder.kernels.grid, to=TensorProto.FLOAT)
    if pad_token is not None:
        ids = op("Gather", op("Cast", builder.ids, to=TensorProto.FLOAT), builder.kernels.grid)
        indices = op("Where", op("Equal", ids, float(pad_token)), op("Gather", indices, [0], axis=1), indices)
    last = op("ReduceMax", indices, axes=[1], keepdims=0)
    return op("Gather", tokens, op("Cast", last, to=TensorProto.INT32))


def _encoder(spec: TranslatorSpec, layers: Layers, kernels: type[Kernels]) -> bytes:
    builder = StackBuilder(spec.encoder, layers, kernels)
    encoded = builder.encoder()
    StackBuilder(spec.decoder, layers, kernels).output_cross_cache(encoded)
    return _finish(builder, encoded)


def _decoder(spec: TranslatorSpec, layers: Layers, kernels: type[Kernels]) -> bytes:
    builder = StackBuilder(spec.decoder, layers, kernels)
    graph, by_slot = layers.graph, builder.decoder_step()

    def rows(slots: str) -> Value:
        """The hidden states of these slots, so that the caller reorders neither cache nor logits."""
        return graph.op("Gather", by_slot, graph.input(slots, TensorProto.INT64, [slots]))

    if spec.shortlist and kernels is FusedKernels:
        ids, logits = shortlist(layers, rows("shortlist_slots"), spec.output, spec.shortlist)
        builder.hooks["shortlist_logits"] = logits
        graph.output("shortlist", ids, element=TensorProto.INT64)
    hidden = builder.hooks["hidden"] = rows("slots")
    logits = layers.linear(hidden, spec.output)
    if kernels is PortableKernels:  # On a CPU the host reads the logits where they are.
        output_ranking(graph, logits, len(spec.output.weight))
    return _finish(builder, logits)


def _finish(builder: StackBuilder, output: Value) -> bytes:
    for name, value in ({"output": output} | builder.hooks).items():
        builder.graph.output(name, value)
    for name, value in builder.kernels.cache_outputs.items():
        builder.graph.output(name, value, 4, builder.kernels.cache_type)
    return builder.graph.serialize()
