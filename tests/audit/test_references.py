"""A reference file names the cause for a local model too."""

import json
import shutil

import pytest
import transformers

from orderguard.audit.references import load_reference
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.errors import InvalidInputError
from orderguard.inference.loading import open_model
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from orderguard_models.references import record_reference
from tests.support import surgery
from tests.support.checkpoints import write_json
from tests.support.server import serve

PROMPT = {"prompts": {"query": "the letter is "}, "default_prompt_name": "query"}


def stored(checkpoint, path):
    path.write_text(
        record_reference(read_checkpoint(checkpoint), "source").model_dump_json(exclude_defaults=True)
    )
    return path


def judged(folder, reference):
    options = AuditOptions(reference=load_reference(reference))
    return run_audit(open_model(folder), options, seed=0, trigger="manual", only=["reference"]).checks[0]


@pytest.mark.parametrize("family", ["bert", "bert+tagger", "t5"])
def test_a_healthy_export_of_any_task_passes_and_one_with_other_positions_does_not(
    specimens, tmp_path, family
):
    reference = stored(specimens.checkpoint(family), tmp_path / "reference.json")
    assert judged(specimens.foreign(family), reference).status == "pass"
    surgery.change_table(
        broken := surgery.copy_export(specimens.foreign(family), tmp_path / "m"),
        "encoder",
        lambda rows: rows[::-1],
    )
    check = judged(broken, reference)
    assert (check.status, check.cause) == ("fail", None)
    assert "position" not in check.detail + check.advice


def test_roberta_counting_from_zero_is_named_and_blocks_a_server(specimens, tmp_path):
    reference = stored(specimens.checkpoint("roberta"), tmp_path / "reference.json")
    broken = surgery.copy_export(specimens.foreign("roberta"), tmp_path / "model")
    surgery.change_positions(broken, "encoder", lambda op, at: op("Sub", at, 2))
    assert judged(broken, reference).cause == "shifted positions"
    with serve({"m": broken}, reference=reference) as client:
        reply = client.post("/v1/classify", json={"text": "good"})
    assert (reply.status_code, "shifted positions" in reply.text) == (503, True)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True}, "other pooling"),
        ("config_sentence_transformers.json", PROMPT, "no prompt"),
    ],
)
def test_a_setting_that_an_export_lost_is_named(specimens, tmp_path, file, content, cause):
    source = shutil.copytree(specimens.checkpoint("bert+embedder"), tmp_path / "source")
    write_json(source / file, content)
    assert (
        judged(specimens.built("bert+embedder", "int8"), stored(source, tmp_path / "r.json")).cause == cause
    )


@pytest.mark.parametrize("cause", ["another rotary base", "no sliding window"])
def test_a_wrong_rotary_base_and_a_lost_window_are_named(specimens, tmp_path, cause):
    changed = shutil.copytree(source := specimens.checkpoint("modernbert"), tmp_path / "changed")
    config = transformers.AutoConfig.from_pretrained(changed)
    if cause == "no sliding window":
        config.local_attention = 4096
    else:
        for rope in config.rope_parameters.values():
            rope["rope_theta"] = 10_000.0
    config.save_pretrained(changed)
    export(read_checkpoint(changed), tmp_path / "built", precision="fp32")
    assert judged(tmp_path / "built", stored(source, tmp_path / "r.json")).cause == cause


def test_a_file_that_does_not_fit_is_refused(specimens, tmp_path):
    path = stored(specimens.checkpoint("bert+embedder"), tmp_path / "r.json")
    with pytest.raises(InvalidInputError, match="source is for embedding"):
        judged(specimens.built("bert"), path)
    whole = json.loads(path.read_text())
    path.write_text(json.dumps(whole), encoding="utf-16")  # As PowerShell saves it.
    assert load_reference(path).task == "embedding"
    for change, says in [({"reference_version": 2}, "reference_version"), ({"texts": []}, "do not match")]:
        path.write_text(json.dumps(whole | change))
        with pytest.raises(InvalidInputError, match=says):
            load_reference(path)
