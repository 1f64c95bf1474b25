"""The configured backends. Those that are not gRPC services already are hosted here as such."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from evaluation_server.app.listening import new_server, private_socket
from evaluation_server.app.storage import folder_id
from evaluation_server.backends.grpc_backend import StubBackend
from evaluation_server.backends.stubs import Stubs
from evaluation_server.config.connections import GrpcBackend
from evaluation_server.config.settings import BUILTIN, BackendConfig, BuiltinSection, Settings
from evaluation_server.domain.errors import InvalidInput, NotFound, Reason
from evaluation_server.metrics.dictionary import UserDictionary
from ragmeter.backend.servicer import BackendServicer


def builtin_backend(settings: Settings, folder: Path, dictionary: UserDictionary | None) -> BackendServicer:
    from evaluation_server.reference import BuiltinBackend

    return BuiltinBackend(folder / "builtin", settings.models, settings.knowledge_bases, dictionary)


class BackendRegistry:
    def __init__(self, settings: Settings, folder: Path, dictionary: UserDictionary | None) -> None:
        self.configs: dict[str, BackendConfig] = {BUILTIN: BuiltinSection(), **settings.backends}
        self.default = settings.default_backend or next(iter(settings.backends), BUILTIN)
        if self.default not in self.configs:
            raise InvalidInput(
                f"default_backend is {self.default!r}, but there is no [backends.{self.default}]."
            )
        self._settings = settings
        self._folder = folder
        self._dictionary = dictionary
        self._opened: dict[str, StubBackend] = {}
        self._opening = asyncio.Lock()
        self._resources = AsyncExitStack()

    async def get(self, tenant: str, name: str) -> StubBackend:
        known = [
            one for one, config in self.configs.items() if config.tenants is None or tenant in config.tenants
        ]
        if name not in known:
            raise NotFound(
                f"No backend named {name[:200]!r} is configured. Choose from: {', '.join(known)}.",
                Reason.BACKEND_NOT_FOUND,
            )
        return self._opened.get(name) or await self.open(name)

    async def open(self, name: str) -> StubBackend:
        async with self._opening:
            if name not in self._opened:
                config = self.configs[name]
                stubs = Stubs(await self._reach(config), self._settings.limits.message_bytes)
                self._resources.push_async_callback(stubs.close)
                self._opened[name] = StubBackend(stubs, config, self._location(config))
            return self._opened[name]

    async def close(self) -> None:
        await self._resources.aclose()

    def _location(self, config: BackendConfig) -> str:
        """The built-in backends of two data folders are two systems, even under the same path."""
        if not isinstance(config, BuiltinSection):
            return config.location
        return f"the built-in backend of data folder {folder_id(self._folder)}"

    async def _reach(self, config: BackendConfig) -> GrpcBackend:
        if isinstance(config, GrpcBackend):
            return config
        if isinstance(config, BuiltinSection):
            servicer = builtin_backend(self._settings, self._folder, self._dictionary)
        else:
            from evaluation_server import bridges

            # In a thread, since the user's module may be slow to import, or run an event loop as it does.
            servicer = await asyncio.to_thread(bridges.build, config)
        self._resources.push_async_callback(servicer.close)
        server = new_server(self._settings.limits.message_bytes)
        servicer.add_to(server)
        address = self._resources.enter_context(private_socket(server))
        await server.start()
        self._resources.push_async_callback(server.stop, None)
        return GrpcBackend(address=address)
