"""How to reach a gRPC server."""

import ipaddress
import os
from dataclasses import dataclass
from pathlib import Path

import grpc

FilePath = str | os.PathLike[str]
Options = tuple[tuple[str, int | str], ...]

_CALLER_OPTIONS = (
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", 128 * 2**20),
)
# Reconnection is quick, and is not held back by what an earlier channel to the same address met.
_COMMON_OPTIONS = (
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
    # A proxy from the environment would be handed the key.
    ("grpc.enable_http_proxy", 0),
)


@dataclass(frozen=True)
class Tls:
    """PEM files: the authority to trust in place of the usual ones, and a client certificate with its key."""

    ca: FilePath | None = None
    certificate: FilePath | None = None
    private_key: FilePath | None = None


def is_local(address: str) -> bool:
    """Whether traffic to `HOST:PORT` or `unix:PATH` stays on this machine."""
    host = address.rpartition(":")[0].strip("[]")
    try:
        return address.startswith("unix:") or host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def credentials_for(address: str, tls: Tls | bool | None) -> grpc.ChannelCredentials | None:
    """Unless `tls` says otherwise, all that leaves the machine is encrypted."""
    if tls is False or (tls is None and is_local(address)):
        return None
    files = tls if isinstance(tls, Tls) else Tls()
    ca, key, chain = (
        Path(path).read_bytes() if path else None for path in (files.ca, files.private_key, files.certificate)
    )
    if (key is None) != (chain is None):
        raise ValueError("a client certificate and its private key go together")
    return grpc.ssl_channel_credentials(ca, key, chain)


def open_channel(
    address: str, credentials: grpc.ChannelCredentials | None, options: Options = _CALLER_OPTIONS
) -> grpc.Channel:
    if credentials:
        return grpc.secure_channel(address, credentials, options + _COMMON_OPTIONS)
    return grpc.insecure_channel(address, options + _COMMON_OPTIONS)


def open_aio_channel(
    address: str, credentials: grpc.ChannelCredentials | None, options: Options = _CALLER_OPTIONS
) -> grpc.aio.Channel:
    if credentials:
        return grpc.aio.secure_channel(address, credentials, options + _COMMON_OPTIONS)
    return grpc.aio.insecure_channel(address, options + _COMMON_OPTIONS)


def authorization(api_key: str | None) -> tuple[tuple[str, str], ...]:
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("the API key holds characters that no key has")
    return (("authorization", f"Bearer {key}"),) if key else ()
