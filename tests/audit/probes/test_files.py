import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from orderguard.audit.probes import choose_probes, parse_probes, probe_file, sample_sentences
from orderguard.audit.probes.choose import builtin_probes
from orderguard.errors import InvalidInputError
from orderguard.runtime.profile import Direction, Profile

HEADER = "text_a,label_a,text_b,label_b,slice\n"
GOOD = "Good not bad.,Positive,Bad not good.,NEGATIVE, Negation\n"


def probes(text):
    return parse_probes(text.encode(), "p.csv")


def classifier(*labels):
    return Profile(task="classification", max_length=64, pad_id=0, labels=labels)


def translator(*targets, source="en"):
    directions = tuple(Direction(source=source, target=target, prefix=f"{target}: ") for target in targets)
    return Profile(task="translation", max_length=64, pad_id=0, directions=directions)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("a good film,1,a bad film,0", "has different words on its two sides (good, bad)"),
        ("a b,yes,b a,YES", "has the same answer on both sides, 'yes'"),
        ("a b,1,a b,0", "has the same text on both sides"),
        ("a b,1,b a,", "lacks an answer"),
    ],
)
def test_a_pair_that_cannot_show_order_is_reported(row, reason):
    read = probes(HEADER + GOOD + row)
    assert [(pair.line, pair.slice) for pair in read.pairs] == [(2, "negation")]
    assert read.left_out == (f"line 3 {reason}",)
    with pytest.raises(InvalidInputError, match=r"p\.csv: no pair can be scored: line 2"):
        probes(HEADER + row)


def test_words_may_cross_between_sentences_and_need_no_spaces():
    assert probes("text_a,pair_a,text_b,pair_b,higher\nx,y,y,x,B\n狗咬人,z,人咬狗,z,a").left_out == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text_a,text_b\na b,b a", "one kind of answer"),
        ("text_a,text_b,higher\na b,b a,first", "line 2 has higher = 'first'"),
        ("a b,1,b a,0", "needs a header"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InvalidInputError, match=message):
        probes(text)


def test_the_digest_follows_the_pairs_not_the_file():
    def digest(text):
        return choose_probes(classifier("negative", "positive"), probes(text)).digest

    assert digest(HEADER + GOOD) == digest("Text B;Label B;Text A;Label A\nGood not bad.;1;Bad not good.;0")
    assert digest(HEADER + GOOD) != digest(HEADER + "Good not bad.,0,Bad not good.,1")


@pytest.mark.parametrize(
    ("profile", "source", "expected"),
    [
        (classifier("NEG", "NEU", "POS"), "sentiment", {"POS", "NEG"}),
        (classifier("Contradiction", "Entailment", "Neutral"), "entailment", {"Entailment", "Contradiction"}),
        (classifier("entailment", "not_entailment"), "entailment", {"entailment", "not_entailment"}),
        (classifier("LABEL_0"), "ranking", {"higher", "lower"}),
    ],
)
def test_built_in_probes_are_put_in_the_models_terms(profile, source, expected):
    chosen = choose_probes(profile)
    assert source in chosen.source
    assert {side.expected for side in chosen.sides} == expected


@pytest.mark.parametrize(
    "profile", [classifier("LABEL_0", "LABEL_1"), translator(), translator("es", source="fi")]
)
def test_no_built_in_probes_are_forced_on_a_model(profile):
    chosen = choose_probes(profile)
    assert not chosen.pairs
    assert "they are for" in chosen.explain_left_out()


def test_languages_share_the_built_in_sentences():
    def prefixes(*targets):
        return Counter(pair.a.prefix for pair in choose_probes(translator(*targets)).pairs)

    assert prefixes("spa") == {"spa: ": 72}
    assert prefixes("de", "fr", "ro") == {"de: ": 36, "fr: ": 36}


def test_the_users_file_replaces_the_folders_own():
    profile, own = classifier("negative", "positive"), (HEADER + GOOD).encode()
    assert choose_probes(profile, own=own).source == "the model's own probes"
    assert choose_probes(profile, probes(HEADER + GOOD), own).source == "p.csv"
    unfit = choose_probes(profile, probes(HEADER + "a b,spam,b a,ham"), own)
    assert unfit.left_out == ("line 2 has the label 'spam', and the model's are negative, positive",)


@pytest.mark.parametrize("name", ["sentiment", "entailment", "ranking", "translation"])
def test_built_in_pairs_are_sound(name):
    built_in = builtin_probes(name)
    assert not built_in.left_out
    assert {pair.slice for pair in built_in.pairs} == {"roles", "direction", "negation", "time"}
    for pair in built_in.pairs:
        # With the same letters and first word, even a cased tokenizer gives both sides the same tokens.
        assert sorted(pair.a.text) == sorted(pair.b.text)
        assert pair.a.text.split()[0] == pair.b.text.split()[0]
        assert pair.a.pair == pair.b.pair


def test_sample_sentences_differ():
    assert len(set(sample_sentences())) == len(sample_sentences()) > 200


def test_scoring_needs_no_runtime():
    code = "import sys, orderguard.audit.probes; sys.exit('onnxruntime' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "original",
    [
        *map(builtin_probes, ["sentiment", "entailment", "ranking", "translation"]),
        probes(HEADER + '"=""a"",\tb\nc",-1,"\'\'=c ""b"" a",+2,\n' + GOOD),
    ],
)
def test_a_written_file_reads_back_whole(original):
    def unnumbered(found):
        return found.kind, found.left_out, [replace(pair, line=0) for pair in found.pairs]

    assert unnumbered(parse_probes(probe_file(original), "copy")) == unnumbered(original)
