"""Greedy search's shortlist, in tiny Marian models with a large vocabulary."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.loading import open_model
from orderguard.inference.search import new_search
from orderguard.runtime.built.decoder import BuiltDecoding
from orderguard.runtime.devices import Device
from orderguard_models.export import export
from orderguard_models.export.shortlisting import LEAST_VOCABULARY
from orderguard_models.readers import read_checkpoint
from tests.support import surgery
from tests.support.checkpoints import make_checkpoint, sentences

TEXTS = sentences(40, seed=11)
VOCABULARY = LEAST_VOCABULARY + 5  # Not a whole number of groups.


def exported(folder, strong_directions):
    def edit(model):
        """Random layers drive every hidden state to one point, where any shortlist would do."""
        for layer in model.model.decoder.layers:
            for last in (layer.self_attn.out_proj, layer.encoder_attn.out_proj, layer.fc2):
                last.weight *= 0.3
        model.lm_head.weight[:, strong_directions:] *= 0.1

    sizes = {"vocab_size": VOCABULARY, "decoder_vocab_size": VOCABULARY}
    source = make_checkpoint("marian", folder / "source", edit=edit, tie_word_embeddings=False, **sizes)
    done = export(read_checkpoint(source), folder / "built", precision="int8", device=Device(threads=1))
    return folder / "built", done.reason


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    built, reason = exported(tmp_path_factory.mktemp("shortlist"), strong_directions=10)
    assert "greedy search uses a shortlist" in reason
    return built


@pytest.fixture(scope="module")
def model(folder):
    return open_model(folder, device=Device(threads=1))


def job(model, text, beam_size, most_tokens):
    search = new_search(model.generation, beam_size=beam_size, max_tokens=most_tokens)
    return Job(model.tokenizer.encode(text), search)


def written(model, most_tokens=8, beam_size=1):
    jobs = [job(model, text, beam_size, most_tokens) for text in TEXTS]
    return [each.ids for each in run_jobs(model, jobs)]


def with_rules(model, **rules):
    generation = model.generation.model_copy(update=rules)
    return replace(model, profile=model.profile.model_copy(update={"generation": generation}))


def reference_checks(folder):
    report = run_audit(open_model(folder), AuditOptions(), seed=0, trigger="manual", only=["reference"])
    return {check.component: check.status for check in report.checks}


def test_it_lists_the_best_token_with_the_whole_layer_s_logits(model):
    decoding, rows = model.engine.start(), [model.tokenizer.encode(text) for text in TEXTS]
    decoding.admit(rows * 2)
    marked = [True] * len(rows) + [False] * len(rows)
    logits, (ids, scores) = decoding.shortlist([model.generation.start_id] * len(marked), marked)
    assert (ids == logits.argmax(axis=1)[:, None]).sum(axis=1).tolist() == [1] * len(rows)
    np.testing.assert_allclose(scores, np.take_along_axis(logits, ids, axis=1), atol=0.1 * logits.std())


@pytest.mark.parametrize("threads", [1, 3])
def test_answers_are_the_same_alone_as_among_beams_and_other_greedy_texts(folder, threads):
    model, rng = open_model(folder, device=Device(threads=threads)), random.Random(0)
    jobs = [job(model, text, rng.choice([1, 1, 3]), rng.randint(1, 20)) for text in TEXTS]
    assert run_jobs(model, jobs) == [run_jobs(model, [job])[0] for job in jobs]


def test_only_greedy_search_does_without_whole_logits(model, monkeypatch):
    run, marks = BuiltDecoding.run, []

    def watched(self, tokens, *outputs, shortlisted=()):
        marks.extend(shortlisted)
        return run(self, tokens, *outputs, shortlisted=shortlisted)

    monkeypatch.setattr(BuiltDecoding, "run", watched)
    for beam_size in (1, 2):
        marks.clear()
        written(with_rules(model, forces_end=False), beam_size=beam_size)
        assert set(marks) == {beam_size == 1}


def test_a_banned_token_gives_way_to_the_next_best(model):
    assert len({token for ids in written(model) for token in ids}) > 48
    favourite = written(model)[0][0]
    assert not any(favourite in ids for ids in written(with_rules(model, banned=((favourite,),))))


def test_forced_tokens_and_the_least_length_are_kept(model):
    assert {ids[0] for ids in written(with_rules(model, first_id=9))} == {9}
    early = with_rules(model, end_id=written(model)[0][0])
    assert written(early)[0] == []
    assert min(map(len, written(with_rules(early, min_tokens=3)))) >= 3


@pytest.mark.parametrize("rules", [{"no_repeat_ngram_size": 1}, {"repetition_penalty": 100.0}], ids=str)
def test_rules_that_look_back_are_kept(model, rules):
    def repeats(model):
        return any(len(set(ids)) < len(ids) for ids in written(model, 60))

    assert repeats(model)
    assert not repeats(with_rules(model, **rules))


@pytest.mark.parametrize("place", [0, 1], ids=["wrong tokens", "wrong scores"])
def test_the_audit_sees_a_broken_shortlist(folder, tmp_path, place):
    assert reference_checks(folder) == {"model": "pass", "decoder": "pass"}
    broken = shutil.copytree(folder, tmp_path / "broken")
    with surgery.editing(broken, "decoder") as [graph, _portable]:
        node = next(node for node in graph.node if node.op_type == "ScoreBest")
        surgery.reroute(graph, node, place, lambda op, values: op("Neg", values))
    assert reference_checks(broken) == {"model": "pass", "decoder": "fail"}


def test_one_that_would_miss_is_left_out(tmp_path):
    built, reason = exported(tmp_path, strong_directions=32)
    assert "a shortlist is left out" in reason
    assert reference_checks(built) == {"model": "pass"}
