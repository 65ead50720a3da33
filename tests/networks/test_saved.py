import json

import pytest
import torch

from orderguard.errors import ModelError
from orderguard_models.networks import Shape
from orderguard_models.networks.saved import CONFIG, WEIGHTS, Config, Saved

SHAPE = Shape(width=32, layers=1, feedforward=32, vocabulary=20, max_length=8)


@pytest.fixture
def saved(tmp_path):
    config = Config(task="classification", shape=SHAPE, labels=("a", "b"))
    saved = Saved(config, config.network(), b"{}", b"probes")
    saved.write(tmp_path)
    return saved


def test_what_is_written_is_read_back_to_half_precision(saved, tmp_path):
    again = Saved.read(tmp_path)
    assert (again.config, again.tokenizer, again.probes) == (saved.config, b"{}", b"probes")
    torch.testing.assert_close(again.network.state_dict(), saved.network.state_dict(), atol=1e-6, rtol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format version 2"),
        ({"task": "singing"}, "damaged: task"),
        ({"labels": ["a", "b", "c"]}, "does not fit"),
    ],
)
def test_a_changed_config_is_refused(saved, tmp_path, change, message):
    (tmp_path / CONFIG).write_text(json.dumps(saved.config.model_dump() | change))
    with pytest.raises(ModelError, match=message):
        Saved.read(tmp_path)


def test_weights_cut_short_are_refused(saved, tmp_path):
    (tmp_path / WEIGHTS).write_bytes((tmp_path / WEIGHTS).read_bytes()[:-9])
    with pytest.raises(ModelError, match="is damaged"):
        Saved.read(tmp_path)
