"""A translator that changes nothing gives each format back byte for byte."""

import json
import re
from xml.sax.saxutils import escape

from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.errors import InvalidInputError
from tests.documents.test_formats import BLOCKS, MARKS, WORDS, quick, strings
from tests.support.documents import backwards, split, translate

newlines = st.sampled_from(["\n", "\r\n"])
messages = strings(*WORDS, "&a", "_Ok", "**", "*", "::", "[a](b)", "`", "{n, plural, one {#} other {# days}}")
SITES = (
    *("{{< a >}}", "{{< highlight >}}", "{{< /highlight >}}", "{% if a %}", "{{", "}}", "{ .a }", "{#b}"),
    *('\n!!! note "', '\n=== "', "\n:::tip ", "\n*[A]: ", "\n:   ", "\n> [!x]", "](#word)", "\n# ", "][a]"),
)
TAGS = ("<p>", "<a title='a b'>", "</a>", "<0>", "</0>", "<br>", "<script>", "</script>", "<title/>", "<!--")


@quick
@given(messages, st.sampled_from(["\n", "\r\n", "\r", "\t"]))
def test_text(message, space):
    text = f"{message}{space}{message}"
    assert translate(text, str, target="de") == text


@settings(quick, max_examples=200)
@given(strings(*WORDS, *TAGS, "-->", "<?php ", "?>", "{% a <b %}", "<noscript>", "\r\n", "<", ">", "\0"))
def test_html(page):
    try:
        assert translate(page, str, "html", attributes=True) == page
    except InvalidInputError as error:
        assert "ends inside the tag" in str(error)


@settings(quick, max_examples=200)
@given(strings(*WORDS, *MARKS, *BLOCKS, *SITES, *SITES))
def test_markdown_for_sites(page):
    page = f"\n{page}"  # Front matter may be malformed.
    assert translate(page, str, "markdown") == page
    document = split(page, "markdown")
    assert document.join([*map(backwards, document)]).count("{{< a >}}") == page.count("{{< a >}}")


@quick
@given(messages, messages, newlines)
def test_json_and_yaml(one, other, newline):
    text = json.dumps({"a_one": one, "a_other": other}, indent=1, ensure_ascii=False).replace("\n", newline)
    assert translate(text, str, "json", target="de") == translate(text, str, "yaml", target="de") == text


HEADER = r"""msgid ""
msgstr "Language: de\n"
"Content-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=(n != 1);\n"
"""


@quick
@given(
    st.lists(st.tuples(messages.filter(bool), st.sampled_from(["", "#: a.c:1\n"]), st.booleans())), newlines
)
def test_po_gains_only_its_empty_entries(entries, newline):
    empty = filled = HEADER
    for message, comment, is_finished in entries:
        string = json.dumps(message, ensure_ascii=False)
        finished = f"\n{comment}msgid  {string}\nmsgstr {string}\n"
        empty += finished if is_finished else f'\n{comment}msgid  {string}\nmsgstr ""\n'
        filled += finished if is_finished else finished.replace("msgid ", "#, fuzzy\nmsgid ")
    empty, filled = empty.replace("\n", newline), filled.replace("\n", newline)
    assert translate(empty, str, "po", target="de") == translate(filled, str, "po", target="de") == filled


@quick
@given(st.lists(messages.filter(bool)), newlines)
def test_xliff_gains_only_its_targets(sources, newline):
    units = (f"<trans-unit>\n <source>{escape(each)}<x id='1'/></source></trans-unit>" for each in sources)
    text = f"<xliff version='1.2'><!-- a -->{''.join(units)}</xliff>".replace("\n", newline)
    result = translate(text, str, "xliff")
    assert re.sub(r"(<source>(.*?)</source>)\s*<target [^>]*>\2</target>", r"\1", result) == text
    assert result.count("<target") == len(sources) and translate(result, str, "xliff") == result


lines = strings("we", " ", "bake.", "<i>", "</i>", "- ", "<00:00:01.000><c> go</c>", "7")


@quick
@given(st.lists(st.lists(lines | st.just("we bake"), max_size=3)), st.sampled_from(["srt", "vtt"]), newlines)
def test_subtitles(cues, format, newline):
    blocks = ("\n".join(["1", "00:00:01.000 --> 00:00:02.000", *cue]) for cue in [*cues, []])
    text = ("WEBVTT\n\n" * (format == "vtt") + "\n\n".join(blocks)).replace("\n", newline)
    assert translate(text, str, format) == text
    assert translate(text, backwards, format).count("-->") == text.count("-->")
