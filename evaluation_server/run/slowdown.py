"""Shows in a task's progress that its calls are being held back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from evaluation_server.domain.errors import RagmeterError
from evaluation_server.domain.store import Tasks
from evaluation_server.domain.task import Task
from evaluation_server.support.pacing import Pacer, pacers_in_use

_LOOK_SECONDS = 1.0


@asynccontextmanager
async def showing_slowdown(tasks: Tasks, task: Task) -> AsyncIterator[None]:
    def note(slowdown: str, stored: Task) -> None:
        stored.check_held_by(task.owner)
        stored.slowdown = slowdown

    async def watch(pacers: set[Pacer]) -> None:
        shown = task.slowdown
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if (slowdown := "; ".join(sorted({pacer.state for pacer in pacers} - {""}))) != shown:
                with suppress(RagmeterError):
                    shown = (await tasks.update(task.id, partial(note, slowdown))).slowdown

    with pacers_in_use() as pacers:
        watching = asyncio.create_task(watch(pacers))
        try:
            yield
        finally:
            watching.cancel()
