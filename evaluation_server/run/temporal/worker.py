"""A worker: it takes workflow steps and shards from the task queue."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError
from temporalio.worker import Worker

from evaluation_server.config.cluster import Cluster
from evaluation_server.domain.errors import Unavailable
from evaluation_server.run.temporal.activities import HEARTBEAT_SECONDS, Activities
from evaluation_server.run.temporal.connection import check_namespace, connect
from evaluation_server.run.temporal.workflow import SHARD_SLOTS, EvaluationWorkflow


@asynccontextmanager
async def running_worker(
    cluster: Cluster, activities: Activities, drain_seconds: float
) -> AsyncIterator[None]:
    try:
        client = await connect(cluster, lazy=False)
        await client.workflow_service.describe_namespace(
            DescribeNamespaceRequest(namespace=cluster.namespace)
        )
    except (RuntimeError, RPCError) as error:
        check_namespace(error, cluster)
        raise Unavailable(
            f"Cannot use Temporal at {cluster.temporal}. Check the [cluster] settings. {error}"
        ) from None
    async with _worker(client, cluster, activities, drain_seconds):
        yield


def _worker(client: Client, cluster: Cluster, activities: Activities, drain_seconds: float) -> Worker:
    return Worker(
        client,
        task_queue=cluster.task_queue,
        workflows=[EvaluationWorkflow],
        activities=[activities.prepare, activities.evaluate, activities.finish],
        max_concurrent_activities=cluster.worker_slots // SHARD_SLOTS,
        # A cancel reaches an activity only in the reply to a heartbeat.
        max_heartbeat_throttle_interval=timedelta(seconds=2 * HEARTBEAT_SECONDS),
        # How long a dead worker's workflow waits before another takes it.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        graceful_shutdown_timeout=timedelta(seconds=drain_seconds),
    )
