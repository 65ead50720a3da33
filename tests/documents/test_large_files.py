"""Large files are read a part at a time, with the same result as if they were read whole."""

import gc
import weakref
from itertools import islice

import pytest
from hypothesis import given, settings

from benchmarks.documents import FILES
from orderguard.documents.formats import markdown_events, messages, xliff
from orderguard.documents.passages import Nested
from orderguard.errors import InvalidInputError, MalformedFileError
from tests.documents.test_formats import (
    BLOCKS,
    MARKDOWN,
    MARKS,
    WORDS,
    XLIFF,
    quick,
    source,
    strings,
)
from tests.support.documents import split, translate


def file(format, count, text):
    start, entry, end = FILES[format]
    return start + "".join(entry(index, text) for index in range(count)) + end


@pytest.mark.parametrize("marks", range(40, 80, 4))
def test_markdown_finds_links_and_footnotes_in_other_sections(marks, monkeypatch):
    links = "\n[«Far»][The  Far] «and» [«near»][REF]«.»[^late]\n\n«But [not] this[^none].»\n\n"
    sample = (
        links + MARKDOWN[MARKDOWN.index("# «A") :] + "- «an item»\n" * 60 + "\n[the far]: /a\n\n[^late]: 1\n"
    )
    whole = translate(source(sample), str.upper, "markdown")
    assert "[FAR][The  Far] AND [NEAR][REF].[^late]\n\nBUT [NOT] THIS[^none]" in whole
    monkeypatch.setattr(markdown_events, "MOST_MARKS", marks)
    assert translate(source(sample), str.upper, "markdown") == whole


@settings(quick, max_examples=40)
@given(strings(*WORDS, *MARKS, *BLOCKS, "\n[^1]: "))
def test_any_markdown_reads_the_same_in_sections(piece):
    page = f"\n{piece}\n\n# End\n" * 8
    whole = translate(page, str.upper, "markdown")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(markdown_events, "MOST_MARKS", 40)
        try:
            assert translate(page, str.upper, "markdown") == whole
        except MalformedFileError as error:
            assert "a block may hold 40" in str(error)


@pytest.mark.parametrize("size", [1, 7, 64])
def test_xliff_may_be_cut_at_any_byte(size, monkeypatch):
    sample = XLIFF.format("", "", "")
    whole = translate(sample, str.upper, "xliff", target="de")
    monkeypatch.setattr(xliff, "_BYTES_AT_ONCE", size)
    assert translate(sample, str.upper, "xliff", target="de") == whole


@pytest.mark.parametrize("format", ["json", "yaml", "po", "xliff", "srt", "vtt"])
def test_a_fault_at_the_end_is_found_before_the_first_sentence(format):
    text = file(format, 40, "A dog!")
    with pytest.raises(MalformedFileError, match=f"^line {text.count(chr(10)) + 2} "):
        next(iter(split(f"{text}\n] --> x", format)))


@pytest.mark.parametrize("format", ["json", "yaml", "xliff", "srt", "vtt"])
def test_entries_with_nothing_to_translate_are_kept_only_as_text(format):
    def objects():
        return sum(type(each) is Nested for each in gc.get_objects())

    before, document = objects(), split(file(format, 50, "12!"), format)
    assert document.sentences == []
    assert objects() <= before


def test_a_half_read_document_is_freed_without_the_collector():
    document = split(file("json", 10, "A dog."), "json")
    assert len(list(islice(document, 3))) == 3
    alive = weakref.ref(document)
    del document
    assert alive() is None


CUE = "1\n00:00:01,000 --> 00:00:02,000\n"


@pytest.mark.parametrize(
    ("format", "start", "unit", "count", "end", "message"),
    [
        ("json", "[", "[],", 250_000, "0]", "may hold 250,000 of"),
        ("po", 'msgid ""\n', '"a long line"\n', 10_000, 'msgstr ""', "may have 131,072 characters"),
        ("text", "{a, select,", " b{c}", messages.MAX_BRANCHES + 1, "}", "may have 10,000 branches"),
        ("xliff", "<xliff><segment>", "<x/>", xliff.MAX_UNIT_ELEMENTS + 1, "", "may hold 10,000 elements"),
        ("yaml", "", "[\n", 100_000, "", "more than 64 levels"),
        ("srt", CUE, "a", 2**16 + 1, "", "may have 65,536 characters"),
        ("markdown", "a", "|", markdown_events.MOST_MARKS + 1, "", "may hold 262,144 punctuation marks"),
    ],
)
def test_what_cannot_be_read_in_parts_has_a_limit(format, start, unit, count, end, message):
    with pytest.raises(InvalidInputError, match=message):
        translate(start + unit * count + end, str, format)


def test_comments_do_not_count():
    comments = '#, c-format\n#~ msgid "b"\n#~ msgstr ""\n#: a.py\n' * 13_000
    assert translate(f'{comments}msgid "a"\nmsgstr ""', str.upper, "po").endswith(
        f'{comments}#, fuzzy\nmsgid "a"\nmsgstr "A"\n'
    )
