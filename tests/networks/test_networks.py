from typing import get_args

import pytest
import torch
from torch import nn

from orderguard.errors import InvalidInputError
from orderguard.testing import assert_position_table, assert_reads_order
from orderguard_models.networks import PAD, Classifier, PositionKind, Shape, Translator
from orderguard_models.networks.blocks import Dropout, EncoderBlock
from orderguard_models.networks.positions import AddedPositions, rotate

KINDS = get_args(PositionKind)


def shape(positions):
    return Shape(positions=positions, width=32, layers=2, feedforward=64, vocabulary=50, max_length=12)


def ids(length=8):
    return torch.stack([torch.randperm(40)[:length] + 3 for _ in range(2)])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("positions", KINDS)
def test_every_part_reads_order_unless_it_has_no_positions(positions):
    translator, other = Translator(shape(positions)), ids()
    parts = {
        "order-blind:": [Classifier(shape(positions), 2), lambda source: translator(source, other)],
        "but for its causal mask": [lambda written: translator(other, written)],
    }
    for message, models in parts.items():
        for model in models:
            if positions == "none":
                with pytest.raises(AssertionError, match=message):
                    assert_reads_order(model, ids(), axis=1)
            else:
                assert_reads_order(model, ids(), axis=1)


@pytest.mark.parametrize("positions", KINDS)
def test_padding_and_later_tokens_change_nothing(positions):
    classifier, translator = Classifier(shape(positions), 2).eval(), Translator(shape(positions)).eval()
    source, written = ids(), ids()
    padded = nn.functional.pad(source, (0, 3), value=PAD)
    torch.testing.assert_close(classifier(padded), classifier(source))
    torch.testing.assert_close(translator(padded, written)[:, :5], translator(source, written[:, :5]))


def test_an_encoder_block_is_torchs_own_layer():
    ours = EncoderBlock(shape("none")).eval()
    theirs = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True, norm_first=True).eval()
    heads, feedforward = ours.attention, ours.feedforward
    theirs.norm1, theirs.self_attn.out_proj = heads.norm, heads.output
    theirs.norm2, theirs.linear1, theirs.linear2 = feedforward.norm, feedforward.up, feedforward.down
    for name in ("weight", "bias"):
        joined = torch.cat([getattr(part, name) for part in (heads.query, heads.key, heads.value)])
        setattr(theirs.self_attn, f"in_proj_{name}", nn.Parameter(joined))
    x, real = torch.randn(2, 6, 32), torch.arange(6) < torch.tensor([[6], [4]])
    torch.testing.assert_close(ours(x, real)[real], theirs(x, src_key_padding_mask=~real)[real])


@pytest.mark.parametrize("learned", [True, False])
def test_input_longer_than_the_table_is_an_error(learned):
    positions = AddedPositions(12, 32, learned=learned)
    assert_position_table(positions(torch.zeros(1, 12, 32)))
    assert len(list(positions.parameters())) == learned
    with pytest.raises(InvalidInputError, match="13 tokens, but only 12"):
        positions(torch.zeros(1, 13, 32))


def test_a_rotary_score_depends_on_distance_alone():
    query, key = torch.randn(2, 1, 1, 1, 8).expand(-1, -1, -1, 10, -1)
    scores = (rotate(query) @ rotate(key).mT)[0, 0]
    torch.testing.assert_close(scores[:-3, :-3], scores[3:, 3:])
    assert len(scores[0].round(decimals=3).unique()) == 10


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, x = Dropout(0.25), torch.ones(100, 100, 8)
    assert (dropout(x) == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropout(x).mean() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(x), x)
