"""One run, from a table to a checkpoint."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from rich.console import Console
from tokenizers import Tokenizer

from orderguard.audit.probes import Probes, choose_probes
from orderguard.errors import InvalidInputError
from orderguard_models.networks.saved import TOKENIZER, Config, Saved
from orderguard_models.training.batches import Encode, Example
from orderguard_models.training.corpus import Corpus, read_corpus
from orderguard_models.training.display import HEADINGS, diagnosis, epoch_line, progress_bar, say
from orderguard_models.training.fit import Epoch, Trainer, predict_labels, predict_tokens
from orderguard_models.training.options import Options
from orderguard_models.training.pairs import own_probes, pair_accuracy
from orderguard_models.training.vocabulary import learn_tokenizer, read_tokenizer
from orderguard_models.training.workspace import STATE, workspace

FREE_ON_RESUMING = {"epochs", "source_language", "target_language", "beam_size"}


def train(
    data: Path,
    folder: Path,
    options: Options,
    *,
    probes: Probes | None = None,
    device: torch.device | None = None,
    restart: bool = False,
    console: Console | None = None,
) -> list[Epoch]:
    """Trains in `folder`, or resumes the run that is there, and leaves a checkpoint in it."""
    console = console or Console()
    corpus = read_corpus(data, options)
    settings = {"data": corpus.digest, **options.model_dump(exclude=FREE_ON_RESUMING)}
    with workspace(folder, settings, restart=restart):
        tokenizer = _tokenizer(corpus, options, folder / TOKENIZER)
        encode = encoder(tokenizer, corpus.labels)
        training = [encode(text, answer) for text, answer, _ in corpus.training]
        held_out = [encode(text, answer) for text, answer, _ in corpus.held_out]
        config = _config(corpus, options, training + held_out, tokenizer.get_vocab_size())
        own = own_probes(corpus, config.profile, probes)
        chosen = choose_probes(config.profile, own=own)
        predict = predict_labels if corpus.labels else predict_tokens
        torch.manual_seed(options.seed)
        network = config.network()
        trainer = Trainer(
            network=network,
            predict=predict,
            training=training,
            held_out=held_out,
            schedule=options.schedule(tokens=sum(example.length for example in training)),
            device=device or torch.device("cpu"),
            state_file=folder / STATE,
            score_pairs=partial(pair_accuracy, network, predict, encode, config.profile, chosen),
        )
        _introduce(console, corpus, trainer, chosen)
        with progress_bar(console) as trainer.on_batch:
            for epoch in trainer.epochs():
                say(console, epoch_line(len(trainer.history), epoch))
        Saved(config, network, (folder / TOKENIZER).read_bytes(), own).write(folder)
    if finding := diagnosis(trainer.history[-1], _chance(training), options.positions):
        say(console, finding)
    return trainer.history


def _tokenizer(corpus: Corpus, options: Options, file: Path) -> Tokenizer:
    if not file.exists():
        sides = 1 if corpus.labels else 2
        texts = [text for entry in corpus.training for text in (entry.text, entry.answer)[:sides]]
        file.write_text(learn_tokenizer(texts, options.vocabulary).to_str(), encoding="utf-8")
    return read_tokenizer(file)


def encoder(tokenizer: Tokenizer, labels: Sequence[str]) -> Encode:
    indices = {label: [index] for index, label in enumerate(labels)}
    return lambda text, answer: Example(
        tokenizer.encode(text).ids, indices[answer] if labels else tokenizer.encode(answer).ids
    )


def _config(corpus: Corpus, options: Options, examples: Sequence[Example], vocabulary: int) -> Config:
    longest, line = max((e.length, entry.line) for e, entry in zip(examples, corpus.entries, strict=True))
    limit = options.length_limit(longest)
    if longest > limit:
        count = sum(example.length > limit for example in examples)
        raise InvalidInputError(
            f"{corpus.path}: line {line} has {longest} tokens, and the limit is {limit} "
            f"(rows over it: {count}): shorten those rows, or raise --max-length"
        )
    return Config(
        task=options.task,
        shape=options.shape(rows=len(examples), vocabulary=vocabulary, max_length=limit),
        labels=corpus.labels,
        directions=corpus.directions,
        beam_size=options.beam_size,
    )


def _chance(examples: Sequence[Example]) -> float:
    """The accuracy of always giving the commonest answer."""
    counts = Counter(answer for example in examples for answer in example.answer)
    return max(counts.values()) / counts.total()


def _introduce(console: Console, corpus: Corpus, trainer: Trainer, probes: Probes) -> None:
    parameters = sum(weight.numel() for weight in trainer.network.parameters())
    subject = ", ".join([*corpus.labels[:8], *(f"{d.source} to {d.target}" for d in corpus.directions)])
    rows = f"{len(corpus.training):,} rows to train on, {len(corpus.held_out):,} held out"
    say(console, f"{rows}: {subject or 'languages not given'}")
    say(console, f"{parameters:,} parameters on {trainer.device}; epochs: {trainer.schedule.epochs}")
    if probes.pairs:
        say(console, f"Paired order: {len(probes.pairs)} pairs, from {probes.source}")
    else:
        cure = (
            "--probes FILE" if corpus.labels else "--probes FILE, or the two languages for the built-in pairs"
        )
        say(
            console,
            f"No paired-order probes fit, so a model folder will need --allow-failed-audit. Give {cure}.",
        )
    if len(trainer.history) >= trainer.schedule.epochs:
        say(console, "Already trained: raise --epochs to go on, or pass --restart")
    elif trainer.history or trainer.tally.batches:
        say(console, f"Resuming from epoch {len(trainer.history) + 1}, batch {trainer.tally.batches + 1}")
    say(console, HEADINGS)
    for number, epoch in enumerate(trainer.history, 1):
        say(console, epoch_line(number, epoch))
