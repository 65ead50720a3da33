import pytest
import torch
from torch import nn

from orderguard.errors import InvalidInputError
from orderguard.testing import assert_position_table
from orderguard_models.networks.positions import sinusoids

TABLE = sinusoids(64, 32)
PLACES = torch.arange(64)


@pytest.mark.parametrize(
    "table",
    [TABLE, TABLE[None], TABLE[:, None].numpy(), nn.Embedding.from_pretrained(TABLE), sinusoids(5000, 8)],
)
def test_a_sound_table_passes_in_any_form(table):
    assert_position_table(table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE * 0, "Rows 0 and 1 .* one vector"),
        (TABLE[PLACES % 20], "Rows 0 and 20 .* repeats after 20"),
        (torch.stack([(PLACES * torch.pi / 8).sin(), (PLACES * torch.pi / 8).cos()], 1), "repeats after 16"),
        (TABLE[PLACES.clamp(max=40)], "Rows 40 and 41 .* clamped"),
        (TABLE[torch.randperm(64, generator=torch.Generator().manual_seed(0))], "no more alike"),
        (TABLE.index_fill(0, torch.tensor(9), torch.nan), "Row 9 .* not finite"),
    ],
)
def test_each_fault_is_named(table, message):
    with pytest.raises(AssertionError, match=message):
        assert_position_table(table)


def test_an_untrained_table_need_not_be_smooth():
    torch.manual_seed(0)
    table = nn.Embedding(64, 32)
    assert_position_table(table, smooth=False)
    with pytest.raises(AssertionError, match="smooth=False"):
        assert_position_table(table)


def test_something_else_is_refused():
    with pytest.raises(InvalidInputError, match="positions, width"):
        assert_position_table(torch.zeros(2, 8, 4))
