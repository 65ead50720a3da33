"""The caller's own labels and long texts, beside transformers and through every door."""

import json

import numpy as np
import pytest
from huggingface_hub import InferenceClient
from typer.testing import CliRunner

import orderguard
from orderguard.cli import answering, app
from orderguard.errors import InvalidInputError, TextTooLongError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.encoder import outputs
from orderguard.inference.loading import open_model
from orderguard.inference.tasks import task_of
from orderguard.runtime.devices import Device
from orderguard.settings import ModelOptions
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import MAX_LENGTH, make_checkpoint, sentences
from tests.support.server import serve

LABELS = ["money", "a good film", "school"]
TEXTS = sentences(4)
LONG = " ".join(sentences(60, seed=1))
CASES = [
    {"labels": LABELS},
    {"labels": LABELS, "multi_label": True},
    {"labels": LABELS[:1]},
    {"labels": LABELS, "hypothesis": "It is {}!"},
]


def pipeline_scores(pipeline, texts, labels, hypothesis="This example is {}.", multi_label=False):
    results = pipeline(texts, labels, hypothesis_template=hypothesis, multi_label=multi_label)
    return [dict(zip(result["labels"], result["scores"], strict=True)) for result in results]


def largest_gap(model, pipeline, texts, options, **own):
    ours, theirs = model.classify(texts, **options, **own), pipeline_scores(pipeline, texts, **options)
    assert [set(result.scores) for result in ours] == list(map(set, theirs))
    return max(abs(a.scores[label] - b[label]) for a, b in zip(ours, theirs, strict=True) for label in b)


@pytest.fixture(scope="module")
def source(made_once):
    names = {0: "contradiction", 1: "ENTAILMENT", 2: "neutral"}
    labels = {"id2label": names, "label2id": {name: index for index, name in names.items()}}
    return made_once("entailment/checkpoint", lambda folder: make_checkpoint("bert", folder, **labels))


@pytest.fixture(scope="module")
def folder(source, made_once):
    return made_once("entailment/built", lambda out: export(read_checkpoint(source), out, precision="fp32"))


@pytest.fixture(scope="module")
def model(folder):
    with orderguard.load(folder, threads=1, on_fail="warn") as loaded:
        yield loaded


@pytest.fixture(scope="module")
def pipeline(source):
    import transformers

    made = transformers.pipeline("zero-shot-classification", str(source), device="cpu")
    made.tokenizer.model_max_length = MAX_LENGTH
    made.tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    return made


@pytest.fixture(scope="module")
def opened(folder):
    return open_model(folder, device=Device(threads=1))


def inputs(opened, text, pair=None, **options):
    request = ClassifyRequest(texts=[text], pairs=[pair], **options)
    return [job.encoding for job in task_of(opened.profile).plan(opened, request, ModelOptions()).jobs]


@pytest.mark.parametrize("options", CASES)
def test_scores_are_the_pipelines(model, pipeline, options):
    assert largest_gap(model, pipeline, [*TEXTS, LONG], options, truncate=True) < 1e-4


def test_bart_takes_texts_and_pairs_in_one_batch(checkpoint, tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    names = dict(enumerate(["contradiction", "neutral", "entailment"]))
    config = transformers.AutoConfig.from_pretrained(checkpoint("bart"), id2label=names)
    config.encoder_layers = config.decoder_layers = 1
    source = transformers.BartForSequenceClassification(config).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint("bart"))
    for part in (source, tokenizer):
        part.save_pretrained(tmp_path / "source")
    export(read_checkpoint(tmp_path / "source"), tmp_path / "built", precision="fp32")
    opened = open_model(tmp_path / "built", device=Device(threads=1))
    rows = [opened.tokenizer.encode(TEXTS[0]), opened.tokenizer.encode(*TEXTS[1:3])]
    expected = [source(torch.tensor([row.ids])).logits[0].tolist() for row in rows]
    np.testing.assert_allclose(outputs(opened, rows), expected, atol=1e-4)


@pytest.mark.large
@pytest.mark.hub
@pytest.mark.parametrize("name", ["cross-encoder/nli-MiniLM2-L6-H768", "facebook/bart-large-mnli"])
def test_published_models_score_as_the_pipeline_does(hub, shared, name):
    import transformers

    texts = [
        "I was charged twice this month, and would like my money back.",
        "The parcel has still not arrived.",
        "¿Por qué se cierra la aplicación? It crashes when I log in 😞",
    ]
    labels = ["billing", "delivery", "a bug in the app"]
    pipeline = transformers.pipeline("zero-shot-classification", str(hub(name)), device="cpu")
    with orderguard.load(hub(name), precision="fp32", cache_dir=shared / "published") as model:
        gaps = [
            largest_gap(model, pipeline, texts, {"labels": labels, "multi_label": multi_label})
            for multi_label in (False, True)
        ]
    print(name, gaps)
    assert max(gaps) < 1e-3


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"labels": []}, "`labels`: .* at least 1 item"),
        ({"labels": ["a", " "]}, "none may be blank"),
        ({"labels": ["a", "a"]}, "'a' more than once"),
        ({"labels": "a,b"}, "`labels`: .* valid list"),
        ({"labels": ["a"], "hypothesis": "It is {label}."}, "needs one {}"),
        ({"labels": [LONG]}, "leaves too few"),
        ({"labels": ["a"], "text_pair": "b"}, "send no other"),
        ({"multi_label": True}, "give those too"),
        ({"windows": "min"}, "'mean' or 'max'"),
        ({"truncation_side": "middle"}, "'left' or 'right'"),
    ],
)
def test_wrong_options_are_named(model, options, says):
    with pytest.raises(InvalidInputError, match=says):
        model.classify("good", **options)


@pytest.mark.parametrize("options", [{}, {"labels": LABELS}])
def test_a_long_text_is_refused_or_cut_from_the_chosen_side(model, options):
    def scores(text, side):
        result = model.classify(text, truncate=True, truncation_side=side, **options)
        assert result.truncated
        return result.scores

    with pytest.raises(TextTooLongError):
        model.classify(LONG, **options)
    assert scores(f"{LONG} good", "right") == scores(f"{LONG} bad", "right") != scores(f"{LONG} bad", "left")
    assert scores(f"good {LONG}", "left") == scores(f"bad {LONG}", "left")


@pytest.mark.parametrize(("how", "combine"), [("mean", np.mean), ("max", np.max)])
def test_windows_combine_each_labels_scores(model, opened, how, combine):
    powers = np.exp(outputs(opened, inputs(opened, LONG, windows=how)))
    expected = combine(powers / powers.sum(axis=1, keepdims=True), axis=0)
    long, short = model.classify([LONG, TEXTS[0]], windows=how)
    assert [long.scores[label] for label in model.profile.labels] == pytest.approx(expected, abs=1e-5)
    assert (long.windows, long.truncated, long.score) == (len(powers), False, max(long.scores.values()))
    assert (short.windows, short.scores) == (1, model.classify(TEXTS[0]).scores)


@pytest.mark.parametrize("options", [{}, {"labels": LABELS}])
def test_the_end_of_a_long_text_counts(model, options):
    good, bad = model.classify([f"{LONG} good", f"{LONG} bad"], windows="mean", **options)
    assert good.windows > 1 and good.scores != bad.scores


@pytest.mark.parametrize("long_side", [0, 1])
def test_a_pairs_short_side_is_in_every_window(opened, long_side):
    texts = [LONG, TEXTS[0]] if long_side == 0 else [TEXTS[0], LONG]
    whole, *spans = opened.tokenizer.encode_with_spans(*texts)
    start, after = spans[long_side].start, len(whole.ids) - spans[long_side].stop
    found = inputs(opened, *texts, windows="max")
    assert found[0] == opened.tokenizer.encode(*texts, limit=MAX_LENGTH, side="right")
    assert found[-1] == opened.tokenizer.encode(*texts, limit=MAX_LENGTH, side="left")
    assert all((e.ids[:start], e.ids[-after:]) == (whole.ids[:start], whole.ids[-after:]) for e in found)
    assert len(found) * (MAX_LENGTH - start - after) > len(spans[long_side])


@pytest.mark.parametrize("texts", [(LONG, f"{LONG} good"), (f"{LONG} good", LONG)], ids=["first", "second"])
def test_of_two_long_sides_the_shorter_is_cut_only_if_asked(model, opened, texts):
    with pytest.raises(TextTooLongError, match="shorter side"):
        model.classify(*texts, windows="max")
    assert model.classify(*texts, windows="max", truncate=True).truncated
    first = inputs(opened, *texts, windows="max", truncate=True)[0]
    assert first == opened.tokenizer.encode(*texts, limit=MAX_LENGTH)


def test_the_command_takes_labels_and_windows(model, monkeypatch):
    monkeypatch.setattr(answering, "load", lambda *_, **__: model)
    monkeypatch.setattr(orderguard.LocalModel, "close", lambda _: None)
    line = ["classify", "nli", "--labels", ", ".join(LABELS), "--multi-label", "--windows", "max"]
    record = json.loads(CliRunner().invoke(app, line, LONG, catch_exceptions=False).stdout)
    expected = model.classify(LONG, labels=LABELS, multi_label=True, windows="max")
    assert (record["scores"], record["windows"]) == (expected.scores, expected.windows)


def test_over_http(model, folder, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    expected = model.classify(TEXTS[0], labels=LABELS, hypothesis="It is {}", multi_label=True)
    with serve(
        {"nli": folder, "plain": "direction"}, on_fail="warn", max_texts=12, audit_interval=0
    ) as server:

        def ask(**body):
            return server.post("/v1/classify", json={"text": TEXTS[0], "labels": LABELS} | body)

        (result,) = ask(hypothesis="It is {}", multi_label=True).json()["results"]
        assert result["scores"] == expected.scores and "windows" not in result
        assert ask(text=LONG, labels=["a"], windows="mean").json()["results"][0]["windows"] > 4
        assert ask(text=TEXTS).status_code == 200
        assert ask(text=[*TEXTS, "a"]).status_code == ask(text=LONG, windows="max").status_code == 413
        refused = ask(model="plain")
        assert refused.status_code == 422 and "needs an entailment model" in refused.json()["detail"]

        client = InferenceClient(f"{server.url}/models/nli", token="unused")
        elements = client.zero_shot_classification(
            TEXTS[0], LABELS, hypothesis_template="It is {}", multi_label=True
        )
        assert [(each.label, each.score) for each in elements] == list(expected.scores.items())
        body = {"inputs": TEXTS[:2], "parameters": {"candidate_labels": "money, school"}}
        assert list(map(len, server.post("/models/nli", json=body).json())) == [2, 2]
