"""Built models against their torch sources and against fp32: `python -m benchmarks.fidelity DATA [PART...]`.

DATA is a folder that holds sst2-dev.tsv and ntrex-en-de-es.tsv. The parts `bleu` and `neighbours` compare the
default precision with fp32, and run no model in torch; `sources` and `shortlist` are the others.
"""

import sys
from itertools import chain
from operator import eq
from pathlib import Path

import numpy as np
import sacrebleu
import torch
import transformers

from benchmarks.speed import models
from benchmarks.speed.cases import MOST_TOKENS, PREFIX, columns
from orderguard.audit.checks.reference import misses
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.loading import open_model
from orderguard.inference.search import new_search
from orderguard.inference.tasks import answer as answered
from orderguard.inference.translation import TranslateRequest
from orderguard.runtime.hub import download
from orderguard_models.export.agreement import shared_neighbours

SENTENCES = 200
NEWS_SENTENCES = 1000
BATCH = 10
EMBEDDERS = {"minilm": models.MINILM, "labse": "sentence-transformers/LaBSE"}


def through_torch(model_id, maker, texts, answer):
    tokenizer = transformers.AutoTokenizer.from_pretrained(download(model_id))
    model, ordered = maker.from_pretrained(download(model_id)), sorted(texts, key=len)
    batches = (ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH))
    with torch.no_grad():
        answers = [
            answer(model, tokenizer, tokenizer(each, padding=True, return_tensors="pt")) for each in batches
        ]
    return list(map(dict(zip(ordered, chain(*answers), strict=True)).get, texts))


def through_orderguard(name, model_id, texts, answer, **options):
    for precision in ("fp32", "int8"):
        model = open_model(models.built(name if precision == "int8" else f"{name}-fp32", model_id, precision))
        searches = [new_search(model.generation, **options) if options else None for _ in texts]
        results = run_jobs(model, list(map(Job, map(model.tokenizer.encode, texts), searches)))
        yield precision, [answer(model, result) for result in results]


def compare(title, source, ours, score):
    print(f"{title}, torch: {score(source)}", flush=True)
    for precision, answers in ours:
        same = sum(map(eq, answers, source))
        print(f"{title}, {precision}: {score(answers)}, the same on {same} of {len(source)}", flush=True)


def classification(data):
    texts, labels = columns(data / "sst2-dev.tsv", "sentence", "label")
    maker = transformers.AutoModelForSequenceClassification
    compare(
        "DistilBERT",
        through_torch(
            models.DISTILBERT, maker, texts, lambda model, _, batch: model(**batch).logits.argmax(1).tolist()
        ),
        through_orderguard("sst2", models.DISTILBERT, texts, lambda _, logits: int(logits.argmax())),
        lambda answers: f"accuracy {sum(map(eq, answers, map(int, labels))) / len(labels):.2%}",
    )


def translation(data, beam_size):
    english, german = (column[:SENTENCES] for column in columns(data / "ntrex-en-de-es.tsv", "en", "de"))
    texts = [PREFIX + sentence for sentence in english]

    def generate(model, tokenizer, batch):
        written = model.generate(**batch, num_beams=beam_size, max_new_tokens=MOST_TOKENS)
        return [text.strip() for text in tokenizer.batch_decode(written, skip_special_tokens=True)]

    def decode(model, written):
        return model.tokenizer.decode(written.ids)

    compare(
        f"t5-small, beam {beam_size}",
        through_torch(models.T5, transformers.AutoModelForSeq2SeqLM, texts, generate),
        through_orderguard("t5", models.T5, texts, decode, beam_size=beam_size, max_tokens=MOST_TOKENS),
        lambda answers: f"BLEU {sacrebleu.corpus_bleu(answers, [german]).score:.2f}",
    )


def shortlist(data):
    (english,) = columns(data / "ntrex-en-de-es.tsv", "en")
    model = open_model(models.built("t5", models.T5))
    for direction in model.profile.directions:
        rows = [model.tokenizer.encode(direction.prefix + text) for text in english[:SENTENCES]]
        batches = (rows[start : start + BATCH] for start in range(0, SENTENCES, BATCH))
        missed = [step for batch in batches for step in misses(model, batch, MOST_TOKENS)]
        print(f"t5-small's shortlist, into {direction.target}: misses {sum(missed)} of {len(missed)} steps")


def default_and_fp32(name, model_id):
    for precision in ("auto", "fp32"):
        yield open_model(models.built(f"{name}-{precision}", model_id, precision))


def bleu(data):
    english, german = (column[:NEWS_SENTENCES] for column in columns(data / "ntrex-en-de-es.tsv", "en", "de"))
    for model in default_and_fp32("t5", models.T5):
        written = [each.text for each in answered(model, TranslateRequest(texts=english, target="de"))]
        score = sacrebleu.corpus_bleu(written, [german]).score
        print(f"{model.name}, {model.precision}: BLEU {score:.2f} on {len(english)} sentences", flush=True)


def neighbours(data):
    (english,) = columns(data / "ntrex-en-de-es.tsv", "en")
    request = EmbedRequest(texts=english[:NEWS_SENTENCES], normalize=True)
    for name, model_id in EMBEDDERS.items():
        default, exact = default_and_fp32(name, model_id)
        vectors = (np.array([each.vector for each in answered(model, request)]) for model in (default, exact))
        share = shared_neighbours(*vectors)
        print(f"{name}, {default.precision}: {share:.1%} of fp32's ten nearest neighbours", flush=True)


def sources(data):
    classification(data)
    translation(data, 1)
    translation(data, 4)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bleu, neighbours, sources, shortlist)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
