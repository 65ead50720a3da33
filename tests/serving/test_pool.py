"""How models share workers, on a simulated clock, for random steps and numbers of workers."""

import heapq
import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.runtime import kernels
from orderguard.serving.pool import CREDIT_SECONDS, OVERRUN_SECONDS, Account, FairQueue, Pool, Turn

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
LONGEST, POLL = 0.5, 0.25
steps, workers = st.floats(0.02, LONGEST), st.integers(1, 4)


def simulate(workers, step_seconds, until, *, starts=None, batches=None, helpers=0):
    """Saturates each model from its start on. Returns every step as (model, start, end)."""
    queue, log, events, order = FairQueue(workers, workers + helpers), [], [], itertools.count()
    accounts = [Account(helpers=helpers) for _ in step_seconds]
    for model, account in enumerate(accounts):
        for _ in range(batches[model] if batches else workers):
            heapq.heappush(events, (starts[model] if starts else 0, next(order), Turn(account)))
    for poll in range(int(until / POLL)):
        heapq.heappush(events, (poll * POLL, next(order), None))
    while events and events[0][0] < until:
        now, _, ended = heapq.heappop(events)
        if ended:
            queue.end(ended, now)
            queue.waiting.append(ended)
        for turn in queue.grant(now):
            model = accounts.index(turn.account)
            log.append((model, now, now + step_seconds[model]))
            heapq.heappush(events, (log[-1][2], next(order), turn))
    return log


def used(log, model, since, until):
    return sum(max(0, min(end, until) - max(start, since)) for own, start, end in log if own == model)


@seeded
@given(workers, st.lists(steps, min_size=1, max_size=4))
def test_saturated_models_get_equal_time_whatever_their_steps_take(workers, step_seconds):
    log = simulate(workers, step_seconds, 30)
    times = [used(log, model, 0, 30) for model in range(len(step_seconds))]
    assert sum(times) == pytest.approx(30 * workers)
    assert max(times) - min(times) <= (workers + 1) * LONGEST + CREDIT_SECONDS


@seeded
@given(workers, steps, steps)
def test_a_model_that_was_idle_starts_within_a_step_and_has_saved_up_little(workers, first, second):
    log = simulate(workers, [first, second], 30, starts=[0, 15])
    assert min(start for model, start, _ in log if model == 1) <= 15 + first + 1e-9
    assert used(log, 1, 15, 30) - used(log, 0, 15, 30) <= (2 * workers + 1) * LONGEST + CREDIT_SECONDS


@seeded
@given(st.integers(2, 4), steps, steps)
def test_a_model_with_one_batch_never_waits_again_and_the_rest_go_to_the_other(workers, first, second):
    log = simulate(workers, [first, second], 10, batches=[workers, 1])
    assert used(log, 1, 1, 10) == pytest.approx(9)
    assert used(log, 0, 1, 10) == pytest.approx(9 * (workers - 1))


@seeded
@given(workers, steps)
def test_steps_that_hang_give_their_workers_back(workers, step):
    log, freed = simulate(workers, [math.inf, step], 10, starts=[0, 0.1]), OVERRUN_SECONDS + POLL
    assert used(log, 1, freed, 10) == pytest.approx(workers * (10 - freed))


@seeded
@given(workers, st.integers(1, 3), st.lists(steps, min_size=2, max_size=4))
def test_models_with_threads_of_their_own_take_turns_on_no_more_than_the_cores(
    workers, helpers, step_seconds
):
    log = simulate(workers, step_seconds, 30, helpers=helpers)
    for _, now, _ in log[:200]:
        running = [model for model, start, end in log if start <= now < end]
        assert len(running) + helpers * len(set(running)) <= workers + helpers
    for model in range(len(step_seconds)):
        assert used(log, model, 15, 30) > 15 / len(step_seconds) - 2 * (LONGEST + CREDIT_SECONDS)


def test_a_model_with_more_threads_than_there_are_cores_runs_alone():
    queue, account = FairQueue(slots=2, cores=2), Account(helpers=3)
    queue.waiting += (first := Turn(account)), Turn(account)
    assert queue.grant(0) == [first]


def test_the_kernels_are_lent_the_cores_that_no_step_uses(monkeypatch):
    monkeypatch.setattr(kernels, "lend_cores", (lent := []).append)
    pool = Pool(slots=5, cores=8)
    first, second, third = (pool.turns(Account(helpers=helpers)) for helpers in (0, 0, 3))
    for turns in (first, second, third):
        next(turns)
    for turns in (third, second, first):
        turns.close()
    assert lent == [7, 7, 6, 2, 6, 7, 7]
