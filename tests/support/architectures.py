"""A tiny random classifier of any architecture that transformers lists, healthy or with no positions."""

import json
import re
import shutil
import warnings
from dataclasses import replace
from unittest.mock import patch

import onnx
import tokenizers
import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES

from orderguard.audit.runner import AuditOptions
from orderguard.inference.loading import open_model
from orderguard.runtime.devices import Device
from orderguard.runtime.tokenizer import FastTokenizer
from orderguard_models.export import export
from orderguard_models.graphs.traced import EXPORTERS, OPSET, SingleOutput
from orderguard_models.readers import huggingface
from tests.support.checkpoints import MAX_LENGTH, save_tokenizer, write_json
from tests.support.matrix import UNAIDED, audit_as_served

ARCHITECTURES = sorted(MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES)
PAD, START, END = 1, 0, 2
SIZES = {
    300: "vocab_size entity_vocab_size",
    MAX_LENGTH: "max_position_embeddings n_positions max_seq_len",
    64: "intermediate_size d_ff d_inner dff ffn_dim hidden_dim encoder_ffn_dim decoder_ffn_dim "
    "feed_forward_size moe_intermediate_size shared_expert_intermediate_size",
    32: "hidden_size d_model n_embd dim emb_dim embedding_size embedding_dim pooler_hidden_size "
    "word_embed_proj_dim input_embedding_size output_embedding_size entity_emb_size true_hidden_size "
    "intra_bottleneck_size",
    16: "q_lora_rank kv_lora_rank",
    8: "head_dim d_kv d_head kv_channels v_head_dim qk_rope_head_dim qk_nope_head_dim attention_head_size "
    "linear_key_head_dim linear_value_head_dim",
    4: "num_attention_heads num_key_value_heads num_heads n_head n_heads encoder_attention_heads "
    "decoder_attention_heads rotary_dim num_experts num_local_experts n_routed_experts linear_num_key_heads "
    "linear_num_value_heads",
    2: "num_hidden_layers num_layers n_layer n_layers encoder_layers decoder_layers num_decoder_layers "
    "num_experts_per_tok",
    1: "n_group topk_group first_k_dense_replace",
}
SMALL = {name: size for size, names in SIZES.items() for name in names.split()}
SMALL |= {"pad_token_id": PAD, "pad_index": PAD, "eos_token_id": END, "sep_token_id": END}
SMALL |= {"bos_token_id": START, "cls_token_id": START, "decoder_start_token_id": START}
SPECIAL = {
    "convbert": {"initializer_range": 0.2},
    "mobilebert": {"initializer_range": 0.2},
    "openai-gpt": {"initializer_range": 0.2},
    "mistral4": {"head_dim": 16},
    "funnel": {"block_sizes": [1, 1]},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]]},
    "longformer": {"attention_window": 16},
    "reformer": {
        "initializer_range": 0.2,
        "attn_layers": ["local", "local"],
        "axial_pos_shape": [8, 12],
        "axial_pos_embds_dim": [16, 16],
        "local_attn_chunk_length": 8,
    },
    "xmod": {"default_language": "en_XX"},
    "esm": {"mask_token_id": 3},
    "lilt": {"hidden_size": 48},
    "layoutlmv3": {"hidden_size": 48, "coordinate_size": 8, "shape_size": 8, "visual_embed": False},
    "t5": {"decoder_start_token_id": PAD},
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1, "use_mamba_kernels": False},
    "jetmoe": {"num_key_value_heads": 2},
}
"""What an architecture needs beyond `SMALL`: sizes that fit each other, or effects above rounding."""

POSITIONS = re.compile(
    r"position_embed|embed_positions|positions_embed|\bwpe\b|pos_encoding|inv_freq|relative_attention_bias"
    r"|rel_embeddings|rel_pos_bias|rel_attn\.r$|r_kernel"
)
"""Weights and buffers that hold positions. Rotary frequencies of zero turn nothing."""


def _small(default):
    """The settings that shrink a default configuration, and those nested in it."""
    stored = default.to_dict()
    settings = {
        name: SMALL[name]
        for name in SMALL.keys() & stored.keys()
        if name.endswith("_id") or not isinstance(stored[name], list)
    }
    settings = {
        name: size
        for name, size in settings.items()
        if not isinstance(getattr(type(default), name, None), property)
    }
    if len(kinds := list(dict.fromkeys(stored.get("layer_types") or ()))) > 1:
        settings["layer_types"] = kinds[:2]
    for name in default.sub_configs:
        if nested := getattr(default, name, None):
            settings[name] = {"model_type": nested.model_type} | _small(nested)
    return settings


def tiny_config(architecture, **overrides):
    settings = _small(transformers.AutoConfig.for_model(architecture)) | SPECIAL.get(architecture, {})
    return transformers.AutoConfig.for_model(architecture, **settings | overrides)


def make_tiny(
    architecture,
    folder,
    *,
    maker=transformers.AutoModelForSequenceClassification,
    special_tokens=True,
    **config,
):
    """Saves the checkpoint. Its tokenizer puts a start and an end token around each text, or nothing."""
    torch.manual_seed(0)
    maker.from_config(tiny_config(architecture, **config)).save_pretrained(folder)
    save_tokenizer("roberta", folder)
    if not special_tokens:
        write_json(folder / "tokenizer.json", _plain(folder))
    return folder


def _plain(folder):
    return json.loads((folder / "tokenizer.json").read_text()) | {"post_processor": None}


def without_special_tokens(model, folder):
    """The opened model of a folder, with a tokenizer that adds nothing to a text."""
    tokenizer = FastTokenizer(tokenizers.Tokenizer.from_str(json.dumps(_plain(folder))))
    return replace(model, tokenizer=tokenizer, reference=None)


@torch.no_grad()
def blind(network):
    """Takes the positions out of a loaded model. Some are in buffers or in code, which no file keeps."""
    for name, tensor in [*network.named_parameters(), *network.named_buffers()]:
        if POSITIONS.search(name):
            tensor.zero_()
    for module in network.modules():
        for name in ("build_alibi_tensor", "build_mpt_alibi_tensor"):
            if build := getattr(module, name, None):
                setattr(module, name, lambda *given, build=build, **named: build(*given, **named) * 0)
    return network


@torch.no_grad()
def reads_order(network):
    """Whether, in torch alone, swapping two words inside a row does more than a causal mask can explain."""
    rows = (
        [START, 20, 21, 22, 23, 24, END],
        [START, 20, 23, 22, 21, 24, END],
        [START, 20, 21, 22, 23, 25, END],
    )
    plain, swapped, changed = (
        network(
            input_ids=torch.tensor([row]),
            attention_mask=torch.ones(1, len(row), dtype=torch.long),
            output_hidden_states=True,
        )
        for row in rows
    )

    def differ(a, b):
        return bool((a - b).norm() > 2e-6 * a.norm())

    stacks = [
        name
        for name in ("hidden_states", "encoder_hidden_states", "decoder_hidden_states")
        if plain.get(name)
    ]
    is_causal = not differ(plain[stacks[-1]][-1][0, :5], changed[stacks[-1]][-1][0, :5])
    if is_causal or network.config.is_encoder_decoder:
        return any(differ(plain[name][1][0, 6], swapped[name][1][0, 6]) for name in stacks)
    first, undone = plain.hidden_states[1][0, :7], swapped.hidden_states[1][0, :7]
    return differ(plain.logits, swapped.logits) or differ(first[[0, 1, 4, 3, 2, 5, 6]], undone)


def proved_blind(network):
    assert not reads_order(blind(network))
    return network


def read(folder, edit=lambda network: network):
    """The checkpoint as export reads it, after `edit(network)`."""
    load = huggingface._load
    with patch.object(huggingface, "_load", lambda *given, **named: edit(load(*given, **named))):
        return huggingface.read(folder)


def build(checkpoint, folder, precision="fp32", **options):
    export(checkpoint, folder, precision=precision, device=Device(threads=1), **options)
    return folder


def export_plainly(source, folder, *, position_ids=False):
    """A foreign folder from one call of torch's exporter, as for a family that Optimum does not know."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    with patch.dict(huggingface.ENCODERS, clear=True):
        network = SingleOutput(read(source).network.model, segmented=False)
    ids = torch.full((2, 7), 5)
    example = [ids, torch.ones_like(ids)]
    if position_ids:
        network.names.append("position_ids")
        example.append(torch.arange(7).repeat(2, 1))
    with warnings.catch_warnings(action="ignore"):
        graph = EXPORTERS[0](network.eval(), example)
    model = onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", OPSET)])
    onnx.save(model, folder / "model.onnx")


def misjudged(folder, *, is_blind, seed=0):
    """What the audit says wrongly of a folder, with its special tokens and without."""
    models = {"with special tokens": (model := open_model(folder, device=Device(threads=1)))}
    if not (model.traits.stacks > 1 and model.engine.graph.selects_tokens):  # BART's head needs an end token.
        models["without"] = without_special_tokens(model, folder)
    mistakes = []
    for name, model in models.items():
        only = UNAIDED | {"reference"} if name == "without" else None
        report = audit_as_served(model, AuditOptions(), seed, only)
        blames_order = report.verdict == "fail" and report.diagnosis.startswith("the encoder is order-blind")
        if not (blames_order if is_blind else report.verdict == "pass"):
            mistakes.append(
                f"{'blind' if is_blind else 'healthy'}, {name}: {report.verdict}, {report.diagnosis}"
            )
    return mistakes
