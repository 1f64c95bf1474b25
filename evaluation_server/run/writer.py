"""Groups results into commits, so that a pair does not wait for the disk."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from evaluation_server.domain.pair import PairResult
from evaluation_server.support.concurrency import happens_within, uninterrupted

Commit = Callable[[Sequence[PairResult]], Awaitable[None]]

_MOST_WAITING = 1000
_MOST_WAITING_CHARACTERS = 2**23
_GROUP_OF_ITS_OWN = 50
_GATHER_SECONDS = 0.05
# A commit costs as much as several pairs, so while they come this fast, it gathers up to four times as long.
_BRISK_PAIRS, _MOST_GATHERINGS = 10, 4
_ENOUGH_PAIRS = 100
_GRACE_SECONDS = 1.0


class ResultWriter:
    """Gathers pairs for a moment, and commits them together."""

    def __init__(self, commit: Commit) -> None:
        self._commit = commit
        self._waiting: list[PairResult] = []
        self._committing: list[PairResult] = []
        self._characters = 0
        self._flushing: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self._taken = asyncio.Future[None]()

    async def put(self, pairs: Sequence[PairResult]) -> None:
        """Raises the error of an earlier commit, and waits when the store has fallen behind."""
        if len(pairs) >= _GROUP_OF_ITS_OWN:
            await self._commit(pairs)
            return
        self._waiting += pairs
        for output in filter(None, (pair.output for pair in pairs)):
            self._characters += len(output.answer or "") + sum([len(one.text) for one in output.contexts])
        if self._flushing and self._is_full():
            # Only until there is room again, so that asking goes on while a group is scored.
            await asyncio.wait([self._flushing, self._taken], return_when=asyncio.FIRST_COMPLETED)
        if self._flushing and self._flushing.done():
            self._flushing.result()
        if self._waiting and (self._flushing is None or self._flushing.done()):
            self._flushing = asyncio.create_task(self._flush())

    async def close(self) -> None:
        self._closing.set()
        while self._flushing or self._waiting:
            self._flushing = self._flushing or asyncio.create_task(self._flush())
            await asyncio.shield(self._flushing)
            self._flushing = None

    async def abandon(self, keep: Commit) -> None:
        """Commits what takes only a moment to score, and hands the rest to `keep`."""
        try:
            async with asyncio.timeout(_GRACE_SECONDS):
                await self.close()
        except TimeoutError:
            if self._flushing:
                self._flushing.cancel()
                await asyncio.wait([self._flushing])
            await keep([*self._committing, *self._waiting])

    def _is_full(self) -> bool:
        return len(self._waiting) >= _MOST_WAITING or self._characters >= _MOST_WAITING_CHARACTERS

    async def _flush(self) -> None:
        while self._waiting:
            for done in range(_MOST_GATHERINGS):
                if self._is_full() or not done * _BRISK_PAIRS <= len(self._waiting) < _ENOUGH_PAIRS:
                    break
                await happens_within(self._closing, _GATHER_SECONDS)
            self._committing, self._waiting, self._characters = self._waiting, [], 0
            self._taken.set_result(None)
            self._taken = asyncio.Future()
            await self._commit(self._committing)
            self._committing = []


@asynccontextmanager
async def result_writer(commit: Commit, keep: Commit) -> AsyncIterator[ResultWriter]:
    """All that was put is committed or kept on leaving, even after a cancellation: it has been paid for."""
    writer = ResultWriter(commit)
    try:
        yield writer
        await writer.close()
    except asyncio.CancelledError:
        await uninterrupted(writer.abandon(keep))
        raise
    except Exception:
        await uninterrupted(writer.close())
        raise
