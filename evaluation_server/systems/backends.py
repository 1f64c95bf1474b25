"""The configured backends. Those that are not gRPC services already are hosted here as such."""

import asyncio
from contextlib import AsyncExitStack

from evaluation_server.config.base import BackendSection
from evaluation_server.config.connections import GrpcBackend
from evaluation_server.config.settings import BUILTIN
from evaluation_server.domain.errors import InvalidInput, NotFound, Reason
from evaluation_server.support.listening import new_server, private_socket
from evaluation_server.support.text import clip
from evaluation_server.systems.builtin.section import BuiltinSection
from evaluation_server.systems.grpc.backend import StubBackend
from evaluation_server.systems.grpc.direct import DirectSessions
from evaluation_server.systems.grpc.stubs import Stubs
from evaluation_server.systems.hosted import Host, HostedSection


class ConfiguredBackends:
    """Opens each backend when it is first used."""

    def __init__(self, host: Host) -> None:
        settings = host.settings
        self.configs: dict[str, BackendSection] = {BUILTIN: BuiltinSection(), **settings.backends}
        self.default = settings.default_backend or next(iter(settings.backends), BUILTIN)
        if self.default not in self.configs:
            raise InvalidInput(
                f"default_backend is {self.default!r}, but there is no [backends.{self.default}]."
            )
        self._host, self._settings = host, settings
        self._opened: dict[str, StubBackend] = {}
        self._opening = asyncio.Lock()
        self._resources = AsyncExitStack()

    async def get(self, tenant: str, name: str) -> StubBackend:
        known = [
            one for one, config in self.configs.items() if config.tenants is None or tenant in config.tenants
        ]
        if name not in known:
            raise NotFound(
                f"No backend named {clip(name, 200)!r} is configured. Choose from: {', '.join(known)}.",
                Reason.BACKEND_NOT_FOUND,
            )
        return self._opened.get(name) or await self.open(name)

    async def open(self, name: str) -> StubBackend:
        async with self._opening:
            if name not in self._opened:
                config = self.configs[name]
                stubs = await self._reach(config)
                self._resources.push_async_callback(stubs.close)
                location = (
                    config.location_in(self._host) if isinstance(config, HostedSection) else config.location
                )
                self._opened[name] = StubBackend(stubs, config, location, self._settings.models)
            return self._opened[name]

    async def forget_dataset(self, tenant: str, dataset_id: str) -> None:
        from evaluation_server.systems.builtin.vector_cache import VectorCache

        await asyncio.to_thread(VectorCache(self._host.folder / BUILTIN, tenant).forget, dataset_id)

    async def close(self) -> None:
        await self._resources.aclose()

    async def _reach(self, config: BackendSection) -> Stubs:
        message_bytes = self._settings.limits.message_bytes
        if isinstance(config, GrpcBackend):
            return Stubs(config, message_bytes)
        assert isinstance(config, HostedSection)
        # In a thread, since the user's module may be slow to import, or run an event loop as it does.
        servicer = await asyncio.to_thread(config.serve, self._host)
        self._resources.push_async_callback(servicer.close)
        server = new_server(message_bytes)
        servicer.add_to(server)
        address = self._resources.enter_context(private_socket(server))
        await server.start()
        self._resources.push_async_callback(server.stop, None)
        sessions = DirectSessions(servicer, message_bytes) if config.is_asked_directly else None
        return Stubs(GrpcBackend(address=address), message_bytes, sessions)
