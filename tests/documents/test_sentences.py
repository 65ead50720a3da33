"""Sentences end where a reader sees them end, whatever stands in for protected text."""

import random
import re

import pytest

from orderguard.documents.glossary import Glossary
from tests.support.documents import split, translate

FIELDS = [
    *(
        "{host}",
        "{0}",
        "{}",
        "{n, number}",
        "${path}",
        "%s",
        "%d",
        "%(name)s",
        "%1$s",
        "%1",
        "$NAME",
        "%PATH%",
    ),
    *(
        "$t(key)",
        ":name",
        "{{name}}",
        "{{ user.name }}",
        "[[ name ]]",
        "{% name %}",
        "<%= name %>",
        "--force",
    ),
    *("https://example.com/a", "www.example.org", "ann@example.com", "example.com", "`git push`", "____"),
    *("Acme", "Łódź", "北京", "©", "🎉", "{a}{b}", "{major}.{minor}", "{n}%"),
]
ENDINGS = {
    "text": [*FIELDS, "<0>{name}</0>", "<img/>", "{n, plural, other {#}}"],
    "html": [
        *FIELDS[:18],
        "<code>ls</code>",
        '<img src="a.png">',
        '<a href="/">example.com</a>',
        "<kbd>Q</kbd>",
    ],
    "markdown": [
        "`ls`",
        "<https://example.com>",
        "[`ls`](/ls)",
        "![](a.png)",
        "**{name}**",
        "$x$",
        "Acme",
        "北京",
    ],
}
OPENINGS = ["Send it to", "We could not reach", "They have saved it as", "Ask about"]


def first_sentence_only(text):
    """A model that drops all but the first sentence that it is given, and marks the words that it keeps."""
    return re.split(r"(?<=[.!?]) ", text)[0].replace("word", "Wort")


@pytest.mark.parametrize("language", ["en", "de", "ru"])
@pytest.mark.parametrize("format", ENDINGS)
def test_each_sentence_that_ends_in_protected_text_keeps_its_own_translation(format, language):
    rng, endings = random.Random(0), ENDINGS[format] * 4
    rng.shuffle(endings)
    options = {"language": language, "glossaries": [Glossary({"Acme": ""})], "knows": str.isascii}
    while endings:
        sentences = [
            f"{rng.choice([*OPENINGS, '{user} wrote'])} word{letter} {endings.pop()}{rng.choice('..!?')}"
            for letter in "abcde"[: min(len(endings), rng.randint(2, 5))]
        ]
        text = " ".join(sentences)
        assert translate(text, first_sentence_only, format, **options) == text.replace("word", "Wort")


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Could not connect to {host}. Check the cable.", ["Could not connect to X1.", "Check the cable."]),
        ("Ask Mr. {name} for version {a}.{b} today.", ["Ask Mr. X1 for version X2.X3 today."]),
        ("It failed.%s Try again.", ["It failed.", "X1 Try again."]),
        ("It failed.{% else %}It worked.", ["It failed.", "It worked."]),
        ("Well done! 🎉 See you soon.", ["Well done!", "See you soon."]),
        ("She said 你好。 Then she left.", ["She said X1", "Then she left."]),
    ],
)
def test_where_sentences_end(text, sentences):
    assert split(text, knows=str.isascii).sentences == sentences


@pytest.mark.parametrize(("format", "key"), [("html", "<b>Y</b>"), ("markdown", "**Y**"), ("text", "[Y](a)")])
def test_a_letter_in_an_element_is_no_initial(format, key):
    assert split(f"Press {key}. Check the cable.", format).sentences == ["Press Y.", "Y", "Check the cable."]
