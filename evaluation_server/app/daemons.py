"""The processes that run until they are told to stop."""

import asyncio
import functools
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager

from evaluation_server.api.auth import SharedKeyInterceptor
from evaluation_server.api.discovery import add_discovery
from evaluation_server.app.listening import listen
from evaluation_server.app.runners import cluster_settings
from evaluation_server.app.service import SERVICES, Service, new_planner, open_service
from evaluation_server.app.steps import host_of, open_steps
from evaluation_server.app.storage import data_folder
from evaluation_server.config.connections import ServerTls
from evaluation_server.config.settings import Settings
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.run.stats import Stats
from evaluation_server.support.listening import new_server, private_socket
from evaluation_server.systems.builtin.section import BuiltinSection
from evaluation_server.tasks.manage import check_same_setting
from ragmeter.connection import credentials_for, is_local

log = logging.getLogger(__name__)

_BACKEND_SERVICES = [
    f"ragmeter.backend.v1.{name}Service" for name in ("KnowledgeBase", "Knowledge", "Session", "Model")
]


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def expose_metrics(settings: Settings, stats: Stats, stack: ExitStack) -> None:
    if settings.metrics_listen:
        from evaluation_server.app.monitoring import metrics_endpoint

        log.info(
            "serving metrics",
            extra={"address": stack.enter_context(metrics_endpoint(settings.metrics_listen, stats))},
        )


async def serve(settings: Settings) -> None:
    stop = stop_signal()
    async with open_service(settings, private=False) as service, AsyncExitStack() as doors:
        for address in filter(None, (settings.listen, settings.http_listen)):
            if not is_local(address) and not await service.steps.store.keys.ever_created():
                raise InvalidInput(
                    f"Without keys the server listens on loopback only, not on {address}. "
                    "Make one first with `ragmeter keys create TENANT`."
                )
        health = await add_discovery(service.server, SERVICES)
        addresses = {"address": listen(service.server, settings.listen, settings.tls)}
        if settings.http_listen:
            door = _own_http_door(service, settings.http_listen, settings.tls)
            addresses["url"] = await doors.enter_async_context(door)
        for name in settings.backends:
            await service.backends.open(name)
        with ExitStack() as stack:
            expose_metrics(settings, service.steps.stats, stack)
            await service.control.adopt_interrupted()
            async with service.running():
                log.info("listening", extra=addresses)
                await stop.wait()
                log.info("draining")
                await health.enter_graceful_shutdown()


async def show_pages(settings: Settings, port: int, announce: Callable[[str], object]) -> None:
    """Serves the pages of the configured server, or else of the data folder. It continues no task unasked."""
    from evaluation_server.app.http import http_door

    async def is_keyless() -> bool:
        """Whether the other server has keys is not known, so it is guarded as one without."""
        return True

    stop, address = stop_signal(), f"127.0.0.1:{port}"
    async with AsyncExitStack() as stack:
        if settings.server:
            credentials = credentials_for(settings.server, settings.client.security)
            url = await stack.enter_async_context(
                http_door(address, ServerTls(), settings.limits, settings.server, credentials, is_keyless)
            )
        else:
            service = await stack.enter_async_context(open_service(settings, private=False))
            url = await stack.enter_async_context(_own_http_door(service, address, ServerTls()))
            await stack.enter_async_context(service.running())
        await asyncio.to_thread(announce, url)
        await stop.wait()


@asynccontextmanager
async def _own_http_door(service: Service, address: str, tls: ServerTls) -> AsyncIterator[str]:
    from evaluation_server.app.http import http_door

    async def is_keyless() -> bool:
        return not await service.steps.store.keys.ever_created()

    with private_socket(service.server) as inner:
        async with http_door(address, tls, service.steps.limits, inner, None, is_keyless) as url:
            yield url


async def work(settings: Settings) -> None:
    stop, cluster = stop_signal(), cluster_settings(settings)
    from evaluation_server.run.temporal.activities import Activities
    from evaluation_server.run.temporal.worker import running_worker

    async with open_steps(settings) as (steps, backends):
        for name in settings.backends:
            await backends.open(name)
        with ExitStack() as stack:
            expose_metrics(settings, steps.stats, stack)
            activities = Activities(steps, functools.partial(check_same_setting, new_planner(steps)))
            async with running_worker(cluster, activities, settings.drain_seconds):
                log.info("working", extra={"task_queue": cluster.task_queue})
                await stop.wait()
                log.info("draining")


async def serve_backend(settings: Settings, address: str) -> None:
    """The built-in backend on its own. Whoever reaches it can spend on its models, hence the key."""
    stop = stop_signal()
    key = settings.backend_key.get_secret_value() if settings.backend_key else ""
    if not (is_local(address) or key or settings.tls.client_ca):
        raise InvalidInput(
            f"To listen on {address}, set RAGMETER_BACKEND_KEY or tls.client_ca, so that callers are known."
        )
    with data_folder(settings) as folder:
        servicer = BuiltinSection().serve(host_of(settings, folder))
        server = new_server(settings.limits.message_bytes, [SharedKeyInterceptor(key)] if key else [])
        servicer.add_to(server)
        await add_discovery(server, _BACKEND_SERVICES)
        address = listen(server, address, settings.tls)
        await server.start()
        log.info("listening", extra={"address": address})
        await stop.wait()
        await server.stop(settings.drain_seconds)
        await servicer.close()
