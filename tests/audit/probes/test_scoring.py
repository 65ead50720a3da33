import numpy as np
import pytest

from orderguard.audit.probes import Pair, Probes, Side, score_answers, score_logits, score_translations
from orderguard.audit.probes.scoring import chance_of_fall, wilson_interval


def one_pair(kind, first, second):
    return Probes("test", kind, (Pair(Side("a b", first), Side("b a", second)),))


def totals(scores):
    return scores.slices[0].pair_accuracy, scores.slices[0].item_accuracy


def test_slices_count_pairs_and_sides():
    pairs = tuple(Pair(Side("a b", "x"), Side("b a", "y"), name) for name in ["time", "roles", "roles", ""])
    scores = score_answers(Probes("test", "labels", pairs), lambda sides: list("XYxyxxyx"))
    assert [(s.name, s.pairs, s.pair_accuracy, s.item_accuracy) for s in scores.slices] == [
        ("all", 4, 0.5, 0.625),
        ("roles", 2, 0.5, 0.75),
        ("time", 1, 1.0, 1.0),
    ]
    assert [pair.got for pair in scores.failed] == [("x", "x"), ("y", "x")]


@pytest.mark.parametrize(
    ("logits", "expected"),
    [
        ([[2, 0], [0, 2]], (1, 1)),
        ([[2, 0], [1, 0]], (0, 0.5)),
        ([[0.01, 0], [0, 0.01]], (0, 1)),
        ([[np.nan, np.nan], [0, 2]], (0, 1)),
    ],
)
def test_labels_must_differ_by_more_than_noise(logits, expected):
    scores = score_logits(one_pair("labels", "x", "y"), lambda _: logits, ["x", "y"], noise=0.1)
    assert totals(scores) == expected


@pytest.mark.parametrize(
    ("logits", "expected"), [([[-3], [-2]], (1, 1)), ([[-2], [-3]], (0, 0)), ([[1], [1.01]], (0, 1))]
)
def test_ranking(logits, expected):
    scores = score_logits(one_pair("ranking", "lower", "higher"), lambda _: logits, ["score"], noise=0.1)
    assert totals(scores) == expected


@pytest.mark.parametrize(("own", "other", "right"), [(-1, -9, 1), (-9, -1, 0), (-5, -5.01, 0)])
def test_each_source_must_prefer_its_own_target(own, other, right):
    def likelihood(trials):
        return [own if target == side.expected else other for side, target in trials]

    assert totals(score_translations(one_pair("translation", "x", "y"), likelihood, noise=0.1))[0] == right


def test_fishers_exact_test():
    assert chance_of_fall(3, 1, 4) == pytest.approx(17 / 70)  # His own example, of the cups of tea.
    assert chance_of_fall(4, 0, 4) == pytest.approx(1 / 70)


def test_wilson_interval():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
