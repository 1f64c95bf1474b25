"""The addresses that a server may listen on."""

import re

import grpc

from evaluation_server.config.connections import ServerTls
from evaluation_server.domain.errors import InvalidInput
from ragmeter.connection import is_local


def listen(server: grpc.aio.Server, address: str, tls: ServerTls) -> str:
    """Returns the address, with the port that was chosen if it was 0."""
    host = "" if address.startswith("unix:") else host_and_port(address, tls)[0]
    try:
        credentials = _credentials(tls)
        port = (
            server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
        )
    except RuntimeError:
        raise cannot_listen(address) from None
    return f"{host}:{port}" if host else address


def host_and_port(address: str, tls: ServerTls) -> tuple[str, int]:
    """Refuses an address on which keys would not be safe."""
    parts = re.fullmatch(r"(?!unix:)(.+):(\d{1,5})", address)
    if not (parts and int(parts[2]) < 2**16):
        raise InvalidInput(f"Cannot listen on {address!r}. Give HOST:PORT, such as 127.0.0.1:50051.")
    if not (is_local(address) or tls.certificate or tls.behind_proxy):
        raise InvalidInput(
            f"Listening on {address} would send keys in clear text. Set tls.certificate and "
            "tls.private_key, or tls.behind_proxy = true if a proxy in front of this server ends TLS."
        )
    return parts[1], int(parts[2])


def cannot_listen(address: str) -> InvalidInput:
    return InvalidInput(
        f"Cannot listen on {address}. Check that it is free, that it is an address of this machine, "
        "and that any TLS files are PEM and belong together."
    )


def _credentials(tls: ServerTls) -> grpc.ServerCredentials | None:
    if not (tls.certificate and tls.private_key):
        return None
    pair = (tls.private_key.read_bytes(), tls.certificate.read_bytes())
    client_ca = tls.client_ca.read_bytes() if tls.client_ca else None
    return grpc.ssl_server_credentials([pair], client_ca, require_client_auth=client_ca is not None)
