"""Built models against their torch sources: `python -m benchmarks.fidelity DATA`.

DATA is a folder that holds sst2-dev.tsv and ntrex-en-de-es.tsv.
"""

import sys
from itertools import chain
from operator import eq
from pathlib import Path

import sacrebleu
import torch
import transformers

from benchmarks.speed import models
from benchmarks.speed.cases import MOST_TOKENS, PREFIX, columns
from orderguard.audit.checks.reference import misses
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.loading import open_model
from orderguard.inference.search import new_search
from orderguard.runtime.hub import download

SENTENCES = 200
BATCH = 10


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


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    classification(folder)
    translation(folder, 1)
    translation(folder, 4)
    shortlist(folder)
