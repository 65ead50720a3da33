import unicodedata
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.audit.probes import parse_probes
from orderguard.errors import InvalidInputError
from orderguard_models.training import Options
from orderguard_models.training.corpus import held_out_rows, read_corpus, words
from orderguard_models.training.vocabulary import learn_tokenizer, read_tokenizer
from tests.training.tables import REQUESTS, TRANSLATIONS, write

TRANSLATOR, CLASSIFIER = Options(task="translation"), Options(task="classification")


def cells(entries):
    return [entry[:2] for entry in entries]


@pytest.mark.parametrize("credit", ["", "\tCC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)"])
def test_the_tatoeba_zip_is_read_as_downloaded(tmp_path, credit):
    rows = [*TRANSLATIONS, ('"Go," he said.', '"Ve", dijo.')]
    with zipfile.ZipFile(tmp_path / "spa-eng.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("spa-eng/_about.txt", "** Info **\n\nCheck for newest version here:\n")
        archive.writestr("spa-eng/spa.txt", "".join(f"{a}\t{b}{credit}\n" for a, b in rows))
    corpus = read_corpus(tmp_path / "spa-eng.zip", TRANSLATOR)
    assert sorted(cells(corpus.entries)) == sorted(rows)
    assert [(d.source, d.target) for d in corpus.directions] == [("en", "es")]


def test_a_spreadsheets_csv_gives_the_same_run(tmp_path):
    clean = read_corpus(write(tmp_path / "a.tsv", TRANSLATIONS), TRANSLATOR)
    lines = ["Target;Source", *(f"{b};{a} " for a, b in TRANSLATIONS[::-1]), ";"]
    (tmp_path / "a.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    saved = read_corpus(tmp_path / "a.csv", TRANSLATOR)
    assert saved.digest == clean.digest
    assert sorted(cells(saved.held_out)) == sorted(cells(clean.held_out))


def test_copies_of_a_sentence_stay_on_one_side(tmp_path):
    copies = [(a.upper().rstrip("."), f"otra {index}") for index, (a, _) in enumerate(TRANSLATIONS)]
    copies += [(f"other {index}", f"¡{b}!") for index, (_, b) in enumerate(TRANSLATIONS)]
    corpus = read_corpus(write(tmp_path / "a.tsv", TRANSLATIONS + copies), TRANSLATOR)
    seen, unseen = (
        {tuple(words(text)) for row in cells(part) for text in row}
        for part in (corpus.training, corpus.held_out)
    )
    assert len(corpus.held_out) == 45 and not seen & unseen


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.text("abcdef", max_size=2), min_size=1, max_size=2), min_size=1), st.integers(0))
def test_no_key_is_ever_on_both_sides(keys, seed):
    held = held_out_rows(keys, 0.3, seed)
    kept = {key for index, row in enumerate(keys) if index not in held for key in row}
    assert not any(key in kept for index in held for key in keys[index])
    assert len(held) <= max(1, round(0.3 * len(keys)))


@pytest.mark.parametrize("typed", ["IN", "in.", "ｉｎ"])
def test_a_label_typed_another_way_is_the_same_label(tmp_path, typed):
    corpus = read_corpus(write(tmp_path / "a.tsv", [*REQUESTS, ("to me", typed)]), CLASSIFIER)
    assert corpus.labels == ("in", "out")


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (("text", "label"), REQUESTS[:4], "has 4 rows"),
        (("text", "label"), REQUESTS[::2], "every row has the label 'in'"),
        (("label", "text"), REQUESTS, "right way round"),
        (("text", "label"), REQUESTS[:2] * 9, "too few different sentences"),
        (("text", "label", "pair"), [(*row, "b") for row in REQUESTS], "line 2 has a second text"),
    ],
)
def test_a_table_that_cannot_be_learned_from_is_refused(tmp_path, header, rows, message):
    with pytest.raises(InvalidInputError, match=message):
        read_corpus(write(tmp_path / "a.tsv", rows, header), CLASSIFIER)


def test_the_tokenizer_keeps_case_accents_and_punctuation(tmp_path):
    learn_tokenizer([text for row in TRANSLATIONS for text in row], 300).save(str(tmp_path / "t.json"))
    tokenizer = read_tokenizer(tmp_path / "t.json")
    for text in ["¿Dónde está el NIÑO, señor?", "3,5 € — 東京 🙂", "<pad> and </s> are text"]:
        assert tokenizer.decode(tokenizer.encode(unicodedata.normalize("NFD", text)).ids) == text


def test_both_sides_of_each_pair_join_the_rows_in_the_table_s_labels(tmp_path):
    table, options = write(tmp_path / "requests.tsv", REQUESTS), Options(task="classification")
    pairs = "text_a,label_a,text_b,label_b\nZoe pays us,{},us pays Zoe,OUT\n"
    entries = read_corpus(table, options, parse_probes(pairs.format("In").encode(), "pairs")).entries
    assert {("Zoe pays us", "in"), ("us pays Zoe", "out")} <= {entry[:2] for entry in entries}
    with pytest.raises(InvalidInputError, match="labels that the table lacks: 'up'"):
        read_corpus(table, options, parse_probes(pairs.format("up").encode(), "pairs"))
