"""Files keep all but their prose. Where we can, another library than ours reads the result."""

import gettext
import io
import json
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from babel.messages.pofile import read_po
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from orderguard.errors import InvalidInputError, MalformedFileError
from tests.support.documents import backwards, split, translate
from tests.support.tools import tool

quick = settings(derandomize=True, max_examples=60, deadline=None)

# In each sample, what is «marked» is prose, and the rest must stay.
MARKDOWN = """---
title: «The red door»  # shown
layout: wide page
description: "«Say \\"hello\\"»"
---
# «A heading» {#top}

«Read the *long* [guide»](docs/guide.md "a title") «and» `some code`«, then
ask» <kbd>Ctrl</kbd> «or» <https://example.org/a> ![«a cat»](cat.png) «\\*now\\*».[^note]

    print(the red door)

> [!NOTE]
> «Mind the
> step.»

- [ ] «Buy milk»
  1. «Go» **«home»**

```python
say = "hello there"
```

| «Name» | «Price» |
|:--|--:|
| «red \\| green» | $a + b$ |

<p class="note">«Some HTML.»</p>

:::tip
«Be kind.»
:::

[^note]: «A note.»

[ref]: https://example.org "kept too"
"""
JSON = """{
\t"@@locale": "de", "greeting": "«Hello» {name}«!»",
\t"@greeting": {"description": "for translators"},
\t"menu": {"items": ["«Open»", "«Two\\nlines \\"here\\"»"], "size": 1.50, "icon": "img/open.png"},
\t"chrome": {"message": "«Hello» $USER$", "description": "a note"}
}"""
YAML = """# a comment
en:
  plain: «Open the door»  # another
  single: '«It''s here»'
  double: &shared "«Hello» %{name}"
  again: *shared
  list: [«one», «two»]
  count: 3
  flag: true
  literal: |
    «First line.»

    «Second line.»
  folded: >-  # kept
    «Short text.»

  last: «Bye»
"""
SRT = """1
00:00:01,000 --> 00:00:02,000  X1:5
{\\an8}<i>«I think that we should»</i>

2
00:00:02,100 --> 00:00:04,000
«leave the city
tonight.»

3
00:00:05,000 --> 00:00:06,000
- «Why?»
- «Dogs & cats.»
"""
VTT = """WEBVTT - a film
Kind: captions

STYLE
::cue { color: red }

NOTE leave this
alone

intro
00:01.000 --> 00:02.000 align:start
<v Ana>«Fish» &amp; <b>«chips»</b> «for me»

00:02.000 --> 00:03.000
<v Bob>«and» <00:02.500>«tea.»
"""
SAMPLES = {"markdown": MARKDOWN, "json": JSON, "yaml": YAML, "srt": SRT, "vtt": VTT}


def source(sample):
    return sample.replace("«", "").replace("»", "")


def in_capitals(sample):
    parts = sample.replace("»", "«").split("«")
    parts[1::2] = [part.upper().replace("\\N", "\\n") for part in parts[1::2]]
    return "".join(parts)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("format", SAMPLES)
def test_only_the_prose_changes(format, newline):
    sample = "\ufeff" + SAMPLES[format].replace("\n", newline)
    assert translate(source(sample), str, format) == source(sample)
    assert translate(source(sample), str.upper, format) == in_capitals(sample)


def test_a_link_whose_text_is_its_label_keeps_its_target():
    page = "See [the guide] or [the guide][].\n\n[the guide]: /guide\n"
    assert translate(page, str, "markdown") == page
    assert translate(page, str.upper, "markdown").startswith(
        "SEE [THE GUIDE][the guide] OR [THE GUIDE][the guide]."
    )


@pytest.mark.parametrize("output", ["1. Mai", "# *a* [b](c) <d> `e` snake_case &amp;", "- a | b"])
def test_the_model_adds_no_markdown(output):
    tokens = MarkdownIt().parse(translate("Hello", lambda _: output, "markdown"))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(child.type, child.content) for child in tokens[1].children] == [("text", output)]


def test_a_sentence_is_spread_over_its_cues():
    assert split(source(SRT), "srt").sentences == [
        "I think that we should leave the city tonight.",
        "Why?",
        "Dogs & cats.",
    ]
    assert split(source(VTT), "vtt").sentences == ["Fish & chips for me", "chips", "and tea."]
    cues = translate(source(SRT), lambda _: "Wir sollten die Stadt heute Nacht verlassen.", "srt").split(
        "\n\n"
    )
    assert cues[0].endswith("{\\an8}<i>Wir sollten die Stadt</i>")
    assert cues[1].endswith("000\nheute Nacht\nverlassen.")
    short = translate(source(SRT), lambda _: "Los!", "srt").split("\n\n")
    assert [cue.splitlines()[2] for cue in short] == ["{\\an8}<i>Los!</i>", "Los!", "- Los!"]


def test_a_catalogue_keeps_the_entries_of_an_earlier_translation():
    new = translate(
        '{"a": "One", "b": {"c": "Two"}}', str.upper, "json", existing='{"b": {"c": "Zwei"}, "a": ""}'
    )
    assert new == '{"a": "ONE", "b": {"c": "Zwei"}}'
    assert (
        translate("en:\n a: One\n b: Two", str.upper, "yaml", existing="de:\n b: Zwei")
        == "de:\n a: ONE\n b: Zwei"
    )


@pytest.mark.parametrize(
    ("text", "target", "existing", "expected"),
    [
        ("# c\nen:\n a: One\n", "pt-BR", None, "# c\npt-BR:\n a: ONE\n"),
        ("en-GB:\n a: One\n", "no", None, '"no":\n a: ONE\n'),
        ("en:\n a: One\n", "es", "es-MX:\n a: Uno\n", "es-MX:\n a: Uno\n"),
        ("en:\n a: One\nfr:\n a: Un\n", "es", None, "en:\n a: ONE\nfr:\n a: UN\n"),
        ("id:\n a: One\n", "es", None, "id:\n a: ONE\n"),
        ("en: English\n", "es", None, "en: ENGLISH\n"),
        ("no_hits:\n a: One\n", "es", "b:\nno_hits:\n a: Uno\n", "no_hits:\n a: Uno\n"),
    ],
)
def test_a_rails_catalogue_moves_under_the_targets_key(text, target, existing, expected):
    assert translate(text, str.upper, "yaml", target=target, existing=existing) == expected


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"f_one": "a", "f_other": "b"}'),
        ("json", '{\r\n  "f_one": "a",\r\n  "f_other": "b"\r\n}'),
        ("yaml", "f_one: a\nf_other: |-\n  b\n"),
        ("yaml", "{f_one: a, f_other: b}"),
    ],
)
def test_an_earlier_translations_own_keys_are_kept_or_refused_by_name(format, text):
    earlier = {"f_one": "x", "f_few": "y", "f_many": "z"}
    new = translate(text, str.upper, format, existing=json.dumps(earlier))
    assert (json.loads if format == "json" else yaml.safe_load)(new) == earlier | {"f_other": "B"}
    with pytest.raises(InvalidInputError, match=r"would be lost: old\.title, g_many;"):
        translate(text, str.upper, format, existing='{"old": {"title": "x"}, "g_many": "y"}')


@pytest.mark.parametrize(
    ("format", "text", "sentences"),
    [
        ("html", '<script src="a"/><p>Hello</p><script>b()</script><iframe/>Bye', ["Hello", "Bye"]),
        ("html", '<script src="a"/>b()</script>Bye', ["Bye"]),
        ("markdown", "See ![](a.png){ .wide width=50% } or `b`{target=_blank} now", ["See X1 or X2 now"]),
        ("text", r"Done.\n\nOpen C:\new", ["Done.", "X1 Open X2"]),
        ("text", "No apples|[1,19] Some|:count apples", ["No apples", "Some", "X1 apples"]),
        ("text", "Find P(A|B) first", ["Find P(A|B) first"]),
    ],
)
def test_the_model_reads_the_prose_and_no_syntax(format, text, sentences):
    assert split(text, format).sentences == sentences


PO = """# A header comment
#, fuzzy
msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#. for translators
#: app.py:1
#, python-format
msgctxt "menu"
msgid ""
"Open \\"%s\\" "
"now\\n"
msgstr ""

msgid "Done"
msgstr  "Fertig"

#, python-format
msgid "one file"
msgid_plural "%(n)d files"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Old"
#~ msgstr ""
"""


@pytest.mark.parametrize(
    ("target", "forms"),
    [("de", ["ONE FILE", "%(n)d FILES"]), ("ru", ["%(n)d FILES"] * 3), ("ja", ["%(n)d FILES"])],
)
def test_po_entries_are_filled_for_review_in_the_target_s_plural_forms(target, forms):
    result = translate(PO, str.upper, "po", target=target)
    assert '#: app.py:1\n#, fuzzy, python-format\nmsgctxt "menu"\nmsgid ""\n"Open \\"%s\\" "\n' in result
    assert '\n\nmsgid "Done"\nmsgstr  "Fertig"\n' in result and result.endswith(
        '\n\n#~ msgid "Old"\n#~ msgstr ""\n'
    )
    command = [tool("msgfmt"), "--check", "--use-fuzzy", "--output-file=-", "-"]
    compiled = subprocess.run(command, input=result.encode(), capture_output=True, check=True).stdout
    catalogue = gettext.GNUTranslations(io.BytesIO(compiled))
    assert catalogue.pgettext("menu", 'Open "%s" now\n') == 'OPEN "%s" NOW\n'
    assert [catalogue._catalog["one file", form] for form in range(len(forms))] == forms
    assert catalogue.info()["language"] == target
    assert translate(result, str.lower, "po", target=target) == result


def test_po_as_other_tools_leave_it():
    old = '#, c-format\n#~ msgid "Old"\n#~ msgstr "Alt"\n\n#no space\n'
    assert translate(f'{old}msgid "New"\nmsgstr ""', str.upper, "po").endswith(
        f'{old}#, fuzzy\nmsgid "New"\nmsgstr "NEW"\n'
    )
    finished = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\n\nmsgid "a"\nmsgstr "ä"\n'
    assert "charset=UTF-8" in translate(finished, str, "po")


def test_a_catalogue_in_another_language_is_refused():
    with pytest.raises(InvalidInputError, match="holds translations into fr, and the target is de"):
        translate(PO.replace('"Content', '"Language: fr\\n"\n"Content'), str, "po", target="de")


XLIFF = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><!-- kept -->
<file source-language="en" original="app"{}><body>
  <trans-unit id="a">
    <source>Café &amp; <g id="1">tea</g> for <ph id="2">&lt;b&gt;</ph> now</source>{}
    <note>a note</note>
  </trans-unit>
  <trans-unit id="b"><source>Done</source><target state="final">Fertig</target></trans-unit>
  <trans-unit id="c"><source>{{n, plural, other {{<x id="N"/> days}}}}</source>{}</trans-unit>
  <group translate="no"><trans-unit id="d"><source>Acme</source></trans-unit></group>
</body></file></xliff>"""
REVIEW = '<target state="needs-review-translation" state-qualifier="mt-suggestion">{}</target>'


def test_xliff_1():
    assert translate(
        XLIFF.format("", "", '<target state="new"/>'), str.upper, "xliff", target="de"
    ) == XLIFF.format(
        ' target-language="de"',
        "\n    " + REVIEW.format('CAFÉ &amp; <g id="1">TEA</g> FOR <ph id="2">&lt;b&gt;</ph> NOW'),
        REVIEW.format('{n, plural, other {<x id="N"/> DAYS}}'),
    )


def test_xliff_2():
    unit = "<unit><segment{}><source>{}</source>{}</segment></unit>"
    file = '<xliff version="2.0" srcLang="en"{}><file>' + unit + "</file></xliff>"
    text = 'Go <pc id="1">home</pc>'
    assert translate(file.format("", "", text, ""), str.upper, "xliff", target="de") == file.format(
        ' trgLang="de"', ' state="translated"', text, '<target>GO <pc id="1">HOME</pc></target>'
    )


CUE = "1\n00:00:01,000 --> 00:00:02,000\nHello\n\n"


@pytest.mark.parametrize(
    ("format", "text", "line"),
    [
        ("json", '{\n"a": "b",\n"c" "d"}', 3),
        ("json", "", 1),
        ("yaml", "a: b\nc: d: e\n", 2),
        ("yaml", 'a: b\nc: "open\nd: e\n', 2),
        ("markdown", "---\na: b\ntitle: c: d\n---\n", 3),
        ("po", 'msgid "a"\nmsgstr ""\n\nmsgid "cut off\nmsgstr ""\n', 4),
        ("po", 'msgid "a"\nmsgstr ""\n\nmsgid "b"\n', 4),
        ("po", 'msgid "a"\nmsgstr ""\nmsgstr ""\n', 3),
        ("po", "Just prose.", 1),
        ("xliff", "<xliff>\n<file>\n</xliff>", 3),
        ("xliff", '<!DOCTYPE x [\n<!ENTITY a "b">]><xliff/>', 2),
        ("xliff", "<html/>", 1),
        ("srt", f"{CUE}2\n00:00:03,000 -> 00:00:04,000\nThere\n", 6),
        ("srt", f"{CUE}2\n00:00:xx,000 --> 00:00:04,000\nThere\n", 6),
        ("srt", "\nJust prose.", 2),
        ("vtt", CUE, 1),
        ("vtt", "WEBVTT\n\n00:01.000 --> soon\nHello\n", 3),
        ("vtt", "WEBVTT\n\n00:01.000 -> 00:02.000\nHello\n", 3),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(format, text, line):
    with pytest.raises(MalformedFileError, match=f"^line {line} is not valid"):
        translate(text, str, format)


def strings(*parts):
    return st.lists(st.sampled_from(parts), max_size=12).map("".join)


WORDS = (
    "word",
    " ",
    "It is.",
    "GO ON",
    "é",
    "🎉",
    "{n}",
    "%s",
    "\xad",
    '"',
    "'",
    "&",
    ": ",
    "#",
    "\\",
    "<b>",
    "</b>",
)
texts = strings(*WORDS, "\n", "\t", "- ", "{n, plural, other {# days}}")
outputs = strings(*WORDS, "X1", "\n", "]]>", "-->", "true", "[", ",")
catalogues = st.dictionaries(
    st.text("ab é", max_size=3), st.recursive(texts | st.integers(), st.lists, max_leaves=4), max_size=4
)


def skeleton(data):
    if isinstance(data, dict):
        return {key: skeleton(value) for key, value in data.items()}
    return [*map(skeleton, data)] if isinstance(data, list) else str if isinstance(data, str) else data


@quick
@given(catalogues, st.booleans(), st.sampled_from([None, "'", '"', "|", ">"]), outputs)
def test_json_and_yaml(data, flag, style, output):
    as_json = json.dumps(data, ensure_ascii=flag, indent=2 if style else None)
    as_yaml = yaml.dump(
        data, default_style=style, default_flow_style=flag, allow_unicode=True, width=30, sort_keys=False
    )
    assert translate(as_json, str, "json") == as_json
    assert translate(as_yaml, str, "yaml") == as_yaml
    translated = json.loads(translate(as_json, lambda _: output, "json"))
    assert skeleton(translated) == skeleton(data)
    assert yaml.safe_load(translate(as_yaml, lambda _: output, "yaml")) == translated


MARKS = (
    "\n",
    "\r\n",
    "\n\n",
    "  \n",
    "*",
    "**",
    "_",
    "`",
    "~~",
    "$",
    "[",
    "]",
    "](/a)",
    "![",
    "[a]",
    "[]",
    "[^1]",
)
BLOCKS = (
    "> ",
    "- ",
    "1. ",
    "    ",
    "\t",
    "```",
    "---",
    "|a|\n|-|\n",
    "|",
    "<div>",
    "\n\n[a]: /b\n",
    "&amp;",
    "===",
)


@settings(quick, max_examples=300)
@given(strings(*WORDS, *MARKS, *BLOCKS))
def test_markdown(page):
    page = f"\n{page}"  # Front matter may be malformed, and nothing else can be.
    assert translate(page, str, "markdown") == page
    assert translate(page, backwards, "markdown").count("(/a)") <= page.count("(/a)")


@quick
@given(st.lists(texts.filter(bool), unique=True, min_size=1, max_size=4), outputs)
def test_po_and_xliff(messages, output):
    po = "".join(f'msgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n\n' for text in messages)
    root = ElementTree.Element("xliff")
    for text in messages:
        ElementTree.SubElement(ElementTree.SubElement(root, "trans-unit"), "source").text = text
    xliff = ElementTree.tostring(root, "unicode")
    for model in (str, lambda _: output):
        expected = json.loads(translate(json.dumps(messages), model, "json"))
        catalogue = read_po(io.StringIO(translate(po, model, "po", target="de")), abort_invalid=True)
        assert [(entry.id, entry.string) for entry in catalogue if entry.id] == [
            *zip(messages, expected, strict=True)
        ]
        targets = ElementTree.fromstring(translate(xliff, model, "xliff")).iter("target")
        assert [target.text or "" for target in targets] == expected
    assert [translate(text, str) for text in messages] == messages


lines = strings(*WORDS, "- ", "♪", "<v A>", "{\\an8}", "&amp;").map("{}a".format)


@quick
@given(
    st.lists(st.lists(lines, min_size=1, max_size=3), min_size=1, max_size=4),
    outputs,
    st.sampled_from(["srt", "vtt"]),
)
def test_subtitles(cues, output, format):
    timings = [f"{index}\n00:00:0{index}.000 --> 00:00:0{index}.900" for index in range(len(cues))]
    blocks = ["\n".join([timing, *cue]) for timing, cue in zip(timings, cues, strict=True)]
    file = "WEBVTT\n\n" * (format == "vtt") + "\n\n".join(blocks)
    assert translate(file, str, format) == file
    result = translate(file, lambda _: f"{output}z", format).removeprefix("WEBVTT\n\n")
    assert ["\n".join(block.split("\n")[:2]) for block in result.split("\n\n")] == timings
    assert result.count("-->") == len(cues)
