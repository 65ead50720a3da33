"""Built translators and our searches, against transformers' `generate`."""

import shutil

import numpy as np
import pytest
import torch
import transformers

from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.loading import open_model
from orderguard.inference.replay import distances
from orderguard.inference.search import new_search
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import TRANSLATORS, make_checkpoint, sentences

TEXTS = sentences(12, seed=5)
MOST_TOKENS = 14


def generated(folder, beam_size):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    batch, end = tokenizer(TEXTS, padding=True, return_tensors="pt"), model.config.eos_token_id
    outputs = model.generate(**batch, num_beams=beam_size, max_new_tokens=MOST_TOKENS)[:, 1:].tolist()
    return [ids[: ids.index(end)] if end in ids else ids for ids in outputs]


def written(model, beam_size):
    return run_jobs(
        model,
        [
            Job(
                model.tokenizer.encode(text),
                new_search(model.generation, beam_size=beam_size, max_tokens=MOST_TOKENS),
            )
            for text in TEXTS
        ],
    )


@pytest.mark.parametrize("family", TRANSLATORS)
def test_greedy_and_beam_search_write_the_source_s_tokens(checkpoint, built, device, family):
    model = open_model(built(family), device=device)
    for beam_size in (1, 4):
        assert [each.ids for each in written(model, beam_size)] == generated(checkpoint(family), beam_size)


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"length_penalty": 2.0, "early_stopping": "never"},
        {"length_penalty": 0.5, "early_stopping": True, "min_length": 4},
        {"no_repeat_ngram_size": 2, "repetition_penalty": 1.3},
    ],
    ids=str,
)
def test_a_checkpoint_s_generation_rules_are_kept(tmp_path, rules):
    def edit(model):
        """Makes the end token likely enough that texts stop at many lengths."""
        model.final_logits_bias[0, model.config.eos_token_id] = 2.5
        model.generation_config.update(**rules, num_beams=3)

    source = make_checkpoint("marian", tmp_path / "source", edit=edit, init_std=0.25)
    export(read_checkpoint(source), tmp_path / "built", precision="fp32")
    model, lengths = open_model(tmp_path / "built"), set()
    assert model.generation.beam_size == 3
    for beam_size in (1, 3):
        ours = [each.ids for each in written(model, beam_size)]
        assert ours == generated(source, beam_size)
        lengths |= set(map(len, ours))
    assert len(lengths) > 2


@pytest.mark.parametrize("family", TRANSLATORS)
def test_int8_stays_near_the_source(built, family):
    model = open_model(built(family, "int8"))
    assert 0 < np.mean(distances(model, model.reference.answers)) < 0.08


def test_a_huge_channel_before_the_output_does_not_spoil_int8(tmp_path):
    """As in t5-small, where one scale for a whole token left the other channels a few levels."""

    def edit(model):
        model.decoder.final_layer_norm.weight[3] *= 300
        model.shared.weight[:, 3] /= 300

    source = make_checkpoint("t5", tmp_path / "source", edit=edit)
    assert export(read_checkpoint(source), tmp_path / "built").precision == "int8"


def test_marian_as_opus_mt_ships_it(checkpoint, built, tmp_path):
    source = shutil.copytree(checkpoint("marian"), tmp_path / "source")
    weights = transformers.AutoModelForSeq2SeqLM.from_pretrained(source).state_dict()
    (source / "model.safetensors").unlink()
    torch.save(weights, source / "pytorch_model.bin")
    export(read_checkpoint(source), tmp_path / "built", precision="fp32")
    model = open_model(tmp_path / "built")
    assert {each.target: each.prefix for each in model.profile.directions} == {
        "de": ">>de<< ",
        "fr": ">>fr<< ",
    }
    assert model.generation.banned == ((model.profile.pad_id,),)
    assert written(model, 2) == written(open_model(built("marian")), 2)
