"""Documents through a trained model. tests/documents covers the splitting itself."""

import httpx
import pytest
from libretranslate_aio import LibreTranslate
from libretranslate_aio.exceptions import ForbiddenError
from selectolax.lexbor import LexborHTMLParser

from benchmarks.documents import read_sentences
from orderguard.api.adapters import libretranslate_files
from tests.support.fleet import KEY
from tests.support.server import serve


def test_an_article_has_every_sentence_and_paragraph_in_place(translated):
    def article(sentences):
        return "\r\n\r\n  ".join("  ".join(sentences[start : start + 5]) for start in range(0, 200, 5)) + "\n"

    sentences = read_sentences(None)
    assert translated(article(sentences)) == [article(translated(sentences))]


def test_a_link_follows_its_words_and_the_sentence_is_translated_whole(translated):
    (page,) = translated('<p>I have a <a href="/x?a=1&amp;b">red</a> car.</p>', format="html")
    tree = LexborHTMLParser(page)
    assert [tree.body.text()] == translated("I have a red car.")
    assert tree.css_first("a").text().startswith("roj") and tree.css_first("a").attributes == {
        "href": "/x?a=1&b"
    }


def test_what_must_not_change_comes_back_once(translated):
    kept = ["{name}", "https://example.org/a?b=1", "ana@example.org", "%s", "`ls`", "🎉"]
    (text,) = translated(
        "Hello {}. Open {} or write to {}. I have {} books from {}. Well done {}".format(*kept)
    )
    assert [text.count(each) for each in kept] == [1] * len(kept)


def test_words_outside_a_vocabulary_survive(translated):
    """This model's vocabulary is ASCII and a few German letters, and it never copies anything."""
    (text,) = translated("Greet Zoë in 北京 from the bank.", target="de", max_tokens=3)
    assert "Zoë" in text and "北京" in text and "bank" not in text


def test_options_reach_the_model(translated):
    assert "Zorblat" in translated("I have a car.", glossary={"car": "Zorblat"})[0]
    (tea,) = translated("I like tea.")
    assert translated("# I like tea.\n\n    code\n", format="markdown") == [f"# {tea}\n\n    code\n"]
    assert translated('<html><img alt="I like tea.">', format="html", attributes=True) == [
        f'<html lang="es"><img alt="{tea}">'
    ]
    assert translated(f"&#{'9' * 5000};", format="html") == [f"&#{'9' * 5000};"]


def test_a_model_s_glossary_applies_unless_the_request_has_the_term(fleet):
    terms = {"car": "Zorblat", "dog": "Wuff"}
    with serve({"en-es": fleet["en-es"]}, audit_interval=0, glossary=terms) as server:
        reply = server.post("/v1/translate", json={"text": "car, dog", "glossary": {"dog": "Bello"}})
    assert reply.json()["translations"][0]["text"] == "Zorblat, Bello"


def test_libretranslate_s_client_translates_a_file(locked, translated, tmp_path):
    cue = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{}\r\n"
    (file := tmp_path / "café 1.SRT").write_bytes(cue.format("I like tea.").encode("utf-16"))
    with LibreTranslate(str(locked.base_url), api_key=KEY) as client:
        url = client.translate_file(file, "auto", "es").translated_file_url
    reply = httpx.get(url, trust_env=False)
    assert reply.content.decode() == cue.format(*translated("I like tea."))
    assert reply.headers["content-disposition"] == "attachment; filename*=UTF-8''caf%C3%A9_1_es.SRT"
    assert httpx.get(url.replace("/download_file/", "/download_file/x"), trust_env=False).status_code == 404
    with LibreTranslate(str(locked.base_url)) as stranger, pytest.raises(ForbiddenError):
        stranger.translate_file(file, "en", "es")


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"file": ("a.json", b'{\n"a": }')}, "a.json: line 2 is not valid JSON"),
        ({"file": ("a.docx", b"PK")}, ".docx files are not translated"),
        ({"file": ("a.txt", b"\0\1\2" * 9)}, "a.txt: it holds NUL"),
        (None, "with the file as `file`"),
    ],
)
def test_a_file_that_cannot_be_translated(server, files, says):
    reply = server.post("/translate_file", data={"source": "en", "target": "es"}, files=files)
    assert reply.status_code == 400 and says in reply.json()["error"]


def test_the_oldest_file_makes_room(monkeypatch):
    monkeypatch.setattr(libretranslate_files, "ENTRY_BYTES", 25 * 2**20)  # Two fit in 16 bodies of 4 MiB.
    with serve({"en-es": "en-es"}, audit_interval=0) as server:
        form = {"data": {"source": "en", "target": "es"}, "files": {"file": ("a.txt", b"Hello.")}}
        addresses = [server.post("/translate_file", **form).json()["translatedFileUrl"] for _ in range(3)]
        assert [server.get(address).status_code for address in addresses] == [404, 200, 200]
