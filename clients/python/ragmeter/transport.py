"""The only part that differs between the asyncio client and the blocking one."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from typing import Any

import grpc

from ragmeter.connection import open_aio_channel, open_channel
from ragmeter.v1.dataset_pb2_grpc import DatasetServiceStub
from ragmeter.v1.evaluation_pb2_grpc import EvaluationServiceStub


def _methods(channel: grpc.Channel | grpc.aio.Channel) -> dict[str, Any]:
    return vars(EvaluationServiceStub(channel)) | vars(DatasetServiceStub(channel))


async def send_stream(
    method: Any, requests: Iterator[Any], wait: Callable[[Callable[[], Any]], Awaitable[Any]], **options: Any
) -> Any:
    """Calls a client-streaming method of a blocking channel, whose own thread reads `requests`.

    On grpc.aio, a write that meets the server's refusal can replace that refusal with an internal error.
    """
    started: Future[Any] = Future()
    failures: list[BaseException] = []

    def guarded() -> Iterator[Any]:
        # gRPC would only log the iterator's error, and report UNKNOWN.
        try:
            yield from requests
        except BaseException as error:
            failures.append(error)
            started.result().cancel()

    call = method.future(guarded(), **options)
    started.set_result(call)
    try:
        return await wait(call.result)
    except grpc.FutureCancelledError:
        if failures:
            raise failures[0] from None
        raise
    finally:
        call.cancel()


class BlockingTransport:
    """Its coroutines never suspend, so they run to their end without an event loop."""

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        self._channel = open_channel(address, credentials)
        self._methods = _methods(self._channel)

    async def call(self, method: str, request: Any, **options: Any) -> Any:
        return self._methods[method](request, **options)

    async def send(self, method: str, requests: Iterator[Any], **options: Any) -> Any:
        return await send_stream(self._methods[method], requests, self._result, **options)

    async def stream(self, method: str, request: Any, **options: Any) -> AsyncGenerator[Any, None]:
        call = self._methods[method](request, **options)
        try:
            for response in call:
                yield response
        finally:
            call.cancel()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._channel.close()

    async def _result(self, result: Callable[[], Any]) -> Any:
        return result()


class AsyncioTransport(BlockingTransport):
    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        super().__init__(address, credentials)
        self._open: Callable[[], grpc.aio.Channel] = lambda: open_aio_channel(address, credentials)
        self._aio_channel: grpc.aio.Channel | None = None
        self._aio_methods: dict[str, Any] = {}

    async def call(self, method: str, request: Any, **options: Any) -> Any:
        return await self._method(method)(request, **options)

    async def stream(self, method: str, request: Any, **options: Any) -> AsyncGenerator[Any, None]:
        call = self._method(method)(request, **options)
        try:
            async for response in call:
                yield response
        finally:
            call.cancel()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await super().close()
        if self._aio_channel:
            await self._aio_channel.close()

    async def _result(self, result: Callable[[], Any]) -> Any:
        return await asyncio.to_thread(result)

    def _method(self, name: str) -> Any:
        # Opened at first use, since it belongs to the loop that is running then.
        if self._aio_channel is None:
            self._aio_channel = self._open()
            self._aio_methods = _methods(self._aio_channel)
        return self._aio_methods[name]
