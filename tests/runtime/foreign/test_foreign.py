"""Optimum's real exports of tiny models: opened, served and compared with their source."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

from orderguard.errors import ModelError
from orderguard.inference.loading import open_model
from orderguard.inference.replay import distances
from orderguard.runtime.foreign import find_graphs
from tests.support import surgery
from tests.support.checkpoints import sentences
from tests.support.reports import doubts
from tests.support.server import serve

TEXTS = sentences(24, seed=1)


@pytest.fixture
def copy(specimens, tmp_path):
    def make(family, decoders="merged", name="model"):
        return surgery.copy_export(specimens.foreign(family), tmp_path / name, decoders)

    return make


def distance(specimens, family, folder):
    return max(distances(open_model(folder), specimens.reference(family).answers))


def fingerprint(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("family", "decoders"),
    [
        *((family, "merged") for family in ("bert", "roberta", "deberta-v2", "modernbert")),
        *((family, decoders) for family in ("t5", "marian") for decoders in surgery.DECODER_FILES),
    ],
)
def test_an_export_gives_its_source_s_logits(specimens, copy, family, decoders):
    assert distance(specimens, family, copy(family, decoders)) < 1e-4


def test_inputs_may_be_int32(specimens, copy):
    surgery.take_int32(folder := copy("t5", "separate"))
    assert distance(specimens, "t5", folder) < 1e-4


@pytest.mark.parametrize("family", ["bert", "t5"])
def test_weights_may_be_in_another_file(specimens, copy, family):
    folder = copy(family)
    for path in folder.glob("*.onnx"):
        onnx.save(onnx.load(path), path, save_as_external_data=True, location=f"{path.name}_data")
    assert distance(specimens, family, folder) < 1e-4


def test_classifiers_are_served_untouched_and_batch_mates_change_nothing(copy):
    folders = {name: copy("bert", name=name) for name in ("float", "stock", "static")}
    surgery.quantise(folders["stock"])
    surgery.quantise_statically(folders["static"], TEXTS)
    before = list(map(fingerprint, folders.values()))
    with serve(folders, audit_interval=0) as client:

        def scores(name, texts):
            reply = client.post("/v1/classify", json={"model": name, "text": texts}).raise_for_status()
            return [result["scores"]["POSITIVE"] for result in reply.json()["results"]]

        for name in folders:
            together = scores(name, TEXTS)
            batches = client.metric("orderguard_batch_size_count", model=name)
            assert (batches == len(TEXTS)) == (name == "stock")
            assert together == pytest.approx([scores(name, [text])[0] for text in TEXTS], abs=1e-5)
        statuses = [model["checks"]["batch"] for model in client.get("/health").json()["models"]]
    assert statuses == ["pass", "warn", "pass"]
    assert list(map(fingerprint, folders.values())) == before


@pytest.mark.parametrize("beam_size", [1, 3])
def test_every_decoder_layout_translates_like_the_built_folder(specimens, copy, beam_size):
    folders = {decoders: copy("marian", decoders, decoders) for decoders in surgery.DECODER_FILES}
    with serve(folders | {"built": specimens.built("marian", "fp32")}, audit_interval=0) as client:

        def translate(name, text):
            body = {"model": name, "text": text, "target": "de", "beam_size": beam_size, "max_tokens": 10}
            return client.post("/v1/translate", json=body).raise_for_status().json()["translations"][0]

        expected = [translate("built", text) for text in TEXTS[:8]]
        assert len({translation["text"] for translation in expected}) > 1
        with ThreadPoolExecutor(8) as callers:
            for name in folders:
                assert list(callers.map(translate, [name] * 8, TEXTS[:8])) == expected
                assert doubts(client.get(f"/v1/models/{name}/audit").json()) == []


@pytest.mark.parametrize(
    ("files", "prefer", "chosen"),
    [
        ("anything.onnx", "auto", "anything.onnx"),
        ("model.onnx model_quantized.onnx", "auto", "model.onnx"),
        ("model.onnx model_quantized.onnx", "int8", "model_quantized.onnx"),
        ("onnx/model_fp16.onnx onnx/model_O2.onnx", "fp16", "onnx/model_fp16.onnx"),
        (
            "encoder_model.onnx decoder_model.onnx decoder_with_past_model.onnx decoder_model_merged.onnx",
            "auto",
            "encoder_model.onnx decoder_model_merged.onnx",
        ),
    ],
)
def test_the_choice_among_variants(tmp_path, files, prefer, chosen):
    (tmp_path / "onnx").mkdir()
    for name in files.split():
        (tmp_path / name).touch()
    assert find_graphs(tmp_path, prefer) == chosen.split()


def _three_labels(folder):
    config = json.loads((folder / "config.json").read_text()) | {"id2label": dict(enumerate("abc"))}
    (folder / "config.json").write_text(json.dumps(config))


def _replace_graph(change):
    return lambda folder: (folder / "model.onnx").write_bytes(change((folder / "model.onnx").read_bytes()))


@pytest.mark.parametrize(
    ("family", "damage", "says"),
    [
        ("bert", _replace_graph(lambda graph: graph[:999]), "is cut short"),
        ("bert", _replace_graph(lambda _: b"version https://git-lfs"), "git lfs pull"),
        ("bert", _replace_graph(lambda graph: graph.replace(b"token_type", b"token_kind")), "token_kind_ids"),
        ("bert", _three_labels, "gives 2 logits, but config.json has 3 labels"),
        ("t5", lambda folder: (folder / "encoder_model.onnx").unlink(), "it has no encoder_model.onnx"),
    ],
)
def test_a_damaged_folder_names_its_cause(copy, family, damage, says):
    damage(folder := copy(family))
    with pytest.raises(ModelError, match=says):
        open_model(folder)
