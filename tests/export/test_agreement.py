"""`auto` keeps fp32 where int8 is near the source, and yet changes what users measure."""

from dataclasses import replace

import numpy as np
import pytest

from orderguard.inference.loading import open_model
from orderguard.runtime.sources import BUNDLED
from orderguard_models.export import export
from orderguard_models.export.agreement import figures, shared_neighbours
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import make_checkpoint


def coarsen(encoder):
    """One hidden unit takes up much of int8's range, and is then ignored."""
    for layer in encoder.encoder.layer:
        layer.intermediate.dense.bias[0] = 10_000
        layer.output.dense.weight[:, 0] = 0


def crowded_vectors(model):
    coarsen(model)
    model.encoder.layer[-1].output.LayerNorm.bias += 10


def noisy_labels(model):
    coarsen(model.bert)
    model.classifier.bias += 50  # It makes every error small beside the logits.


@pytest.mark.parametrize(
    ("family", "edit", "config", "figure"),
    [
        ("bert", noisy_labels, {"id2label": dict(enumerate("abcdefgh"))}, "labels"),
        ("bert", noisy_labels, {"id2label": {0: "relevant"}}, "rankings"),
        ("bert+embedder", crowded_vectors, {}, "nearest neighbours"),
    ],
)
def test_a_small_distance_is_not_enough(tmp_path, family, edit, config, figure):
    source = read_checkpoint(make_checkpoint(family, tmp_path / "source", edit=edit, **config))
    done = export(source, tmp_path / "built")
    assert done.precision == "fp32"
    assert figure in done.reason  # The figures are measured only if the distance is within its limit.


@pytest.mark.parametrize(("family", "other"), [("t5", "t5-gated"), ("bert+tagger", "modernbert+tagger")])
def test_a_model_agrees_with_itself_and_not_with_another(built, family, other):
    model = open_model(built(family))
    assert all(figure.holds for figure in figures(model, model))
    assert not figures(replace(model, engine=open_model(built(other)).engine), model)[0].holds


def test_lost_order_pairs_count_by_themselves():
    sound, blind = (open_model(BUNDLED / name / "built") for name in ("direction", "direction-blind"))
    assert not figures(blind, sound)[1].holds


def test_shared_neighbours_on_a_circle():
    angles = np.random.default_rng(1).uniform(0, 3, 40)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    assert shared_neighbours(circle, circle[:, ::-1]) == 1
    assert shared_neighbours(circle, np.random.default_rng(0).permutation(circle)) == pytest.approx(
        10 / 39, abs=0.08
    )
