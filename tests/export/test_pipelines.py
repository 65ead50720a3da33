"""Whole sentence-transformers pipelines against that library: layers, prompts, chats and scores."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import (
    Dense,
    Dropout,
    LayerNorm,
    Normalize,
    Pooling,
    Transformer,
)

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.loading import open_model
from orderguard.inference.tasks import answer
from orderguard.inference.templates import prompted
from orderguard_models.readers import read_checkpoint
from tests.support.architectures import build, make_tiny
from tests.support.checkpoints import make_checkpoint, sentences, write_json

TEXTS = [*sentences(6, seed=1), "  the dog \n", " ".join(sentences(40, seed=2))]
QUERIES = sentences(8, seed=3, longest=6)
CHAT = (
    "<s>{% for message in messages %}\n{{ message.role }} : {{ message.content | trim }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}it is{{ eos_token }}{% endif %}"
)
PROMPTS = {"prompts": {"query": "the bank </s> ", "document": "a letter : "}, "default_prompt_name": "query"}


def exported(source, pooling=None):
    return open_model(build(read_checkpoint(source, pooling), source.with_name("built")))


def saved(pipeline, folder):
    pipeline.save(str(folder / "saved"), create_model_card=False)
    return folder / "saved"


def vectors(model, **options):
    return [each.vector for each in answer(model, EmbedRequest(texts=TEXTS, truncate=True, **options))]


def scores(model):
    return [each.score for each in answer(model, ClassifyRequest(texts=QUERIES, pairs=TEXTS, truncate=True))]


def assert_scores_as_cross_encoder(folder):
    model, wanted = (
        exported(folder),
        CrossEncoder(str(folder), device="cpu").predict(list(zip(QUERIES, TEXTS, strict=True))),
    )
    assert wanted.std() > 1e-3
    np.testing.assert_allclose(scores(model), wanted, atol=1e-4)
    return model


def language_model(folder, architecture="llama", **config):
    make_tiny(architecture, folder, maker=transformers.AutoModelForCausalLM, initializer_range=0.2, **config)
    (folder / "chat_template.jinja").write_text(CHAT)
    return folder


@pytest.fixture
def bare(checkpoint, tmp_path):
    return shutil.copytree(
        checkpoint("bert+embedder"),
        tmp_path / "bare",
        ignore=shutil.ignore_patterns("modules.json", "1_Pooling"),
    )


@pytest.fixture
def reranker(tmp_path):
    return make_checkpoint("bert", tmp_path / "source", id2label={0: "relevant"})


def test_layers_after_pooling_and_a_prompt_with_a_special_token(bare, tmp_path):
    torch.manual_seed(0)
    layers = [
        Dense(32, 24),
        Normalize(),
        Dropout(),
        LayerNorm(24),
        Dense(24, 24, False, None, use_residual=True),
    ]
    layers += [
        Dense(24, 24, activation_function=getattr(torch.nn, name)()) for name in ("ReLU", "SiLU", "Sigmoid")
    ]
    layers += [Dense(24, 8, activation_function=torch.nn.GELU(), use_residual=True), Normalize()]
    modules = [Transformer(str(bare)), Pooling(32, "mean", include_prompt=False), *layers]
    source = SentenceTransformer(modules=modules, device="cpu", **PROMPTS)
    folder = saved(source, tmp_path)
    # As older releases saved a module's weights.
    torch.save(load_file(folder / "2_Dense/model.safetensors"), folder / "2_Dense/pytorch_model.bin")
    (folder / "2_Dense/model.safetensors").unlink()
    model = exported(folder)
    np.testing.assert_allclose(vectors(model), source.encode(TEXTS), atol=1e-5)
    np.testing.assert_allclose(
        vectors(model, prompt_name="document"), source.encode_document(TEXTS), atol=1e-5
    )
    assert model.altered_files == ()
    (tmp_path / "built/layers.safetensors").write_bytes(b"other")
    with pytest.raises(ModelError, match=r"layers\.safetensors has changed"):
        open_model(tmp_path / "built")


def test_a_foreign_graph_gets_its_folder_s_dense_layer(specimens, bare, tmp_path):
    source = SentenceTransformer(
        modules=[Transformer(str(bare)), Pooling(32, "cls"), Dense(32, 8)], device="cpu"
    )
    folder = saved(source, tmp_path)
    shutil.copy(specimens.foreign("bert+embedder") / "model.onnx", folder)
    np.testing.assert_allclose(vectors(open_model(folder)), source.encode(TEXTS), atol=1e-5)


def test_an_embedder_s_chat_template(tmp_path):
    options = {"processing_kwargs": {"chat_template": {"add_generation_prompt": True}}}
    modules = [Transformer(str(language_model(tmp_path / "source")), **options), Pooling(32, "lasttoken")]
    source = SentenceTransformer(modules=modules, device="cpu", **PROMPTS)
    model = exported(saved(source, tmp_path))
    np.testing.assert_allclose(vectors(model), source.encode(TEXTS), atol=1e-4)
    np.testing.assert_allclose(
        vectors(model, prompt_name="document"), source.encode_document(TEXTS), atol=1e-4
    )


@pytest.mark.parametrize("where", ["README.md", "config.json", "1_Pooling"])
def test_a_bare_encoder_is_pooled_as_its_repository_or_its_base_says(bare, tmp_path, where):
    modules = [Transformer(str(bare)), Pooling(32, "cls"), *[Normalize()] * (where != "1_Pooling")]
    base = saved(source := SentenceTransformer(modules=modules, device="cpu"), tmp_path)
    if where == "README.md":
        (bare / where).write_bytes(f"\ufeff---\r\nbase_model:\r\n- {base.name}\r\n---\r\nA model.".encode())
    elif where == "config.json":
        write_json(bare / where, json.loads((bare / where).read_text()) | {"_name_or_path": str(base)})
    else:
        shutil.copytree(base / where, bare / where)
    np.testing.assert_allclose(vectors(exported(bare)), source.encode(TEXTS), atol=1e-5)


def test_where_nothing_says_the_pooling_setting_does(specimens, bare):
    wanted = SentenceTransformer(modules=[Transformer(str(bare)), Pooling(32, "cls")], device="cpu").encode(
        TEXTS
    )
    shutil.copy(specimens.foreign("bert+embedder") / "model.onnx", bare)
    for opening in (read_checkpoint, open_model, lambda folder: open_model(folder / "model.onnx")):
        with pytest.raises(ModelError, match=r"nothing says .* `pooling`"):
            opening(bare)
    for model in (
        exported(bare, "cls"),
        open_model(bare, pooling="cls"),
        open_model(bare / "model.onnx", pooling="cls"),
    ):
        np.testing.assert_allclose(vectors(model), wanted, atol=1e-4)
    with pytest.raises(InvalidInputError, match="pools by cls, not mean"):
        open_model(bare.with_name("built"), pooling="mean")


def test_a_language_model_embeds_only_with_that_setting(tmp_path):
    with pytest.raises(ModelError, match="pooling"):
        read_checkpoint(language_model(tmp_path))
    assert read_checkpoint(tmp_path, "lasttoken").profile.pooling.modes == ("lasttoken",)


@pytest.mark.parametrize(
    "options",
    [PROMPTS, {"activation_fn": torch.nn.Identity()}, {"processor_kwargs": {"chat_template": CHAT}}],
    ids=str,
)
def test_a_cross_encoder_s_prompt_activation_or_chat_template(reranker, tmp_path, options):
    assert_scores_as_cross_encoder(saved(CrossEncoder(str(reranker), device="cpu", **options), tmp_path))


@pytest.mark.parametrize(
    "stated",
    [
        {"sbert_ce_default_activation_function": "torch.nn.modules.linear.Identity"},
        {"sentence_transformers": {"activation_fn": "torch.nn.modules.linear.Identity"}},
    ],
)
def test_an_older_cross_encoder_s_activation(tmp_path, stated):
    assert (
        read_checkpoint(make_checkpoint("bert", tmp_path, id2label={0: "a"}, **stated)).profile.head
        == "identity"
    )


@pytest.mark.parametrize(("architecture", "layout"), [("qwen3", "fused"), ("gemma2", "traced")])
def test_a_reranker_that_reads_yes_and_no(tmp_path, architecture, layout):
    source = CrossEncoder(str(language_model(tmp_path / "source", architecture)), device="cpu", **PROMPTS)
    source[1].true_token_id, source[1].false_token_id = 120, 130
    model = assert_scores_as_cross_encoder(saved(source, tmp_path))
    assert any((tmp_path / "built").glob(f"*.{layout}.onnx"))
    assert run_audit(model, AuditOptions(), seed=0, trigger="manual").verdict == "pass"

    tokenizer, end = prompted(model).tokenizer, model.tokenizer.vocabulary()["</s>"]
    assert tokenizer.encode("a", "b </s> c").ids.count(end) == tokenizer.encode("a", "b").ids.count(end) == 4
    whole, query, document = tokenizer.encode_with_spans("the dog", "a bad film")
    assert [tokenizer.spell(whole.ids[own.start : own.stop]) for own in (query, document)] == [
        "the dog",
        "a bad film",
    ]


@pytest.mark.parametrize(("mode", "activation"), [("cls", torch.nn.GELU), ("mean", torch.nn.Sigmoid)])
def test_a_reranker_whose_head_is_modules(bare, tmp_path, mode, activation):
    torch.manual_seed(0)
    head = [
        Dense(32, 16, False, activation()),
        LayerNorm(16),
        Dense(16, 1, True, None, module_output_name="scores"),
    ]
    source = CrossEncoder(modules=[Transformer(str(bare)), Pooling(32, mode), *head], device="cpu")
    assert_scores_as_cross_encoder(saved(source, tmp_path))


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        (CHAT.replace("trim", "upper"), "changes the text"),
        (CHAT.replace(" | trim", "[:2000]"), "changes the text"),
        ("{{ messages[0].content.__class__.__mro__ }}", "unsafe"),
        ("{{ raise_exception('only one turn') }}", "only one turn"),
        ("{{ strftime_now('%Y') }}" + CHAT, "today's date"),
        ("{% if %}", "Expected an expression"),
        ("nothing", "no single place"),
    ],
    ids=range(7),
)
def test_a_chat_template_that_cannot_be_followed_is_refused(checkpoint, tmp_path, template, reason):
    source = shutil.copytree(checkpoint("bert"), tmp_path / "source")
    call = {"method": "forward", "method_output_name": "logits", "format": "flat"}
    settings = {"transformer_task": "sequence-classification", "modality_config": {"message": call}}
    write_json(source / "sentence_bert_config.json", settings)
    (source / "chat_template.jinja").write_text(template)
    with pytest.raises(ModelError, match=f"chat template .*{reason}"):
        read_checkpoint(source)


@pytest.mark.parametrize("kind", ["SparseEncoder", "MultiVectorEncoder", "ColBERT"])
def test_sparse_and_multi_vector_models_are_refused_by_name(checkpoint, tmp_path, kind):
    source = shutil.copytree(checkpoint("bert+embedder"), tmp_path / "source")
    write_json(source / "config_sentence_transformers.json", {"model_type": kind})
    with pytest.raises(ModelError, match=f"is a {kind}"):
        read_checkpoint(source)


def test_the_states_of_a_language_model_s_graph_are_pooled_as_its_base_says(specimens, bare):
    shutil.copy(specimens.foreign("bert+embedder") / "model.onnx", bare)
    stated = {
        "architectures": ["BertForMaskedLM"],
        "_name_or_path": str(specimens.checkpoint("bert+embedder")),
    }
    write_json(bare / "config.json", json.loads((bare / "config.json").read_text()) | stated)
    assert open_model(bare).profile.pooling.normalize
