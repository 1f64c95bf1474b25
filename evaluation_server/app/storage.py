"""The data folder, and the store in it."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import TypeVar

from evaluation_server.config.settings import Settings
from evaluation_server.domain.errors import InvalidInput, StoreError
from evaluation_server.domain.store import Keys, Store
from evaluation_server.store import open_store
from evaluation_server.support.scratch import scratch_folder
from evaluation_server.support.secrets import Secrets

T = TypeVar("T")


@contextmanager
def data_folder(settings: Settings) -> Iterator[Path]:
    if settings.in_memory:
        with scratch_folder() as folder:
            yield folder
        return
    with _explained(settings.data_dir):
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that already holds other things keeps its mode; all that Ragmeter puts in it is private.
        if not any(settings.data_dir.iterdir()):
            settings.data_dir.chmod(0o700)
    yield settings.data_dir.absolute()


@asynccontextmanager
async def configured_store(settings: Settings, folder: Path) -> AsyncIterator[Store]:
    url = Secrets().reveal(settings.database) if settings.database and not settings.in_memory else ""
    async with AsyncExitStack() as stack:
        with _explained(folder):
            store = await stack.enter_async_context(
                open_store(folder, url, settings.in_memory, settings.limits.tenant_bytes)
            )
        yield store


def folder_id(folder: Path) -> str:
    with _explained(folder), (folder / "id").open("a+") as file:
        # Processes that race each append a line, and the first line counts.
        if not file.tell():
            file.write(f"{secrets.token_hex(6)}\n")
        file.seek(0)
        return file.readline().strip()


def with_keys(settings: Settings, work: Callable[[Keys], Awaitable[T]]) -> T:
    if settings.in_memory:
        raise InvalidInput("A store in memory cannot keep keys. Use a data folder.")

    async def run() -> T:
        with data_folder(settings) as folder:
            async with configured_store(settings, folder) as store:
                return await work(store.keys)

    return asyncio.run(run())


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"Cannot write to the data folder {folder}: {error.strerror}. "
            "Make it writable, or name another in RAGMETER_DATA_DIR."
        ) from error
