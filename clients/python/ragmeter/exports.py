"""Lets an exported file stand in for a task."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from ragmeter.calls import Calls
from ragmeter.files import PathLike, with_files
from ragmeter.v1 import evaluation_pb2 as rpc


async def import_export(calls: Calls, path: PathLike, name: str = "") -> str:
    """Stores a JSON Lines export as a task, and gives its id."""
    header = rpc.ImportEvaluationRequest(name=name)
    return str((await calls.send("ImportEvaluation", lambda: with_files(header, path), False)).task.id)


@asynccontextmanager
async def as_task_ids(calls: Calls, tasks: Sequence[PathLike]) -> AsyncIterator[list[str]]:
    """A string is an id already. A path is an export, which is a task on the server while the block lasts."""
    imported: dict[PathLike, str] = {}
    try:
        for task in dict.fromkeys(tasks):
            if isinstance(task, os.PathLike):
                imported[task] = await import_export(calls, task)
        yield [imported.get(task, str(task)) for task in tasks]
    finally:
        for task_id in imported.values():
            await calls.call("DeleteEvaluation", rpc.DeleteEvaluationRequest(task_id=task_id), retry_for=0)
