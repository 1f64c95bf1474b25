"""Reads all of a task's results, a page at a time."""

from collections.abc import AsyncIterator

from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Task


async def pair_pages(pairs: Pairs, task_id: str, contexts: bool = False) -> AsyncIterator[list[PairResult]]:
    start = 0
    while page := await pairs.page(task_id, start, 1000, contexts):
        start = page[-1].position + 1
        yield page


async def unscored_pages(pairs: Pairs, task: Task) -> AsyncIterator[list[PairResult]]:
    start = 0
    while page := await pairs.unscored(task, range(start, task.total)):
        start = page[-1].position + 1
        yield page
