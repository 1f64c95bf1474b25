"""The service inside a command's own process."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

import uvloop

from evaluation_server.app.service import Service, open_service
from evaluation_server.config.settings import Settings
from evaluation_server.domain.errors import RagmeterError
from evaluation_server.support.listening import private_socket


@contextmanager
def embedded_service(settings: Settings) -> Iterator[str]:
    """Gives its address. It continues no task unasked, and leaves none of its own running."""
    started: Future[tuple[str, Callable[[], object]]] = Future()

    async def serve() -> None:
        done, loop = asyncio.Event(), asyncio.get_running_loop()
        async with open_service(settings, private=True) as service:
            with private_socket(service.server) as address:
                async with service.running():
                    started.set_result((address, lambda: loop.call_soon_threadsafe(done.set)))
                    await done.wait()
                    await _cancel_own_tasks(service)

    def run() -> None:
        try:
            uvloop.run(serve())
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    thread = threading.Thread(target=run, name="service", daemon=True)
    thread.start()
    address, stop = started.result()
    try:
        yield address
    finally:
        stop()
        thread.join()


async def _cancel_own_tasks(service: Service) -> None:
    tasks = service.steps.store.tasks
    with suppress(RagmeterError):
        for entry in await tasks.unfinished():
            if entry.owner == service.steps.store.presence.me:
                await service.control.cancel(await service.control.get(entry.tenant, entry.id))
