"""Asks a server whether it is serving."""

import re
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from evaluation_server.config.connections import KeyPair
from evaluation_server.config.settings import Settings
from ragmeter.connection import Tls, credentials_for, open_channel


def probe(settings: Settings, timeout: float) -> tuple[str, str]:
    """The address that these settings describe, and what is wrong with the server there, or ""."""
    address = settings.server or re.sub(r"^(0\.0\.0\.0|\[::\]):", "127.0.0.1:", settings.listen)
    return address, _problem(lambda: _open(settings, address, timeout), timeout)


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
