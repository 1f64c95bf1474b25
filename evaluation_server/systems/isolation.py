"""Runs a user's own servicer on another event loop, so that a method that blocks stops only itself."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, NoReturn

from evaluation_server.domain.errors import BackendError
from evaluation_server.support.statuses import RpcContext
from ragmeter.backend.calls import explain
from ragmeter.backend.servicer import BackendServicer


class _Aborted(Exception):
    """Holds the arguments of `abort`, which only the server's loop may call."""


class _Context:
    def __init__(self, context: RpcContext) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    async def abort(self, *arguments: Any, **named: Any) -> NoReturn:
        raise _Aborted(arguments, named)


def isolated(servicer: BackendServicer, loop: asyncio.AbstractEventLoop) -> BackendServicer:
    proxy: Any = BackendServicer()
    for name in dir(BackendServicer):
        if name[0].isupper():
            method = getattr(servicer, name)
            setattr(proxy, name, _moved(method, loop) if asyncio.iscoroutinefunction(method) else method)
    proxy.close = lambda: _on(loop, servicer.close)
    moved: BackendServicer = proxy
    return moved


def _moved(method: Callable[..., Any], loop: asyncio.AbstractEventLoop) -> Callable[..., Any]:
    async def call(request: Any, context: RpcContext) -> Any:
        if hasattr(request, "__aiter__"):
            request = _relayed(aiter(request), asyncio.get_running_loop())
        try:
            return await _on(loop, lambda: method(request, _Context(context)))
        except _Aborted as aborted:
            await context.abort(*aborted.args[0], **aborted.args[1])

    return call


async def _relayed(requests: AsyncIterator[Any], home: asyncio.AbstractEventLoop) -> AsyncIterator[Any]:
    while (request := await _on(home, lambda: anext(requests, None))) is not None:
        yield request


async def _on(loop: asyncio.AbstractEventLoop, work: Callable[[], Awaitable[Any]]) -> Any:
    async def guarded() -> Any:
        try:
            return await work()
        # Either would stop the loop.
        except (KeyboardInterrupt, SystemExit) as error:
            raise BackendError(f"The backend raised {explain(error)}") from None

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(guarded(), loop))
