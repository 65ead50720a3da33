"""Built classifiers against transformers' own."""

import numpy as np
import pytest
import torch
import transformers

from orderguard.errors import InvalidInputError
from orderguard.inference.batching import run_jobs
from orderguard.inference.classification import ClassificationTask, ClassifyRequest
from orderguard.inference.loading import open_model
from orderguard.settings import ModelOptions
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import CLASSIFIERS, MAX_LENGTH, make_checkpoint, sentences

TEXTS = [*sentences(12, seed=1), " ".join(sentences(40, seed=2))]
PAIRS = [*sentences(12, seed=3), " ".join(sentences(20, seed=4))]


def source_logits(folder, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    batch = tokenizer(TEXTS, pairs, padding=True, truncation=True, max_length=MAX_LENGTH, return_tensors="pt")
    assert batch["input_ids"].shape[1] == MAX_LENGTH
    with torch.no_grad():
        return transformers.AutoModelForSequenceClassification.from_pretrained(folder)(**batch).logits


def plan(model, **request):
    return ClassificationTask().plan(model, ClassifyRequest(**request), ModelOptions())


def scores(model, pairs=None, head=None):
    work = plan(model, texts=TEXTS, pairs=pairs, truncate=True, head=head)
    answers = work.answers(run_jobs(model, work.jobs))
    return np.array([[answer.scores[label] for label in model.profile.labels] for answer in answers])


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_fp32_gives_the_source_s_logits_for_texts_and_pairs(checkpoint, built, device, family):
    model = open_model(built(family), device=device)
    assert model.provider == device.provider
    for pairs in (None, PAIRS):
        wanted = source_logits(checkpoint(family), pairs)
        np.testing.assert_allclose(scores(model, pairs, "identity"), wanted, atol=1e-4)


@pytest.mark.parametrize(("precision", "error"), [("int8", 0.1), ("fp16", 0.01)])
def test_a_lower_precision_stays_near(checkpoint, built, precision, error):
    model, wanted = open_model(built("bert", precision)), source_logits(checkpoint("bert"), PAIRS).numpy()
    assert model.precision == precision
    assert 0 < np.linalg.norm(scores(model, PAIRS, "identity") - wanted) < error * np.linalg.norm(wanted)


@pytest.mark.parametrize(
    ("config", "function"),
    [
        ({"id2label": dict(enumerate("abc"))}, lambda logits: logits.softmax(1)),
        ({"id2label": dict(enumerate("abc")), "problem_type": "multi_label_classification"}, torch.sigmoid),
        ({"id2label": {0: "relevant"}}, torch.sigmoid),
        ({"id2label": {0: "similarity"}, "problem_type": "regression"}, torch.clone),
    ],
    ids=["softmax", "multi-label", "single logit", "regression"],
)
def test_each_head_gets_its_own_function(tmp_path, config, function):
    source = make_checkpoint("bert", tmp_path / "source", **config)
    export(read_checkpoint(source), tmp_path / "built", precision="fp32")
    found = scores(open_model(tmp_path / "built"))
    np.testing.assert_allclose(found, function(source_logits(source, None)), atol=1e-4)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_huge_text_is_cut_as_if_all_of_it_had_been_tokenised(built, side):
    model, text = open_model(built("bert")), " ".join(sentences(2000))
    (job,) = plan(model, texts=[text], truncate=True, truncation_side=side).jobs
    assert job.encoding == model.tokenizer.encode(text, limit=MAX_LENGTH, side=side)
    with pytest.raises(InvalidInputError, match="has more than 96 tokens"):
        list(plan(model, texts=[text]).lazy_jobs)
