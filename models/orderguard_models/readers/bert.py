"""BERT, RoBERTa, XLM-R and DistilBERT classifiers."""

from typing import Any

from orderguard_models.readers.modules import activation, array, layer_norm, linear
from orderguard_models.spec import Attention, Block, ClassifierSpec, FeedForward, PositionTable, Stack


def read_bert(model: Any) -> ClassifierSpec:
    return ClassifierSpec(
        encoder=_encoder(model, first_position=0),
        pooling="first",
        hidden=(linear(model.base_model.pooler.dense), "tanh"),
        output=linear(model.classifier),
    )


def read_roberta(model: Any) -> ClassifierSpec:
    return ClassifierSpec(
        encoder=_encoder(model, first_position=model.config.pad_token_id + 1),
        pooling="first",
        hidden=(linear(model.classifier.dense), "tanh"),
        output=linear(model.classifier.out_proj),
    )


def read_distilbert(model: Any) -> ClassifierSpec:
    embeddings = model.base_model.embeddings
    encoder = Stack(
        tokens=array(embeddings.word_embeddings.weight),
        positions=PositionTable(array(embeddings.position_embeddings.weight)),
        embedding_norm=layer_norm(embeddings.LayerNorm),
        blocks=tuple(map(_distilbert_block, model.base_model.transformer.layer)),
        heads=model.config.n_heads,
        norm_first=False,
        activation=activation(model.config.activation),
    )
    hidden = linear(model.pre_classifier)
    return ClassifierSpec(
        encoder=encoder, pooling="first", hidden=(hidden, "relu"), output=linear(model.classifier)
    )


def _encoder(model: Any, first_position: int) -> Stack:
    embeddings = model.base_model.embeddings
    return Stack(
        tokens=array(embeddings.word_embeddings.weight),
        positions=PositionTable(array(embeddings.position_embeddings.weight[first_position:])),
        segments=array(embeddings.token_type_embeddings.weight),
        embedding_norm=layer_norm(embeddings.LayerNorm),
        blocks=tuple(map(_block, model.base_model.encoder.layer)),
        heads=model.config.num_attention_heads,
        norm_first=False,
        activation=activation(model.config.hidden_act),
    )


def _block(layer: Any) -> Block:
    heads, merge = layer.attention.self, layer.attention.output
    query, key, value, output = map(linear, (heads.query, heads.key, heads.value, merge.dense))
    return Block(
        Attention(query, key, value, output, layer_norm(merge.LayerNorm)),
        FeedForward(
            linear(layer.intermediate.dense), linear(layer.output.dense), layer_norm(layer.output.LayerNorm)
        ),
    )


def _distilbert_block(layer: Any) -> Block:
    heads = layer.attention
    query, key, value, output = map(linear, (heads.q_lin, heads.k_lin, heads.v_lin, heads.out_lin))
    return Block(
        Attention(query, key, value, output, layer_norm(layer.sa_layer_norm)),
        FeedForward(linear(layer.ffn.lin1), linear(layer.ffn.lin2), layer_norm(layer.output_layer_norm)),
    )
