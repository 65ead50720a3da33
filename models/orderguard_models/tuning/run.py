"""One fine-tuning run, from a table and a checkpoint to a new checkpoint."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import peft
import torch
from rich.console import Console

from orderguard.audit.probes import Probes, choose_probes, probe_file
from orderguard.errors import InvalidInputError
from orderguard.evaluation.dataset import Dataset, read_dataset
from orderguard.runtime.sources import CHECKPOINT_FILES
from orderguard.tables.reading import show
from orderguard_models.training.corpus import MIN_ROWS, canonical_labels, check_labels
from orderguard_models.training.options import Options
from orderguard_models.training.pairs import fitted, unseen
from orderguard_models.training.run import STATE, run_epochs, say, workspace
from orderguard_models.tuning.checkpoints import Base
from orderguard_models.tuning.data import Split, split
from orderguard_models.tuning.examples import Examples
from orderguard_models.tuning.trainer import Tuner

RANK = 16
ROWS_PER_PAIR, MOST_REPEATS = 2, 10
"""A few pairs among many rows would teach little, so they are repeated towards this ratio."""


@dataclass(frozen=True)
class Tuned:
    """What to judge a finished run by."""

    held_out: Dataset
    probes: Probes | None
    """The audit's probes and the held-out pairs. The run trained on none of them."""
    own_probes: bytes | None
    """What travels with the model: the user's probes, else the held-out pairs if no built-in ones fit."""
    before: Path | None
    """The checkpoint to compare with. A bare encoder gives no answers."""


def tune(
    data: Path,
    source: Path,
    folder: Path,
    options: Options,
    *,
    pairs: Probes | None = None,
    probes: Probes | None = None,
    device: torch.device | None = None,
    restart: bool = False,
    console: Console | None = None,
) -> Tuned:
    """Tunes `source` in `folder`, or resumes the run that is there, and leaves a checkpoint in it."""
    console, device = console or Console(), device or torch.device("cpu")
    if source.resolve().is_relative_to(folder.resolve()):
        raise InvalidInputError(f"the run would be kept in {folder}, over --from: choose another --out")
    dataset = read_dataset(data, "classification")
    if not (dataset.has_answers or pairs):
        raise InvalidInputError(f"{data} has no labels, so there is nothing to learn: add some, or --pairs")
    if (count := len(dataset.rows) + 2 * len(pairs.pairs if pairs else ())) < MIN_ROWS:
        raise InvalidInputError(f"there are {count} rows, and training needs at least {MIN_ROWS}")
    torch.manual_seed(options.seed)
    base = Base(source, lambda: _new_labels(dataset, pairs))
    limit = base.profile.limited_to(options.max_length or base.profile.default_length).max_length
    examples = Examples(base, dataset, limit, device)
    parts = split(dataset, fitted(pairs, base.profile).pairs if pairs else (), options)
    audited = fitted(probes, base.profile) if probes else choose_probes(base.profile)
    chosen = unseen(audited, [(each.text, each.pair) for each in parts.trained_on], console)
    known = {pair.sides for pair in chosen.pairs}
    every = replace(chosen, pairs=(*chosen.pairs, *(p for p in parts.held_pairs if p.sides not in known)))
    settings = {
        "data": hashlib.sha256(repr((parts.rows, parts.pairs)).encode()).hexdigest(),
        "the checkpoint": _digest(source),
        **options.model_dump(include={"seed", "held_out", "batch_tokens", "learning_rate"}),
    }
    with workspace(folder, settings, restart=restart):
        _print_summary(console, parts, base, examples)
        base.model.to(device)
        rows, held_rows = examples.of_rows(parts.rows), examples.of_rows(parts.held_rows)
        repeats = min(MOST_REPEATS, max(1, len(rows) // (ROWS_PER_PAIR * max(1, len(parts.pairs)))))
        training = rows + repeats * list(map(examples.of_pair, parts.pairs))
        scored = list(map(examples.of_pair, filter(examples.fits, every.pairs)))
        adapted = _with_lora(base)
        tuner: Tuner = Tuner(
            base=base,
            network=base.model,
            training=training,
            held_out=held_rows or list(map(examples.of_pair, parts.held_pairs)),
            schedule=options.schedule(tokens=sum(example.length for example in training), tuning=True),
            device=device,
            state_file=folder / STATE,
            score_pairs=lambda: tuner.accuracy(scored) if scored else None,
        )
        trained = sum(weight.numel() for weight in base.model.parameters() if weight.requires_grad)
        say(console, f"{trained:,} parameters to tune on {device}; epochs: {tuner.schedule.epochs}")
        run_epochs(tuner, console)
        adapted.merge_and_unload()
        base.save(folder)
    own = audited if probes else replace(every, pairs=() if audited.pairs else every.pairs)
    labelled = [row for row in parts.held_rows if row.expected]
    return Tuned(
        Dataset(f"the held-out part of {data}", labelled or parts.held_rows),
        replace(every, source="pairs that it did not train on", left_out=()) if every.pairs else None,
        probe_file(own) if own.pairs else None,
        source if base.has_head else None,
    )


def _new_labels(dataset: Dataset, pairs: Probes | None) -> list[str]:
    """The labels of a new head. Ranking pairs ask for a reranker's single score."""
    if blank := next((row for row in dataset.rows if not row.expected), None):
        raise dataset.error(blank, "has no label, and a bare encoder has no earlier answer to keep")
    if pairs and pairs.kind == "ranking":
        return ["LABEL_0"]
    written = [row.expected for row in dataset.rows]
    check_labels(dataset.name, written)
    return sorted(set(canonical_labels(written).values()))


def _with_lora(base: Base) -> Any:
    """Adds adapters to the model's body, in place, and freezes all but those and the head."""
    body = base.model.base_model
    head = r"scoring_head\..*" if hasattr(body, "scoring_head") else None
    config = peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear", exclude_modules=head)
    base.model.requires_grad_(not base.scores_with_modules)
    return peft.get_peft_model(body, config)


def _digest(source: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in CHECKPOINT_FILES for path in source.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


def _print_summary(console: Console, parts: Split, base: Base, examples: Examples) -> None:
    unlabelled = sum(not row.expected for row in parts.rows)
    say(console, f"To train on: {len(parts.rows):,} rows and {len(parts.pairs):,} pairs")
    say(console, f"Held out: {len(parts.held_rows):,} rows and {len(parts.held_pairs):,} pairs")
    if unlabelled:
        say(console, f"{unlabelled:,} rows have no label, and hold the model to its earlier answers")
    taught = {examples.names.get(each.expected, each.expected) for each in parts.trained_on}
    empty = [label for label in base.profile.labels if label not in taught]
    if empty and len(base.profile.labels) > 1:
        say(console, f"No training row has the label {show(empty)}, which the model may learn never to give")
