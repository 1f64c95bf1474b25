"""The [cluster] section."""

from pydantic import Field, SecretStr

from evaluation_server.config.base import Seconds
from evaluation_server.config.connections import ClientTls


class Cluster(ClientTls):
    # The HOST:PORT of Temporal's frontend.
    temporal: str
    namespace: str = "default"
    task_queue: str = "ragmeter"
    api_key: SecretStr | None = None
    # Questions that one worker has in flight, over all tasks. They are handed out in eights.
    worker_slots: int = Field(default=256, ge=8)
    # How long a worker may be silent before its shards go to another.
    heartbeat_timeout: float = Field(default=20.0, ge=2)
    # How long a task may run before it is stopped and marked as failed.
    task_timeout: Seconds = 30 * 24 * 3600.0
