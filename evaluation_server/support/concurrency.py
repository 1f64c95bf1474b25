"""The asyncio patterns that the other layers share."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


async def uninterrupted(work: Awaitable[T]) -> T:
    """Holds a cancellation back until `work` is done, so that nothing that follows can overtake it."""
    future = asyncio.ensure_future(work)
    cancellation = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation:
        future.exception()
        raise cancellation
    return future.result()


async def happens_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def for_each(items: AsyncIterable[T], handle: Callable[[T], Awaitable[None]], bound: int) -> None:
    """Takes items lazily, with at most `bound` in flight. The first error stops the rest and is raised."""
    remaining, taking = aiter(items), asyncio.Lock()

    # Each goes straight on to its next item: a task for each item would idle its slot between two.
    async def work() -> None:
        while True:
            async with taking:
                try:
                    item = await anext(remaining)
                except StopAsyncIteration:
                    return
            await handle(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(bound):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def pages_from(items: Iterable[T], size: int) -> AsyncIterator[list[T]]:
    """Takes items from a source that blocks, in a thread and a list at a time."""
    remaining = iter(items)
    while page := await asyncio.to_thread(lambda: list(islice(remaining, size))):
        yield page


async def ahead(work: AsyncIterable[Awaitable[T]], depth: int = 2) -> AsyncIterator[T]:
    """The results of some work in order, with the next ones already under way."""
    started: deque[asyncio.Future[T]] = deque()
    try:
        async for one in work:
            started.append(asyncio.ensure_future(one))
            if len(started) > depth:
                yield await started.popleft()
        while started:
            yield await started.popleft()
    finally:
        for future in started:
            future.cancel()
