"""NLLB, M2M100, mBART and a multilingual Marian, against transformers, from text to text."""

import json
import shutil
from dataclasses import replace
from functools import partial

import pytest
import torch
import transformers
from transformers.models.m2m_100.modeling_m2m_100 import M2M100SinusoidalPositionalEmbedding
from transformers.models.marian.modeling_marian import MarianSinusoidalPositionalEmbedding

import orderguard
from orderguard.audit.probes import choose_probes, parse_probes
from orderguard.errors import AuditFailedError, InvalidInputError, ModelError
from orderguard.inference.batching import run_jobs
from orderguard.inference.columns import answer_columns
from orderguard.inference.loading import open_model
from orderguard.inference.probing import probing_of
from orderguard.inference.translation import TranslateRequest, TranslationTask
from orderguard.runtime.files import Files
from orderguard.runtime.tokenizer import load_tokenizer
from orderguard.settings import ModelOptions
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import MULTILINGUAL, make_checkpoint, sentences, write_json, zero_positions

TEXTS = [f"the {text}" for text in sentences(6, seed=7)]
MOST_TOKENS = 10
UNKNOWN = 1
FRENCH_AND_GERMAN = {
    "nllb": ("fra_Latn", "deu_Latn"),
    "m2m100": ("fr", "de"),
    "mbart50": ("fr_XX", "de_DE"),
    "mbart25": ("fr_XX", "de_DE"),
}


def translate(model, texts, **options):
    request = TranslateRequest(texts=texts, **{"split": False, "max_tokens": MOST_TOKENS} | options)
    plan = TranslationTask().plan(model, request, ModelOptions())
    return plan.answers(run_jobs(model, plan.jobs))


def transformers_inputs(folder, family, texts):
    """Its tokenizer, its batch and its options for `generate`, as each family's model card has them."""
    if family == "marian":
        tokenizer, texts, options = (
            transformers.AutoTokenizer.from_pretrained(folder),
            [f">>de<< {text}" for text in texts],
            {},
        )
    else:
        source, target = FRENCH_AND_GERMAN[family]
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, src_lang=source, tgt_lang=target)
        token = tokenizer.convert_tokens_to_ids(f"__{target}__" if family == "m2m100" else target)
        options = {"decoder_start_token_id" if family == "mbart25" else "forced_bos_token_id": token}
    return tokenizer, tokenizer(texts, padding=True, return_tensors="pt"), options


def generated(folder, family, **settings):
    tokenizer, batch, options = transformers_inputs(folder, family, TEXTS)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    written = model.generate(**batch, **options, **settings, max_new_tokens=MOST_TOKENS)
    assert tokenizer.unk_token_id not in written
    # M2M100's tokenizer spells fairseq's made-up words, which no trained model writes, as <unk>.
    texts = tokenizer.batch_decode(written, skip_special_tokens=True)
    return [text.replace("<unk>", "").strip() for text in texts]


def assert_writes_the_same(model, folder, family):
    source = "en" if family == "marian" else "fr"
    for beams in (1, 4):
        ours = [each.text for each in translate(model, TEXTS, source=source, target="de", beam_size=beams)]
        assert ours == generated(folder, family, num_beams=beams)
    assert len(set(ours)) > 1


@pytest.mark.parametrize("family", [*MULTILINGUAL, "marian"])
def test_a_built_model_writes_what_transformers_writes(checkpoint, built, device, family):
    assert_writes_the_same(open_model(built(family), device=device), checkpoint(family), family)


@pytest.mark.large
@pytest.mark.parametrize("family", MULTILINGUAL)
def test_optimum_s_export_writes_the_same_and_passes_its_audit(specimens, family):
    folder = specimens.foreign(family)
    assert_writes_the_same(open_model(folder), specimens.checkpoint(family), family)
    with orderguard.load(folder, threads=1) as model:
        assert model.report.verdict == "pass"


@pytest.mark.parametrize("family", MULTILINGUAL)
def test_a_checkpoint_s_own_tokenizer_files_give_transformers_ids(checkpoint, tmp_path, family):
    """As in a foreign folder. NLLB's published tokenizer.json ends each text with </s> and <unk>."""

    theirs = transformers.AutoTokenizer.from_pretrained(checkpoint(family))
    theirs.save_pretrained(tmp_path)
    if (path := tmp_path / "tokenizer.json").exists():
        write_json(path, json.loads(path.read_text()) | {"post_processor": None})
    ours = load_tokenizer(Files(tmp_path))
    for text in [*TEXTS, "", "Où est  le café?"]:
        assert ours.encode(text).ids == theirs(text).input_ids
        assert ours.encode(text, limit=5).ids == theirs(text, truncation=True, max_length=5).input_ids


@pytest.mark.parametrize("family", ["nllb", "mbart25"])
def test_probes_are_scored_in_their_own_direction(checkpoint, built, family):
    model = open_model(built(family))
    rows = b"""text_a,target_a,text_b,target_b
    Le chien mord le chat,Der Hund sieht den Kater,Le chat mord le chien,Der Kater sieht den Hund"""
    ((side, _),) = (pair.sides for pair in choose_probes(model.profile, parse_probes(rows, "rows")).pairs)
    tokenizer, batch, _ = transformers_inputs(checkpoint(family), family, [side.text])
    labels = tokenizer(text_target=side.expected, return_tensors="pt").input_ids
    source = transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint(family))
    scores = source(**batch, labels=labels).logits[0].log_softmax(-1).gather(1, labels.T)[:, 0]
    expected = (scores[:-1] if family == "mbart25" else scores[1:]).sum().item()
    found = probing_of(model.profile).score_probes(model, [(side.prefix + side.text, side.expected)])
    assert found.item() == pytest.approx(expected, abs=1e-2)


def test_a_multilingual_model_passes_its_audit_with_built_in_probes(built):
    with orderguard.load(built("nllb", "int8"), threads=1) as model:
        assert (model.report.verdict, model.report.probes.slices[0].pairs) == ("pass", 72)
        with pytest.raises(InvalidInputError, match=r"between 202 languages.*set `source` and `target`"):
            model.translate("the dog")


@pytest.mark.parametrize("family", ["nllb", "m2m100", "mbart50", "marian"])
def test_a_blinded_twin_is_blocked(tmp_path, monkeypatch, family):
    # Sinusoids are computed as a checkpoint loads, so no change to its weights can remove them.
    no_positions = staticmethod(lambda rows, width, pad: torch.zeros(rows, width))
    monkeypatch.setattr(M2M100SinusoidalPositionalEmbedding, "get_embedding", no_positions)
    monkeypatch.setattr(
        MarianSinusoidalPositionalEmbedding, "create_weight", lambda table: torch.zeros(table.weight.shape)
    )
    edit = zero_positions if family == "mbart50" else None
    source = make_checkpoint(family, tmp_path / "source", edit=edit, max_position_embeddings=24)
    export(read_checkpoint(source), tmp_path / "built", precision="fp32")
    with pytest.raises(AuditFailedError, match="order-blind"):
        orderguard.load(tmp_path / "built", threads=1)


def test_a_tuned_model_s_target_is_the_default(built):
    model = open_model(built("mbart50"))
    german = next(token.id for token in model.profile.languages if token.code == "de")
    rules = model.generation.model_copy(update={"first_id": german})
    tuned = replace(model, profile=model.profile.model_copy(update={"generation": rules}))
    assert translate(tuned, TEXTS, source="fr") == translate(model, TEXTS, source="fr", target="de")


def test_alternatives_are_the_beam_s_other_hypotheses(checkpoint, built):
    theirs = generated(checkpoint("mbart50"), "mbart50", num_beams=4, num_return_sequences=4)
    ours = translate(open_model(built("mbart50")), TEXTS, source="fr", target="de", alternatives=3)
    for index, each in enumerate(ours):
        assert [each.text, *each.alternatives] == list(dict.fromkeys(theirs[4 * index : 4 * index + 4]))
    assert any(each.alternatives for each in ours)


def test_each_text_is_read_in_its_own_detected_language(built):
    model = open_model(built("nllb"))
    texts = {
        "de": "Der Hund hat den Mann gebissen.",
        "ru": "Собака укусила этого человека.",
        "zh-Hans": "这只狗咬了那个男人。",
        "zh-Hant": "這隻狗咬了那個男人。",
        "nb": "Jeg vet ikke hva hunden gjorde med mannen.",
    }
    found = translate(model, list(texts.values()), source="auto", target="en")
    for (language, text), translation in zip(texts.items(), found, strict=True):
        assert [replace(translation, confidence=None)] == translate(
            model, [text], source=language, target="en"
        )
        assert translation.source == language
    page = f'<div class="the main content of the page" title="read this first"><p>{texts["de"]}</p></div>'
    assert translate(model, [page], target="en", format="html")[0].source == "de"
    for source, count in [(None, 1), ("de", 0)]:
        columns = answer_columns("translate", {"source": source, "target": "en"}, model.profile)
        assert [column.name for column in columns].count("detected_language") == count


@pytest.mark.parametrize("family", ["marian", "m2m100"])
@pytest.mark.parametrize("split", [True, False])
def test_curly_quotes_and_dashes_are_read_as_plain_ones(built, family, split):
    model, texts = open_model(built(family)), ["the “good” dog – Zoe’s", 'the "good" dog - Zoe\'s']
    request = TranslateRequest(texts=texts, source="en", target="de", split=split)
    curly, plain = (job.encoding for job in TranslationTask().plan(model, request, ModelOptions()).jobs)
    assert curly == plain and model.tokenizer.unknown_ids.isdisjoint(plain.ids)


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"do_sample": True}, "do_sample"),
        ({"num_beam_groups": 2}, "num_beam_groups"),
        ({"encoder_no_repeat_ngram_size": 3}, "encoder_no_repeat_ngram_size"),
        ({"sequence_bias": [[[5], 2.0]]}, "sequence_bias"),
        ({"eos_token_id": [0, 5]}, "more than one eos_token_id"),
        ({"forced_eos_token_id": 5}, "forced_eos_token_id"),
    ],
)
def test_a_setting_that_search_would_not_follow_is_refused_by_name(checkpoint, tmp_path, setting, named):
    path = shutil.copytree(checkpoint("marian"), tmp_path / "source") / "generation_config.json"
    neutral = {"do_sample": False, "num_beam_groups": 1, "guidance_scale": 1.0, "temperature": 0.5}
    write_json(path, json.loads(path.read_text()) | neutral | setting)
    with pytest.raises(ModelError, match=f"generation_config.json sets [a ]*{named}[a-z_ ]*, which"):
        read_checkpoint(path.parent)


def test_a_sentence_that_would_hold_the_unknown_token_is_written_without_it(tmp_path):
    def edit(model):
        model.final_logits_bias[0, UNKNOWN] = 2.5
        model.generation_config.renormalize_logits = False

    folder = make_checkpoint("marian", tmp_path / "source", edit=edit, max_position_embeddings=64)
    export(read_checkpoint(folder), tmp_path / "built", precision="fp32")
    tokenizer, batch, _ = transformers_inputs(folder, "marian", TEXTS)
    generate = partial(
        transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).generate,
        **batch,
        max_new_tokens=MOST_TOKENS,
    )
    greedy, detours = generate(), generate(num_beams=4, suppress_tokens=[UNKNOWN])
    assert {UNKNOWN in ids for ids in greedy} == {True, False}
    expected = [other if UNKNOWN in ids else ids for ids, other in zip(greedy, detours, strict=True)]
    ours = translate(open_model(tmp_path / "built"), TEXTS, target="de")
    assert [each.text for each in ours] == tokenizer.batch_decode(expected, skip_special_tokens=True)
