"""Where tasks are carried out: in this process, or on a cluster."""

from typing import Protocol

from evaluation_server.domain.task import Task


class Runner(Protocol):
    @property
    def owner(self) -> str:
        """The name under which its tasks are held in the store."""

    async def run(self, task: Task) -> None:
        """Returns when the task has ended, or when `drain` has let go of it."""

    async def cancel(self, task_id: str) -> None:
        """Stops the work of a task whose cancel is on record. It may be called again and again."""

    async def drain(self) -> None:
        """Lets go of all tasks, leaving them ready to be continued."""
