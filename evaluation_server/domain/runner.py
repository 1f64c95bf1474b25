"""Where tasks are carried out: in this process, or on a cluster."""

from typing import Protocol

from evaluation_server.domain.task import Task

# An owner with this prefix is a workflow, not a process, and so outlives any process.
CLUSTER_OWNER = "cluster-"


class Runner(Protocol):
    def new_owner(self) -> str:
        """The name to store on a task that it is to run. Only its bearer may write to the task."""

    def holds(self, owner: str) -> bool:
        """Whether tasks with this owner are its to run."""

    async def run(self, task: Task) -> None:
        """Returns when the task has ended, or when `drain` has let go of it."""

    async def cancel(self, task_id: str) -> None:
        """Stops the work of a task whose cancel is on record. It may be called again and again."""

    async def drain(self) -> None:
        """Lets go of all tasks, leaving them ready to be continued."""
