"""Nothing is lost in translation, and nothing is translated that need not or cannot be, on en-es."""

import csv
import re

import pytest

from orderguard.inference.prompts import Prompt
from tests.support.server import run_command, serve

SPANISH = "El perro mordió al hombre."
FRENCH = "Je ne sais pas ce que le chien a fait."
ENGLISH = "I like tea very much."


@pytest.fixture(scope="module")
def server():
    with serve({"en-es": "en-es"}, audit_interval=0) as client:
        yield client


def ask(server, text, **options):
    return server.post("/v1/translate", json={"text": text} | options).json()["translations"][0]


def spoil(monkeypatch, change):
    """Makes the model write `change` of each of its translations."""
    decode = Prompt.decode
    monkeypatch.setattr(Prompt, "decode", lambda prompt, ids: change(decode(prompt, ids)))


@pytest.mark.parametrize("beam_size", [1, 3])
@pytest.mark.parametrize(
    "parts",
    [
        ("I like plan B.", "The dog bit the man."),
        ("I am very tired,", "my mother is at home,", "and it is late."),
    ],
)
def test_a_sentence_that_comes_out_short_is_translated_in_parts(server, monkeypatch, parts, beam_size):
    spoil(monkeypatch, lambda text: re.split(r"(?<=[.,]) ", text)[0])
    found = ask(server, " ".join(parts), beam_size=beam_size)
    expected = " ".join(ask(server, part, beam_size=beam_size)["text"] for part in parts)
    assert (found["text"], found["finish_reason"]) == (expected, "stop")


def test_one_that_cannot_be_split_is_searched_again(server, monkeypatch):
    usual = ask(server, ENGLISH)["text"]
    spoil(monkeypatch, lambda text: "" if text == usual else text)
    found = ask(server, ENGLISH, max_tokens=30)
    assert found["finish_reason"] == "stop" and "té" in found["text"] and found["text"] != usual


def test_one_with_no_words_keeps_its_source_and_every_protocol_says_so(server, monkeypatch):
    spoil(monkeypatch, lambda text: "X1")
    text = "{{count}} room"
    expected = {"text": text, "finish_reason": "incomplete", "source": "en", "short_sentences": ["… room"]}
    assert ask(server, text) == expected
    libre = {"source": "en", "target": "es"}
    assert server.post("/translate", json={"q": text} | libre).json()["finishReason"] == "incomplete"
    uploaded = server.post("/translate_file", data=libre, files={"file": ("a.txt", text.encode())})
    assert uploaded.json()["finishReason"] == "incomplete"
    assert server.post("/models/en-es", json={"inputs": text}).json()[0]["finish_reason"] == "incomplete"


@pytest.mark.parametrize(
    "options",
    [{"source": "auto", "target": "es"}, {}, {"source": "es", "target": "es-MX"}, {"split": False}],
)
def test_a_text_in_the_target_language_comes_back_as_it_is(server, options):
    found = ask(server, f"{SPANISH}\n\n¡Gracias, {{name}}!", glossary={"perro": "gato"}, **options)
    assert (found["text"], found["source"]) == (f"{SPANISH}\n\n¡Gracias, {{name}}!", "es")


def test_the_other_protocols_give_it_back_too(server):
    reply = server.post("/translate", json={"q": SPANISH, "source": "auto", "target": "es"}).json()
    assert (reply["translatedText"], reply["detectedLanguage"]["language"]) == (SPANISH, "es")
    assert server.post("/models/en-es", json={"inputs": SPANISH}).json() == [{"translation_text": SPANISH}]
    assert ask(server, ENGLISH, source="en", target="en")["text"] == ENGLISH


def test_in_a_text_of_both_languages_only_the_source_s_sentences_are_translated(server):
    tea = ask(server, ENGLISH)["text"]
    assert ask(server, f"{SPANISH} " * 50 + ENGLISH)["text"] == f"{SPANISH} " * 50 + tea
    assert ask(server, f"{ENGLISH} " * 5 + SPANISH)["text"] == f"{tea} " * 5 + SPANISH


def test_a_text_in_a_language_that_no_model_reads_is_refused_or_marked(server):
    reply = server.post("/v1/translate", json={"text": [ENGLISH, FRENCH], "source": "auto"})
    assert (reply.status_code, "text 1 seems to be in French" in reply.json()["detail"]) == (422, True)
    found = ask(server, FRENCH)
    assert (found["text"], found["finish_reason"], found["source"]) == (FRENCH, "incomplete", "fr")
    assert ask(server, FRENCH, source="en")["source"] == "en"


def test_a_script_that_a_byte_level_model_never_saw_comes_back_unchanged(server):
    text = ask(server, "I want to visit 北京 and Москва with my friends next year.")["text"]
    assert "北京" in text and "Москва" in text


def test_a_table_s_rows_say_what_became_of_them_and_a_glossary_s_columns_are_found(tmp_path):
    long = (
        "I am tired. The dog is big. We like tea. She is at home. It is late. They ran. He ate. I know. " * 2
    )
    (tmp_path / "terms.csv").write_text("de,en,es\nTee,tea,mate\n")
    (tmp_path / "in.csv").write_text("\n".join(["text", SPANISH, FRENCH, "tea", long]), encoding="utf-8")
    flags = ["--glossary", "terms.csv", "--no-split", "--column", "text", "--out", "out.csv", "--threads", 1]
    run_command("translate", "en-es", "in.csv", *flags, cwd=tmp_path)
    spanish, french, tea, short = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (spanish["translation"], tea["translation"]) == (SPANISH, "mate")
    assert french["finish_reason"] == short["finish_reason"] == "incomplete"
    result = run_command(
        "translate", "en-es", "--no-split", "--threads", 1, input=f"{SPANISH}\n\n{long}\n\n{FRENCH}"
    )
    assert "line 5: it seems to be in French" in result.stderr
    assert result.stdout.startswith(SPANISH) and "line 3: the translation is incomplete" in result.stderr


def test_a_glossary_that_goes_unused_says_so(tmp_path, caplog):
    (terms := tmp_path / "terms.csv").write_text("fr,es\nthé,mate\n", encoding="utf-8")
    result = run_command("translate", "en-es", "--glossary", terms, "--threads", 1, input=ENGLISH)
    says = "has no terms from en into es: its columns are fr, es"
    assert result.returncode and says in " ".join(result.stderr.split())
    with serve({"en-es": "en-es"}, glossary=terms, audit_interval=0) as client:
        assert "té" in ask(client, ENGLISH)["text"]
    assert says in caplog.text
