"""Fine-tuning, on tiny checkpoints."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from orderguard.audit.probes import load_probes
from orderguard.errors import InvalidInputError
from orderguard_models.readers import read_checkpoint
from orderguard_models.training import Options, fit
from orderguard_models.tuning import tune
from orderguard_models.tuning.checkpoints import Base
from orderguard_models.tuning.trainer import Tuner
from tests.support.checkpoints import make_checkpoint, sentences
from tests.support.server import serve
from tests.training.tables import write

NOUNS = [
    "dog",
    "cat",
    "man",
    "woman",
    "child",
    "teacher",
    "doctor",
    "film",
    "story",
    "letter",
    "bank",
    "school",
]
TEXTS = sentences(60, seed=4, longest=8)
QUICK = Options(task="classification", epochs=2, learning_rate=0.01)


def write_pairs(path, nouns, verbs=("is", "was", "took", "gave")):
    frames = [f"the {noun} {verb} from {{}} to {{}}" for noun in nouns for verb in verbs]
    rows = [
        ("direction", f.format("bad", "good"), "positive", f.format("good", "bad"), "negative")
        for f in frames
    ]
    return load_probes(write(path, rows, ("slice", "text_a", "label_a", "text_b", "label_b")))


def write_texts(path):
    return write(path, [(text,) for text in TEXTS], ("text",))


def logits(folder, texts, pair=None):
    checkpoint = read_checkpoint(folder)
    return np.array([checkpoint.logits(checkpoint.tokenize(text, pair, 64), ()) for text in texts])


def test_the_tutorial_goes_from_a_weak_slice_to_a_released_fix(command, checkpoint, built, tmp_path):
    page = (Path(__file__).parents[2] / "docs/evaluation.md").read_text(encoding="utf-8")
    lines = (
        re.search(r"## From a weak.*?```sh\n(.*?)```", page, re.DOTALL)[1].replace("\\\n", "").splitlines()
    )
    finding, training, gate, link, reload = (
        line.replace("$MODEL", str(checkpoint("bert"))) for line in lines
    )
    write_pairs(tmp_path / "pairs.tsv", NOUNS[:7])
    write_pairs(tmp_path / "probes.tsv", NOUNS[7:])
    write_texts(tmp_path / "texts.tsv")
    labels = logits(checkpoint("bert"), TEXTS).argmax(axis=1).astype(str)
    write(tmp_path / "test.tsv", zip(TEXTS, labels, strict=True), ("text", "label"))
    (tmp_path / "current").symlink_to(built("bert"))

    status, printed = command(f"{finding.removeprefix('orderguard')} --json")
    assert status == 0 and json.loads(printed)["models"][0]["paired_accuracy_by_slice"]["direction"] < 0.5
    status, printed = command(
        f"{training.removeprefix('orderguard')} --precision fp32 --learning-rate 0.005 --epochs 20"
    )
    assert status == 0 and "Better beyond chance: paired accuracy (+" in printed, printed
    status, printed = command(f"{gate.removeprefix('orderguard')} --json")
    after = json.loads(printed)["models"][1]
    assert status == 0 and after["paired_accuracy"] >= 0.9 and after["accuracy"] >= 0.9
    with serve({"reviews": tmp_path / "current"}) as client:
        *_, target, name = link.split()
        (tmp_path / name).unlink()
        (tmp_path / name).symlink_to(target)
        assert client.post(reload.partition("8000")[2]).status_code == 200
        texts = ["the bank is from bad to good", "the bank is from good to bad"]
        results = client.post("/v1/classify", json={"text": texts}).json()["results"]
    assert [result["label"] for result in results] == ["POSITIVE", "NEGATIVE"]
    assert (
        transformers.pipeline("text-classification", "fixed.checkpoint")(texts[0])[0]["label"] == "POSITIVE"
    )


def test_unlabelled_texts_hold_the_model_to_its_earlier_answers(checkpoint, tmp_path):
    pairs, drift = write_pairs(tmp_path / "pairs.tsv", NOUNS[:4]), {}
    for name, texts in [("held", TEXTS), ("free", ["a", "I"])]:
        data = write(tmp_path / f"{name}.txt", [(text,) for text in texts])
        tune(data, checkpoint("bert"), tmp_path / name, QUICK.model_copy(update={"epochs": 10}), pairs=pairs)
        drift[name] = np.abs(logits(tmp_path / name, TEXTS) - logits(checkpoint("bert"), TEXTS)).mean()
    assert drift["held"] < drift["free"] / 2


def test_a_bare_encoder_gets_a_head_with_the_table_s_labels(checkpoint, tmp_path):
    rows = [(f"{word} {text}", label) for text in TEXTS for word, label in (("good", "up"), ("bad", "down"))]
    options = QUICK.model_copy(update={"epochs": 8})
    tuned = tune(write(tmp_path / "rows.tsv", rows), checkpoint("bert+embedder"), tmp_path / "run", options)
    assert tuned.before is None and read_checkpoint(tmp_path / "run").profile.labels == ("down", "up")
    found = logits(tmp_path / "run", [row.text for row in tuned.held_out.rows]).argmax(axis=1)
    assert np.mean(found == [row.expected == "up" for row in tuned.held_out.rows]) > 0.9


@pytest.mark.parametrize("kind", ["head", "modules", pytest.param("yes and no", marks=pytest.mark.large)])
def test_a_reranker_learns_which_order_scores_higher(checkpoint, tmp_path, kind):
    source = tmp_path / "source"
    if kind == "head":
        make_checkpoint("bert", source, id2label={0: "relevant"})
    else:
        from sentence_transformers import CrossEncoder

        from tests.export.test_pipelines import Dense, Pooling, Transformer, language_model

        if kind == "modules":
            bare = shutil.copytree(checkpoint("bert+embedder"), tmp_path / "bare")
            head = Dense(32, 1, True, None, module_output_name="scores")
            model = CrossEncoder(modules=[Transformer(str(bare)), Pooling(32, "mean"), head], device="cpu")
        else:
            model = CrossEncoder(str(language_model(tmp_path / "bare")), device="cpu")
            model[1].true_token_id, model[1].false_token_id = 120, 130
        model.save(str(source))
    rows = [("who bit", f"{noun} bit Max", "who bit", f"Max bit {noun}", "a") for noun in NOUNS]
    pairs = load_probes(
        write(tmp_path / "pairs.tsv", rows, ("text_a", "pair_a", "text_b", "pair_b", "higher"))
    )
    data = write(tmp_path / "rows.tsv", [("a film", text) for text in TEXTS[:6]], ("query", "document"))
    tune(data, source, tmp_path / "run", QUICK.model_copy(update={"epochs": 15}), pairs=pairs)
    before, after = read_checkpoint(source), read_checkpoint(tmp_path / "run")
    assert after.profile == before.profile

    def lead(model):
        encode = Base(model, list).tokenizer.encode
        checkpoint = read_checkpoint(model)
        scores = [checkpoint.logits(encode(side.text, side.pair), ())[0] for side in pairs.sides]
        return np.mean(scores[::2]) - np.mean(scores[1::2])

    assert lead(tmp_path / "run") > max(0, lead(source)) + 0.5


def test_an_interrupted_run_ends_with_the_weights_of_a_whole_one(checkpoint, tmp_path, monkeypatch):
    pairs, data = write_pairs(tmp_path / "pairs.tsv", NOUNS[:4]), write_texts(tmp_path / "texts.tsv")
    tune(data, checkpoint("bert"), tmp_path / "whole", QUICK, pairs=pairs)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):

        def backward(self, batch, whole=Tuner.backward):
            if self.progress.batches == 2:
                raise KeyboardInterrupt
            return whole(self, batch)

        patch.setattr(fit, "SECONDS_BETWEEN_SAVES", -1)
        patch.setattr(Tuner, "backward", backward)
        tune(data, checkpoint("bert"), tmp_path / "broken", QUICK, pairs=pairs)
    assert torch.load(tmp_path / "broken/state.pt")["tally"]["batches"] == 2
    tune(data, checkpoint("bert"), tmp_path / "broken", QUICK, pairs=pairs)
    assert np.array_equal(logits(tmp_path / "broken", TEXTS[:4]), logits(tmp_path / "whole", TEXTS[:4]))
    with pytest.raises(InvalidInputError, match="holds a run with the checkpoint"):
        tune(data, tmp_path / "whole", tmp_path / "broken", QUICK, pairs=pairs)


def test_seen_probes_and_an_empty_class_are_named(tmp_path, capsys):
    source = make_checkpoint(
        "bert", tmp_path / "source", id2label={0: "negative", 1: "neutral", 2: "positive"}
    )
    pairs = write_pairs(tmp_path / "pairs.tsv", NOUNS[:5])
    tuned = tune(
        write_texts(tmp_path / "texts.tsv"), source, tmp_path / "run", QUICK, pairs=pairs, probes=pairs
    )
    printed = capsys.readouterr().out
    assert (
        "18 pairs of" in printed
        and "also in the training data" in printed
        and "line 2 ('the dog is" in printed
    )
    assert "No training row has the label 'neutral'" in printed
    assert len(tuned.probes.pairs) == 2


@pytest.mark.parametrize(
    ("last_row", "flags", "message"),
    [
        (("a dog", "neutral"), "", "line 22 has the label 'neutral', which is unknown"),
        (("dog " * 200, "1"), "", "line 22 has 202 tokens, and the limit is 96"),
        (("a dog", "1"), "--width 64", "--width is for a new network"),
        (("a dog", "1"), "--from direction", "was trained from scratch"),
    ],
    ids=range(4),
)
def test_bad_input_is_named(command, checkpoint, tmp_path, last_row, flags, message):
    write(tmp_path / "rows.tsv", [*((text, "0") for text in TEXTS[:20]), last_row], ("text", "label"))
    status, printed = command(f"train classifier rows.tsv --out model --from {checkpoint('bert')} {flags}")
    assert status == 2 and message in printed, printed
