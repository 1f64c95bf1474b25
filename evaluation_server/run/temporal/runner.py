"""Starts and follows workflows. Every replica follows every running task, so none depends on one replica."""

import asyncio
import logging
import secrets
from contextlib import suppress
from datetime import timedelta

from temporalio.client import Client, WorkflowExecutionStatus, WorkflowFailureError
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from evaluation_server.config.cluster import Cluster
from evaluation_server.domain.errors import Conflict, NotFound
from evaluation_server.domain.runner import CLUSTER_OWNER
from evaluation_server.domain.task import Task
from evaluation_server.run.steps import Steps
from evaluation_server.run.temporal.connection import check_namespace
from evaluation_server.run.temporal.workflow import EvaluationWorkflow, Job

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2.0


class TemporalRunner:
    def __init__(self, steps: Steps, client: Client, cluster: Cluster) -> None:
        self._steps = steps
        self._client = client
        self._cluster = cluster
        self._following: set[asyncio.Task[str]] = set()
        # Task id to workflow id, for those that are started and not yet cancelled.
        self._cancellable: dict[str, str] = {}

    def new_owner(self) -> str:
        """A resumed task gets a new one, which shuts out whatever is left of its earlier workflow."""
        return CLUSTER_OWNER + secrets.token_hex(6)

    def holds(self, owner: str) -> bool:
        return owner.startswith(CLUSTER_OWNER)

    async def run(self, task: Task) -> None:
        following = asyncio.create_task(self._follow(task))
        self._following.add(following)
        await asyncio.wait([following])
        self._following.remove(following)
        self._cancellable.pop(task.id, None)
        if not following.cancelled():
            await self._sweep(task, following.result())

    async def cancel(self, task_id: str) -> None:
        if workflow_id := self._cancellable.get(task_id):
            with suppress(RPCError):
                await self._client.get_workflow_handle(workflow_id).cancel(rpc_timeout=timedelta(seconds=5))
                self._cancellable.pop(task_id, None)

    async def drain(self) -> None:
        for following in self._following:
            following.cancel()

    async def _follow(self, task: Task) -> str:
        """Returns how the workflow ended, however long Temporal is out of reach."""
        while True:
            try:
                return await self._start_and_wait(task)
            # The client raises RuntimeError when it cannot connect.
            except (RPCError, RuntimeError) as error:
                check_namespace(error, self._cluster)
                log.warning("Temporal cannot be reached", extra={"task_id": task.id, "error": str(error)})
                await asyncio.sleep(_RETRY_SECONDS)

    async def _start_and_wait(self, task: Task) -> str:
        cluster, workflow_id = self._cluster, f"{task.id}-{task.owner}"
        with suppress(WorkflowAlreadyStartedError):
            await self._client.start_workflow(
                EvaluationWorkflow.run,
                Job(task.id, task.owner, task.total, task.spec.concurrency, cluster.heartbeat_timeout),
                id=workflow_id,
                task_queue=cluster.task_queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                execution_timeout=timedelta(seconds=cluster.task_timeout),
            )
        self._cancellable[task.id] = workflow_id
        handle = self._client.get_workflow_handle(workflow_id)
        with suppress(WorkflowFailureError):
            await handle.result()
        status = (await handle.describe()).status or WorkflowExecutionStatus.FAILED
        return status.name.lower().replace("_", " ")

    async def _sweep(self, task: Task, ending: str) -> None:
        """A workflow that is terminated or times out runs no last step. Any other has ended its task."""
        with suppress(Conflict, NotFound):
            await self._steps.finish(task, f"Its workflow ended early: {ending}.")
