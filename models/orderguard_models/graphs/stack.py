"""An encoder or a decoder step: embeddings, then blocks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np
from onnx import TensorProto

from orderguard.types import Floats
from orderguard_models.graphs.attention import Kernels
from orderguard_models.graphs.disentangled import DisentangledBias
from orderguard_models.graphs.graph import Value
from orderguard_models.graphs.layers import Layers, stacked
from orderguard_models.spec import (
    Attention,
    FeedForward,
    Linear,
    Norm,
    Smoothing,
    Stack,
)

HEAD_MULTIPLE = 8  # The fused attention operator takes no other head size, so heads are padded with zeros.


class StackBuilder:
    def __init__(self, stack: Stack, layers: Layers, kernels: type[Kernels]) -> None:
        self.stack, self.layers, self.graph = stack, layers, layers.graph
        self.kernels = kernels(
            self.graph,
            heads=stack.heads,
            kv_heads=stack.kv_heads,
            head_size=stack.head_size + -stack.head_size % HEAD_MULTIPLE,
            scale=stack.head_size**-0.5 if stack.scales_scores else 1.0,
            causal=stack.causal,
            relative_bias=stack.relative_bias,
            int8=layers.precision == "int8",
        )
        self.hooks: dict[str, Value] = {}
        self.linear_inputs: dict[str, Value] = {}  # for calibration
        # What depends only on positions is computed once, for all the layers that have it.
        self._rotation = cache(self.kernels.rotation)

    @property
    def ids(self) -> Value:
        return self.graph.input("input_ids", TensorProto.INT64, ["tokens"])

    def encoder(self, *, first_tokens_only: bool = False) -> Value:
        x = self._embed()
        for index, block in enumerate(self.stack.blocks):
            if first_tokens_only and index == len(self.stack.blocks) - 1:
                x, context = self._first_tokens(x), self._first_tokens_attention(x, block.attention, index)
            else:
                context = self._encoder_attention(x, block.attention, index, self.kernels.cells)
            self.linear_inputs[f"context.{index}"] = context
            x = self._feedforward(self._add_attention(x, context, block.attention), block.feedforward, index)
        return self.layers.normalize(x, self.stack.final_norm)

    def decoder_step(self) -> Value:
        x = self._embed()
        for index, block in enumerate(self.stack.blocks):
            attend = partial(self.kernels.self_attend_step, layer=index)
            context = self._self_attention(x, block.attention, index, attend)
            x = self._add_attention(x, context, block.attention)
            cross = block.cross_attention
            assert cross
            inner = self._pre_norm(x, cross.norm, f"cross_attention.{index}")
            query = self.layers.linear(inner, self._padded(cross.query))
            context = self.kernels.cross_attend_step(query, index)
            x = self._feedforward(self._add_attention(x, context, cross), block.feedforward, index)
        if self.layers.precision == "fp32" and not self.stack.norm_first:
            self.hooks |= self.linear_inputs
        return self.layers.normalize(x, self.stack.final_norm)

    def output_cross_cache(self, encoded: Value) -> None:
        """Outputs every block's cross-attention keys and values, so that they are computed once."""
        layers = [block.cross_attention for block in self.stack.blocks if block.cross_attention]
        parts = [self._padded(part) for cross in layers for part in (cross.key, cross.value)]
        self.kernels.output_cross_cache(self.layers.linear(encoded, stacked(*parts)), len(parts))

    def _embed(self) -> Value:
        graph, stack, ids = self.graph, self.stack, self.ids
        x = self.layers.embed(stack.tokens, ids, stack.token_scale)
        if stack.segments is not None and len(stack.segments) == 1:
            x = graph.op("Add", x, stack.segments)
        elif stack.segments is not None:
            segment_ids = graph.input("segment_ids", TensorProto.INT64, ["tokens"])
            x = graph.op("Add", x, graph.op("Gather", stack.segments, segment_ids))
        if stack.positions:
            table = graph.constant(stack.positions.rows, "position_table")
            positions = graph.op("Gather", table, self.kernels.positions)
            if (skipped := stack.positions.skipped_token) is not None:
                is_skipped = graph.op("Unsqueeze", graph.op("Equal", ids, skipped), [1])
                positions = graph.op("Where", is_skipped, 0.0, positions)
            x = graph.op("Add", x, positions)
        return self.layers.normalize(x, stack.embedding_norm)

    def _self_attention(
        self, x: Value, attention: Attention, index: int, attend: Callable[[Value], Value]
    ) -> Value:
        parts = map(self._padded, (attention.query, attention.key, attention.value))
        x, layer = self._folded(
            x, attention.norm, stacked(*parts), f"attention.{index}" if index else "embedded"
        )
        qkv = self.layers.linear(x, layer)
        if attention.head_norms:
            qkv = self._normalize_heads(qkv, attention.head_norms)
        context = attend(self._rotation(attention.rotary)(qkv) if attention.rotary else qkv)
        if not index:
            self.hooks |= {"embedded": x, "attended": context}
        return context

    def _normalize_heads(self, qkv: Value, norms: tuple[Norm, Norm]) -> Value:
        op, kernels = self.graph.op, self.kernels
        by_head = op("Reshape", qkv, [-1, kernels.qkv_heads, kernels.head_size])
        counts = [kernels.heads, kernels.kv_heads, kernels.kv_heads]
        *queries_keys, values = self.graph.ops("Split", 3, by_head, counts, axis=1)
        # A head's padding would lower its mean square.
        share = self.stack.head_size / kernels.head_size
        padded = (Norm(self._pad_heads(n.weight) * share**0.5, None, n.epsilon * share) for n in norms)
        return op("Flatten", op("Concat", *map(self.layers.normalize, queries_keys, padded), values, axis=1))

    def _encoder_attention(self, x: Value, attention: Attention, index: int, cells: Value) -> Value:
        def attend(qkv: Value) -> Value:
            bias = self._disentangled.of(qkv, attention.relative) if attention.relative else None
            return self.kernels.self_attend(qkv, cells, bias, attention.window)

        return self._self_attention(x, attention, index, attend)

    @cached_property
    def _disentangled(self) -> DisentangledBias:
        relative = self.stack.blocks[0].attention.relative
        assert relative
        return DisentangledBias(self.kernels, relative.buckets)

    def _first_tokens(self, tokens: Value) -> Value:
        return self.graph.op("Gather", tokens, self.graph.op("Gather", self.kernels.grid, 0, axis=1))

    def _first_tokens_attention(self, x: Value, attention: Attention, index: int) -> Value:
        if not index:  # The audit reads every token of the first layer.
            return self._first_tokens(self._encoder_attention(x, attention, index, self.kernels.cells))
        return self._encoder_attention(x, attention, index, self._first_tokens(self.kernels.cells))

    def _add_attention(self, x: Value, context: Value, attention: Attention) -> Value:
        output = replace(attention.output, weight=self._pad_heads(attention.output.weight.T).T)
        if smoothing := output.smoothing:
            padded = Smoothing(self._pad_heads(smoothing.centre), self._pad_heads(smoothing.factors))
            output = replace(output, smoothing=padded)
        return self._residual(x, self.layers.linear(context, output), attention)

    def _feedforward(self, x: Value, network: FeedForward, index: int) -> Value:
        op, layers, activation = self.graph.op, self.layers, self.stack.activation
        first = stacked(network.up, network.gate) if network.gate else network.up
        inner, first = self._folded(x, network.norm, first, f"feedforward.{index}")
        if network.gate:
            gated = self.linear_inputs[f"gated.{index}"] = layers.gate(
                layers.linear(inner, first), activation
            )
            update = layers.linear(gated, network.down)
            # Not a MatMul, whose rounding would depend on the batch.
            for channel, column in network.exact_columns:
                update = op("Add", update, op("Mul", op("Gather", gated, [channel], axis=1), column))
        else:
            update = layers.feedforward(inner, first, activation, network.down)
        return self._residual(x, update, network)

    def _pre_norm(self, x: Value, norm: Norm | None, name: str) -> Value:
        self.linear_inputs[name] = self.layers.normalize(x, norm) if self.stack.norm_first else x
        return self.linear_inputs[name]

    def _folded(self, x: Value, norm: Norm | None, layer: Linear, name: str) -> tuple[Value, Linear]:
        """A layer's input, and the layer. A norm that feeds nothing else does its smoothing for it."""
        if self.stack.norm_first and norm and norm.bias is not None and layer.smoothing:
            centre, factors = layer.smoothing.centre, layer.smoothing.factors
            norm = replace(norm, weight=norm.weight * factors, bias=(norm.bias - centre) * factors)
            layer = replace(layer, smoothing=None)
        return self._pre_norm(x, norm, name), layer

    def _residual(self, x: Value, update: Value, part: Attention | FeedForward) -> Value:
        update = self.layers.normalize(update, part.output_norm)
        return self.layers.add_and_normalize(x, update, None if self.stack.norm_first else part.norm)

    def _padded(self, layer: Linear) -> Linear:
        bias = None if layer.bias is None else self._pad_heads(layer.bias)
        return replace(layer, weight=self._pad_heads(layer.weight), bias=bias)

    def _pad_heads(self, rows: Floats) -> Floats:
        size = self.stack.head_size
        by_head = rows.reshape(len(rows) // size, size, -1)
        padded = np.pad(by_head, [(0, 0), (0, self.kernels.head_size - size), (0, 0)])
        return padded.reshape(-1, *rows.shape[1:])
