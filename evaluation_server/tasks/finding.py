"""Finds tasks by their age, name, dataset and tags."""

import re
from collections.abc import AsyncIterator, Callable

from msgspec import Struct

from evaluation_server.domain.store import Cursor, Tasks
from evaluation_server.domain.task import Spec, Task

_LATEST = re.compile(r"latest(?:~([0-9]{1,6}))?")
_AT_ONCE = 200


def dataset_label(spec: Spec) -> str:
    """Recorded outputs have no dataset, so their questions go by a part of their hash."""
    return spec.dataset_name or spec.dataset_id or f"recorded-{spec.signature.dataset[:8]}"


class Filter(Struct, frozen=True):
    """What a task must have. What is empty asks for nothing."""

    dataset: str = ""
    name: str = ""
    tags: tuple[str, ...] = ()

    def accepts(self, task: Task) -> bool:
        spec = task.spec
        return (
            self.dataset in ("", spec.dataset_id, dataset_label(spec))
            and self.name in ("", spec.name)
            and set(self.tags) <= set(spec.tags)
        )


async def first_tasks(
    tasks: Tasks, tenant: str, accepts: Callable[[Task], bool], count: int, after: Cursor | None = None
) -> list[Task]:
    """The newest tasks that are accepted."""
    found: list[Task] = []
    async for page in _pages(tasks, tenant, after, min(count, _AT_ONCE)):
        found += filter(accepts, page)
        if len(found) >= count:
            break
    return found[:count]


async def by_reference(tasks: Tasks, tenant: str, reference: str) -> Task | None:
    """The task that "latest", "latest~N" or a name stands for."""
    if not reference:
        return None
    latest = _LATEST.fullmatch(reference)
    place = int(latest[1] or 0) if latest else 0
    # A client imports an export for as long as it compares against it, which must not shift what is latest.
    accepts = (lambda task: task.spec.kind != "import") if latest else Filter(name=reference).accepts
    return next(iter((await first_tasks(tasks, tenant, accepts, place + 1))[place:]), None)


async def _pages(tasks: Tasks, tenant: str, after: Cursor | None, size: int) -> AsyncIterator[list[Task]]:
    while page := await tasks.page(tenant, after, size):
        yield page
        after, size = (page[-1].created_at, page[-1].id), _AT_ONCE
