"""Every RPC at POST /SERVICE/METHOD. It goes by the descriptors, so a new RPC needs no code here."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from typing import Any

import grpc
import msgspec
from aiohttp import web
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from evaluation_server.api.http.wire import END_OF_STREAM, CallFailed, Code, Codec
from evaluation_server.domain.errors import Reason
from ragmeter.connection import open_aio_channel, open_channel
from ragmeter.transport import send_stream
from ragmeter.v1 import dataset_pb2, evaluation_pb2, review_pb2

METHODS = {
    f"/{service.full_name}/{method.name}": method
    for module in (evaluation_pb2, dataset_pb2, review_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}

_FILE = "application/octet-stream"


class Gateway:
    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None, message_bytes: int) -> None:
        self._channel, self._blocking = (
            open_aio_channel(address, credentials),
            open_channel(address, credentials),
        )
        self._message_bytes = message_bytes

    async def close(self) -> None:
        self._blocking.close()
        await self._channel.close()

    async def call(
        self, path: str, requests: AsyncIterator[Message], authorization: str
    ) -> AsyncGenerator[Any, None]:
        """The replies. If the requests break off, the call is cancelled, so half an upload is not kept."""
        if not (authorization.isascii() and authorization.isprintable()):
            raise CallFailed(
                Code.UNAUTHENTICATED, "The key holds characters that no key has.", Reason.UNAUTHENTICATED
            )
        method, metadata = METHODS[path], [("authorization", authorization)] if authorization else []
        coding: Any = lambda one: one.SerializeToString(), GetMessageClass(method.output_type).FromString
        try:
            if method.client_streaming:
                yield await _upload(self._blocking.stream_unary(path, *coding), requests, metadata)
                return
            call: Any = self._channel.unary_stream(path, *coding)(await _only(requests), metadata=metadata)
            try:
                while (reply := await call.read()) is not grpc.aio.EOF:
                    yield reply
            finally:
                call.cancel()
        except grpc.RpcError as error:
            raise CallFailed.of(error) from None

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if (method := METHODS.get(request.path)) is None:
            raise CallFailed(Code.NOT_FOUND, f"There is no RPC {request.path[:200]}.", Reason.NOT_FOUND)
        codec = Codec(request.content_type, self._message_bytes)
        requests = codec.messages(request.content, GetMessageClass(method.input_type))
        async with aclosing(
            self.call(request.path, requests, request.headers.get("Authorization", ""))
        ) as replies:
            if codec.is_connect_stream:
                return await _connect_stream(request, codec, replies)
            if not method.server_streaming:
                [reply] = [one async for one in replies]
                kind = "application/proto" if codec.is_binary else "application/json"
                return web.Response(body=await codec.encode(reply), content_type=kind)
            is_file = (
                request.headers.get("Accept") == _FILE and "content" in method.output_type.fields_by_name
            )
            return await _plain_stream(request, codec, replies, is_file)


async def _only(messages: AsyncIterator[Message]) -> Message:
    first = await anext(messages, None)
    if first is None or await anext(messages, None) is not None:
        raise CallFailed(Code.INVALID_ARGUMENT, "This RPC takes exactly one message.")
    return first


async def _upload(method: Any, requests: AsyncIterator[Message], metadata: object) -> Any:
    """gRPC's own thread takes the requests, each once the event loop has read it."""
    loop, reading, has_ended = asyncio.get_running_loop(), set[asyncio.Future[Message | None]](), False

    async def read() -> Message | None:
        if has_ended:
            raise asyncio.CancelledError
        reading.clear()
        reading.add(step := asyncio.ensure_future(anext(requests, None)))
        return await step

    # Not one of the loop's shared threads, which the upload itself needs.
    waiter = ThreadPoolExecutor(1, "upload")
    try:
        taken = iter(lambda: asyncio.run_coroutine_threadsafe(read(), loop).result(), None)
        return await send_stream(method, taken, partial(loop.run_in_executor, waiter), metadata=metadata)
    finally:
        has_ended = True
        waiter.shutdown(wait=False)
        for step in reading:
            step.cancel()


async def _started(request: web.Request, content_type: str, headers: dict[str, str]) -> web.StreamResponse:
    # The second header keeps nginx from holding events back.
    response = web.StreamResponse(
        headers={"Content-Type": content_type, "X-Accel-Buffering": "no", **headers}
    )
    await response.prepare(request)
    return response


async def _connect_stream(
    request: web.Request, codec: Codec, replies: AsyncIterator[Any]
) -> web.StreamResponse:
    """Its status is always 200, and its last part says how it ended."""
    response, end, headers = None, dict[str, Any](), {}
    try:
        async for reply in replies:
            response = response or await _started(request, request.content_type, {})
            await response.write(codec.framed(await codec.encode(reply)))
    except CallFailed as error:
        headers = error.headers
        end = {"error": error.body, "metadata": {name: [value] for name, value in headers.items()}}
    response = response or await _started(request, request.content_type, headers)
    await response.write(codec.framed(msgspec.json.encode(end), END_OF_STREAM))
    return response


async def _plain_stream(
    request: web.Request, codec: Codec, replies: AsyncIterator[Any], is_file: bool
) -> web.StreamResponse:
    """A line of JSON for each reply, or the bytes of a file. A refusal comes as the status."""
    if codec.is_binary:
        raise CallFailed(Code.INVALID_ARGUMENT, "For a stream of protobuf, send application/connect+proto.")
    reply = await anext(replies, None)
    response = await _started(request, _FILE if is_file else "application/x-ndjson", {})
    try:
        while reply is not None:
            await response.write(reply.content if is_file else codec.framed(await codec.encode(reply)))
            reply = await anext(replies, None)
    except CallFailed as error:
        if not is_file:
            await response.write(codec.framed(msgspec.json.encode({"error": error.body})))
        # Without its last chunk, no client takes the body for a whole one.
        if request.transport:
            request.transport.close()
    return response
