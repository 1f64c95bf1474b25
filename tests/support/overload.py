"""Endpoints under load, and an event loop whose clock jumps over every wait."""

import asyncio
import selectors
from collections import deque


class Bucket:
    """Each limit takes the time of a call, and gives None to accept it or the seconds to wait."""

    def __init__(self, calls, seconds, burst=None):
        self.rate, self.burst = calls / seconds, burst or calls
        self._tokens, self._at = self.burst, None

    def __call__(self, now):
        self._tokens = min(self.burst, self._tokens + (now - (self._at or now)) * self.rate)
        self._at = now
        if self._tokens < 1:
            return (1 - self._tokens) / self.rate
        self._tokens -= 1
        return None

    def least_seconds(self, count):
        return (count - self.burst) / self.rate


class SlidingWindow:
    def __init__(self, calls, seconds):
        self.seconds, self._accepted = seconds, deque(maxlen=calls)

    def __call__(self, now):
        if len(self._accepted) == self._accepted.maxlen and now < self._accepted[0] + self.seconds:
            return self._accepted[0] + self.seconds - now
        self._accepted.append(self.counted_from(now))
        return None

    def counted_from(self, now):
        return now

    def least_seconds(self, count):
        return (count - 1) // self._accepted.maxlen * self.seconds


class FixedWindow(SlidingWindow):
    def counted_from(self, now):
        return now - now % self.seconds


class _Jumping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += max(timeout, 1e-5)
        return []


def in_simulated_time(work):
    clock = _Jumping()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(work)
