"""The figures against scikit-learn, SciPy and sacreBLEU, and the intervals in simulation."""

import numpy as np
import pytest
import sacrebleu
from scipy import stats
from sklearn import metrics

from orderguard.errors import InvalidInputError
from orderguard.evaluation import measures
from orderguard.evaluation.comparing import differences, neighbour_overlap
from orderguard.evaluation.dataset import Dataset, Row, Span, read_spans, spans_cell
from orderguard.evaluation.measures import Measure, change, spearman
from orderguard.evaluation.shuffling import shuffled
from orderguard.evaluation.tasks import scoring_for
from orderguard.runtime.profile import Profile

TAGS = "O", "B-PER", "I-PER"


def figures(task, expected, answers, labels=()):
    rows = [Row(line, "text", "pair", str(each)) for line, each in enumerate(expected)]
    scoring = scoring_for(Dataset("table", rows), Profile(task=task, max_length=8, pad_id=0, labels=labels))
    return scoring.measures(answers, rows)


def test_a_classifier_s_figures_are_scikit_learn_s():
    rng, labels = np.random.default_rng(0), ("a", "b", "c")
    wanted, given = rng.choice(labels, 300, p=[0.6, 0.3, 0.1]), rng.choice(labels, 300)
    found = figures("classification", wanted, given, labels)
    assert found["accuracy", ""].value == pytest.approx(metrics.accuracy_score(wanted, given))
    for name, score in [("recall", metrics.recall_score), ("precision", metrics.precision_score)]:
        assert [found[name, each].value for each in labels] == pytest.approx(
            score(wanted, given, average=None)
        )
    wilson = stats.binomtest(int((wanted == given).sum()), 300).proportion_ci(method="wilson")
    assert found["accuracy", ""].interval() == pytest.approx(wilson, abs=1e-6)


def test_spearman_with_ties_is_scipy_s():
    rng = np.random.default_rng(0)
    wanted = rng.integers(6, size=200)
    given = (wanted + rng.normal(size=200)).round(1)
    found = figures("classification", wanted, given.tolist(), ("score",))["spearman", ""]
    assert found.value == pytest.approx(stats.spearmanr(wanted, given).statistic)


def test_entity_f1_is_scikit_learn_s():
    wanted, given = np.random.default_rng(0).integers(2, size=(2, 50, 4))

    def spans(row):
        return {Span(at, at + 1, "PER") for at in map(int, np.flatnonzero(row))}

    found = figures("tagging", [spans_cell(spans(row)) for row in wanted], list(map(spans, given)), TAGS)
    assert found["f1", ""].value == pytest.approx(metrics.f1_score(wanted.ravel(), given.ravel()))
    assert found["recall", "PER"].value == pytest.approx(metrics.recall_score(wanted.ravel(), given.ravel()))


@pytest.mark.parametrize(
    ("words", "gap", "tokenize"), [("the dog a cat bit saw ,", " ", "13a"), ("狗 猫 咬 了 人", "", "char")]
)
def test_bleu_and_chrf_are_sacrebleu_s(words, gap, tokenize):
    rng = np.random.default_rng(0)
    wanted, given = ([gap.join(rng.choice(words.split(), 9)) for _ in range(40)] for _ in range(2))
    found = figures("translation", wanted, given)
    assert (
        0
        < found["bleu", ""].value
        == pytest.approx(sacrebleu.corpus_bleu(given, [wanted], tokenize=tokenize).score)
    )
    assert found["chrf", ""].value == pytest.approx(sacrebleu.corpus_chrf(given, [wanted]).score)


@pytest.mark.parametrize(("gained", "lost"), [(0, 3), (15, 2), (7, 7), (2600, 2400)])
def test_a_change_in_a_share_gets_mcnemar_s_exact_test(gained, lost):
    before = np.array([0] * gained + [1] * lost)
    found = change(Measure.share(np.r_[before, 1, 0]), Measure.share(np.r_[1 - before, 1, 0]))
    assert found.p == pytest.approx(stats.binomtest(gained, gained + lost).pvalue)


def test_a_perfect_score_on_few_rows_is_not_certain():
    counts = np.array([2, 1, 3, 2])
    before, after = Measure.share(counts, counts), Measure.share(counts[:3], counts[:3])
    assert before.interval()[0] < 0.6 and change(before, after).interval[0] < -0.3


@pytest.mark.parametrize("rows", [3, 4, 5])
def test_a_few_changed_rows_are_no_surer_than_their_signs(rows):
    before, after = (Measure.share(np.r_[[hits] * rows, [2] * 20], 2) for hits in (2, 0))
    assert change(before, after).p == pytest.approx(2 * 0.5**rows, abs=0.03)


@pytest.mark.parametrize(
    ("task", "expected", "message"),
    [
        ("translation", ["uno", ""], "line 1 has no answer"),
        (
            "tagging",
            [spans_cell([Span(0, 2, "PERSON")])],
            "'PERSON', which is unknown; the model's are 'PER'",
        ),
        ("tagging", [spans_cell([Span(2, 9, "PER")])], "not within its text"),
    ],
)
def test_an_answer_that_no_model_could_match_is_named(task, expected, message):
    with pytest.raises(InvalidInputError, match=message):
        figures(task, expected, [], TAGS)


def rate(trial, count):
    rng = np.random.default_rng(1)
    return np.mean([trial(rng) for _ in range(count)])


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def test_the_intervals_of_shares_cover_at_their_stated_rate():
    def paired(rng):  # 6% of the rows are mended and 3% broken.
        kind = rng.choice(4, 300, p=[0.06, 0.03, 0.81, 0.1])
        before, after = Measure.share(np.isin(kind, (1, 2))), Measure.share(np.isin(kind, (0, 2)))
        return holds(change(before, after).interval, 0.03)

    assert 0.935 < rate(lambda rng: holds(Measure.share(rng.random(150) < 0.9).interval(), 0.9), 2000) < 0.97
    assert 0.935 < rate(paired, 2000) < 0.97


@pytest.mark.large
def test_bootstrap_intervals_cover_at_their_stated_rate(monkeypatch):
    monkeypatch.setattr(measures, "RESAMPLES", 200)

    def correlation(rng):
        values = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 80)
        return holds(Measure(np.arange(80), values, spearman).interval(), 6 / np.pi * np.arcsin(0.25))

    def precisions(rng):  # Two equally good models, which give the label to different rows.
        is_label = rng.random(200) < 0.5
        found = change(
            *(Measure.share(is_label, rng.random(200) < np.where(is_label, 0.8, 0.3)) for _ in "ab")
        )
        return holds(found.interval, 0) and found.p >= 0.05

    assert 0.9 < rate(correlation, 150) < 0.99
    assert 0.9 < rate(precisions, 200) < 0.99


def test_many_slices_do_not_make_equal_models_seem_to_differ():
    def alarm(rng):
        before, after = (
            {("recall", str(n)): Measure.share(rng.random(200) < 0.8) for n in range(10)} for _ in "ab"
        )
        return any(each.beyond_chance for each in differences(before, after))

    assert rate(alarm, 1000) < 0.05


def test_neighbours_are_the_same_after_a_rotation_and_not_for_other_vectors():
    rng, texts = np.random.default_rng(0), list(map(str, range(101)))
    vectors, others = rng.normal(size=(2, 101, 8))
    assert neighbour_overlap(texts, vectors, vectors @ stats.ortho_group.rvs(8, random_state=0)).value == 1
    assert neighbour_overlap(texts, vectors, others).value == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize(
    ("text", "start", "end"), [("we met (Ana María) in\tRome.", 8, 17), ("我昨天去了北京 ok", 5, 7)]
)
def test_a_shuffle_keeps_the_characters_and_moves_an_entity_whole(text, start, end):
    row = shuffled(Row(1, text, None, spans_cell([Span(start, end, "X")])), has_entities=True)
    [span] = read_spans(row.expected)
    assert row.text != text and sorted("".join(row.text.split())) == sorted("".join(text.split()))
    assert row.text[span.start : span.end] == text[start:end]
