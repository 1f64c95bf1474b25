"""The only part that differs between the asyncio client and the blocking one."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, NamedTuple

import grpc

from ragmeter.connection import open_aio_channel, open_channel
from ragmeter.errors import RagmeterError
from ragmeter.v1.dataset_pb2_grpc import DatasetServiceStub
from ragmeter.v1.evaluation_pb2_grpc import EvaluationServiceStub
from ragmeter.v1.review_pb2_grpc import ReviewServiceStub


def _methods(channel: grpc.Channel | grpc.aio.Channel) -> dict[str, Any]:
    return (
        vars(EvaluationServiceStub(channel))
        | vars(DatasetServiceStub(channel))
        | vars(ReviewServiceStub(channel))
    )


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
        except GeneratorExit:
            # The call has ended, perhaps before it was returned, and waiting for it would never end.
            raise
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


def _send_from_this_thread(method: Any, requests: Iterator[Any], **options: Any) -> Any:
    """A source such as a SQLite cursor works only on the thread that made it."""
    pending: SimpleQueue[Any] = SimpleQueue()
    room = threading.Semaphore(2)

    def handed_over() -> Iterator[Any]:
        while (request := pending.get()) is not None:
            room.release()
            yield request

    call = method.future(handed_over(), **options)
    try:
        call.add_done_callback(lambda _: room.release())
        for request in requests:
            room.acquire()
            if call.done():
                break
            pending.put(request)
        pending.put(None)
        return call.result()
    finally:
        # In this order, since the end of the requests alone would pass for a complete upload.
        call.cancel()
        pending.put(None)


class BlockingTransport:
    """Its coroutines never suspend, so they run to their end without an event loop."""

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        if address.startswith(("http://", "https://")):
            raise ValueError("the address is a URL; give HOST:PORT, such as 127.0.0.1:50051")
        self._channel = open_channel(address, credentials)
        self._methods = _methods(self._channel)
        self._closed = False

    async def call(self, method: str, request: Any, **options: Any) -> Any:
        with self._while_open():
            return self._methods[method](request, **options)

    async def send(self, method: str, requests: Iterator[Any], **options: Any) -> Any:
        with self._while_open():
            return _send_from_this_thread(self._methods[method], requests, **options)

    async def stream(self, method: str, request: Any, **options: Any) -> AsyncGenerator[Any, None]:
        with self._while_open():
            call = self._methods[method](request, **options)
            try:
                for response in call:
                    yield response
            finally:
                call.cancel()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._closed = True
        self._channel.close()

    @contextmanager
    def _while_open(self) -> Iterator[None]:
        """gRPC reports a closed channel as a ValueError, a lost connection or a cancelled task."""
        if not self._closed:
            try:
                yield
                return
            except (ValueError, grpc.RpcError, asyncio.CancelledError) as error:
                if not self._closed or _is_own_cancellation(error):
                    raise
        raise RagmeterError("The client is closed.", grpc.StatusCode.CANCELLED) from None


def _is_own_cancellation(error: BaseException) -> bool:
    task = asyncio.current_task() if isinstance(error, asyncio.CancelledError) else None
    return task is not None and task.cancelling() > 0


class _LoopChannel(NamedTuple):
    loop: asyncio.AbstractEventLoop
    channel: grpc.aio.Channel
    methods: dict[str, Any]


class AsyncioTransport(BlockingTransport):
    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        super().__init__(address, credentials)
        self._open: Callable[[], grpc.aio.Channel] = lambda: open_aio_channel(address, credentials)
        self._aio: _LoopChannel | None = None
        self._streams: set[Any] = set()

    async def call(self, method: str, request: Any, **options: Any) -> Any:
        with self._while_open():
            return await self._method(method)(request, **options)

    async def send(self, method: str, requests: Iterator[Any], **options: Any) -> Any:
        with self._while_open():
            return await send_stream(self._methods[method], requests, asyncio.to_thread, **options)

    async def stream(self, method: str, request: Any, **options: Any) -> AsyncGenerator[Any, None]:
        with self._while_open():
            call = self._method(method)(request, **options)
            self._streams.add(call)
            try:
                async for response in call:
                    yield response
            finally:
                self._streams.discard(call)
                call.cancel()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await super().close()
        if self._aio and self._aio.loop is asyncio.get_running_loop():
            # Older grpcio releases leave a closed channel's streams waiting.
            for call in list(self._streams):
                call.cancel()
            await self._aio.channel.close()

    def _method(self, name: str) -> Any:
        # A channel belongs to one loop, and a client may outlive an asyncio.run().
        loop, current = asyncio.get_running_loop(), self._aio
        if current is None or current.loop is not loop:
            channel = self._open()
            current = self._aio = _LoopChannel(loop, channel, _methods(channel))
        return current.methods[name]
