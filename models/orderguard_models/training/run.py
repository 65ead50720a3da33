"""One training run, from a table to a checkpoint: its folder, its progress and what it prints."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from tokenizers import Tokenizer

from orderguard.audit.probes import Probes, choose_probes
from orderguard.errors import InvalidInputError
from orderguard.runtime.files import Files
from orderguard_models.networks import PositionKind
from orderguard_models.networks.saved import CONFIG, TOKENIZER, Config, Saved
from orderguard_models.training.corpus import Corpus, read_corpus
from orderguard_models.training.fit import (
    BaseTrainer,
    Encode,
    Epoch,
    Example,
    Trainer,
    predict_labels,
    predict_tokens,
)
from orderguard_models.training.options import LEARNING_RATE, Options
from orderguard_models.training.pairs import own_probes, pair_accuracy, unseen
from orderguard_models.training.vocabulary import learn_tokenizer, read_tokenizer

FORMAT_VERSION = 1
RUN = "run.json"
STATE = "state.pt"
LOCK = ".lock"
MAY_CHANGE_ON_RESUME = {"epochs", "source_language", "target_language", "beam_size"}
HEADINGS = "epoch  training accuracy  held-out accuracy  paired order  seconds"
NEAR_CHANCE = 0.15
"""The share of the way from chance to perfect below which accuracy counts as chance."""
OVERFITTING_GAP = 0.15


def train(
    data: Path,
    folder: Path,
    options: Options,
    *,
    pairs: Probes | None = None,
    probes: Probes | None = None,
    device: torch.device | None = None,
    restart: bool = False,
    console: Console | None = None,
) -> list[Epoch]:
    """Trains in `folder`, or resumes the run that is there, and leaves a checkpoint in it."""
    console = console or Console()
    corpus = read_corpus(data, options, pairs)
    settings = {"data": corpus.digest, **options.model_dump(exclude=MAY_CHANGE_ON_RESUME)}
    settings["learning_rate"] = options.learning_rate or LEARNING_RATE
    with workspace(folder, settings, restart=restart):
        tokenizer = _tokenizer(corpus, options, folder / TOKENIZER)
        encode = encoder(tokenizer, corpus.labels)
        training = [encode(text, answer) for text, answer, _ in corpus.training]
        held_out = [encode(text, answer) for text, answer, _ in corpus.held_out]
        config = _config(corpus, options, training + held_out, tokenizer.get_vocab_size())
        own = own_probes(corpus, config.profile, probes)
        trained_on = [(entry.text, None) for entry in corpus.training]
        chosen = unseen(choose_probes(config.profile, own=own), trained_on, console)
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
        _print_summary(console, corpus, trainer, chosen)
        run_epochs(trainer, console)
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


def _print_summary(console: Console, corpus: Corpus, trainer: Trainer, probes: Probes) -> None:
    parameters = sum(weight.numel() for weight in trainer.network.parameters())
    outputs = ", ".join([*corpus.labels[:8], *(f"{d.source} to {d.target}" for d in corpus.directions)])
    rows = f"{len(corpus.training):,} rows to train on, {len(corpus.held_out):,} held out"
    say(console, f"{rows}: {outputs or 'languages not given'}")
    say(console, f"{parameters:,} parameters on {trainer.device}; epochs: {trainer.schedule.epochs}")
    if probes.pairs:
        say(console, f"Paired order: {len(probes.pairs)} pairs, from {probes.source}")
    else:
        flags = "--probes FILE" + ("" if corpus.labels else ", or the two languages for the built-in pairs")
        problem = "No paired-order probes fit, so a model folder will need --allow-failed-audit"
        say(console, f"{problem}. Give {flags}.")


def run_epochs(trainer: BaseTrainer[Any], console: Console) -> None:
    """Trains the epochs that remain, and prints a line for each."""
    if len(trainer.history) >= trainer.schedule.epochs:
        say(console, "Already trained: raise --epochs to go on, or pass --restart")
    elif trainer.history or trainer.progress.batches:
        say(console, f"Resuming from epoch {len(trainer.history) + 1}, batch {trainer.progress.batches + 1}")
    say(console, HEADINGS)
    for number, epoch in enumerate(trainer.history, 1):
        say(console, epoch_line(number, epoch))
    with progress_bar(console) as trainer.on_batch:
        for epoch in trainer.epochs():
            say(console, epoch_line(len(trainer.history), epoch))


@contextmanager
def workspace(folder: Path, settings: dict[str, Any], *, restart: bool) -> Iterator[None]:
    """Locks the folder for one run. A run in it is resumed only with the settings that began it."""
    settings = {"format_version": FORMAT_VERSION, **settings}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / RUN).exists() and any(path.name != LOCK for path in folder.iterdir()):
            raise InvalidInputError(f"{folder} holds something other than a run: choose another --checkpoint")
        with FileLock(folder / LOCK, timeout=0):
            if restart or not (folder / STATE).exists():
                for name in (STATE, CONFIG, TOKENIZER):
                    (folder / name).unlink(missing_ok=True)
                (folder / RUN).write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
            else:
                _check_same(folder, Files(folder).json(RUN), settings)
            yield
    except Timeout as error:
        raise InvalidInputError(f"another run is using {folder}") from error
    except OSError as error:
        raise InvalidInputError(f"cannot write to {folder}: {error.strerror}") from error


def _check_same(folder: Path, before: dict[str, Any], now: dict[str, Any]) -> None:
    for name, value in now.items():
        if before.get(name) != value:
            was, asked = ("unset" if each is None else each for each in (before.get(name), value))
            change = "other data" if name == "data" else f"{name} {was}, not {asked}"
            raise InvalidInputError(
                f"{folder} holds a run with {change}: repeat its command to resume it, or pass --restart"
            )


def say(console: Console, text: str) -> None:
    console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


def epoch_line(number: int, epoch: Epoch) -> str:
    pairs = "none" if epoch.pair_accuracy is None else f"{epoch.pair_accuracy:.1%}"
    accuracies = f"{epoch.training_accuracy:17.1%}  {epoch.held_out_accuracy:17.1%}"
    return f"{number:5}  {accuracies}  {pairs:>12}  {epoch.seconds:7.1f}"


@contextmanager
def progress_bar(console: Console) -> Iterator[Callable[[int, int], None]]:
    columns = TextColumn("batches"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=None)

        def show(done: int, total: int) -> None:
            if done == 1:
                progress.reset(task)
            progress.update(task, completed=done, total=total)

        yield show


def diagnosis(last: Epoch, chance: float, positions: PositionKind) -> str | None:
    if last.training_accuracy < chance + NEAR_CHANCE * (1 - chance):
        fix = "Check that the text alone decides the answer; if it does, train for more --epochs."
        if positions == "none":
            fix = "With --positions none it cannot see word order: train it with positions."
        return (
            f"Training accuracy is stuck near chance ({last.training_accuracy:.1%}, against {chance:.1%}). "
            f"That is a missing input, not overfitting: it cannot fit even the rows that it has seen. {fix}"
        )
    if last.training_accuracy - last.held_out_accuracy > OVERFITTING_GAP:
        return (
            f"Training accuracy ({last.training_accuracy:.1%}) is far above held-out accuracy "
            f"({last.held_out_accuracy:.1%}). That is overfitting: add rows, or raise --dropout."
        )
    return None
