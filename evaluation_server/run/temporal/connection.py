"""The client of Temporal."""

from pathlib import Path

from temporalio.client import Client, TLSConfig
from temporalio.service import RPCError, RPCStatusCode

from evaluation_server.config.cluster import Cluster
from evaluation_server.domain.errors import Unavailable
from evaluation_server.support.secrets import Secrets
from ragmeter.connection import credentials_for


async def connect(cluster: Cluster, lazy: bool) -> Client:
    tls = TLSConfig(
        server_root_ca_cert=_read(cluster.ca),
        client_cert=_read(cluster.certificate),
        client_private_key=_read(cluster.private_key),
    )
    return await Client.connect(
        cluster.temporal,
        namespace=cluster.namespace,
        api_key=Secrets().reveal(cluster.api_key) if cluster.api_key else None,
        tls=tls if credentials_for(cluster.temporal, cluster.security) else False,
        lazy=lazy,
    )


def check_namespace(error: Exception, cluster: Cluster) -> None:
    """Raises if this is the error for a namespace that does not exist, which no waiting mends."""
    if (
        isinstance(error, RPCError)
        and error.status == RPCStatusCode.NOT_FOUND
        and "namespace" in str(error).lower()
    ):
        raise Unavailable(
            f"Cannot use Temporal at {cluster.temporal}: it has no namespace {cluster.namespace!r}. "
            "Create it, or correct cluster.namespace."
        ) from None


def _read(path: Path | None) -> bytes | None:
    return path.read_bytes() if path else None
