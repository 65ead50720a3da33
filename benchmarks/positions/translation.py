"""English to Spanish, word by word, as published: four position kinds and a GRU on one budget."""

import hashlib
import random
import re
import time
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import partial

import torch

from benchmarks.positions.networks import Gru, Transformer, predict
from orderguard.audit.probes import choose_probes, load_probes
from orderguard.runtime.profile import Direction
from orderguard.runtime.sources import BUNDLED
from orderguard.tables.reading import read_table
from orderguard.testing import permutation_gap
from orderguard_models.networks import END, Shape
from orderguard_models.networks.saved import Config
from orderguard_models.training.fit import Example, Schedule, Trainer
from orderguard_models.training.pairs import pair_accuracy
from orderguard_models.training.run import HEADINGS, STATE, epoch_line, workspace

RUNS = ("learned", "none", "gru", "sinusoidal", "rotary")
WORDS, TOKENS = 15_000, 20
UNKNOWN = END + 1
SENTENCE = "we walked from the station to the hotel last night"


def words(text):
    return re.sub(r"[^\w\s]", "", text.lower()).split()


class Vocabulary:
    def __init__(self, texts):
        commonest = Counter(word for text in texts for word in words(text)).most_common(WORDS - UNKNOWN - 1)
        self.ids = {word: index for index, (word, _) in enumerate(commonest, UNKNOWN + 1)}

    def __call__(self, text):
        return [*(self.ids.get(word, UNKNOWN) for word in words(text)), END][:TOKENS]


class Data:
    """Rows split 70/15/15 at random."""

    def __init__(self, path):
        rows = [(row["source"], row["target"]) for row in read_table(path, ("source", "target"))]
        self.digest = hashlib.sha256(repr(rows).encode()).hexdigest()
        random.Random(0).shuffle(rows)
        first, second = round(0.7 * len(rows)), round(0.85 * len(rows))
        self.source, self.target = map(Vocabulary, zip(*rows[:first], strict=True))
        examples = [self.encode(*row) for row in rows]
        self.training, self.validation, self.test = (
            examples[:first],
            examples[first:second],
            examples[second:],
        )

    def encode(self, text, translation):
        return Example(self.source(text), self.target(translation))


@dataclass(frozen=True)
class Budget:
    epochs: int
    width: int


def run(name, data, budget, folder, device):
    """Trains one network, or resumes it, and gives its figures."""
    shape = Shape(
        positions="none" if name == "gru" else name,
        width=budget.width,
        layers=2,
        feedforward=4 * budget.width,
        vocabulary=WORDS,
        max_length=TOKENS,
        dropout=0,
    )
    profile = Config(
        task="translation", shape=shape, directions=(Direction(source="en", target="es"),)
    ).profile
    probes = choose_probes(profile)
    probes = replace(
        probes, pairs=probes.pairs + load_probes(BUNDLED / "en-es" / "checkpoint" / "probes.tsv").pairs
    )
    torch.manual_seed(0)
    network = Gru(shape) if name == "gru" else Transformer(shape)
    with workspace(folder, {"data": data.digest, **asdict(budget)}, restart=False):
        trainer = Trainer(
            network=network,
            predict=predict,
            training=data.training,
            held_out=data.validation,
            schedule=Schedule(epochs=budget.epochs, batch_tokens=1024, learning_rate=3e-3),
            device=device,
            state_file=folder / STATE,
            score_pairs=partial(pair_accuracy, network, predict, data.encode, profile, probes),
            # Other work on the machine does not count against a network.
            clock=time.process_time if device.type == "cpu" else time.monotonic,
        )
        print(name, HEADINGS, sep="\n", flush=True)
        for epoch in trainer.epochs():
            print(epoch_line(len(trainer.history), epoch), flush=True)
    network.eval()
    return {
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "epochs": [asdict(epoch) for epoch in trainer.history],
        "test_accuracy": trainer.accuracy(data.test),
        "pairs": len(probes.pairs),
        "gap": permutation_gap(network.encode, torch.tensor([data.source(SENTENCE)], device=device)),
    }
