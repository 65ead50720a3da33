"""Taggers against the transformers pipeline, and on texts past the model's limit."""

from dataclasses import replace

import numpy as np
import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.inference.loading import open_model
from orderguard.inference.tagging import TagRequest
from orderguard.inference.tasks import answer
from orderguard.inference.windows import windows
from orderguard.runtime.engine import Traits
from tests.support.checkpoints import sentences

# The pipeline takes all between two spaces for one word, so these have no punctuation inside one.
TEXTS = [text for text in sentences(60, seed=5) if "French:" not in text][:20]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def spans(model, texts, **options):
    tagged = answer(model, TagRequest(texts=texts, **options))
    return [[(each.label, each.text) for each in item.entities] for item in tagged]


def assert_like_the_pipeline(model, source):
    pipeline = transformers.pipeline(
        "token-classification", str(source), aggregation_strategy="first", device="cpu"
    )
    ours, theirs = answer(model, TagRequest(texts=TEXTS)), pipeline(TEXTS)
    assert sum(map(len, theirs)) > len(TEXTS)
    for text, item, groups in zip(TEXTS, ours, theirs, strict=True):
        wanted = [
            (each["entity_group"], text[each["start"] : each["end"]].strip(), each["end"]) for each in groups
        ]
        assert [(each.label, each.text, each.end) for each in item.entities] == wanted
        assert [each.score for each in item.entities] == pytest.approx(
            [each["score"] for each in groups], abs=1e-4
        )


@pytest.mark.filterwarnings("ignore:Tokenizer does not support real words")
@pytest.mark.parametrize(
    "family", ["bert", "roberta", "mpnet", "deberta-v2", "modernbert", "deberta-v2-traced"]
)
def test_built_and_traced_graphs_give_the_pipeline_s_entities(checkpoint, built, device, family):
    model = open_model(built(f"{family}+tagger"), device=device)
    assert_like_the_pipeline(model, checkpoint(f"{family}+tagger"))


@pytest.mark.filterwarnings("ignore:Tokenizer does not support real words")
def test_a_foreign_export_gives_them_too(specimens):
    assert_like_the_pipeline(
        open_model(specimens.foreign("bert+tagger")), specimens.checkpoint("bert+tagger")
    )


class ByToken:
    """An engine that gives each listed word its label wherever it stands, and the first label to the rest."""

    traits = Traits()

    def __init__(self, model, labels, words):
        self.longest, self.logits = 0, np.eye(len(labels), dtype=np.float32) * 9
        self.labels = {
            model.tokenizer.encode(word).ids[1]: labels.index(label) for word, label in words.items()
        }

    def run(self, rows):
        self.longest = max(self.longest, *(len(row.ids) for row in rows))
        return [self.logits[[self.labels.get(token, 0) for token in row.ids]] for row in rows]


@pytest.fixture(scope="module")
def tagger(built):
    model = open_model(built("bert+tagger"))

    def make(**words):
        labels = ("O", *dict.fromkeys(words.values()))
        profile = model.profile.model_copy(update={"labels": labels})
        return replace(model, profile=profile, engine=ByToken(model, labels, words))

    return make


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (("B-X", "I-X", "I-X"), ["dog cat man", "dog", "dog cat"]),
        (("B-X", "E-X", "S-X"), ["dog cat", "man", "dog", "dog cat"]),
        (("B-X", "L-X", "U-X"), ["dog cat", "man", "dog", "dog cat"]),
        (("X", "X", "Y"), ["dog cat", "man", "dog dog cat"]),
        (("B-X", "I-Y", "I-Y"), ["dog", "cat man", "dog", "dog", "cat"]),
    ],
)
def test_each_labelling_scheme(tagger, labels, expected):
    model = tagger(**dict(zip(["dog", "cat", "man"], labels, strict=True)))
    assert [text for _, text in spans(model, ["the dog cat man saw dog dog cat"])[0]] == expected


def test_offsets_count_the_characters_as_sent_and_leave_out_spaces_and_punctuation(tagger):
    text = "😀 é  dog, the\u0301 bit dog"
    [item] = answer(tagger(dog="B-X"), TagRequest(texts=[text]))
    assert [(each.start, each.end) for each in item.entities] == [(5, 8), (19, 22)]


def test_a_word_takes_its_first_token_s_label_unless_tokens_are_asked_for(tagger):
    assert spans(tagger(dog="B-X"), ["a dogq"]) == [[("X", "dogq")]]
    assert spans(tagger(dog="B-X"), ["a dogq"], aggregation="simple") == [[("X", "dog")]]


def test_a_long_text_has_each_entity_once_even_across_windows(tagger):
    model = tagger(dog="B-X", cat="I-X")
    text = " ".join(f"{'the ' * (count % 7)}dog cat cat" for count in range(500))
    assert spans(model, [text, "", " ", "dog"]) == [[("X", "dog cat cat")] * 500, [], [], [("X", "dog")]]
    assert model.engine.longest == model.profile.max_length


@seeded
@given(st.integers(0, 3000), st.integers(4, 600))
def test_windows_keep_every_token_once_with_context_on_both_sides(count, size):
    found = windows(count, size)
    assert [token for window in found for token in window.kept] == list(range(count))
    for window in found:
        assert window.start == 0 or window.kept.start - window.start >= size // 8
        assert window.kept.stop == count or window.start + size - window.kept.stop >= size // 8
        assert window.start + size <= max(count, size)
    assert len(found) <= 2 * count / size + 1


@seeded
@given(st.text(st.sampled_from("dogcat ,.\n\t北京é\u0301😀\u200b"), max_size=300))
def test_entities_are_in_order_apart_and_spelled_as_in_the_text(built, text):
    [item] = answer(open_model(built("bert+tagger")), TagRequest(texts=[text]))
    edges = [edge for each in item.entities for edge in (each.start, each.end)]
    assert edges == sorted(edges)
    assert all(each.text == text[each.start : each.end] == each.text.strip() != "" for each in item.entities)
