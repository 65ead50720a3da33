"""What export refuses, what it chooses, and what it leaves behind."""

import json
import shutil
from dataclasses import replace

import pytest
import transformers
from typer.testing import CliRunner

from orderguard.cli import app
from orderguard.errors import AuditFailedError, InvalidInputError, ModelError
from orderguard.inference.loading import open_model
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import make_checkpoint, zero_positions


@pytest.fixture(scope="module")
def bert(checkpoint):
    return read_checkpoint(checkpoint("bert"))


def test_a_graph_that_is_wrong_only_in_its_last_positions_is_refused(bert, tmp_path):
    positions = bert.network.encoder.positions
    rows = positions.rows.copy()
    rows[-8:] = 0
    encoder = replace(bert.network.encoder, positions=replace(positions, rows=rows))
    with pytest.raises(ModelError, match=r"from the source on 9\d tokens"):
        export(replace(bert, network=replace(bert.network, encoder=encoder)), tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_auto_keeps_fp32_when_int8_strays_and_says_so(bert, tmp_path):
    def edit(model):
        """One hidden unit takes up all of int8's range, and is then ignored."""
        for layer in model.bert.encoder.layer:
            layer.intermediate.dense.bias[0] = 10_000
            layer.output.dense.weight[:, 0] = 0

    assert export(bert, tmp_path / "even").precision == "int8"
    uneven = export(
        read_checkpoint(make_checkpoint("bert", tmp_path / "source", edit=edit)), tmp_path / "uneven"
    )
    assert uneven.precision == open_model(tmp_path / "uneven").precision == "fp32"
    assert uneven.reason.startswith("int8 logits are")


def test_a_blind_checkpoint_gets_a_folder_only_when_that_is_allowed(tmp_path):
    source = make_checkpoint("bert", tmp_path / "source", edit=zero_positions)
    command = ["export", str(source), "--out", str(tmp_path / "out"), "--threads", "1"]
    assert isinstance(CliRunner().invoke(app, command).exception, AuditFailedError)
    assert list(tmp_path.iterdir()) == [source]
    kept = CliRunner().invoke(app, [*command, "--allow-failed-audit"])
    assert (kept.exit_code, open_model(tmp_path / "out").kind) == (0, "built")
    assert "order-blind" in kept.output


def test_only_an_earlier_export_is_overwritten(bert, built, tmp_path):
    out = shutil.copytree(built("t5"), tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InvalidInputError, match=r"notes\.txt"):
        export(bert, out)
    (out / "notes.txt").unlink()
    export(bert, out, max_length=20)
    assert open_model(out).profile.max_length == 20
    assert not list(out.glob("decoder*"))


def test_a_checkpoint_with_no_trained_head_is_refused(checkpoint, tmp_path):
    source = shutil.copytree(checkpoint("bert"), tmp_path / "source")
    transformers.AutoModel.from_pretrained(source).save_pretrained(source)
    shutil.copy(checkpoint("bert") / "config.json", source)
    with pytest.raises(ModelError, match=r"is not a trained .* such as classifier"):
        read_checkpoint(source)


def test_a_newer_format_is_named(built, tmp_path):
    manifest = shutil.copytree(built("bert"), tmp_path / "bert") / "orderguard.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 4}))
    with pytest.raises(ModelError, match="has format version 4"):
        open_model(manifest.parent)
