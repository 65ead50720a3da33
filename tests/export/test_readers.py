"""Encoders whose positions act inside attention, and which of their configurations are built."""

import numpy as np
import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.encoder import outputs
from orderguard.inference.loading import open_model
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import read_manifest
from orderguard_models.graphs.traced import SingleOutput
from orderguard_models.spec import EncoderSpec
from tests.support.architectures import build, misjudged, proved_blind, read
from tests.support.checkpoints import MAX_LENGTH, TRACED, make_checkpoint, sentences
from tests.support.matrix import UNAIDED

FAMILIES = ["deberta-v2", "modernbert", "mpnet"]
TEXTS = ["a", *sentences(30, seed=5, longest=40), " ".join(sentences(40))]
SCALED = {"rope_type": "linear", "rope_theta": 1e4, "factor": 2.0}


def rows_of(model):
    return [model.tokenizer.encode(text, limit=MAX_LENGTH) for text in TEXTS]


@pytest.mark.parametrize(
    ("family", "config"),
    [
        ("deberta-v2", {"share_att_key": False, "position_biased_input": True, "norm_rel_ebd": "none"}),
        ("deberta-v2", {"position_buckets": -1, "max_relative_positions": 20, "type_vocab_size": 2}),
        ("deberta-v2", {"position_buckets": 64, "max_relative_positions": 40, "num_attention_heads": 8}),
        ("modernbert", {"classifier_pooling": "mean", "num_hidden_layers": 4, "num_attention_heads": 8}),
        ("modernbert", dict.fromkeys(["attention_bias", "mlp_bias", "norm_bias", "classifier_bias"], True)),
    ],
    ids=["own keys", "no buckets", "sparse buckets", "mean", "biases"],
)
def test_both_layouts_give_the_source_s_logits(tmp_path, family, config):
    source = read(make_checkpoint(family, tmp_path / "source", **config))
    files = Files(build(source, tmp_path / "built"))
    manifest = read_manifest(files)
    assert manifest.layouts == ("fused", "portable")
    for layout in manifest.layouts:
        model = open_built(files, manifest, family, Device(threads=1), layout)
        wanted = [source.logits(row, ()) for row in rows_of(model)]
        np.testing.assert_allclose(model.engine.run(rows_of(model)), wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "config"),
    [
        *((family, {}) for family in TRACED),
        ("deberta-v2", {"conv_kernel_size": 3}),
        ("deberta-v2", {"pos_att_type": ["c2p"]}),
        ("deberta-v2", {"relative_attention": False, "position_biased_input": True}),
        ("deberta-v2", {"pooler_hidden_act": "mish"}),
        ("modernbert", {"rope_parameters": dict.fromkeys(["full_attention", "sliding_attention"], SCALED)}),
    ],
)
def test_what_a_reader_cannot_describe_is_traced(tmp_path, family, config):
    assert isinstance(read(make_checkpoint(family, tmp_path, **config)).network, SingleOutput)


@pytest.mark.parametrize("family", ["deberta-v2", "modernbert"])
def test_webgpu_gives_the_source_s_logits(checkpoint, built, webgpu, family):
    model, source = open_model(built(family), device=webgpu), read(checkpoint(family))
    rows = rows_of(model)[-4:]
    assert set(model.traits.nodes_on_cpu) == {"Shape"}
    np.testing.assert_allclose(model.engine.run(rows), [source.logits(row, ()) for row in rows], atol=1e-4)


@pytest.mark.parametrize("head", ["", "+embedder", "+tagger"])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_head_is_built(checkpoint, family, head):
    assert isinstance(read(checkpoint(family + head)).network, EncoderSpec)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_in_int8_every_token_is_the_same_alone_as_in_any_batch(built, family, threads):
    model = open_model(built(f"{family}+embedder", "int8"), device=Device(threads=threads))
    rows = rows_of(model)
    alone = np.concatenate([model.engine.run([row])[0] for row in rows])
    for batched in (outputs(model, rows), model.engine.run(rows)):
        np.testing.assert_array_equal(np.concatenate(batched), alone)


def test_int8_bears_the_large_channels_of_a_gated_encoder(tmp_path):
    def enlarge(model):
        """Channels 300 times the others' size, which the next weights make up for."""
        for layer in model.layers:
            for wide, narrow in [(layer.mlp.Wi, layer.mlp.Wo), (layer.attn.Wqkv, layer.attn.Wo)]:
                wide.weight[-1] *= 300
                narrow.weight[:, -1] /= 300
            layer.mlp_norm.weight[0] *= 300
            layer.mlp.Wi.weight[:, 0] /= 300

    source = read(
        make_checkpoint("modernbert+embedder", tmp_path / "source", edit=enlarge, num_attention_heads=8)
    )
    model = open_model(build(source, tmp_path / "built", "int8"))
    wanted = np.concatenate([source.logits(row, ()) for row in rows_of(model)])
    error = np.concatenate(outputs(model, rows_of(model))) - wanted
    assert np.linalg.norm(error) < 0.1 * np.linalg.norm(wanted)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_audit_passes_it_until_its_positions_are_zeroed(checkpoint, built, tmp_path, family, precision):
    healthy = open_model(built(family, precision))
    assert (
        run_audit(healthy, AuditOptions(), seed=0, trigger="manual", only=UNAIDED | {"reference"}).verdict
        == "pass"
    )
    blind = build(read(checkpoint(family), proved_blind), tmp_path / "blind", precision)
    assert not misjudged(blind, is_blind=True)
