"""Writes the tables and pairs of the two fine-tuning experiments."""

import csv
import random
import tomllib
from pathlib import Path

from orderguard.audit.probes import Pair, Probes, Side, probe_file
from orderguard.evaluation.dataset import read_dataset
from orderguard_models.training.direction import NAMES, UNSEEN_NAMES

WORDS = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text("utf-8"))


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([header, *rows])


def write_pairs(path, pairs):
    path.write_bytes(probe_file(Probes(path.name, "labels", tuple(pairs))))


def sentiment(folder, sst2, each=12):
    """Half of SST-2 with no labels, all of it to score on, and `each` pairs of every pattern."""
    rng, words = random.Random(0), WORDS["sentiment"]
    rows = read_dataset(sst2, "classification").rows
    write_table(folder / "texts.tsv", ["text"], [[row.text] for row in rows[::2]])
    halves = [[row.text, row.expected, "unseen" if at % 2 else "texts.tsv"] for at, row in enumerate(rows)]
    write_table(folder / "sst2.tsv", ["text", "label", "half"], halves)

    def pair(pattern):
        kind, unkind = (rng.choice(words[name].split()) for name in ("kind", "unkind"))
        thing, thing2 = rng.sample(words["things"].split(), 2)
        rest = {"thing": thing, "thing2": thing2, "who": rng.choice(words["people"])}
        return Pair(
            Side(pattern.format(now=kind, other=unkind, **rest), "positive"),
            Side(pattern.format(now=unkind, other=kind, **rest), "negative"),
        )

    write_pairs(folder / "pairs.tsv", map(pair, (words["direction"] + words["contrast"]) * each))


def transfers(folder, rows=400, pairs=200):
    """A table whose words alone give each label, pairs to train on, and both again with unseen names."""
    rng, words = random.Random(0), WORDS["transfers"]

    def row(names):
        label = rng.choice(["incoming", "outgoing"])
        return rng.choice(words[label]).format(amount=f"${rng.randint(1, 99)}", name=rng.choice(names)), label

    def pair(names):
        pattern, amount = rng.choice(words["ordered"]), f"${rng.randint(1, 99)}"
        name, self = rng.choice(names), rng.choice(words["selves"])
        return Pair(
            Side(pattern.format(amount=amount, payer=name, payee=self), "incoming"),
            Side(pattern.format(amount=amount, payer=self, payee=name), "outgoing"),
        )

    write_table(folder / "transfers.tsv", ["text", "label"], [row(NAMES) for _ in range(rows)])
    write_table(folder / "unseen.tsv", ["text", "label"], [row(UNSEEN_NAMES) for _ in range(200)])
    write_pairs(folder / "pairs.tsv", [pair(NAMES) for _ in range(pairs)])
    write_pairs(folder / "probes.tsv", [pair(UNSEEN_NAMES) for _ in range(200)])
