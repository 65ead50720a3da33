import html
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from orderguard.documents.document import split_document
from orderguard.documents.formats.tokens import MAX_DEPTH
from orderguard.errors import InvalidInputError
from tests.support.documents import split, translate

quick = settings(derandomize=True, max_examples=200, deadline=None)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (" \r\n\t ", []),
        ("42\n***\nhttps://example.org", []),
        ("Dr. Lee left at 5 p.m. on Monday. Why?", ["Dr. Lee left at 5 p.m. on Monday.", "Why?"]),
        ('"Go!" he said. "It is late. Run." We ran.', ['"Go!" he said.', '"It is late.', 'Run."', "We ran."]),
        ("« Viens. » Il est parti.", ["« Viens. »", "Il est parti."]),
        ("# Title\r\n- one\r\n2. Two\tcell", ["Title", "one", "Two", "cell"]),
        ("See example.com/a?b=1. Or {name}.", ["See X1.", "Or X1."]),
        ("Help | Acme Cloud", ["Help", "Acme Cloud"]),
        ("Call `f(a. B)` now.\r\n```sh\r\nmake it\r\n\r\ngo\r\n```\r\nDone.", ["Call X1 now.", "Done."]),
        ("```\nNever closed.", ["Never closed."]),
        ("The X1 costs %d, 5% off.", ["The X1 costs X2, 5% off."]),
    ],
)
def test_sentences(text, sentences):
    assert split(text).sentences == sentences


def test_a_paragraph_of_any_length_is_cut_at_the_same_places():
    sentences = [f"Dr. Lee paid {number}.50 at 5 p.m. on Monday." for number in range(1000)]
    assert split(" ".join(sentences)).sentences == sentences


def test_breaks_and_spacing_come_back():
    text = "\n  One.  Two!\r\n\r\n* three\t four \n"
    assert translate(text, str.upper) == text.upper()


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_again():
    text = "This sentence is long enough that an editor\r\n  would wrap it here."
    assert split(text).sentences == ["This sentence is long enough that an editor would wrap it here."]
    assert translate(text, str.upper) == text.upper()


def test_a_capital_continues_a_sentence_only_in_a_paragraph_that_wraps():
    first, second = (
        "This line is long enough for an editor to wrap",
        "it, and so is the one that names our friend",
    )
    assert split(f"{first}\n{second}\nPeter.").sentences == [f"{first} {second} Peter."]
    assert split(f"{first}\n{second}\n- Peter").sentences == [f"{first} {second}", "Peter"]
    assert split(f"{first}\nit.\n\n{first}\nPeter.").sentences == [f"{first} it.", first, "Peter."]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Greet Zoë Ørsted from Łódź (北京).", ["Greet X1 from X2 (X3)."]),
        ("© Acme. Well done 👨\u200d👩 🎉", ["Acme.", "Well done"]),
        ("It costs 5€ → cheap.", ["It costs 5X1 cheap."]),
        ("Don’t — “go”.", ["Don’t — “go”."]),
        ("Привет, мир!", []),
    ],
)
def test_what_the_vocabulary_lacks_is_kept(text, sentences):
    document = split(text, knows=str.isascii)
    assert document.sentences == sentences
    changed = document.join([sentence.upper() for sentence in sentences])
    assert changed.upper() == text.upper()


def test_sentences_without_spaces_get_them_in_english():
    assert translate("你好。再见。", lambda _: "Hi.", language="zh") == "Hi. Hi."


def test_a_long_sentence_is_cut_at_a_clause_then_between_words():
    text = "We waited for an hour, but nobody came to the door"
    assert split(text, limit=30).sentences == ["We waited for an hour,", "but nobody came to the door"]
    assert split(text, limit=22).sentences == ["We waited for an hour,", "but nobody came", "to the door"]


def test_unsplit_text_is_one_piece():
    assert split(" One.\nTwo  more. ", limit=3, split=False).sentences == ["One.\nTwo  more."]


KEPT = [
    "https://example.org/a_(b)?c=1&d=2#e",
    "www.example.de/x",
    "o'neil+tag@mail.example.co.uk",
    *["{name}", "{0:.2f}", "{}", "{{ user.name }}", "${HOME}", "%s", "%(count)d", "%1$s", "%.2f", "%USER%"],
]


@pytest.mark.parametrize("kept", KEPT)
def test_urls_and_placeholders_are_hidden_from_the_model(kept):
    assert split(f"Use ({kept}) or {kept}.").sentences == ["Use (X1) or X2."]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("An X2 schickt X1 das.", "An a@b.org schickt {name} das."),
        ("x 1 schickt es an x2.", "{name} schickt es an a@b.org."),
        ("X1 schickt es an X2X2.", "{name} schickt es an a@b.org."),
        ("X1 aux 2 X2", "{name} aux 2 a@b.org"),
        ("schickt es an.", "{name} schickt es an a@b.org."),
        ("", "{name} a@b.org"),
    ],
)
def test_they_come_back_whatever_the_model_does(output, expected):
    assert translate("{name} sends it to a@b.org.", lambda _: output) == expected


def test_inline_tags_follow_their_words():
    german = {
        "I have read the red book today.": "Heute habe ich das rote Buch gelesen.",
        "read": "lesen",
        "red book": "rotes Buch",
    }
    page = '<p>I have <i>read</i> the <a href="/x?a>b">red\n book</a> today.</p>'
    expected = '<p>Heute habe ich das <a href="/x?a>b">rote Buch</a> <i>gelesen</i>.</p>'
    assert translate(page, german.get, "html") == expected


@pytest.mark.parametrize(
    ("page", "output", "expected"),
    [
        ("Built in 1850.<sup>[2]</sup>", "1850 gebaut.", "1850 gebaut.<sup>[2]</sup>"),
        (
            "Dogs<sup><a href=#n>1</a></sup> bark.",
            "Hunde bellen.",
            "Hunde<sup><a href=#n>1</a></sup> bellen.",
        ),
        ("Drink H<sub>2</sub>O.", "H2O trinken.", "H<sub>2</sub>O trinken."),
        ("It has 9 m<sup>2</sup>.", "9 m2 hat es.", "9 m<sup>2</sup> hat es."),
        ("<span>T</span>he end", "Das Ende", "<span>D</span>as Ende"),
    ],
)
def test_footnotes_and_parts_of_words(page, output, expected):
    assert translate(page, lambda _: output, "html") == expected


def test_an_element_with_no_match_still_wraps_a_word():
    german = {"Please click here now.": "Bitte jetzt dort drücken.", "here": "hier"}
    assert re.search(r"<a>\w+</a>", translate("Please click <a>here</a> now.", german.get, "html"))


@pytest.mark.parametrize(
    ("page", "sentences"),
    [
        ("Run <a><code>ls <b>-l</b></code></a> now.", ["Run X1 now."]),
        ("Press <svg><g><path/></g></svg> twice.", ["Press X1 twice."]),
        ("Ask <span translate=NO>Bill. Gates</span> first.", ["Ask X1 first."]),
        ("<pre>a\nb</pre><script>if (a<b) x = '<p>no'</script><style>p {}</style><!-- no -->", []),
        ("<ul><li class='x notranslate'>no<li>yes</ul>", ["yes"]),
        ('<div translate="no">no<p translate="yes">yes</p><b>no</b></div>too', ["yes", "too"]),
        ("<p>Use <code>no</p><p>yes", ["Use", "yes"]),
        ("<td>Caf&eacute; &amp; bar<br>Next<td>1 < 2 too", ["Café & bar", "Next", "1 < 2 too"]),
        ("<a>Home</a> <A href=x>Contact us</a><a>Blog</a>", ["Home", "Contact us", "Blog"]),
        ("Ask <a>Ana</a> <a>Ruiz</a>", ["Ask Ana Ruiz", "Ana", "Ruiz"]),
        ("<b>One. Two.</b> <a href=/x/>Three.</a>", ["One.", "Two.", "Three."]),
    ],
)
def test_what_html_sends_to_the_model(page, sentences):
    assert split(page, "html").sentences == sentences


@pytest.mark.parametrize(
    ("page", "sentences"),
    [
        ("Press the <x-key>green key</x-key> now.", ["Press the green key now.", "green key"]),
        ("Send <label>three</label> or <button>none</button>.", ["Send three or none.", "three", "none"]),
        ("<x-card><x-head>Price</x-head> <x-body>it is low</x-body></x-card>", ["Price", "it is low"]),
        (
            "<x-head>Price</x-head>It is low. <span>Home</span><span>Help</span>",
            ["Price", "It is low.", "Home", "Help"],
        ),
        ("It leaves <br>\n at seven for<br/>London.", ["It leaves at seven for London."]),
        ("Acme Ltd<br>High Street<br><br>see below", ["Acme Ltd", "High Street", "see below"]),
        ("<img src=a> Click on <img src=b> to go.", ["Click on X1 to go."]),
        ('<i class="material-icons">search</i> Find <mat-icon>home</mat-icon> here', ["Find X1 here"]),
        ("Show <input> rows {% if a <b %}now{% endif %}", ["Show X1 rows X2 now"]),
        (f"A &#{'9' * 5000}; b<sup>&#{'9' * 39}</sup>", ["A X1 b X2"]),
    ],
    ids=range(10),
)
def test_html_as_sites_write_it(page, sentences):
    assert split(page, "html").sentences[: len(sentences)] == sentences
    assert translate(page, str, "html") == page
    assert tags(translate(page, str.upper, "html")) == tags(page)


def test_text_that_was_inside_elements_stays_inside_them():
    german = {"The old man reads a book.": "Der alte Mann liest da ein Buch.", "The old": "Die alten"}
    page = "<span>The old </span><span><b>man reads </b></span><span>a book.</span>"
    result = translate(page, lambda text: german.get(text, "Mann"), "html")
    assert re.fullmatch(
        r"<span>Der alte</span> <span><b>Mann[^<]*</b></span> <span>[^<]*Buch\.</span>", result
    )


def test_attributes_on_request():
    page = (
        "<html><p title='It is' lang=en>See <img alt=cat src=cat> <a href=x title=\"A &amp; b\">it</a>"
        '<img translate=no alt="Acme"><textarea placeholder="Type">raw</textarea>'
    )
    assert translate(page, str, "html") == translate(page, str, "html", attributes=True) == page
    assert translate(
        page, lambda text: text.upper().replace("IS", "'S"), "html", attributes=True, target="de"
    ) == (
        '<html lang="de"><p title=\'IT &#x27;S\' lang="de">SEE <img alt="CAT" src=cat> '
        '<a href=x title="A &amp; B">IT</a>'
        '<img translate=no alt="Acme"><textarea placeholder="TYPE">raw</textarea>'
    )


@pytest.mark.parametrize(
    ("format", "unit"), [("text", "Go on.\n"), ("html", "<p>Go on."), ("yaml", "- Go on.\n")]
)
def test_a_document_is_split_only_as_far_as_it_is_read(format, unit):
    measured = []
    document = split_document(
        unit * 1000, format=format, language="en", fits=lambda s: not measured.append(s)
    )
    assert next(iter(document)) == "Go on." and len(measured) == 1
    assert len(document.sentences) == 1000


def test_model_output_is_escaped():
    assert translate("<p>Hi</p>", lambda _: "<script>&", "html") == "<p>&lt;script&gt;&amp;</p>"


def test_html_limits():
    assert split("<div>" * MAX_DEPTH + "deep", "html").sentences == ["deep"]
    assert len(split("<table>" + "<tr><td><p>cell" * 2 * MAX_DEPTH, "html").sentences) == 2 * MAX_DEPTH
    with pytest.raises(InvalidInputError, match=f"more than {MAX_DEPTH}"):
        split("<div>" * (MAX_DEPTH + 1), "html").join([])
    with pytest.raises(InvalidInputError, match="inside the tag that starts at character 5"):
        split("if a<b then", "html").join([])


def test_the_text_measured_grows_with_the_document():
    def measured(words):
        lengths = []
        list(
            split_document(
                "word " * words, format="text", language=None, fits=lambda s: lengths.append(len(s))
            )
        )
        return sum(lengths)

    assert 0 < measured(2000) <= 1.1 * 2 * measured(1000)


def strings(*parts):
    return st.lists(st.sampled_from(parts) | st.characters(), max_size=30).map("".join)


WORDS = (
    "one",
    "Two",
    "a rather long stretch of words that fills a line",
    " ",
    "  ",
    ". ",
    ", ",
    "!",
    "。",
    '"',
)
SPACING = ("\n", "\r\n", "\t", "\xa0", "- ")
TAGS = (
    "<b>",
    "</b>",
    "<a href='>'>",
    "</a>",
    "<p>",
    "</p>",
    "<code>",
    "</code>",
    "<img>",
    "<br/>",
    "<!--c-->",
)
ODD = (
    "<sup>[1]</sup>",
    "é",
    "&copy;",
    " | ",
    "< ",
    "&amp;",
    "&nbsp;",
    "&",
    "<i translate=no>",
    "<u translate=yes>",
    "</i>",
    "</u>",
)
plain_texts = strings(
    *WORDS, *SPACING, "{x}", "%s", "http://a.b", "X1", "7", " | ", "`", "\n```\n", "é", "🎉"
)
pages = strings(*WORDS, *SPACING, *TAGS, *ODD, "{x}").filter(
    lambda page: not re.search("<[^ abpcisu/!]", page)
)
limits = st.integers(4, 80)


@quick
@given(plain_texts, limits, st.booleans())
def test_plain_text_loses_no_character(text, limit, cut):
    document = split(text, limit=limit, split=cut, knows=str.isascii)
    assert document.join(document.sentences) == text
    assert not cut or all(len(sentence) <= limit for sentence in document.sentences)
    changed = document.join([sentence + "§" for sentence in document.sentences])
    # A translated sentence has no soft hyphens or zero-width characters.
    dropped = re.compile(r"[\s§\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
    assert dropped.sub("", changed) == dropped.sub("", text)
    assert changed.count("\n") == text.count("\n")


TAG = r"<a href='>'>|<sup>\[1]</sup>|<[^ <>][^<>]*>"


def tags(page):
    return re.findall(TAG, page)


def shown(page):
    return "".join(html.unescape(re.sub(TAG, "\0", page)).replace("\0", "").split())


@quick
@given(pages, limits)
def test_html_loses_no_character(page, limit):
    document = split(page, "html", limit, knows=str.isascii)
    assert document.join(document.sentences) == page
    changed = document.join([sentence + "§" for sentence in document.sentences])
    assert Counter(tags(changed)) == Counter(tags(page))
    assert shown(changed).replace("§", "") == shown(page).replace("§", "")


elements = st.recursive(
    st.sampled_from([*WORDS, "{x}", "<code>c</code>", "<img>"]),
    lambda inner: st.builds(
        lambda name, children: f"<{name}>{''.join(children)}</{name}>",
        st.sampled_from(["span", "abbr", "div"]),
        st.lists(inner, max_size=5),
    ),
    max_leaves=15,
)


@quick
@given(
    elements,
    st.lists(strings("X1", "X2", "x 1", " ", "one", "Two", "7", "<span>", "</"), min_size=1, max_size=3),
)
def test_no_model_output_changes_the_tree_or_loses_a_placeholder(page, outputs):
    def tree(markup):
        nodes = LexborHTMLParser(markup).css("body *")
        return Counter((node.tag, node.parent.tag) for node in nodes if node.tag not in ("code", "img"))

    document = split(page, "html")
    result = document.join([outputs[index % len(outputs)] for index in range(len(document.sentences))])
    assert tree(result) == tree(page)
    assert [result.count(kept) for kept in ("{x}", "<code>c</code>", "<img>")] == [
        page.count(kept) for kept in ("{x}", "<code>c</code>", "<img>")
    ]
