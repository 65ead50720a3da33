"""fp16 export refuses a network that would overflow on a GPU, which a CPU does not show."""

import pytest
import torch

from orderguard.errors import ModelError
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import make_checkpoint


def large_hidden_units(model):
    """The same function, since ReLU passes a factor on."""
    dense = model.decoder.block[1].layer[2].DenseReluDense
    dense.wi.weight *= 2**15
    dense.wo.weight /= 2**15


def large_ignored_unit(model):
    layer = model.bert.encoder.layer[1]
    layer.intermediate.dense.bias[0] = 40_000
    layer.output.dense.weight[:, 0] = 0


def large_head(model):
    model.classifier.weight *= 1e7


@pytest.mark.parametrize(
    ("family", "edit", "layer"),
    [
        ("t5", large_hidden_units, r"decoder\.block\.1\.layer\.2\.DenseReluDense\.wi"),
        ("bert", large_ignored_unit, r"bert\.encoder\.layer\.1\.intermediate\.dense"),
    ],
    ids=["t5", "bert"],
)
def test_the_layer_that_would_overflow_is_named(tmp_path, family, edit, layer):
    source = read_checkpoint(make_checkpoint(family, tmp_path / "source", edit=edit))
    with pytest.raises(ModelError, match=f"^{layer} can overflow in fp16: .* use --precision fp32"):
        export(source, tmp_path / "out", precision="fp16")
    assert not (tmp_path / "out").exists()
    assert not torch.nn.modules.module._global_forward_hooks


def test_a_head_may_be_large_since_it_stays_in_fp32(tmp_path):
    source = read_checkpoint(make_checkpoint("bert", tmp_path / "source", edit=large_head))
    assert abs(source.logits(source.tokenize("a dog", None, 9), [])).max() > 65_504
    assert export(source, tmp_path / "out", precision="fp16").precision == "fp16"
