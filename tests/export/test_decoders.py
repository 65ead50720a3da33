"""Decoder-only models: Llama and its followers, as tiny checkpoints."""

import shutil
from itertools import cycle

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer

import orderguard
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from orderguard.runtime.built.encoder import pack
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Encoding
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import WEIGHTS, read_manifest
from orderguard_models.export import calibration
from orderguard_models.export.recording import record
from orderguard_models.graphs.traced import SingleOutput
from tests.support.architectures import END, PAD, START, build, misjudged, proved_blind, read, tiny_config
from tests.support.checkpoints import MAX_LENGTH, MODULES, save_tokenizer, sentences, write_json
from tests.support.faults import FAULTS
from tests.support.matrix import UNAIDED

WINDOW = 8
MIXED = {"sliding_window": WINDOW, "layer_types": ["sliding_attention", "full_attention"]}
FAMILIES = {
    "llama": {"attention_bias": True, "mlp_bias": True},
    "mistral": {"sliding_window": WINDOW},
    "qwen2": {"use_sliding_window": True, **MIXED},
    "qwen3": {"head_dim": 32},
    "gemma3_text": {"query_pre_attn_scalar": 24, "num_key_value_heads": 1, **MIXED},
}
STRETCHED = {"factor": 4.0, "original_max_position_embeddings": MAX_LENGTH // 4}
TEXTS = ["a", *sentences(8, seed=5, longest=30)]
EMBEDDER, TAGGER = transformers.AutoModel, transformers.AutoModelForTokenClassification

each_family_in_some_precision = pytest.mark.parametrize(
    ("family", "precision"), list(zip(FAMILIES, cycle(["int8", "fp32"])))
)


def rope(kind, **parameters):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 1e4, **parameters}}


def make(family, folder, maker=transformers.AutoModelForSequenceClassification, **config):
    sizes = {"hidden_size": 64, "head_dim": 16, "num_key_value_heads": 2, "initializer_range": 0.1}
    torch.manual_seed(0)
    network = maker.from_config(tiny_config(family, **sizes | FAMILIES[family] | config))
    # Fresh biases are 0 and norms are 1, which would hide a reader that drops them.
    for parameter in network.parameters():
        if parameter.ndim == 1:
            parameter.data += 0.1 * torch.randn_like(parameter)
    network.save_pretrained(folder)
    save_tokenizer("roberta", folder)
    if maker is EMBEDDER:
        write_json(folder / "modules.json", MODULES)
        pooling = {"word_embedding_dimension": 64, "pooling_mode_lasttoken": True}
        write_json(folder / "1_Pooling/config.json", pooling | {"pooling_mode_mean_tokens": False})
    return folder


@pytest.fixture(scope="module")
def source(made_once):
    return lambda family: made_once(f"decoders/{family}", lambda out: make(family, out, EMBEDDER))


@pytest.fixture(scope="module")
def exported(source, made_once):
    return lambda family, precision="fp32": made_once(
        f"decoders/{family}-{precision}", lambda out: build(read(source(family)), out, precision)
    )


def layouts(folder):
    files = Files(folder)
    manifest = read_manifest(files)
    assert manifest.layouts == ("fused", "portable")
    return [open_built(files, manifest, "model", Device(threads=1), layout) for layout in manifest.layouts]


def rows_of(model):
    return [model.tokenizer.encode(text, limit=MAX_LENGTH) for text in [*TEXTS, " ".join(sentences(40))]]


def error(found, wanted):
    found, wanted = (np.concatenate(side) for side in (found, wanted))
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_embedder_matches_sentence_transformers_padding_on_the_left(source, exported, family):
    theirs = SentenceTransformer(str(source(family)), device="cpu")
    theirs.tokenizer.padding_side = "left"
    wanted = theirs.encode(TEXTS)
    with orderguard.load(exported(family), threads=1) as model:
        assert model.report.verdict == "pass"
        found = np.array([each.vector for each in model.embed(TEXTS)])
    assert (found * wanted).sum(axis=1).min() > 0.99999


@pytest.mark.parametrize(
    ("family", "config", "causal"),
    [
        *((family, {}, True) for family in FAMILIES),
        ("llama", rope("linear", factor=4.0), True),
        ("llama", rope("dynamic", factor=4.0), True),
        ("llama", rope("llama3", low_freq_factor=1.0, high_freq_factor=4.0, **STRETCHED), True),
        ("llama", rope("proportional", partial_rotary_factor=0.5), True),
        ("qwen2", rope("yarn", **STRETCHED), True),
        ("qwen3", rope("yarn", **STRETCHED) | {"head_dim": 12}, True),
        ("gemma3_text", {"rope_scaling": {"rope_type": "linear", "factor": 8.0}}, True),
        ("gemma3_text", {"use_bidirectional_attention": True}, False),
        ("mistral", {"is_causal": False}, False),
        ("llama", {"sliding_window": WINDOW, "num_key_value_heads": 4}, True),
        ("qwen3", {"maker": TAGGER}, True),
    ],
)
def test_both_layouts_give_the_source_s_logits_alone_and_in_a_batch(tmp_path, family, config, causal):
    source = read(make(family, tmp_path / "source", **config))
    for model in layouts(build(source, tmp_path / "built")):
        rows = rows_of(model)
        wanted = [source.logits(row, ()) for row in rows]
        assert model.engine.traits.causal == causal
        assert error(model.engine.run(rows), wanted) < 1e-4
        assert error([model.engine.run([row])[0] for row in rows], wanted) < 1e-4


@pytest.mark.parametrize("pad", [None, PAD, END])
def test_a_classifier_reads_the_last_token_that_is_not_the_pad_token(tmp_path, pad):
    source = read(make("llama", tmp_path / "source", pad_token_id=pad))
    rows = [Encoding(ids) for ids in ([5, 6, END], [PAD], [5, PAD, 6, PAD, PAD], [END, END], [PAD, 7])]
    for model in layouts(build(source, tmp_path / "built")):
        np.testing.assert_allclose(
            model.engine.run(rows), [source.logits(row, ()) for row in rows], atol=1e-4
        )


@pytest.mark.parametrize(
    "config",
    [rope("longrope", short_factor=[1.0] * 8, long_factor=[2.0] * 8, **STRETCHED), {"hidden_act": "mish"}],
)
def test_what_the_reader_cannot_describe_is_traced(tmp_path, config):
    assert isinstance(read(make("llama", tmp_path, **config)).network, SingleOutput)


def test_webgpu_gives_the_source_s_logits(tmp_path, webgpu):
    source = read(make("gemma3_text", tmp_path / "source"))
    model = open_model(build(source, tmp_path / "built", "int8"), device=webgpu)
    rows = rows_of(model)[-4:]
    assert set(model.traits.nodes_on_cpu) == {"Shape"}
    assert error(model.engine.run(rows), layouts(tmp_path / "built")[1].engine.run(rows)) < 1e-4


@pytest.mark.parametrize("family", FAMILIES)
def test_int8_is_near_the_source_and_the_same_alone_as_in_a_batch(source, exported, family):
    checkpoint, model = read(source(family)), open_model(exported(family, "int8"), device=Device(threads=3))
    rows = rows_of(model)
    alone = [model.engine.run([row])[0] for row in rows]
    assert error(alone, [checkpoint.logits(row, ()) for row in rows]) < 0.05
    assert error(model.engine.run(rows), alone) == 0


def test_int8_bears_a_massive_activation_in_one_token(tmp_path, monkeypatch):
    @torch.no_grad()
    def add_massive_activation(network):
        """Only the start token has channel 0, which the first gate raises to many thousands."""
        network.embed_tokens.weight[:, 0] = 0
        network.embed_tokens.weight[START, 0] = 0.2
        attention, mlp = network.layers[0].self_attn, network.layers[0].mlp
        attention.o_proj.weight[0] = 0
        for half in (mlp.gate_proj, mlp.up_proj):
            half.weight[0], half.weight[0, 0] = 0, 300
        mlp.down_proj.weight[:, 0] /= 1000
        return network

    def start_token_errors(folder):
        for model in layouts(build(source, tmp_path / folder, "int8")):
            row = rows_of(model)[1]
            yield error(model.engine.run([row])[0][:1], source.logits(row, ())[:1])

    source = read(make("mistral", tmp_path / "source", EMBEDDER), add_massive_activation)
    assert max(start_token_errors("exact")) < 0.05
    monkeypatch.setattr(calibration, "MOST_MASSIVE", 0)
    assert max(start_token_errors("rounded")) > 0.1


def test_int8_bears_an_outlier_in_a_token_s_embedding(tmp_path):
    @torch.no_grad()
    def add_outlier(network):
        network.embed_tokens.weight[START, 0] = 10
        network.layers[0].input_layernorm.weight[0] = 0
        return network

    source = read(make("llama", tmp_path / "source", EMBEDDER), add_outlier)
    exact = open_model(build(source, tmp_path / "fp32"))
    for model in layouts(build(source, tmp_path / "int8", "int8")):
        found, wanted = (each.engine.trace([Encoding([START])])[0]["embedded"] for each in (model, exact))
        assert error(found, wanted) < 0.05


@pytest.mark.parametrize("family", FAMILIES)
def test_the_audit_passes_a_healthy_model_in_int8(exported, family):
    assert not misjudged(exported(family, "int8"), is_blind=False)


@each_family_in_some_precision
def test_the_audit_fails_a_twin_with_no_rotation(tmp_path, family, precision):
    twin = read(make(family, tmp_path / "source"), proved_blind)
    assert not misjudged(build(twin, tmp_path / "built", precision), is_blind=True)


@each_family_in_some_precision
def test_the_source_s_answers_show_a_wrong_base(source, exported, tmp_path, family, precision):
    def square_the_base(network):
        for name, frequencies in network.named_buffers():
            if name.endswith("inv_freq"):
                frequencies.square_()
        return network

    healthy = open_model(exported(family, precision))
    twin = open_model(build(read(source(family), square_the_base), tmp_path / "twin", precision))
    options = AuditOptions(reference=record(read(source(family)), healthy))
    reports = [
        run_audit(each, options, seed=0, trigger="manual", only=["reference"]) for each in (healthy, twin)
    ]
    assert [report.verdict for report in reports] == ["pass", "fail"]


@pytest.mark.parametrize("name", ["clamped", "wrapped"])
def test_the_audit_names_a_fault_in_late_positions(exported, tmp_path, name):
    (fault,) = (fault for fault in FAULTS if fault.name == name)
    fault.inject(folder := shutil.copytree(exported("qwen3", "int8"), tmp_path / "model"), "encoder", 37)
    report = run_audit(open_model(folder), AuditOptions(), seed=0, trigger="manual", only=UNAIDED)
    assert report.diagnosis.startswith(fault.expected("encoder", 37))


def test_positions_that_count_left_padding_give_the_same_answers(exported):
    """Rotary scores depend only on distances, so such a twin has no fault to find."""
    model = open_model(exported("llama"))
    feeds = pack(rows_of(model)[1:2])
    plain, shifted = (
        model.engine.session.run(feeds | {"position_ids": feeds["position_ids"] + pads}, ["output"])
        for pads in (0, 40)
    )
    assert 0 < error(shifted, plain) < 1e-5


def test_a_folder_holds_only_the_positions_that_it_serves(tmp_path):
    source = read(make("llama", tmp_path / "source", max_position_embeddings=131072))
    folder = build(source, tmp_path / "built", max_length=MAX_LENGTH)
    assert (folder / WEIGHTS).stat().st_size < 1.1 * (tmp_path / "source/model.safetensors").stat().st_size
