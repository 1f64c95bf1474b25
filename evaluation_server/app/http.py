"""Runs the HTTP door in front of a gRPC address."""

import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import grpc
from aiohttp import web

from evaluation_server.api.http.gateway import Gateway
from evaluation_server.api.http.site import new_site
from evaluation_server.app.listening import cannot_listen, host_and_port
from evaluation_server.config.connections import ServerTls
from evaluation_server.config.limits import Limits

# The service has drained by then, so only downloads are left.
_CLOSING_SECONDS = 1.0


@asynccontextmanager
async def http_door(
    address: str,
    tls: ServerTls,
    limits: Limits,
    service_address: str,
    credentials: grpc.ChannelCredentials | None,
    is_keyless: Callable[[], Awaitable[bool]],
) -> AsyncIterator[str]:
    """Gives its URL, with the port that was chosen if it was 0."""
    host, port = host_and_port(address, tls)
    gateway = Gateway(service_address, credentials, limits.message_bytes)
    site = new_site(gateway, is_keyless)
    # Without the cancellation, a watcher that has left would keep its stream until the next event.
    runner = web.AppRunner(
        site, access_log=None, handler_cancellation=True, shutdown_timeout=_CLOSING_SECONDS
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host.strip("[]"), port, ssl_context=_context(tls)).start()
        except OSError:
            raise cannot_listen(address) from None
        yield f"{'https' if tls.certificate else 'http'}://{host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
        await gateway.close()


def _context(tls: ServerTls) -> ssl.SSLContext | None:
    if not (tls.certificate and tls.private_key):
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tls.certificate, tls.private_key)
    if tls.client_ca:
        context.load_verify_locations(tls.client_ca)
        context.verify_mode = ssl.CERT_REQUIRED
    return context
