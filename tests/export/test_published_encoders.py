"""Published embedders and a tagger against their own libraries, and their twins with no positions."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer

import orderguard
from orderguard.audit.probes import sample_sentences
from orderguard.audit.probes.choose import builtin_probes
from orderguard_models.export import export
from orderguard_models.export.recording import PROSE
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import zero_positions

pytestmark = [pytest.mark.hub, pytest.mark.large]

EMBEDDERS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "intfloat/e5-small-v2",
    "sentence-transformers/all-mpnet-base-v2",
]
TAGGER = "dslim/bert-base-NER"
TEXTS = [*PROSE, *sample_sentences()[::4], *(pair.a.text for pair in builtin_probes("entities").pairs)]


def load(source, folder, precision, **options):
    export(read_checkpoint(source), folder, precision=precision)
    return orderguard.load(folder, require_probes=True, **options)


@pytest.mark.parametrize(("precision", "least"), [("fp32", 0.9999), ("int8", 0.99)])
@pytest.mark.parametrize("model_id", EMBEDDERS)
def test_vectors_match_sentence_transformers(hub, tmp_path, model_id, precision, least):
    texts = [*TEXTS, " ".join(TEXTS)]
    with load(hub(model_id), tmp_path / "built", precision) as model:
        assert model.report.verdict == "pass"
        ours = np.array([item.vector for item in model.embed(texts, truncate=True)])
    theirs = SentenceTransformer(str(hub(model_id)), device="cpu").encode(texts)
    np.testing.assert_allclose(np.linalg.norm(ours, axis=1), 1, atol=1e-5)
    assert np.sum(ours * theirs, axis=1).min() > least


def test_entities_match_the_pipeline(hub, tmp_path):
    pipeline = transformers.pipeline("ner", str(hub(TAGGER)), aggregation_strategy="first", device="cpu")
    with load(hub(TAGGER), tmp_path / "built", "fp32") as model:
        assert model.report.verdict == "pass"
        for item, groups in zip(model.tag(TEXTS), pipeline(TEXTS), strict=True):
            assert [
                (each.label, each.start, each.end, pytest.approx(each.score, abs=1e-4))
                for each in item.entities
            ] == [(each["entity_group"], each["start"], each["end"], each["score"]) for each in groups]


@pytest.mark.parametrize("model_id", [*EMBEDDERS, TAGGER])
def test_a_twin_with_its_positions_zeroed_is_blocked(hub, tmp_path, model_id):
    maker = transformers.AutoModelForTokenClassification if model_id == TAGGER else transformers.AutoModel
    twin = shutil.copytree(hub(model_id), tmp_path / "twin")
    model = maker.from_pretrained(hub(model_id))
    with torch.no_grad():
        zero_positions(model)
    model.save_pretrained(twin)
    for precision in ("int8", "fp32"):
        with pytest.raises(orderguard.AuditFailedError, match="the encoder is order-blind"):
            load(twin, tmp_path / precision, precision)
    # In int8, rounding alone gives MPNet's twin one pair of the 48.
    with orderguard.load(tmp_path / "fp32", on_fail="warn") as blind:
        assert blind.report.probes.slices[0].pair_accuracy == 0
