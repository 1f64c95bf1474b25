"""Reads all of a task's pairs, a page at a time."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable

from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.store import BULK_BYTES, Pairs
from evaluation_server.domain.task import Task

Pages = AsyncGenerator[list[PairResult], None]


async def pages_of(read: Callable[[int], Awaitable[list[PairResult]]], start: int = 0) -> Pages:
    """`read` gives the page that starts at a position. The next one is read while this one is in use."""
    upcoming = asyncio.ensure_future(read(start))
    try:
        while page := await upcoming:
            upcoming = asyncio.ensure_future(read(page[-1].position + 1))
            yield page
    finally:
        upcoming.cancel()


def pair_pages(pairs: Pairs, task_id: str, contexts: bool = False) -> Pages:
    return pages_of(lambda start: pairs.page(task_id, start, 2500, contexts, BULK_BYTES))


def unscored_pages(pairs: Pairs, task: Task) -> Pages:
    return pages_of(lambda start: pairs.unscored(task, range(start, task.total)))
