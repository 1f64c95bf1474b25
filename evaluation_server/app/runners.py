"""Where tasks run: in this process, or with a [cluster] section on Temporal's workers."""

from importlib.util import find_spec

from evaluation_server.config.cluster import Cluster
from evaluation_server.config.settings import Settings
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.runner import Runner
from evaluation_server.run.local import LocalRunner
from evaluation_server.run.steps import Steps


def cluster_settings(settings: Settings) -> Cluster:
    if settings.cluster is None or settings.database is None or settings.in_memory:
        raise InvalidInput(
            "The cluster mode needs two settings: `database`, for PostgreSQL, and `cluster.temporal`."
        )
    if find_spec("temporalio") is None:
        raise InvalidInput('The cluster mode needs the cluster extra: pip install ".[cluster]".')
    return settings.cluster


async def new_runner(settings: Settings, steps: Steps, private: bool) -> Runner:
    """A command's own service runs its task itself, whatever store it shares."""
    if private or settings.cluster is None:
        return LocalRunner(steps, settings.drain_seconds)
    cluster = cluster_settings(settings)
    from evaluation_server.run.temporal.connection import connect
    from evaluation_server.run.temporal.runner import TemporalRunner

    # A replica serves results even while Temporal is down.
    return TemporalRunner(steps, await connect(cluster, lazy=True), cluster)
