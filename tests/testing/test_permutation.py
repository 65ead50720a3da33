import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from orderguard.errors import InvalidInputError
from orderguard.testing import assert_permutation_invariant, assert_reads_order, permutation_gap
from tests.testing import zoo
from tests.testing.zoo import LENGTH, WIDTH, ids, vectors


def padded_ids():
    return ids() * (torch.arange(LENGTH) < torch.tensor([[7], [5], [6]]))


def sequence_first(batch):
    padding = torch.arange(LENGTH) >= torch.randint(5, LENGTH, (batch, 1))
    return {"src": vectors(batch).transpose(0, 1), "src_key_padding_mask": padding}


def images():
    return torch.randn(2, 3, 12, 12)


def hidden(model):
    return lambda x: model(x)


SETS = {
    "attention classifier": lambda on: (zoo.AttentionClassifier(on), ids()),
    "as many labels as tokens": lambda on: (zoo.AttentionClassifier(on, labels=LENGTH), ids(LENGTH)),
    "one logit, one row": lambda on: (zoo.AttentionClassifier(on, labels=1), ids(1)),
    "max pooling": lambda on: (zoo.AttentionClassifier(on, lambda x: x.amax(1)), ids()),
    "padding with no mask": lambda on: (zoo.AttentionClassifier(on), padded_ids()),
    "in a lambda": lambda on: (hidden(zoo.AttentionClassifier(on)), ids()),
    "sentence encoder": lambda on: (zoo.SentenceEncoder(on), zoo.sentences()),
    "no full row": lambda on: (zoo.SentenceEncoder(on), zoo.sentences((6, 7, 5))),
    "reranker": lambda on: (zoo.Reranker(on), zoo.candidates()),
    "images": lambda on: (zoo.Vit(on), images()),
    "images, unfolded": lambda on: (zoo.Vit(on, convolution=False), images()),
    "patches": lambda on: (zoo.Vit(on, convolution=False, pool=lambda x: x), torch.randn(2, 9, 48)),
    "a feature map": lambda on: (zoo.Vit(on, pool=lambda x: x[:, 1:].mT.unflatten(2, (3, 3))), images()),
    "convolution": lambda on: (zoo.Convolved(3 if on else 1), vectors()),
    "causal convolution": lambda on: (zoo.Convolved(3 if on else 1, causal=True), vectors()),
    "sequence first": lambda on: (zoo.SequenceFirst(on), vectors().transpose(0, 1)),
    "sequence first, masked": lambda on: (zoo.SequenceFirst(on), sequence_first(3)),
    "sequence first, square": lambda on: (zoo.SequenceFirst(on), sequence_first(LENGTH)),
    "bfloat16": lambda on: (nn.Sequential(zoo.Positions(on), zoo.layers()).bfloat16(), vectors().bfloat16()),
    "float64": lambda on: (nn.Sequential(zoo.Positions(on), zoo.layers()).double(), vectors().double()),
}
NOT_SETS = {
    "first-token pooling": lambda on: (zoo.AttentionClassifier(on, lambda x: x[:, 0]), ids()),
    "recurrence": lambda on: (zoo.Recurrent(on), vectors()),
    "gpt": lambda on: (zoo.Gpt("table" if on else "none"), ids()),
    "gpt, one layer": lambda on: (zoo.Gpt("table" if on else "none", depth=1), ids(1)),
    "gpt, rotary": lambda on: (zoo.Gpt("rotary" if on else "none"), ids()),
    "gpt, alibi": lambda on: (zoo.Gpt("alibi" if on else "none"), ids(LENGTH + 2)),
    "gpt, then a recurrence": lambda on: (zoo.Gpt("recurrence after" if on else "none"), ids()),
    "gpt, last token": lambda on: (zoo.Gpt("table" if on else "none", pool=lambda x: x[:, -1]), ids()),
    "gpt, pooled": lambda on: (hidden(zoo.Gpt("rotary" if on else "none", pool=lambda x: x.mean(1))), ids()),
    "gpt, padded": lambda on: (zoo.Gpt("table" if on else "none"), padded_ids()),
    "gpt, sequence first": lambda on: (zoo.MaskedGpt(on), ids().T),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", SETS | NOT_SETS)
def test_right_both_ways(name):
    make = (SETS | NOT_SETS)[name]
    for seed in range(3):
        torch.manual_seed(seed)
        reading, blind = make(True), make(False)
        assert_reads_order(*reading)
        with pytest.raises(AssertionError, match=r"(?s)order-blind.*never added"):
            assert_reads_order(*blind)
        with pytest.raises(AssertionError, match="depends on order"):
            assert_permutation_invariant(*reading)
        if name in SETS:
            assert_permutation_invariant(*blind)


def test_the_gap_is_the_largest_change_after_undoing_the_shuffle():
    x = np.array([[0.0], [1.0], [2.0], [3.0]])
    assert permutation_gap(lambda x: x + 0.25 * np.arange(4)[:, None], x) == 0.25
    assert permutation_gap(lambda x: 2 * x, x) == 0


def test_a_causal_mask_gives_no_gap_but_is_no_set_model():
    model, x = zoo.Gpt("none"), ids()
    assert permutation_gap(model, x) < 1e-6
    with pytest.raises(AssertionError, match="but for its causal mask"):
        assert_reads_order(model, x)
    with pytest.raises(AssertionError, match="depends on order"):
        assert_permutation_invariant(model, x)


def test_a_causal_function_with_nothing_to_watch_says_that_it_cannot_be_sure():
    def running_mean(x):
        return np.tanh(x.cumsum(axis=0) / np.arange(1, len(x) + 1)[:, None])

    x = vectors(1)[0].numpy()
    with pytest.raises(AssertionError, match="causal mask"):
        assert_reads_order(running_mean, x)
    with pytest.warns(UserWarning, match="first layer alone"):
        assert_reads_order(lambda x: running_mean(running_mean(x)), x)


@pytest.mark.parametrize("batch_first", [True, False])
def test_bare_torch_layers(batch_first):
    x = vectors() if batch_first else vectors().transpose(0, 1)
    attention = nn.MultiheadAttention(WIDTH, 2, dropout=0.5, batch_first=batch_first)
    for given in (x, (x, x, x), {"query": x, "key": x, "value": x}):
        assert permutation_gap(attention, given) < 1e-6
    assert_reads_order(nn.GRU(WIDTH, WIDTH, batch_first=batch_first), x)


def test_positions_added_along_the_batch_are_caught():
    table, layers = torch.randn(32, 1, WIDTH), zoo.layers()
    with pytest.raises(AssertionError, match="shuffling axis 1"):
        assert_reads_order(lambda x: layers(x + table[: len(x)]), vectors())


def test_a_blind_encoder_is_not_hidden_by_its_decoder():
    positions = zoo.Positions(True)
    network = nn.Transformer(WIDTH, 2, 1, 1, 32, batch_first=True)
    x = {"src": vectors(), "tgt": vectors()}
    assert_reads_order(lambda src, tgt: network(positions(src), positions(tgt)), x)
    with pytest.raises(AssertionError, match="order-blind"):
        assert_reads_order(lambda src, tgt: network(src, positions(tgt)), x)


def test_plain_python_words_and_a_dict_as_one_argument():
    words = ["send", "fifty", "from", "Ana", "to", "me"]
    assert_reads_order(lambda words: sum(place * len(word) for place, word in enumerate(words)), words)
    assert_permutation_invariant(lambda words: [len(word) for word in words], words)
    model = zoo.SentenceEncoder(True)
    assert_reads_order(lambda batch: model(**batch), zoo.sentences())


def test_options():
    first = zoo.AttentionClassifier(False, lambda x: x[:, 0])
    assert_permutation_invariant(first, ids(), keep=[0])
    assert_permutation_invariant(nn.Conv1d(3, 8, 1), torch.randn(2, 3, 10), axis=-1)
    assert_permutation_invariant(lambda x: x.square().mean((2, 3)), images(), patch_size=4)
    with pytest.raises(AssertionError, match="order-blind"):
        assert_reads_order(zoo.AttentionClassifier(True), ids(), tolerance=100)
    with pytest.raises(TypeError, match="unknown option batch_first"):
        permutation_gap(first, ids(), batch_first=True)


@pytest.mark.parametrize("wrap", [lambda model: model, hidden, lambda model: model.forward])
def test_the_model_its_input_and_the_generator_are_left_as_they_were(wrap):
    model = nn.Sequential(nn.ReLU(inplace=True), nn.BatchNorm1d(LENGTH), zoo.layers())
    model[2].layers[0].eval()
    modes, x = [part.training for part in model.modules()], vectors()
    before, state = x.clone(), torch.get_rng_state()
    permutation_gap(wrap(model), x)
    with pytest.raises(RuntimeError):
        permutation_gap(wrap(model), x[:, :5])
    assert [part.training for part in model.modules()] == modes
    assert model[1].num_batches_tracked == 0
    assert torch.equal(x, before) and torch.equal(torch.get_rng_state(), state)
    assert torch.backends.mha.get_fastpath_enabled()


@pytest.mark.parametrize("check", [assert_reads_order, assert_permutation_invariant])
@pytest.mark.parametrize(
    ("model", "x", "message"),
    [
        (nn.functional.dropout, torch.rand(2, 6, 4), "two answers to one input"),
        (lambda x: x * 0, torch.rand(2, 6, 4), "whatever its tokens are"),
        (lambda x: x * torch.nan, torch.rand(2, 6, 4), "whatever its tokens are"),
        (lambda x: "positive", [1, 2, 3, 4], "must return an array of numbers"),
        (lambda x: x, [7, 7, 7, 7], "nothing to shuffle"),
        (lambda x: x, "a sentence", "token ids or vectors"),
        (lambda x: x, [[1, 2, 3], [4]], "differ in length"),
        (lambda x: x, torch.rand(1, 3, 8, 8), "pass patch_size or axis"),
        (lambda a, b: a + b, (torch.rand(2, 6, 4), torch.rand(2, 6, 4)), "could both be the tokens"),
    ],
)
def test_what_cannot_be_judged_is_an_error_not_a_pass(check, model, x, message):
    with pytest.raises(InvalidInputError, match=message):
        check(model, x)


def test_it_imports_neither_onnx_runtime_nor_torch():
    code = (
        "import sys, numpy, orderguard.testing as t; t.assert_reads_order(numpy.diff, [3, 1, 4, 9, 5]);"
        "print(sorted({'onnxruntime', 'onnx', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
