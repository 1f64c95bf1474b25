"""Who is calling. The tenant comes from the key alone."""

import hmac
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import grpc

from evaluation_server.domain.errors import Unauthenticated
from evaluation_server.domain.store import Keys
from evaluation_server.domain.task import DEFAULT_TENANT
from evaluation_server.support.statuses import RpcContext, abort

_OPEN_SERVICE = "/grpc.health.v1.Health/"


@dataclass(frozen=True)
class Caller:
    tenant: str
    # Raises once the key is no longer good, for calls that last.
    confirm: Callable[[], Awaitable[object]]


# It has no default, so a call that went around the interceptor fails.
caller: ContextVar[Caller] = ContextVar("caller")


def tenant() -> str:
    return caller.get().tenant


class _KeyCheck(grpc.aio.ServerInterceptor):
    """Stands before every method but those of the health service."""

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        details: grpc.HandlerCallDetails,
    ) -> Any:
        if not details.method.startswith(_OPEN_SERVICE):
            header = next(
                (str(value) for key, value in details.invocation_metadata if key == "authorization"), ""
            )
            scheme, _, key = header.strip().partition(" ")
            try:
                await self.admit(key.strip() if scheme.lower() == "bearer" else "")
            except Exception as error:
                return _refusal(error)
        return await continuation(details)

    @abstractmethod
    async def admit(self, key: str) -> None: ...


class AuthInterceptor(_KeyCheck):
    def __init__(self, keys: Keys, private: bool) -> None:
        """On a private socket the caller owns the data folder, and needs no key for the default tenant."""
        self._keys = keys
        self._private = private

    async def admit(self, key: str) -> None:
        caller.set(Caller(await self._identify(key), lambda: self._identify(key)))

    async def _identify(self, key: str) -> str:
        if key and (known := await self._keys.tenant_of(key)):
            return known
        if (self._private and not key) or not await self._keys.ever_created():
            return DEFAULT_TENANT
        if not key:
            raise Unauthenticated(
                "This server needs a key. Set RAGMETER_API_KEY, or send `authorization: Bearer KEY`."
            )
        raise Unauthenticated(
            "The key is wrong or revoked. `ragmeter keys create TENANT` on the server makes one."
        )


class SharedKeyInterceptor(_KeyCheck):
    """For the built-in backend as its own process, whose callers are Ragmeter servers."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    async def admit(self, key: str) -> None:
        if not hmac.compare_digest(key.encode(), self._key):
            raise Unauthenticated("This backend needs its key: set api_key in its [backends.NAME] section.")


def _refusal(error: Exception) -> Any:
    async def refuse(_: object, context: RpcContext) -> None:
        await abort(context, error)

    # This kind of handler suits any method, and reads nothing that the caller sent.
    return grpc.stream_stream_rpc_method_handler(refuse)
