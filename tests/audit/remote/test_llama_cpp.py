"""A real llama-server, healthy and with planted faults. The published models are in test_other_servers.py."""

import re

import pytest
import torch
import transformers

from orderguard.audit.probes import sample_sentences
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.runtime.remote import RemoteModel
from orderguard_models.readers import read_checkpoint
from orderguard_models.references import record_reference
from orderguard_models.references.texts import PASSAGES, REVIEWS
from tests.support.checkpoints import MODULES, write_json
from tests.support.llama import clamped, llama_server, shifted, write_gguf, zeroed


def small_bert(folder, maker):
    """Its reference. llama.cpp reads only WordPiece vocabularies for BERT."""
    text = " ".join([*sample_sentences(), *PASSAGES, *PASSAGES.values(), *REVIEWS]).lower()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(re.findall(r"\w+|\S", text)))]
    transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces), max_position_embeddings=256, initializer_range=0.1, num_labels=1, **sizes
    )
    maker(config).save_pretrained(folder)
    if maker is transformers.BertModel:
        write_json(folder / "modules.json", MODULES)
        write_json(folder / "1_Pooling/config.json", {"pooling_mode_mean_tokens": True})
    return folder, record_reference(read_checkpoint(folder), folder.name)


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    return small_bert(tmp_path_factory.mktemp("embedder"), transformers.BertModel)


def audit(model, tmp_path, *flags, route="v1/embeddings", aided=False, **conversion):
    folder, reference = model
    with llama_server(write_gguf(folder, tmp_path / "model.gguf", **conversion), *flags) as url:
        options = AuditOptions(reference=reference if aided else None)
        return run_audit(RemoteModel(f"{url}/{route}"), options, seed=0, trigger="manual")


def failures(report):
    return {check.name: check.cause for check in report.checks if check.status == "fail"}


@pytest.mark.parametrize("precision", ["F32", "Q8_0", "Q4_0"])
def test_a_healthy_model_does_not_fail(embedder, tmp_path, precision):
    report = audit(embedder, tmp_path, aided=True, precision=precision)
    assert not failures(report), report.diagnosis
    assert {check.status for check in report.checks if check.name != "reference"} == {"pass"}


@pytest.mark.parametrize("precision", ["F32", "Q8_0"])
@pytest.mark.parametrize(("positions", "check"), [(zeroed, "permutation"), (clamped(96), "length")])
def test_lost_positions_fail_with_no_reference(embedder, tmp_path, precision, positions, check):
    assert failures(audit(embedder, tmp_path, precision=precision, positions=positions)) == {check: None}


def test_a_shifted_table_fails_only_with_a_reference(embedder, tmp_path):
    assert audit(embedder, tmp_path, positions=shifted).verdict == "pass"
    report = audit(embedder, tmp_path, aided=True, precision="Q4_0", positions=shifted)
    assert failures(report) == {"reference": "shifted positions"}


@pytest.mark.parametrize(("pooling", "says"), [("cls", "CLS"), ("last", "last token")])
def test_wrong_pooling_is_named(embedder, tmp_path, pooling, says):
    report = audit(embedder, tmp_path, "--pooling", pooling, aided=True)
    assert failures(report) == {"reference": "other pooling"}
    assert says in report.diagnosis


def test_a_fault_that_is_no_usual_mistake_gets_no_cause(embedder, tmp_path):
    report = audit(embedder, tmp_path, aided=True, positions=lambda table: table[::-1])
    assert failures(report) == {"reference": None}


def test_a_reranker_gets_no_segment_ids(tmp_path):
    reranker = small_bert(tmp_path / "reranker", transformers.BertForSequenceClassification)
    report = audit(reranker, tmp_path, "--reranking", route="v1/rerank", aided=True)
    assert failures(report) == {"reference": "no segment ids"}
