"""The training loop, with its device and batches, for any network that turns examples into logits."""

import ctypes
import random
import re
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from orderguard.errors import InvalidInputError, ModelError
from orderguard.runtime.profile import Record
from orderguard_models.networks import PAD, START

SMOOTHING = 0.1
WEIGHT_DECAY = 0.05
WARM_UP_STEPS = 300
DECAY_SHARE = 0.5
SECONDS_BETWEEN_SAVES = 60
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def choose_device(choice: str, threads: int) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,2})?", choice):
        raise InvalidInputError(f"--device is auto, cpu, cuda or cuda:N, not {choice!r}")
    torch.set_num_threads(threads)
    _keep_freed_memory()
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    device = torch.device(("cuda" if gpus else "cpu") if choice == "auto" else choice)
    if device.type == "cuda" and (device.index or 0) >= gpus:
        raise InvalidInputError(f"cannot use --device {choice}: torch {torch.__version__} sees {gpus} GPUs")
    return device


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))


def _keep_freed_memory() -> None:
    """Stops glibc from mapping large tensors afresh at each step: the page faults cost a tenth of it."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


class HasLength(Protocol):
    @property
    def length(self) -> int: ...


E = TypeVar("E", bound=HasLength)


class Example(NamedTuple):
    ids: Sequence[int]
    answer: Sequence[int]
    """The target's tokens, or the one index of the label."""

    @property
    def length(self) -> int:
        return max(len(self.ids), len(self.answer))


Encode = Callable[[str, str], Example]
"""Tokenises a text with its translation or label."""


def batches(examples: Sequence[E], tokens: int, seed: str) -> list[list[E]]:
    """Shuffled batches of at most `tokens` a side, padding included. Their count ignores the seed."""
    rng = random.Random(seed)
    shuffled = rng.sample(examples, len(examples))
    result: list[list[E]] = []
    for example in sorted(shuffled, key=lambda example: example.length):
        if not result or (len(result[-1]) + 1) * example.length > tokens:
            result.append([])
        result[-1].append(example)
    rng.shuffle(result)
    return result


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[PAD] * (longest - len(row))] for row in rows], device=device)


Prediction = tuple[Tensor, Tensor]
"""A batch's logits, [answers, choices], and the right choices, [answers]."""
Predict = Callable[[nn.Module, Sequence[Example], torch.device], Prediction]


def predict_tokens(network: nn.Module, batch: Sequence[Example], device: torch.device) -> Prediction:
    source = padded([example.ids for example in batch], device)
    decoder_ids = padded([[START, *example.answer[:-1]] for example in batch], device)
    target = padded([example.answer for example in batch], device)
    real = target != PAD
    return network(source, decoder_ids, real), target[real]


def predict_labels(network: nn.Module, batch: Sequence[Example], device: torch.device) -> Prediction:
    logits = network(padded([example.ids for example in batch], device))
    return logits, torch.tensor([example.answer[0] for example in batch], device=device)


class Schedule(Record):
    epochs: PositiveInt
    batch_tokens: PositiveInt
    learning_rate: PositiveFloat
    seed: int = Field(default=0, ge=0, lt=2**63)

    def rate(self, step: int, steps: int) -> float:
        """The learning rate at a step: a linear warm-up, a plateau, then a linear decay to zero."""
        warm_up = min(WARM_UP_STEPS, steps / 10)
        return self.learning_rate * min((step + 1) / warm_up, 1.0, (steps - step) / (DECAY_SHARE * steps))


@dataclass
class EpochProgress:
    """Running totals of the epoch under way."""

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
class BaseTrainer(ABC, Generic[E]):
    """Steps, saves and resumes. A subclass says what a batch teaches."""

    network: nn.Module
    training: Sequence[E]
    held_out: Sequence[E]
    schedule: Schedule
    device: torch.device
    state_file: Path
    score_pairs: Callable[[], float | None] = lambda: None
    on_batch: Callable[[int, int], None] = lambda done, total: None
    clock: Callable[[], float] = time.monotonic
    history: list[Epoch] = field(default_factory=list)
    progress: EpochProgress = field(default_factory=EpochProgress)

    def __post_init__(self) -> None:
        self.network.to(self.device)
        named = {name: weight for name, weight in self.network.named_parameters() if weight.requires_grad}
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
            accuracy = self.progress.right / self.progress.answers
            epoch = Epoch(accuracy, self.accuracy(self.held_out), self.score_pairs(), self.progress.seconds)
            self.history.append(epoch)
            self.progress = EpochProgress()
            self._save()
            yield epoch

    @abstractmethod
    def accuracy(self, examples: Sequence[E]) -> float: ...

    @abstractmethod
    def backward(self, batch: Sequence[E]) -> tuple[int, int]:
        """Computes the gradients. Returns how many answers were right, and how many there were."""

    def _train_epoch(self) -> None:
        self.network.train()
        schedule, progress, epoch = self.schedule, self.progress, len(self.history)
        epoch_batches = batches(self.training, schedule.batch_tokens, seed=f"{schedule.seed}:{epoch}")
        saved = time.monotonic()
        for batch in epoch_batches[progress.batches :]:
            started = self.clock()
            step = epoch * len(epoch_batches) + progress.batches
            torch.manual_seed(schedule.seed + step)  # dropout, with no generator state to save
            self._step(batch, schedule.rate(step, schedule.epochs * len(epoch_batches)))
            progress.batches += 1
            progress.seconds += self.clock() - started
            self.on_batch(progress.batches, len(epoch_batches))
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                self._save()
                saved = time.monotonic()

    def _step(self, batch: Sequence[E], rate: float) -> None:
        self.optimizer.zero_grad()
        right, answers = self.backward(batch)
        if not nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            raise ModelError("training diverged: lower --learning-rate, and pass --restart")
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.optimizer.step()
        self.progress.right += right
        self.progress.answers += answers

    def _frozen(self) -> dict[str, nn.Parameter]:
        weights = self.network.named_parameters(remove_duplicate=False)
        return {name: weight for name, weight in weights if not weight.requires_grad}

    def _save(self) -> None:
        frozen = self._frozen()
        state = {
            "network": {name: each for name, each in self.network.state_dict().items() if name not in frozen},
            "optimizer": self.optimizer.state_dict(),
            "history": [asdict(epoch) for epoch in self.history],
            "tally": asdict(self.progress),
        }
        partial = self.state_file.with_suffix(".partial")
        with partial.open("wb") as file:
            torch.save(state, file)
        partial.replace(self.state_file)

    def _resume(self) -> None:
        try:
            state = torch.load(self.state_file, map_location=self.device, weights_only=True)
            self.network.load_state_dict(state["network"] | self._frozen())
            self.optimizer.load_state_dict(state["optimizer"])
        except Exception as error:  # A damaged pickle can raise anything.
            raise ModelError(
                f"{self.state_file} is damaged, or from another network: pass --restart"
            ) from error
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        self.progress = EpochProgress(**state["tally"])


@dataclass(kw_only=True)
class Trainer(BaseTrainer[Example]):
    """Trains one of our own networks."""

    predict: Predict

    @torch.no_grad()
    def accuracy(self, examples: Sequence[Example]) -> float:
        right = answers = 0
        for batch in batches(examples, self.schedule.batch_tokens, seed=""):
            logits, targets = self.predict(self.network, batch, self.device)
            right += count_right(logits, targets)
            answers += len(targets)
        return right / answers

    def backward(self, batch: Sequence[Example]) -> tuple[int, int]:
        with mixed_precision(self.device):
            logits, targets = self.predict(self.network, batch, self.device)
        torch.autograd.backward(logits, loss_gradient(logits.detach(), targets))
        return count_right(logits.detach(), targets), len(targets)


def loss_gradient(logits: Tensor, targets: Tensor) -> Tensor:
    """The gradient of the mean smoothed cross-entropy, in a third of autograd's passes over the logits."""
    answers, choices = logits.shape
    gradient = logits.softmax(dim=-1).sub_(SMOOTHING / choices)
    gradient[torch.arange(answers), targets] -= 1 - SMOOTHING
    return gradient.div_(answers)


def count_right(logits: Tensor, targets: Tensor) -> int:
    """Counts right answers; a tie is wrong. Overwrites the logits: a copy or argmax costs 10% of a step."""
    rows = torch.arange(len(targets))
    right = logits[rows, targets]
    logits[rows, targets] = -torch.inf
    return int((right > logits.amax(dim=1)).sum())
