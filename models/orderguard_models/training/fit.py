"""The training loop, for any network that turns a batch of examples into logits."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from orderguard.errors import ModelError
from orderguard.runtime.profile import Record
from orderguard_models.networks import PAD, START
from orderguard_models.training.batches import Example, batches, padded
from orderguard_models.training.devices import has_fast_bfloat16

SMOOTHING = 0.1
WEIGHT_DECAY = 0.05
WARM_UP_STEPS = 300
DECAY_SHARE = 0.5
SECONDS_BETWEEN_SAVES = 60

Predict = Callable[[nn.Module, Sequence[Example], torch.device], tuple[Tensor, Tensor]]
"""Runs a network on a batch. Gives logits, [answers, choices], and the right choices, [answers]."""


def predict_tokens(
    network: nn.Module, batch: Sequence[Example], device: torch.device
) -> tuple[Tensor, Tensor]:
    source = padded([example.ids for example in batch], device)
    written = padded([[START, *example.answer[:-1]] for example in batch], device)
    target = padded([example.answer for example in batch], device)
    real = target != PAD
    return network(source, written, real), target[real]


def predict_labels(
    network: nn.Module, batch: Sequence[Example], device: torch.device
) -> tuple[Tensor, Tensor]:
    logits = network(padded([example.ids for example in batch], device))
    return logits, torch.tensor([example.answer[0] for example in batch], device=device)


class Schedule(Record):
    epochs: PositiveInt
    batch_tokens: PositiveInt
    learning_rate: PositiveFloat
    seed: int = Field(default=0, ge=0, lt=2**63)

    def rate(self, step: int, steps: int) -> float:
        """Up, level, then down to nothing."""
        warm_up = min(WARM_UP_STEPS, steps / 10)
        return self.learning_rate * min((step + 1) / warm_up, 1.0, (steps - step) / (DECAY_SHARE * steps))


@dataclass
class Tally:
    """The epoch under way."""

    batches: int = 0
    right: int = 0
    answers: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Epoch:
    training_accuracy: float
    held_out_accuracy: float
    pair_accuracy: float | None
    seconds: float


@dataclass(kw_only=True)
class Trainer:
    network: nn.Module
    predict: Predict
    training: Sequence[Example]
    held_out: Sequence[Example]
    schedule: Schedule
    device: torch.device
    state_file: Path
    score_pairs: Callable[[], float | None] = lambda: None
    on_batch: Callable[[int, int], None] = lambda done, total: None
    clock: Callable[[], float] = time.monotonic
    history: list[Epoch] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    def __post_init__(self) -> None:
        self.network.to(self.device)
        named = dict(self.network.named_parameters())
        decayed = [name for name, weight in named.items() if weight.ndim > 1 and "positions" not in name]
        groups = [
            {"params": [named.pop(name) for name in decayed], "weight_decay": WEIGHT_DECAY},
            {"params": list(named.values()), "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        if self.state_file.exists():
            self._resume()

    def epochs(self) -> Iterator[Epoch]:
        """Trains the epochs that remain. An interrupted run ends with the same weights as a whole one."""
        while len(self.history) < self.schedule.epochs:
            self._train_epoch()
            self.network.eval()
            accuracy = self.tally.right / self.tally.answers
            epoch = Epoch(accuracy, self.accuracy(self.held_out), self.score_pairs(), self.tally.seconds)
            self.history.append(epoch)
            self.tally = Tally()
            self._save()
            yield epoch

    @torch.no_grad()
    def accuracy(self, examples: Sequence[Example]) -> float:
        right = answers = 0
        for batch in batches(examples, self.schedule.batch_tokens, seed=""):
            logits, wanted = self.predict(self.network, batch, self.device)
            right += count_right(logits, wanted)
            answers += len(wanted)
        return right / answers

    def _train_epoch(self) -> None:
        self.network.train()
        schedule, tally, epoch = self.schedule, self.tally, len(self.history)
        todo = batches(self.training, schedule.batch_tokens, seed=f"{schedule.seed}:{epoch}")
        saved = time.monotonic()
        for batch in todo[tally.batches :]:
            started = self.clock()
            step = epoch * len(todo) + tally.batches
            torch.manual_seed(schedule.seed + step)  # dropout, with no generator state to save
            self._step(batch, schedule.rate(step, schedule.epochs * len(todo)))
            tally.batches += 1
            tally.seconds += self.clock() - started
            self.on_batch(tally.batches, len(todo))
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                self._save()
                saved = time.monotonic()

    def _step(self, batch: Sequence[Example], rate: float) -> None:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_fast_bfloat16(self.device)):
            logits, wanted = self.predict(self.network, batch, self.device)
        self.optimizer.zero_grad()
        torch.autograd.backward(logits, loss_gradient(logits.detach(), wanted))
        if not nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            raise ModelError("training diverged: lower --learning-rate, and pass --restart")
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.optimizer.step()
        self.tally.right += count_right(logits.detach(), wanted)
        self.tally.answers += len(wanted)

    def _save(self) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "history": [asdict(epoch) for epoch in self.history],
            "tally": asdict(self.tally),
        }
        partial = self.state_file.with_suffix(".partial")
        with partial.open("wb") as file:
            torch.save(state, file)
        partial.replace(self.state_file)

    def _resume(self) -> None:
        try:
            state = torch.load(self.state_file, map_location=self.device, weights_only=True)
            self.network.load_state_dict(state["network"])
            self.optimizer.load_state_dict(state["optimizer"])
        except Exception as error:  # A damaged pickle can raise anything.
            raise ModelError(
                f"{self.state_file} is damaged, or from another network: pass --restart"
            ) from error
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        self.tally = Tally(**state["tally"])


def loss_gradient(logits: Tensor, wanted: Tensor) -> Tensor:
    """Of the mean smoothed cross-entropy, in a third of the passes that autograd makes over the logits."""
    answers, choices = logits.shape
    gradient = logits.softmax(dim=-1).sub_(SMOOTHING / choices)
    gradient[torch.arange(answers), wanted] -= 1 - SMOOTHING
    return gradient.div_(answers)


def count_right(logits: Tensor, wanted: Tensor) -> int:
    """Overwrites the logits: a copy, or argmax, would cost a tenth of a step. A tie is wrong."""
    rows = torch.arange(len(wanted))
    right = logits[rows, wanted]
    logits[rows, wanted] = -torch.inf
    return int((right > logits.amax(dim=1)).sum())
