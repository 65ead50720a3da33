"""Callers' language tags against models' codes, and detection across the models of a server."""

import json
import shutil

import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from orderguard.audit.probes import choose_probes
from orderguard.inference.languages import language_pairs, matching_directions
from orderguard.inference.translation import TranslationTask
from orderguard.runtime.config import Config
from orderguard.runtime.files import Files
from orderguard.runtime.language_tokens import M2M100_CODES
from orderguard.runtime.profile import Direction, LanguageToken, Profile
from orderguard.runtime.tokenizer import load_tokenizer
from tests.support.server import run_command, serve


def multilingual(codes):
    languages = [LanguageToken(code=code, id=index) for index, code in enumerate(codes)]
    return Profile(task="translation", max_length=9, pad_id=0, languages=languages)


NLLB = multilingual(FAIRSEQ_LANGUAGE_CODES)


def marian(source, *targets):
    directions = [Direction(source=source, target=target, prefix=f">>{target}<< ") for target in targets]
    return Profile(task="translation", max_length=9, pad_id=0, directions=directions)


def chosen(profile, source, target):
    return [direction.target for direction in matching_directions(profile, source, target)]


@pytest.mark.parametrize(
    ("expected", "asked"),
    [
        ("zho_Hans", "zh zh-Hans zh_CN ZH Chinese cmn zh-SG"),
        ("zho_Hant", "zh-Hant zh-TW zh_HK zt zho_Hant"),
        ("por_Latn", "pt pt-BR pt_BR pt_br pt_BR.UTF-8 pob pt_XX"),
        ("nob_Latn", "no nb nb-NO nor"),
        ("arb_Arab", "ar ara ar-EG ar_AR"),
        ("pes_Arab", "fa fa-IR"),
        ("kor_Hang", "ko ko-KR"),
        ("tgl_Latn", "tl fil"),
        ("heb_Hebr", "he iw"),
        ("pbt_Arab", "ps"),
        ("twi_Latn", "tw"),
        ("srp_Cyrl", "sr sr-RS"),
        (None, "sr-Latn sr@latin hi-Latn pa-Arab pa-PK kk-Latn tlh mul auto -"),
    ],
)
def test_a_caller_s_tag_finds_nllb_s_code(expected, asked):
    for tag in asked.split():
        assert chosen(NLLB, "en", tag) == [expected] * bool(expected), tag


@pytest.mark.parametrize(
    ("expected", "asked"),
    [
        ("zh", "zh zh-CN zh-Hans cmn"),
        ("tl", "tl fil fil-PH"),
        ("no", "no nb"),
        ("ko", "ko-KR kor_Hang"),
        ("pt", "pt-BR"),
        (None, "zh-TW zh-Hant zh_HK zt tw yue nn sr-Latn uz-Cyrl az-Arab"),
    ],
)
def test_a_code_with_no_script_is_written_only_in_its_usual_one(expected, asked):
    profile = multilingual(M2M100_CODES["m2m100"].split())
    for tag in asked.split():
        assert chosen(profile, "en", tag) == [expected] * bool(expected), tag
    assert (chosen(profile, "zh-TW", "en"), chosen(marian("en", "zh"), "en", "zh-TW")) == (["en"], [])


def test_twi_is_not_akan():
    assert {"tw", "ak"} <= language_pairs([NLLB])["en"]
    assert chosen(marian("en", "aka"), "en", "tw") == []


@pytest.mark.parametrize(
    ("folder", "config", "pairs"),
    [
        ("mbart-large-50-many-to-many-mmt", {}, "en-de de-en de-fr"),
        ("models--facebook--mbart-large-50-one-to-many-mmt/snapshots/1", {}, "en-de"),
        ("copy", {"_name_or_path": "/models/mbart-50-large-one-to-many/"}, "en-de"),
        ("mbart-large-50-many-to-one-mmt", {}, "de-en"),
        ("tuned", {"forced_bos_token_id": "fr_XX"}, "de-fr"),
    ],
)
def test_a_multilingual_model_refuses_directions_that_it_lacks(
    checkpoint, built, tmp_path, folder, config, pairs
):
    folder = shutil.copytree(checkpoint("mbart50"), tmp_path / folder)
    tokenizer = load_tokenizer(Files(built("mbart50")))
    config = {key: tokenizer.vocabulary().get(value, value) for key, value in config.items()}
    for path in folder.glob("*config.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | config))
    profile = TranslationTask().read_profile(Config(Files(folder)), tokenizer)
    for source, target in [("en", "de"), ("de", "en"), ("de", "fr")]:
        expected = f"{source}-{target}" in pairs
        assert (
            bool(chosen(profile, source, target)) == expected == (target in language_pairs([profile])[source])
        )


def test_every_listed_tag_and_every_own_code_is_accepted():
    listed = language_pairs([NLLB])
    assert {"de", "zh-Hans", "zh-Hant", "pt", "tl", "ko", "ace-Arab"} <= listed["en"]
    assert len({code for tag in listed for code in chosen(NLLB, tag, tag)}) == len(listed) >= 200
    assert all(chosen(NLLB, code, code) == [code] for code in FAIRSEQ_LANGUAGE_CODES)


def test_opus_mt_s_codes_and_groups():
    profile = marian("eng", "por", "pob", "cmn", "cmn_Hans", "cmn_Hant")
    asked = {"pt": "por", "pt-PT": "por", "pt-BR": "pob", "pt_BR": "pob", "zh": "cmn_Hans"}
    assert {tag: chosen(profile, "en", tag)[0] for tag in asked} == asked
    assert language_pairs([profile])["en"] == {"pt", "pt-BR", "zh", "zh-Hans", "zh-Hant"}
    for group, member, stranger in [("gmq", "no", "de"), ("ROMANCE", "pt-BR", "de"), ("da+sv", "sv", "de")]:
        assert (chosen(marian(group, "eng"), member, "en"), chosen(marian(group, "eng"), stranger, "en")) == (
            ["eng"],
            [],
        )
        assert group not in language_pairs([marian(group, "eng")])
    assert chosen(marian("mul", "eng"), "sw", "en") == chosen(marian("nic", "eng"), "sw", "en") == ["eng"]


@pytest.mark.parametrize(
    ("source", "target"), [("deu", "eng"), ("ROMANCE", "en"), ("fr", "de"), ("mul", "es")]
)
def test_there_are_probes_between_any_two_of_their_languages(source, target):
    pairs = choose_probes(marian(source, target)).pairs
    assert 30 < len(pairs) <= 72
    assert all(chosen(marian(source, target), pair.source_language, pair.target_language) for pair in pairs)


def test_each_text_goes_to_the_model_of_its_language(built, tmp_path):
    def translator(source):
        folder = shutil.copytree(built("own-learned"), tmp_path / source)
        manifest = json.loads((folder / "orderguard.json").read_text())
        manifest["profile"]["directions"] = [{"source": source, "target": "it"}]
        (folder / "orderguard.json").write_text(json.dumps(manifest))
        return folder

    texts = [
        "Jag vet inte vad hunden gjorde.",
        "Der Hund hat den Mann gebissen.",
        "Jeg ved ikke, hvad det er.",
    ]
    with serve({"german": translator("deu"), "nordic": translator("gmq")}, audit_interval=0) as client:

        def ask(text, **options):
            return client.post(
                "/v1/translate", json={"text": text, "target": "it", "max_tokens": 4} | options
            ).json()

        reply = ask(texts, source="auto")
        assert (reply["model"], [each["source"] for each in reply["translations"]]) == (
            "nordic,german",
            ["sv", "de", "da"],
        )
        assert reply["translations"][1]["text"] == ask(texts[1], source="de")["translations"][0]["text"]
        assert "text 2 has" in str(ask([*texts[:2], texts[1] * 20], split=False))
        libre = client.post("/translate", json={"q": texts[:2], "source": "auto", "target": "it"}).json()
        assert [(each["language"], each["confidence"] > 50) for each in libre["detectedLanguage"]] == [
            ("sv", True),
            ("de", True),
        ]


def test_the_command_gives_alternatives_of_each_line():
    result = run_command("translate", "en-es", "--alternatives", 2, "--threads", 1, input="I like tea.\n")
    record = json.loads(result.stdout)
    assert (record["source"], len({record["translation"], *record["alternatives"]})) == ("en", 3)
