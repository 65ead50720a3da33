"""An app's messages stay valid, whatever the model writes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyicumessageformat import Parser

from tests.support.documents import backwards, split, translate

quick = settings(derandomize=True, max_examples=100, deadline=None)

FIELDS = [
    *["%%", "%lld", "%-5.2f", "%(a b)s", "%<name>s", "%{name}", "%#@files@", "%1", "%@", "%*d", "%zu"],
    *["[[ total ]]", '{% link "terms" {"tab":1} %}', "{{ f({a: 1}) }}", "{{{ raw }}}", "{# note #}"],
    *[
        "{n, number, ::currency/EUR}",
        "{d, date, short}",
        "{0:{width}}",
        "{ $user }",
        "'{name}'",
        "<%= a > b %>",
    ],
    *[
        "$t(app.name)",
        "$NAME$",
        "$1",
        "@:app.name",
        ":attribute",
        "<0/>",
        "<name>",
        "&nbsp;",
        "--dry-run",
        "____",
    ],
]


@pytest.mark.parametrize("field", FIELDS)
def test_a_field_is_one_word(field):
    text = f"Take {field} home."
    assert split(text).sentences == ["Take X1 home."]
    assert translate(text, str.upper) == f"TAKE {field} HOME."


@pytest.mark.parametrize("format", ["text", "html"])
def test_each_branch_of_a_plural_is_translated(format):
    text = (
        "You have {n, plural, offset:1 =0 {no mail} one {# <b>new</b> mail} other {{who} and # more}} today."
    )
    assert split(text, format).sentences == [
        "You have X1 today.",
        "no mail",
        "X1 new mail",
        "new",
        "X1 and X2 more",
    ]
    assert translate(text, str.upper, format) == (
        "YOU HAVE {n, plural, offset:1 =0 {NO MAIL} one {# <b>NEW</b> MAIL} other {{who} AND # MORE}} TODAY."
    )


def test_an_apostrophe_quotes_nothing():
    french = {"from X1": "d'X1", "the": "l'", "It's X1": "C'est X1"}.get
    assert translate("{a, select, x {from {b}} other {the}}", french) == "{a, select, x {d’{b}} other {l’}}"
    assert translate("It''s {0}", french) == "C''est {0}"


def test_unnumbered_fields_keep_their_order_and_a_new_percent_sign_is_doubled():
    assert translate("%s has %d percent", lambda _: "X2 % hat X1") == "%s %% hat %d"
    assert translate("%(a)s has %(b)d", lambda _: "X2 hat X1") == "%(b)d hat %(a)s"
    assert translate("It is 100%% done for %s.", str.upper) == "IT IS 100%% DONE FOR %s."
    assert translate("Take %ld%s or %02d%02d", str.upper) == "TAKE %ld%s OR %02d%02d"
    link = 'Ask <a href="%s">our team</a> about %d'
    assert re.findall("%.|</a>", translate(link, backwards)) == ["%s", "</a>", "%d"]


def test_a_template_s_blocks_stay_in_order_and_out_of_the_words():
    text = "{% if a %}Hello dear{% else %}old{% endif %} friend"
    assert split(text).sentences == ["Hello dear X1 old X2 friend"]
    assert translate(text, str.upper) == "{% if a %}HELLO DEAR{% else %}OLD{% endif %} FRIEND"
    assert re.findall("{% (\\w+)", translate(text, backwards)) == ["if", "else", "endif"]


@pytest.mark.parametrize("format", ["text", "html"])
def test_numbered_tags_follow_their_words(format):
    german = {"Click here to open it.": "Um es zu öffnen, hier klicken.", "here": "hier"}.get
    assert (
        translate("Click <0>here</0> to open it.", german, format) == "Um es zu öffnen, <0>hier</0> klicken."
    )


@pytest.mark.parametrize(
    ("text", "sentences", "expected"),
    [
        ("The gov\xadern\xadment met.", ["The government met."], "the government met.!"),
        ("\u200bThe wea\u200bth\u200der\u2060.", ["The weather."], "\u200bthe weather.!"),
        ("می\u200cروم", ["می\u200cروم"], "می\u200cروم!"),
        ("PLEASE CLOSE {door}, I SAID.", ["Please close X1, I said."], "PLEASE CLOSE {door}, I SAID.!"),
        ("FAQ", ["FAQ"], "faq!"),
        ("Intro .......... 3\nEnd . . . . 9", ["Intro", "End"], "intro! .......... 3\nend! . . . . 9"),
        ("Wait... if a <b and c> d", ["Wait... if a <b and c> d"], "wait... if a <b and c> d!"),
    ],
)
def test_what_would_derail_a_sentence(text, sentences, expected):
    assert split(text).sentences == sentences
    assert translate(text, str) == text
    assert translate(text, lambda sentence: f"{sentence.lower()}!") == expected


WORDS = ["red", "It is.", "{name}", "{t, time, short}", "#", "it's", "'{'", "ALL GOOD", "\n"]
FRAMES = ["<b>@</b>", "{n, plural, one {@} other {@}}", "{g, select, a {@} other {@}}"]


@st.composite
def messages(draw, depth=2):
    parts = draw(st.lists(st.sampled_from(WORDS + FRAMES * bool(depth)), max_size=3))
    return re.sub("@", lambda _: draw(messages(depth - 1)), " ".join(parts))


outputs = st.lists(
    st.sampled_from(["X1", "X2", "l'", "{", "}", "#", "%", "%s", "<b>", " ", "mot"]), max_size=6
)


def shape(nodes):
    """The arguments and tags of a parsed message, in no order."""
    found = []
    for node in (node for node in nodes if isinstance(node, dict)):
        branches = {key: shape(branch) for key, branch in node.get("options", {}).items()}
        found += [repr((node["name"], node.get("type"), branches)), *shape(node.get("contents", []))]
    return sorted(found)


@quick
@given(messages(), outputs.map("".join))
def test_icu_comes_back_with_the_same_arguments(message, output):
    parse = Parser({"allow_tags": True}).parse
    assert translate(message, str) == message
    for model in (backwards, lambda _: output):
        assert shape(parse(translate(message, model))) == shape(parse(message))


@quick
@given(
    st.lists(st.sampled_from(["%s", "%d", "%.1f", "%%", "go", "Now.", "7"]), min_size=1), outputs.map("".join)
)
def test_printf_takes_the_same_arguments(parts, output):
    message = " ".join(["%s", *parts])
    values = tuple({"s": "text", "d": 1, "f": 0.5}[kind] for kind in re.findall(r"%[.1]*([sdf])", message))
    for model in (backwards, lambda _: output):
        assert "text" in translate(message, model) % values
