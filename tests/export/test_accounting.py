"""Every weight and setting of a checkpoint is applied, known to change nothing, or refused by name."""

import json
import shutil
from contextlib import nullcontext

import pytest
import torch
from safetensors.torch import load_file, save_file

from orderguard.errors import ModelError
from orderguard.runtime.config import Config
from orderguard.runtime.files import Files
from orderguard_models.readers import accounting, read_checkpoint
from tests.support.checkpoints import write_json


@pytest.fixture
def changed(checkpoint, tmp_path):
    def change(family, name="config.json", settings=None, weights=None):
        source = shutil.copytree(checkpoint(family), tmp_path / "source")
        stored = json.loads((source / name).read_text()) if (source / name).exists() else {}
        write_json(source / name, stored | (settings or {}))
        tensors = {key: tensor.clone() for key, tensor in load_file(source / "model.safetensors").items()}
        save_file(tensors | (weights or {}), source / "model.safetensors")
        return source

    return change


DISTANCES = {
    f"bert.encoder.layer.{at}.attention.self.distance_embedding.weight": torch.ones(191, 8) for at in (0, 1)
}


def test_a_relative_key_bert_as_transformers_4_saved_it(changed):
    source = changed("bert", settings={"position_embedding_type": "relative_key"}, weights=DISTANCES)
    with pytest.raises(ModelError, match='sets position_embedding_type to "relative_key"'):
        read_checkpoint(source)


@pytest.mark.parametrize(
    ("family", "name", "settings"),
    [
        ("roberta", "config.json", {"position_embedding_type": "relative_key_query"}),
        ("bert+embedder", "config.json", {"position_embedding_type": "alibi"}),
        ("bert+tagger", "config.json", {"position_embedding_type": "rotary"}),
        ("bert", "config.json", {"pruned_heads": {"0": [1]}}),
        ("bert", "config.json", {"pre_layer_norm": True}),
        ("distilbert", "config.json", {"use_alibi": True}),
        ("bert", "config.json", {"auto_map": {"AutoModel": "modeling_mine.BertModel"}}),
        ("bert", "config.json", {"auto_map": {"AutoConfig": "mine.BertConfig", "AutoModel": "mine.MyBert"}}),
        ("bert", "config.json", {"use_position_embeddings": False}),
        ("t5", "generation_config.json", {"a_new_penalty": 2.0}),
        ("bert", "tokenizer_config.json", {"add_bos_token": True, "bos_token": "<unk>"}),
        ("bert+embedder", "sentence_bert_config.json", {"a_new_option": True}),
        ("bert+embedder", "sentence_roberta_config.json", {"query_length": 8}),
        ("bert+embedder", "config_sentence_transformers.json", {"query_prefix": "[Q] "}),
        ("bert+embedder", "1_Pooling/config.json", {"pooling_mode_attention": True}),
        ("bert", "config_sentence_transformers.json", {"activation_fn": "torch.nn.Tanh"}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else None,
)
def test_a_setting_that_would_be_ignored_is_named(changed, family, name, settings):
    with pytest.raises(ModelError, match=next(iter(settings))):
        read_checkpoint(changed(family, name, settings))


@pytest.mark.parametrize(
    ("family", "settings", "weights", "named"),
    [
        ("bert", {}, DISTANCES, r"2 weights .* bert\.encoder\.layer\.0\.attention\.self\.distance_embedding"),
        ("bert", {"num_hidden_layers": 1}, {}, r"encoder\.layer\.1\."),
        ("bert", {"intermediate_size": 48}, {}, r"lacks .* bert\.encoder\.layer\.0\.intermediate"),
        ("bert+tagger", {}, {"crf.transitions": torch.ones(5, 5)}, r"crf\.transitions"),
        ("bert+embedder", {}, {"linear.weight": torch.ones(8, 32)}, r"linear\.weight"),
    ],
)
def test_a_weight_that_would_be_left_out_is_named(changed, family, settings, weights, named):
    with pytest.raises(ModelError, match=named):
        read_checkpoint(changed(family, settings=settings, weights=weights))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"architectures": ["LlamaBiModel"]}, "LlamaBiModel"),
        ({"causal_attention": False}, "causal_attention"),
        ({"use_rope": False}, "use_rope"),
        ({"architectures": ["LLaMAForCausalLM"], "rope_interleaved": False, "is_causal": False}, None),
        ({"architectures": ["FSDPLlamaForCausalLM"], "use_mrope": False}, None),
    ],
)
def test_a_decoder_that_was_changed_by_its_own_code_is_named(tmp_path, settings, named):
    write_json(tmp_path / "config.json", {"model_type": "llama"} | settings)
    with pytest.raises(ModelError, match=named) if named else nullcontext():
        accounting.refuse_ignored_settings(Config(Files(tmp_path)))


def test_an_override_that_is_false_is_named(changed):
    source = changed(
        "bert+embedder", "sentence_bert_config.json", {"tokenizer_args": {"do_lower_case": False}}
    )
    with pytest.raises(ModelError, match="do_lower_case"):
        read_checkpoint(source)


def test_what_published_checkpoints_leave_behind_is_let_through(changed):
    settings = {
        "position_embedding_type": "absolute",
        "pruned_heads": {},
        "output_past": True,
        "my_note": "x",
        "properties": {"composition": "news"},
        "causal": False,
        "use_rope": False,
    }
    settings |= {"finetuning_task": "sst-2", "directionality": "bidi", "pooler_type": "first_token_transform"}
    names = "cls.predictions.bias", "cls.seq_relationship.weight", "bert.pooler.dense.bias"
    weights = {name: torch.ones(32) for name in names} | {
        "bert.embeddings.position_ids": torch.arange(96)[None]
    }
    assert (
        read_checkpoint(changed("bert+tagger", settings=settings, weights=weights)).profile.task == "tagging"
    )


def test_a_normalizer_that_the_tokenizer_s_class_would_drop_is_named(changed):
    normalizer = {"type": "Replace", "pattern": {"String": "colour"}, "content": "color"}
    source = changed("roberta", "tokenizer.json", {"normalizer": normalizer})
    assert "colour" in read_checkpoint(source).tokenizer_files["tokenizer.json"].decode()
    write_json(source / "tokenizer_config.json", {"tokenizer_class": "RobertaTokenizer"})
    with pytest.raises(ModelError, match=r"normalizer .* RobertaTokenizer"):
        read_checkpoint(source)


@pytest.mark.parametrize("value", [torch.inf, -torch.inf, torch.nan])
def test_one_bad_number_in_a_rare_token_s_row_is_named(changed, checkpoint, value):
    name = "bert.embeddings.word_embeddings.weight"
    table = load_file(checkpoint("bert") / "model.safetensors")[name].clone()
    table[70, 3] = value
    with pytest.raises(ModelError, match=rf"{name} holds {value} at \[70, 3\]"):
        read_checkpoint(changed("bert", weights={name: table}))


@pytest.mark.parametrize(("version", "segments"), [("4.46.0", {0, 1}), ("5.1.0", None)])
def test_segment_ids_follow_the_default_of_the_library_that_saved_the_model(changed, version, segments):
    source = changed("bert", settings={"transformers_version": version})
    write_json(source / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
    row = read_checkpoint(source).tokenize("the dog", "the cat", 20)
    assert (row.segments and set(row.segments)) == segments
