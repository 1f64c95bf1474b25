"""ragmeter health"""

import re
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import grpc
import typer
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.output import note, say
from evaluation_server.config.connections import KeyPair
from evaluation_server.config.settings import Settings, load_settings
from ragmeter.connection import Tls, credentials_for, open_channel

app = typer.Typer()


@app.command()
def health(
    server: Annotated[
        str | None,
        typer.Option("--server", metavar="ADDR", help="Default: the server that these settings describe."),
    ] = None,
    timeout: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds to wait for a reply.")] = 3.0,
) -> None:
    """Exit with 0 if the server is serving, and with 1 if not. It needs no key."""
    settings = load_settings(server=server)
    address = settings.server or re.sub(r"^(0\.0\.0\.0|\[::\]):", "127.0.0.1:", settings.listen)
    if problem := _problem(lambda: _open(settings, address, timeout), timeout):
        note(f"{address} is not serving: {problem}", "red")
        raise typer.Exit(DID_NOT_PASS)
    say(f"{address} is serving.")


def _problem(connect: Callable[[], grpc.Channel], timeout: float) -> str:
    try:
        with connect() as channel:
            stub: Any = HealthStub(channel)
            status = stub.Check(HealthCheckRequest(), timeout=timeout).status
    except grpc.RpcError as error:
        return error.details() or error.code().name
    except (OSError, ValueError) as error:
        return str(error)
    return "" if status == HealthCheckResponse.SERVING else "it is starting or shutting down."


def _open(settings: Settings, address: str, timeout: float) -> grpc.Channel:
    if settings.server:
        return open_channel(address, credentials_for(address, settings.client.security))
    own = settings.tls.certificate
    if own is None:
        return open_channel(address, None)
    # The certificate bears the public name and not this address, so that very certificate is trusted.
    pair = settings.client if settings.client.certificate else settings.tls
    name = _certified_name(address, own, pair, timeout)
    credentials = credentials_for(address, Tls(own, pair.certificate, pair.private_key))
    return open_channel(address, credentials, (("grpc.ssl_target_name_override", name),))


def _certified_name(address: str, trusted: Path, pair: KeyPair, timeout: float) -> str:
    """gRPC insists on a name, and the standard library shows a certificate's only after a handshake."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(trusted)
    context.load_cert_chain(str(pair.certificate), pair.private_key)
    context.set_alpn_protocols(["h2"])
    with _connect(address, timeout) as plain, context.wrap_socket(plain) as secured:
        peer: Any = secured.getpeercert()
    fields = [*peer.get("subjectAltName", ()), *(field for part in peer["subject"] for field in part)]
    names = (value for kind, value in fields if kind in ("DNS", "IP Address", "commonName"))
    return next(names, "localhost").replace("*", "any")


def _connect(address: str, timeout: float) -> socket.socket:
    if address.startswith("unix:"):
        local = socket.socket(socket.AF_UNIX)
        local.settimeout(timeout)
        local.connect(address.removeprefix("unix:"))
        return local
    host, _, port = address.rpartition(":")
    return socket.create_connection((host.strip("[]"), int(port)), timeout)
