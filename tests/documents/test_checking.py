"""A passage whose translation would change more than its prose keeps its source text, with its line."""

import pytest
from hypothesis import example, given, settings
from markdown_it import MarkdownIt

from tests.documents.test_formats import WORDS, quick, strings
from tests.support.documents import backwards, split

BROKEN = "See www.example.org/a now"


def careless(sentence):
    """It runs a word into protected text, and writes what turns a link into an image."""
    return sentence.upper().replace("X1 NOW", "X1jetzt").replace("GO ", "GO!")


@pytest.mark.parametrize(
    ("format", "frame", "line"),
    [
        ("text", "Hello\r\n\r\n{}\r\nBye", 3),
        ("html", "<p>Hello\n<p>\n<p>{}</p>Bye", 3),
        ("html", "<p>Hello\n<p><img alt='{}'>Bye", 2),
        ("markdown", "---\ntitle: Hello\n---\n\n> - {}\n\nBye", 5),
        ("markdown", "Hello\n\n| {} |\n|-|\n| Bye |", 3),
        ("json", '{{"a": "Hello\\n\\n",\n"b": "1\\n{}",\n"c": "Bye"}}', 2),
        ("yaml", "a: Hello\nb: '{{n, plural, other {{{}}}}}'\nc: Bye", 2),
        ("po", 'msgid "Hello"\nmsgstr ""\n\nmsgid "{}"\nmsgstr ""\n\nmsgid "Bye"\nmsgstr ""', 5),
        (
            "xliff",
            "<xliff><segment>\n<source>Hello</source></segment>\n<segment><source>{}</source></segment>"
            "<segment><source>Bye</source></segment></xliff>",
            3,
        ),
        ("vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello!\n\n00:02.000 --> 00:03.000\n{}\n- Bye", 7),
    ],
)
def test_only_that_passage_keeps_its_source(format, frame, line):
    document = split(frame.format(BROKEN), format, attributes=True, target="de")
    result = document.join([*map(careless, document)])
    assert document.untranslated_lines == {line}
    assert BROKEN in result and "jetzt" not in result and "HELLO" in result and "BYE" in result


@pytest.mark.parametrize(
    ("page", "output"),
    [
        ("Go [home](a)", {"Go home": "Geh!home"}),
        ("**Note:** wait", {"Note: wait": "Note:warte"}),
        ("One\ntwo\nthree\nfour. Five.", {"One two three four.": "Eins."}),
    ],
)
def test_markdown_that_would_read_differently(page, output):
    document = split(page, "markdown")
    assert document.join([output.get(sentence, sentence) for sentence in document]) == page
    assert document.untranslated_lines == {1}


@pytest.mark.parametrize(
    ("format", "text", "output"),
    [
        ("text", "May 3 is a day", "3. Mai ist ein Tag"),
        ("text", "%d percent", "X1 %"),
        ("text", "Use --force", "Die X1-Option"),
        ("markdown", "# 1. Start", "1. Anfang"),
        ("markdown", "> a *b\n> c* d", "d b c a"),
        ("html", "Wait <br>\n for \u200bme", "Warte auf mich"),
    ],
)
def test_a_sound_translation_is_kept(format, text, output):
    document = split(text, format)
    assert document.join([output] * len(document.sentences)) != text
    assert not document.untranslated_lines


def elements(page):
    tokens = [each for token in MarkdownIt().parse(page) for each in (token, *(token.children or ()))]
    return sorted(token.type for token in tokens if token.type not in ("text", "softbreak"))


@settings(quick, max_examples=200)
@given(strings(*WORDS[:6], " ", " ", "*", "**", "_", "`", "[", "](/a)", "!", "\n", "\n\n", "- ", "> ", "# "))
@example("word``word`")
def test_another_parser_finds_the_same_elements(page):
    document = split(f"\n{page}", "markdown")
    assert elements(document.join([*map(backwards, document)])) == elements(f"\n{page}")
