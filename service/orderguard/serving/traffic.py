"""Measures how much order matters to live requests. It holds token ids, and only until it runs them."""

import logging
import random
from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from orderguard.audit.shuffling import Shuffler
from orderguard.errors import StoppedError
from orderguard.inference.batching import Job
from orderguard.inference.probing import probing_of
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.serving.throttling import Throttle

log = logging.getLogger(__name__)

MOST_WAITING = 64
"""Past this, the oldest sample is dropped: the audit's share of the time cannot keep up with the traffic."""
TURN = 4
WINDOW = 1000


class TrafficSample:
    """A share of one loaded model's inputs. `wake` tells the model's own thread that some are waiting."""

    def __init__(self, model: Model, share: float, wake: Callable[[], None]) -> None:
        self._model, self._share, self._wake = model, share, wake
        self.waiting: deque[Encoding] = deque(maxlen=MOST_WAITING)
        self.changed: tuple[bool, ...] = ()
        """For each of the latest samples, whether shuffling changed its answer."""

    def draw_from(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if self._share and random.random() < self._share:
                self.waiting.append(job.encoding)
                self._wake()

    def measure(self, throttle: Throttle) -> None:
        """Runs a few of the waiting samples, each in two orders."""
        model, rows = self._model, [self.waiting.popleft() for _ in range(min(TURN, len(self.waiting)))]
        try:
            shuffler = Shuffler(model, np.random.default_rng())
            pairs = [(row, shuffled) for row in rows if (shuffled := shuffler.shuffle(row))]
            changes = probing_of(model.profile).compare_answers(throttle.wrap(model), pairs)
            self.changed = (*self.changed, *(change.changed for change in changes))[-WINDOW:]
            throttle.pause()  # For the last run, which no later call of this turn would rest for.
        except StoppedError:
            pass
        except Exception as error:  # Its message might quote a caller's text.
            log.warning("%s: a sample of the traffic could not be run (%s)", model.name, type(error).__name__)
