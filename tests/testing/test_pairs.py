import pytest
import torch

from orderguard.errors import InvalidInputError
from orderguard.testing import paired_order_accuracy, paired_order_scores

PAIRS = [("from Ana to me", 1, "from me to Ana", 0), ("to me from Bo", 1, "to Bo from me", 0)]


def test_a_pair_needs_both_sides():
    assert paired_order_accuracy(lambda text: torch.tensor(int("to me" in text)), PAIRS) == 1
    assert paired_order_accuracy(lambda text: int("Ana to me" in text), PAIRS) == 0.5
    blind = paired_order_scores(lambda text: 1, PAIRS)
    assert (blind.slices[0].pair_accuracy, blind.slices[0].item_accuracy) == (0, 0.5)
    assert blind.failed[0].texts == ("from Ana to me", "from me to Ana")


def test_a_file_with_second_sentences(tmp_path):
    file = tmp_path / "probes.csv"
    file.write_text("text_a,pair_a,label_a,text_b,pair_b,label_b\nA hit B,A hit B,yes,A hit B,B hit A,no\n")
    assert paired_order_accuracy(lambda first, second: "yes" if first == second else "no", file) == 1


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([], "empty"), ([*PAIRS, ("a b", 1, "a c", 0)], "line 3 has different words")],
)
def test_pairs_that_a_blind_model_could_get_are_refused(pairs, message):
    with pytest.raises(InvalidInputError, match=message):
        paired_order_accuracy(len, pairs)
