"""The slots that all models share, so that together they keep no more threads busy than there are cores.

A step needs a slot, and the `workers` setting is their number. The threads are the models' own, since a
batch's cache belongs to one thread, and a step that hangs then costs only its own model a thread.
The cores that no step is using are lent to the kernels, so a lone request gets them all.
"""

import threading
import time
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field

from orderguard.runtime import kernels

OVERRUN_SECONDS = 1.0
"""The time after which a step gives its slot back and runs on without one, since it may never end."""
CREDIT_SECONDS = 0.25
"""The most that a model can save up while it leaves its share unused."""


@dataclass(eq=False)
class Account:
    """The time for which one model has held slots."""

    seconds: float = 0.0
    helpers: int = 0
    """ONNX Runtime's own threads for this model, which all its steps share."""


@dataclass(eq=False)
class Turn:
    """One thread's claim on a slot."""

    account: Account
    granted: threading.Event = field(default_factory=threading.Event)


class FairQueue:
    """Start-time fair queueing for several slots. It has no lock and no clock of its own."""

    def __init__(self, slots: int, cores: int) -> None:
        self._slots, self._cores = slots, cores
        self._floor = 0.0
        self.waiting: list[Turn] = []
        self.running: dict[Turn, float] = {}
        """When each began, oldest first."""

    def idle_cores(self, *joining: Turn) -> int:
        turns = [*self.running, *joining]
        return self._cores - len(turns) - sum(account.helpers for account in {turn.account for turn in turns})

    def end(self, turn: Turn, now: float) -> None:
        if turn in self.running:
            turn.account.seconds += min(now - self.running.pop(turn), OVERRUN_SECONDS)

    def grant(self, now: float) -> list[Turn]:
        """Gives each free slot to the model that holds the fewest, and then has used the least time."""
        for turn in [turn for turn, began in self.running.items() if now - began >= OVERRUN_SECONDS]:
            self.end(turn, now)
        granted = []
        while self.waiting and len(self.running) < self._slots:
            if self.idle_cores(turn := self._next()) < 0 and self.running:
                break
            self.waiting.remove(turn)
            self.running[turn] = now
            turn.account.seconds = max(turn.account.seconds, self._floor)
            self._floor = max(self._floor, turn.account.seconds - CREDIT_SECONDS)
            granted.append(turn)
        return granted

    def _next(self) -> Turn:
        if len(self.waiting) == 1:
            return self.waiting[0]
        held = Counter(turn.account for turn in self.running)
        return min(self.waiting, key=lambda turn: (held[turn.account], turn.account.seconds))


class Pool:
    def __init__(self, slots: int, cores: int) -> None:
        self.slots, self._cores = slots, cores
        self._lock, self._queue = threading.Lock(), FairQueue(slots, cores)
        self._advance()

    def turns(self, account: Account) -> Generator[None, None, None]:
        """Yields whenever the calling thread may run a step. Close it to give the slot back.

        A thread asks for its next turn as it ends the last, or models would alternate whatever a step takes.
        """
        turn = Turn(account)
        try:
            while True:
                self._advance(turn, again=True)
                while not turn.granted.wait(OVERRUN_SECONDS / 4):
                    self._advance()
                yield
        finally:
            self._advance(turn)

    def _advance(self, ended: Turn | None = None, *, again: bool = False) -> None:
        with self._lock:
            now = time.monotonic()
            if ended:
                self._queue.end(ended, now)
                if again:
                    ended.granted.clear()
                    self._queue.waiting.append(ended)
            for turn in self._queue.grant(now):
                turn.granted.set()
            # With no step running, the thread that the kernels help is an audit's.
            kernels.lend_cores(min(self._queue.idle_cores(), self._cores - 1))
