"""Embedders against sentence-transformers, in the layouts that it reads and writes."""

import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Normalize, Pooling, Transformer

from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.loading import open_model
from orderguard.inference.tasks import answer
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import MAX_LENGTH, MODULES, sentences, write_json

TEXTS = [*sentences(12, seed=1), "", " ".join(sentences(40, seed=2))]
PROMPTS = {"query": "the bank : ", "document": "a letter to the school : "}


def vectors(model, **options):
    return np.array(
        [item.vector for item in answer(model, EmbedRequest(texts=TEXTS, truncate=True, **options))]
    )


def expected(folder, **options):
    model = SentenceTransformer(str(folder), device="cpu")
    # With no stated limit, it counts MPNet's two unused positions as places.
    model.max_seq_length = min(model.max_seq_length, MAX_LENGTH)
    return model.encode(TEXTS, **options)


def exported(source):
    export(read_checkpoint(source), source.with_name("built"), precision="fp32")
    return open_model(source.with_name("built"))


@pytest.fixture
def source(checkpoint, tmp_path):
    return shutil.copytree(checkpoint("bert+embedder"), tmp_path / "source")


@pytest.mark.parametrize(
    "family", ["bert", "distilbert", "mpnet", "deberta-v2", "modernbert", "modernbert-traced"]
)
def test_built_and_traced_graphs_give_the_source_s_vectors(checkpoint, built, device, family):
    model = open_model(built(f"{family}+embedder"), device=device)
    np.testing.assert_allclose(vectors(model), expected(checkpoint(f"{family}+embedder")), atol=1e-5)


def test_a_foreign_export_gives_them_too(specimens):
    model = open_model(specimens.foreign("bert+embedder"))
    np.testing.assert_allclose(vectors(model), expected(specimens.checkpoint("bert+embedder")), atol=1e-5)


def test_int8_stays_near_and_ignores_the_batch(checkpoint, built):
    model = open_model(built("mpnet+embedder", "int8"))
    together = vectors(model)
    assert 0.99 < np.sum(together * expected(checkpoint("mpnet+embedder")), axis=1).min() < 1 - 1e-6
    assert answer(model, EmbedRequest(texts=TEXTS[3:4]))[0].vector == together[3].tolist()


@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize("normalize", [True, False])
def test_every_pooling_and_prompt_as_it_saves_them_today(source, include_prompt, normalize):
    modules = [
        Transformer(str(source), max_seq_length=40),
        Pooling(32, Pooling.POOLING_MODES[::-1], include_prompt),
    ]
    options = {"prompts": PROMPTS, "default_prompt_name": "query", "truncate_dim": 180, "device": "cpu"}
    SentenceTransformer(modules=modules + [Normalize()] * normalize, **options).save(
        str(saved := source.with_name("saved"))
    )
    model = exported(saved)
    assert model.profile.max_length == 40
    for name in (None, "document"):
        np.testing.assert_allclose(
            vectors(model, prompt_name=name), expected(saved, prompt_name=name), atol=1e-4
        )
    for ours, theirs in [
        ({"normalize": True}, {"normalize_embeddings": True}),
        ({"normalize": True, "dimensions": 8}, {"normalize_embeddings": True, "truncate_dim": 8}),
        ({"dimensions": 190}, {"normalize_embeddings": normalize, "truncate_dim": 190}),
    ]:
        np.testing.assert_allclose(vectors(model, **ours), expected(saved, **theirs), atol=1e-4)


def test_an_older_checkpoint_s_modes_limit_and_lower_case(source):
    modes = {
        "pooling_mode_mean_tokens": True,
        "pooling_mode_cls_token": True,
        "pooling_mode_max_tokens": False,
    }
    write_json(source / "1_Pooling/config.json", {"word_embedding_dimension": 32, **modes})
    write_json(source / "sentence_bert_config.json", {"max_seq_length": 20, "do_lower_case": True})
    np.testing.assert_allclose(vectors(exported(source)), expected(source), atol=1e-5)


def test_a_request_s_options(built):
    model = open_model(built("bert+embedder"))
    raw, short = vectors(model, normalize=False), vectors(model, dimensions=8)
    np.testing.assert_allclose(
        short, raw[:, :8] / np.linalg.norm(raw[:, :8], axis=1, keepdims=True), atol=1e-6
    )
    cut = [item.truncated for item in answer(model, EmbedRequest(texts=TEXTS, truncate=True))]
    assert cut == [False] * 13 + [True]
    for options, message in [
        ({"dimensions": 33}, "at most 32"),
        ({"dimensions": 0}, "`dimensions`: .* equal to 1"),
        ({"prompt_name": "query"}, "it has none"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            vectors(model, **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("modules.json", [MODULES[0], MODULES[1] | {"type": "mine.Pooling"}], "has the module mine.Pooling"),
        ("modules.json", [*MODULES, MODULES[1]], "has the module Pooling"),
        ("modules.json", MODULES[:1], "nothing where an embedder has its Pooling"),
        ("modules.json", {}, "must hold a JSON array"),
        ("modules.json", [MODULES[0], MODULES[1] | {"path": "../source/1_Pooling"}], "outside the folder"),
        ("1_Pooling/config.json", {"pooling_mode": "attention"}, "attention"),
        ("sentence_bert_config.json", {"transformer_task": "fill-mask"}, "transformer_task"),
        ("sentence_bert_config.json", {"query_length": 32}, "query_length"),
        ("config_sentence_transformers.json", {"default_prompt_name": "query"}, "query"),
    ],
)
def test_settings_that_cannot_be_followed_are_refused(source, name, content, message):
    write_json(source / name, content)
    with pytest.raises(ModelError, match=message):
        read_checkpoint(source)
