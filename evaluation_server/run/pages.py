"""Reads all of a task's pairs, a page at a time."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence

from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Task
from evaluation_server.support.sequences import slices

Pages = AsyncGenerator[Sequence[PairResult], None]
Take = Callable[[Sequence[PairResult]], object]

# So many stay in the processor's cache while they are gone over a few times.
_PAIRS_AT_ONCE = 64


async def pages_of(read: Callable[[int], Awaitable[Sequence[PairResult]]], start: int = 0) -> Pages:
    """`read` gives the page that starts at a position. The next one is read while this one is in use."""
    upcoming = asyncio.ensure_future(read(start))
    try:
        while page := await upcoming:
            upcoming = asyncio.ensure_future(read(page[-1].position + 1))
            yield page
    finally:
        upcoming.cancel()


async def hand_over(page: Sequence[PairResult], take: Take) -> None:
    """Calls `take` in a thread, with a few pairs at a time."""

    def work() -> None:
        for some in slices(page, _PAIRS_AT_ONCE):
            take(some)

    await asyncio.to_thread(work)


def pair_pages(pairs: Pairs, task_id: str, contexts: bool = False) -> Pages:
    return pages_of(lambda start: pairs.bulk_page(task_id, start, contexts))


def unscored_pages(pairs: Pairs, task: Task) -> Pages:
    return pages_of(lambda start: pairs.unscored(task, range(start, task.total)))
