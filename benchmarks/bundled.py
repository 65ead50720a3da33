"""The figures on the model cards, through HTTP: python -m benchmarks.bundled [TATOEBA]"""

import json
from pathlib import Path
from typing import Annotated

import typer
from sacrebleu.metrics.bleu import BLEU

from orderguard.runtime.sources import BUNDLED
from orderguard.testing import paired_order_accuracy
from orderguard_models.training import Options
from orderguard_models.training.corpus import read_corpus
from orderguard_models.training.direction import UNSEEN_PHRASINGS, unseen_pairs
from orderguard_models.training.run import RUN
from tests.support.server import serve_command

TEXTS_PER_REQUEST = 32
# Written once the model was final, so they guided no choice.
LATER_PHRASINGS = [
    "push {A} from {P} to {Q}",
    "{A} has to get from {P} to {Q}",
    "organise a bank transfer to {Q} from {P}, {A}",
    "take {A} off {P} and hand it to {Q}",
    "{P} needs to pay {Q} {A}",
    "{Q} needs to get {A} from {P}",
    "see that {P} sends {A} to {Q}",
    "reimburse {Q} {A} out of {P}",
    "pass {A} along to {Q} from {P}",
    "new payment, from {P}, to {Q}, {A}",
    "have {A} sent by {P} to {Q}",
    "fund {Q} with {A} from {P}",
    "{P} is going to give {Q} {A}",
    "draw {A} from {P} and credit {Q}",
    "nudge {P} to send {Q} {A}",
    "{A} leaves {P} and lands in {Q}",
    "{Q} is owed {A} by {P}",
    "repay {A} to {Q} using {P}",
    "switch {A} out of {P} over to {Q}",
    "{P} owes {Q} {A}",
]


def main(data: Annotated[Path | None, typer.Argument(help="The table that en-es was trained on.")] = None):
    with serve_command(
        "en-es", "direction", "direction-blind", "--on-fail", "warn", "--device", "cpu"
    ) as client:
        for name in ("en-es", "direction", "direction-blind"):
            report = client.get(f"/v1/models/{name}/audit").json()
            slices = ", ".join(
                f"{part['name']} {part['pair_accuracy']:.1%} of {part['pairs']}"
                for part in report["probes"]["slices"]
            )
            print(f"{name}, {report['host']['precision']}: audit {report['verdict']}; pairs: {slices}")
        for name in ("direction", "direction-blind"):
            for kind, phrasings in {"held-out": UNSEEN_PHRASINGS, "later": LATER_PHRASINGS}.items():
                pairs = unseen_pairs(20, seed=1, phrasings=phrasings)
                share = pair_share(client, name, pairs)
                print(f"{name}: {share:.1%} of {len(pairs)} new pairs in {len(phrasings)} {kind} phrasings")
        if data:
            for line in bleu(client, data):
                print(f"en-es: {line}")


def ask(client, route, field, texts, **options):
    for start in range(0, len(texts), TEXTS_PER_REQUEST):
        reply = client.post(route, json={"text": texts[start : start + TEXTS_PER_REQUEST], **options})
        yield from reply.raise_for_status().json()[field]


def pair_share(client, name, pairs):
    texts = [side.text for pair in pairs for side in pair.sides]
    results = ask(client, "/v1/classify", "results", texts, model=name)
    labels = {text: result["label"] for text, result in zip(texts, results, strict=True)}
    return paired_order_accuracy(
        labels.get, [(p.a.text, p.a.expected, p.b.text, p.b.expected) for p in pairs]
    )


def bleu(client, data):
    corpus = read_corpus(data, Options(task="translation"))
    if corpus.digest != json.loads((BUNDLED / "en-es" / "checkpoint" / RUN).read_text())["data"]:
        yield f"it was trained on another table than {data}, so it may have seen some of these rows"
    sources, references, _ = zip(*corpus.held_out, strict=True)
    for search, options in {"its default beam": {}, "greedy": {"beam_size": 1}}.items():
        texts = [each["text"] for each in ask(client, "/v1/translate", "translations", sources, **options)]
        metric = BLEU()
        score = metric.corpus_score(texts, [references]).score
        yield f"BLEU {score:.1f} on {len(texts):,} held-out rows, {search} ({metric.get_signature()})"


if __name__ == "__main__":
    typer.run(main)
