"""Models as people have them: a lone .onnx file from their own module, and a hub id with only ONNX."""

import json
import shutil
import warnings

import numpy as np
import pytest
import sentencepiece
import torch
from torch import nn

import orderguard
from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.loading import open_model
from orderguard.runtime.files import Files
from orderguard.runtime.hub import download, weights_for
from orderguard.runtime.tokenizer import load_tokenizer
from tests.cli.test_audit import run  # noqa: F401
from tests.runtime.test_vocabularies import pieces
from tests.support.checkpoints import sentences
from tests.support.toys import VOCABULARY, WIDTH, Toy

LIMIT = 40


class Own(Toy):
    """Three labels, and a table of LIMIT positions. With `per_token`, nothing is pooled."""

    def __init__(self, per_token=False):
        super().__init__("table")
        self.per_token, self.table, self.head = per_token, nn.Embedding(LIMIT, WIDTH), nn.Linear(WIDTH, 3)

    def forward(self, ids, mask):
        hidden = self._attend(self.tokens(ids) + self.table(torch.arange(ids.shape[1])), mask.float(), 0)
        pooled = (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return self.head(hidden if self.per_token else pooled)


def export(path, names=("x", "mask"), dynamic=True, **options):
    torch.manual_seed(0)
    module, example = Own(**options).eval(), torch.randint(1, VOCABULARY, (2, 5))
    axes = {name: {0: "batch", 1: "tokens"} for name in names} if dynamic else None
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            (example, torch.ones_like(example)),
            path,
            input_names=list(names),
            dynamic_axes=axes,
            dynamo=False,
        )
    return module


@pytest.fixture
def tokenizer(checkpoint, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    return shutil.copy(checkpoint("bert") / "tokenizer.json", tmp_path / "elsewhere" / "mine.json")


def test_a_bare_classifier_answers_as_its_module_does(tmp_path, tokenizer, checkpoint):
    module, texts = export(tmp_path / "net.onnx"), sentences(3, longest=6)
    with orderguard.load(tmp_path / "net.onnx", task="classification", tokenizer=tokenizer) as model:
        assert (model.report.verdict, model.profile.max_length) == ("pass", LIMIT)
        for text, result in zip(texts, model.classify(texts), strict=True):
            ids = torch.tensor([load_tokenizer(Files(checkpoint("bert"))).encode(text).ids])
            expected = module(ids, torch.ones_like(ids)).softmax(-1)[0].tolist()
            assert [result.scores[f"LABEL_{at}"] for at in range(3)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("task", ["embedding", "tagging"])
def test_the_command_audits_one_and_can_be_repeated(run, tmp_path, tokenizer, task):  # noqa: F811
    export(tmp_path / "net.onnx", per_token=True)
    flags = ["--pooling", "cls", "--task", task, "--tokenizer", tokenizer]
    result = run("audit", tmp_path / "net.onnx", *flags, "--json")
    assert result.code == 0
    assert " ".join(map(str, flags)) in json.loads(result.out)["command"]


@pytest.mark.parametrize("named", ["net.onnx", "."])
def test_all_that_is_missing_is_named_at_once(tmp_path, named):
    export(tmp_path / "net.onnx", names=("x", "src_key_padding_mask"), dynamic=False)
    everything = (
        "--task.*--tokenizer.*src_key_padding_mask.*two dynamic axes.*docs/models.md#a-bare-onnx-file"
    )
    with pytest.raises(ModelError, match=everything):
        open_model(tmp_path / named)


def test_labels_come_from_a_config_beside_it_and_the_digest_covers_the_tokenizer(tmp_path, tokenizer):
    export(tmp_path / "net.onnx")
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate("abc"))}))
    pieces("own.model")(tmp_path)
    first, second = (
        open_model(tmp_path / "net.onnx", task="classification", tokenizer=path)
        for path in (tokenizer, tmp_path / "own.model")
    )
    assert first.profile.labels == ("a", "b", "c")
    assert first.digest != second.digest
    own = sentencepiece.SentencePieceProcessor(str(tmp_path / "own.model"))
    assert [second.tokenizer.encode(text).ids for text in sentences(20)] == own.encode(sentences(20))


def test_a_built_folder_takes_no_other_tokenizer(built, tokenizer):
    with pytest.raises(InvalidInputError, match="only for an ONNX graph"):
        open_model(built("bert"), tokenizer=tokenizer)


@pytest.mark.large
def test_a_hub_id_with_only_onnx_gives_its_source_s_vectors(hub):
    from sentence_transformers import SentenceTransformer

    source = SentenceTransformer(str(hub("sentence-transformers/all-MiniLM-L6-v2")), device="cpu")
    with orderguard.load("Xenova/all-MiniLM-L6-v2") as model:
        assert model.report.verdict == "pass"
        vector = np.array(model.embed("The dog bit the man.").vector)
    assert vector @ source.encode("The dog bit the man.") / np.linalg.norm(vector) > 0.9999
    assert (download("Xenova/all-MiniLM-L6-v2", weights_for("int8")) / "onnx/model_quantized.onnx").exists()
