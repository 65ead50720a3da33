"""Which task a model gets, and that little else asks."""

import ast
import json
import shutil
from pathlib import Path

import pytest

from orderguard.errors import ModelError
from orderguard.inference.languages import matching_directions
from orderguard.inference.loading import open_model
from orderguard.inference.tasks import TASKS, declared_task
from orderguard.runtime.config import Config
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Direction, Profile
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import write_json

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("head", "more", "task"),
    [
        ("BertForSequenceClassification", {}, "classification"),
        ("BartForSequenceClassification", {"is_encoder_decoder": True}, "classification"),
        (None, {}, "classification"),
        ("BertForTokenClassification", {}, "tagging"),
        ("BertModel", {}, "embedding"),
        ("MarianMTModel", {"is_encoder_decoder": True}, "translation"),
        ("T5ForConditionalGeneration", {"is_encoder_decoder": True}, "translation"),
        (None, {"is_encoder_decoder": True}, "translation"),
    ],
)
def test_the_declared_head_decides(tmp_path, head, more, task):
    write_json(tmp_path / "config.json", {"architectures": head and [head], "vocab_size": 9, **more})
    assert declared_task(Config(Files(tmp_path))) is TASKS[task]


@pytest.mark.parametrize(
    ("head", "more"),
    [
        ("BertForMaskedLM", {"vocab_size": 9}),
        ("GPT2LMHeadModel", {"vocab_size": 9}),
        ("LlamaForCausalLM", {"vocab_size": 9}),
        ("DistilBertForQuestionAnswering", {"vocab_size": 9}),
        ("T5ForQuestionAnswering", {"vocab_size": 9, "is_encoder_decoder": True}),
        ("BertForMultipleChoice", {"vocab_size": 9}),
        ("ViTForImageClassification", {}),
        ("ViTModel", {}),
    ],
)
@pytest.mark.parametrize("read", [read_checkpoint, open_model])
def test_a_head_that_is_not_served_is_refused_by_name(tmp_path, head, more, read):
    write_json(tmp_path / "config.json", {"architectures": [head], **more})
    with pytest.raises(ModelError, match=f"is a {head}, which is not served"):
        read(tmp_path)


def with_head(specimens, family, head, folder):
    shutil.copytree(specimens.foreign(family), folder)
    config = json.loads((folder / "config.json").read_text())
    write_json(folder / "config.json", config | {"architectures": [head]})
    return folder


def test_a_classifier_s_graph_beside_its_base_model_s_config_stays_a_classifier(specimens, tmp_path):
    model = open_model(with_head(specimens, "bert", "BertForMaskedLM", tmp_path / "model"))
    assert model.profile.task == "classification"


@pytest.mark.parametrize(
    ("family", "head", "cure"),
    [
        ("bert+tagger", "BertForSequenceClassification", "--task text-classification"),
        ("bert+tagger", "BertModel", "--task feature-extraction"),
        ("bert+embedder", "BertForTokenClassification", "gives 32 logits, but config.json has 2 labels"),
    ],
)
def test_a_graph_exported_for_another_task_is_refused(specimens, tmp_path, family, head, cure):
    with pytest.raises(ModelError, match=cure):
        open_model(with_head(specimens, family, head, tmp_path / "model"))


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("German", "deu"),
        ("de-CH", "deu"),
        ("pt", "pt"),
        ("pt_BR", "pt_BR"),
        ("zh", "cmn_Hans"),
        ("zh-TW", "cmn_Hant"),
        ("nl", None),
        ("\ud800", None),
    ],
)
def test_the_nearest_declared_language_is_chosen(asked, expected):
    directions = [
        Direction(source="en", target=code) for code in ("deu", "pt", "pt_BR", "cmn_Hans", "cmn_Hant")
    ]
    profile = Profile(task="translation", max_length=9, pad_id=0, directions=directions)
    assert [each.target for each in matching_directions(profile, "eng", asked)] == [expected] * bool(expected)


def test_only_inference_and_the_routes_compare_a_task_with_a_name():
    def names_a_task(node):
        return any(isinstance(part, ast.Constant) and part.value in TASKS for part in ast.walk(node))

    def reads_the_task(node):
        return any(getattr(part, "attr", getattr(part, "id", "")) == "task" for part in ast.walk(node))

    asking = {
        path.relative_to(ROOT).parts[2]
        for path in [*ROOT.glob("service/**/*.py"), *ROOT.glob("models/**/*.py")]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Compare | ast.Match) and names_a_task(node) and reads_the_task(node)
    }
    assert asking <= {"inference", "api"}
