"""Paces all calls to one endpoint together, by what its rate limits and timeouts reveal."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple
from weakref import WeakValueDictionary

from evaluation_server.domain.errors import Overloaded, Throttled, TimedOut
from evaluation_server.support.concurrency import happens_within
from evaluation_server.support.fairness import FairSlots

# An endpoint that asks for a longer pause than this is as good as down.
LONGEST_REQUESTED_PAUSE = 300.0
# Longer than the minute over which providers count calls.
PATIENCE_SECONDS = 120.0

_LONGEST_GUESSED_PAUSE = 10.0
# Each success shortens the interval by this share times the number of successes in a row.
_SPEED_UP = 0.003
# What a stop adds to the interval besides its own length, since at the very limit every other call fails.
_MARGIN = 0.1
_STOPS_TO_MEASURE = 8


class _Call(NamedTuple):
    number: int
    started: float
    # How many calls had succeeded by then.
    successes: int


class _Stop(NamedTuple):
    """A stretch in which the endpoint refused calls."""

    # How many it had accepted since the stop before.
    accepted: int
    began: float
    seconds: float


class Pacer:
    """Holds nothing back until the endpoint pushes back.

    A rate limit pauses all calls, and part of the pause goes into the interval between them: all of it if
    only one call got through, and little after a long run, so that a quota by the minute is used at once.
    A timeout that comes from a queue bounds the calls in flight to half of those that succeeded meanwhile.
    """

    def __init__(self) -> None:
        self._line = FairSlots(1)
        self._changed = asyncio.Event()
        self._started = self._in_flight = self._successes = 0
        self._last_start = self._last_end = self._last_wait = -math.inf
        # Set each time that the callers who wait are told to give up.
        self._given_up: Overloaded | None = None
        self._forget()

    def _forget(self) -> None:
        self._interval = self._interval_before_stop = self._first_gap = 0.0
        self._window = self._proven_interval = math.inf
        self._timeout, self._latency, self._pauses_are_dear = 0.0, 0.0, False
        self._stops: deque[_Stop] = deque(maxlen=_STOPS_TO_MEASURE)
        self._paused_until = -math.inf
        self._stop = self._earlier_stop = _Stop(0, 0.0, 0.0)
        # Calls with lower numbers were under way at the last slowdown, and their failures are no news.
        self._first_after_pause = self._first_after_timeout = self._started
        self._streak = self._slowdowns_in_a_row = 0
        self._failing_since = math.inf

    @property
    def successes(self) -> int:
        return self._successes

    @property
    def state(self) -> str:
        """In words, or "" while no call is held back."""
        if self._line.are_idle and _now() - self._last_wait > 2:
            return ""
        if self._in_flight + 1 >= self._window:
            return f"slowed to {int(self._window)} at a time after timeouts"
        return "slowed by a rate limit" if self._stop.seconds else "slowed after timeouts"

    def is_hopeless(self, attempts: int) -> bool:
        """Whether slowing down has been tried often enough, and long enough, without one success."""
        return self._slowdowns_in_a_row >= attempts and _now() - self._failing_since >= PATIENCE_SECONDS

    @asynccontextmanager
    async def turn(
        self, tenant: str, attempts: int, first_pause: float, is_suspect: bool
    ) -> AsyncIterator[None]:
        """Waits until one call may be made, and learns from how it ends.

        A call that has been refused again and again while others passed is suspect, and slows nobody down.
        """
        if not self._in_flight and _now() - max(self._last_end, self._paused_until) > PATIENCE_SECONDS:
            self._forget()
        if (used := _used.get()) is not None:
            used.add(self)
        if not self._line.are_idle or self._wait() > 0:
            await self._queue(tenant)
        call = _Call(self._started, _now(), self._successes)
        self._started, self._in_flight, self._last_start = call.number + 1, self._in_flight + 1, call.started
        try:
            yield
        except Overloaded as error:
            if isinstance(error, Throttled) and not is_suspect:
                self._pause(call, error.retry_after, first_pause)
            elif isinstance(error, TimedOut):
                self._narrow(call)
            if self.is_hopeless(attempts):
                self._given_up = error
            raise
        else:
            self._speed_up(_now() - call.started)
        finally:
            self._in_flight, self._last_end = self._in_flight - 1, _now()
            self._changed.set()

    async def _queue(self, tenant: str) -> None:
        earlier = self._given_up
        async with self._line.held_by(tenant):
            while self._given_up is earlier and (seconds := self._wait()) > 0:
                self._changed.clear()
                await happens_within(self._changed, min(seconds, LONGEST_REQUESTED_PAUSE))
                self._last_wait = _now()
        if self._given_up is not earlier:
            raise Overloaded(str(self._given_up))

    def _wait(self) -> float:
        if self._in_flight + 1 > self._window:
            return math.inf
        # The first calls after a pause go one by one, so that a refusal arrives before many are wasted.
        since_pause = self._started - self._first_after_pause
        gap = max(self._interval, self._first_gap / math.sqrt(since_pause)) if since_pause else 0.0
        # Timers are no finer than a millisecond.
        return max(self._paused_until, self._last_start + gap - 0.001) - _now()

    def _pause(self, call: _Call, requested: float | None, first_pause: float) -> None:
        now = _now()
        if requested and requested > LONGEST_REQUESTED_PAUSE:
            return
        if call.number < self._first_after_pause:
            self._paused_until = max(self._paused_until, now + (requested or 0.0))
            return
        accepted = call.number - self._first_after_pause
        if accepted or not self._stop.seconds:
            self._earlier_stop, self._stop = self._stop, _Stop(max(1, accepted), now, 0.0)
            self._interval_before_stop = self._interval
            self._measure()
        pause = max(first_pause, requested or self._guess(now - self._stop.began))
        self._paused_until = max(self._paused_until, now + pause)
        self._stop = self._stop._replace(seconds=self._paused_until - self._stop.began)
        # Retry-After comes in whole seconds, so a pause of one is mostly waste, and best avoided.
        self._pauses_are_dear = requested == 1
        self._interval = min(self._longer_interval(), (1 + _MARGIN) * self._proven_interval)
        self._first_gap = min(pause, 2 * (now - call.started) + 0.02)
        self._first_after_pause = self._started
        self._note_slowdown()

    def _longer_interval(self) -> float:
        accepted = self._stop.accepted
        # One long stop alone says little about the rate.
        lost, before = min(self._stop.seconds, self._earlier_stop.seconds), self._interval_before_stop
        if not self._pauses_are_dear:
            return before * (1 + _MARGIN / accepted) + lost / accepted**2
        interval = before * (1 + _MARGIN) + lost / 10 / accepted**2
        return max(interval, (1 + _MARGIN) / accepted) if self._is_quota() else interval

    def _is_quota(self) -> bool:
        """Whether about as many calls got through as the time before."""
        accepted, before = self._stop.accepted, self._earlier_stop.accepted
        # Calls in flight together may arrive in any order, which blurs a large count.
        return accepted > 2 and abs(accepted - before) <= before // 4

    def _measure(self) -> None:
        """Some providers refuse a share of the calls at any rate. Going below a proven rate gains nothing."""
        self._stops.append(self._stop)
        first, *later = self._stops
        if len(self._stops) == _STOPS_TO_MEASURE:
            accepted = sum(stop.accepted for stop in later)
            interval = (self._stop.began - first.began) / accepted
            has_dropped = accepted < 1.25 * len(later)
            self._proven_interval = interval if has_dropped else min(interval, self._proven_interval)

    def _guess(self, stopped_for: float) -> float:
        """The pause, where the endpoint names none."""
        if self._is_quota():
            return (
                min(stopped_for / 6, _LONGEST_GUESSED_PAUSE)
                if self._stop.seconds
                else 0.9 * self._earlier_stop.seconds
            )
        return max(self._interval_before_stop / 5, min(stopped_for, _LONGEST_GUESSED_PAUSE))

    def _narrow(self, call: _Call) -> None:
        if call.number < self._first_after_timeout:
            return
        served, waited = self._successes - call.successes, _now() - call.started
        # In a queue the calls that succeed are slow too. Otherwise this one hung by itself.
        is_queued = self._slowdowns_in_a_row or not self._latency or self._latency > waited / 3
        if is_queued and self._latency < 1.1 * waited:
            if not served and self._window < 2:
                # It may still be working on calls that were given up.
                self._paused_until = max(self._paused_until, _now() + waited)
            self._window, self._timeout = max(1.0, min(self._window, served / 2)), waited
        self._first_after_timeout = self._started
        self._note_slowdown()

    def _note_slowdown(self) -> None:
        self._streak, self._slowdowns_in_a_row = 0, self._slowdowns_in_a_row + 1
        self._failing_since = min(self._failing_since, _now())

    def _speed_up(self, latency: float) -> None:
        self._successes, self._streak = self._successes + 1, self._streak + 1
        self._slowdowns_in_a_row, self._failing_since = 0, math.inf
        self._interval *= max(0.5, 1 - _SPEED_UP * self._streak / (30 if self._pauses_are_dear else 1))
        self._latency = latency
        if self._in_flight + 1 > self._window:
            share = latency / self._timeout
            # A success that took longer than the timeout shows that the timeout came from no queue.
            self._window += (
                1 if share < 0.125 or share > 1.1 else (1 if share < 0.4 else _SPEED_UP) / self._window
            )


_pacers: WeakValueDictionary[Hashable, Pacer] = WeakValueDictionary()
_used: ContextVar[set[Pacer] | None] = ContextVar("pacers", default=None)


def pacer_for(endpoint: Hashable) -> Pacer:
    """The same one for all who name this endpoint on this event loop, as long as one of them keeps it."""
    key = (id(asyncio.get_running_loop()), endpoint)
    return _pacers.get(key) or _pacers.setdefault(key, Pacer())


@contextmanager
def pacers_in_use() -> Iterator[set[Pacer]]:
    """Collects the pacers of the calls that are made inside it."""
    used: set[Pacer] = set()
    token = _used.set(used)
    try:
        yield used
    finally:
        _used.reset(token)


def _now() -> float:
    return asyncio.get_running_loop().time()
