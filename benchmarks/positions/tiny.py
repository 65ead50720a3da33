"""Two tasks that take seconds: one that order alone decides, and one that the bag of words decides."""

import random
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from orderguard.runtime.devices import Device
from orderguard.testing import permutation_gap
from orderguard_models.export import export
from orderguard_models.networks import PAD, Shape
from orderguard_models.networks.saved import Config, Saved
from orderguard_models.readers import read_checkpoint
from orderguard_models.training.fit import Schedule, Trainer, predict_labels
from orderguard_models.training.run import STATE, encoder
from orderguard_models.training.vocabulary import SPECIAL_TOKENS

WORDS = [f"w{number}" for number in range(48)]
LENGTH, TRAINING_ROWS, HELD_OUT_ROWS = 8, 4000, 1000
LABELS = ("no", "yes")


def order(rng):
    """Does w0 come before w1? Every row has each of them once."""
    row = rng.sample([*WORDS[:2], *rng.choices(WORDS[2:], k=LENGTH - 2)], LENGTH)
    return " ".join(row), LABELS[row.index("w0") < row.index("w1")]


def bag(rng):
    """Is w0 there more often than w1? Every row has three of them in all."""
    row = rng.sample([*rng.choices(WORDS[:2], k=3), *rng.choices(WORDS[2:], k=LENGTH - 3)], LENGTH)
    return " ".join(row), LABELS[row.count("w0") > row.count("w1")]


TASKS = {"order": order, "bag": bag}


@dataclass(frozen=True)
class Result:
    parameters: int
    training_accuracy: float
    held_out_accuracy: float
    gap: float
    verdict: str
    failed: list[str]


def run(task, positions, seed, folder):
    """Trains a classifier, builds it, and audits the built graph."""
    folder.mkdir(parents=True)
    tokenizer = _tokenizer()
    encode, rng = encoder(tokenizer, LABELS), random.Random(seed)
    examples = [encode(*TASKS[task](rng)) for _ in range(TRAINING_ROWS + HELD_OUT_ROWS)]
    shape = Shape(
        positions=positions,
        width=16,
        heads=2,
        layers=1,
        feedforward=64,
        vocabulary=tokenizer.get_vocab_size(),
        max_length=16,
        dropout=0,
    )
    config = Config(task="classification", shape=shape, labels=LABELS)
    torch.manual_seed(seed)
    network = config.network()
    trainer = Trainer(
        network=network,
        predict=predict_labels,
        training=examples[:TRAINING_ROWS],
        held_out=examples[TRAINING_ROWS:],
        schedule=Schedule(epochs=8, batch_tokens=1024, learning_rate=1e-2, seed=seed),
        device=torch.device("cpu"),
        state_file=folder / STATE,
    )
    *_, last = trainer.epochs()
    Saved(config, network, tokenizer.to_str().encode(), None).write(folder)
    device = Device(threads=1)
    export(read_checkpoint(folder), folder / "built", precision="fp32", device=device)
    report = run_audit(
        open_model(folder / "built", device=device), AuditOptions(), seed=seed, trigger="manual"
    )
    rows = torch.tensor([example.ids for example in trainer.held_out[:8]])
    return Result(
        parameters=sum(weight.numel() for weight in network.parameters()),
        training_accuracy=trainer.accuracy(trainer.training),
        held_out_accuracy=last.held_out_accuracy,
        gap=permutation_gap(lambda ids: network.encoder(network.tokens(ids), ids != PAD), rows, axis=1),
        verdict=report.verdict,
        failed=[check.name for check in report.checks if check.status == "fail"],
    )


def _tokenizer():
    pieces = [*SPECIAL_TOKENS, "<unk>", *WORDS]
    tokenizer = Tokenizer(models.WordLevel({piece: index for index, piece in enumerate(pieces)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.add_special_tokens(pieces[: -len(WORDS)])
    return tokenizer
