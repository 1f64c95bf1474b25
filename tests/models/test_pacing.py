"""The pacer against simulated endpoints, on a clock that jumps over every wait."""

import asyncio
import math
import random

import pytest

from evaluation_server.config.judge import JudgeSettings
from evaluation_server.domain.errors import Throttled, TimedOut, Unavailable
from evaluation_server.support.fairness import FairSlots
from evaluation_server.support.pacing import Pacer
from evaluation_server.support.retry import Retry
from tests.support.overload import Bucket, FixedWindow, SlidingWindow, in_simulated_time

HINTS = {"none": lambda _: None, "exact": float, "whole seconds": math.ceil}


def now():
    return asyncio.get_running_loop().time()


def ask_all(endpoint, count, retry=None):
    """The questions that failed, the calls for each question, and the seconds that all took."""
    random.seed(1)
    left, failed, calls = iter(range(count)), [], []

    async def work(pacer):
        for number in left:
            try:
                await (retry or Retry()).call(lambda n=number: calls.append(n) or endpoint(n), pacer)
            except Unavailable:
                failed.append(number)

    async def run():
        await asyncio.gather(*map(work, [Pacer()] * 8))
        return sorted(failed), len(calls) / count, now()

    return in_simulated_time(run())


def limited(limit, hint, latency=0.2):
    async def endpoint(_):
        await asyncio.sleep(random.uniform(0.008, 0.012))
        if (wait := limit(now())) is not None:
            raise Throttled("429", retry_after=HINTS[hint](wait))
        await asyncio.sleep(latency * random.uniform(0.5, 1.5))

    return endpoint


@pytest.mark.parametrize("hint", HINTS)
@pytest.mark.parametrize("kind", [Bucket, SlidingWindow, FixedWindow])
@pytest.mark.parametrize(
    ("rate", "count", "retry"), [((3, 1), 120, Retry()), ((15, 60), 60, JudgeSettings().retry)]
)
def test_a_rate_limit_costs_no_pair_and_little_time(kind, hint, rate, count, retry):
    limit = kind(*rate)
    failed, calls, seconds = ask_all(limited(limit, hint), count, retry)
    assert not failed
    assert calls <= 1.5
    assert seconds <= 1.3 * limit.least_seconds(count)


@pytest.mark.parametrize(("work", "timeout"), [(1, 1.5), (1, 3), (30, 100), (60, 120)])
def test_one_worker_that_finishes_abandoned_calls_is_not_swamped(work, timeout):
    busy_until = 0

    async def endpoint(_):
        nonlocal busy_until
        busy_until = max(busy_until, now()) + work
        if busy_until - now() > timeout:
            await asyncio.sleep(timeout)
            raise TimedOut("late")
        await asyncio.sleep(busy_until - now())

    failed, calls, seconds = ask_all(endpoint, 120)
    assert not failed
    assert calls <= 1.5
    assert seconds <= 1.3 * 120 * work


def test_it_speeds_up_again_when_the_limit_is_lifted():
    bucket = Bucket(3, 1)
    _, _, seconds = ask_all(limited(lambda at: bucket(at) if at < 20 else None, "none"), 2000)
    # Without a limit they take 52 s, and under it 666 s.
    assert seconds < 90


@pytest.mark.parametrize("error", [Throttled, TimedOut])
def test_a_question_that_always_fails_holds_up_no_other(error):
    done = []

    async def endpoint(number):
        await asyncio.sleep(20 if number == 50 and error is TimedOut else 1)
        if number == 50:
            raise error("never")
        done.append(now())

    assert ask_all(endpoint, 400)[0] == [50]
    assert max(done) < 1.5 * 400 / 8


def test_an_endpoint_that_refuses_everything_is_given_up_after_two_minutes():
    failed, calls, seconds = ask_all(limited(lambda _: 1, "none"), 8)
    assert (len(failed), calls <= 4, 120 < seconds < 135) == (8, True, True)


async def test_a_free_slot_goes_to_the_tenant_that_holds_fewest():
    slots, order = FairSlots(2), []

    async def use(tenant):
        async with slots.held_by(tenant):
            order.append(tenant)
            await asyncio.sleep(0)

    users = [asyncio.create_task(use(tenant)) for tenant in "aaaaaacb"]
    await asyncio.sleep(0)
    users[6].cancel()
    await asyncio.wait(users)
    assert order.index("b") <= 3
    assert (sorted(order), slots.are_idle) == (list("aaaaaab"), True)
