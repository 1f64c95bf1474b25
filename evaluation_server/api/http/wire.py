"""How messages and errors are written in an HTTP body: the Connect protocol, and plain JSON for curl."""

import asyncio
import struct
import zlib
from collections.abc import AsyncIterator
from typing import Any

import grpc
import msgspec
from aiohttp import StreamReader
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from evaluation_server.domain.errors import Reason
from ragmeter.metadata import REASON_KEY

Code = grpc.StatusCode

_STATUS = {
    Code.CANCELLED: 499,
    Code.INVALID_ARGUMENT: 400,
    Code.DEADLINE_EXCEEDED: 504,
    Code.NOT_FOUND: 404,
    Code.PERMISSION_DENIED: 403,
    Code.RESOURCE_EXHAUSTED: 429,
    Code.FAILED_PRECONDITION: 400,
    Code.UNIMPLEMENTED: 501,
    Code.UNAVAILABLE: 503,
    Code.UNAUTHENTICATED: 401,
}
_PREFIX = struct.Struct(">BI")
_COMPRESSED, END_OF_STREAM = 1, 2
# JSON takes more room than protobuf. The gRPC server holds the message itself to the limit.
_JSON_ROOM = 3
_INLINE_BYTES = 2**13


class CallFailed(Exception):
    def __init__(self, code: Code, message: str, reason: str = Reason.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code, self.status = code, _STATUS.get(code, 500)
        self.headers = {REASON_KEY: str(reason)} if reason else {}

    @classmethod
    def of(cls, error: Any) -> "CallFailed":
        reason = next((str(value) for key, value in error.trailing_metadata() or () if key == REASON_KEY), "")
        return cls(error.code(), error.details() or "", reason)

    @property
    def body(self) -> dict[str, str]:
        return {
            "code": "canceled" if self.code is Code.CANCELLED else self.code.name.lower(),
            "message": str(self),
        }


class Codec:
    """Reads and writes the messages of one request. Any type of content that it does not know is JSON."""

    def __init__(self, content_type: str, message_bytes: int) -> None:
        self.is_connect_stream = content_type.startswith("application/connect+")
        self.is_binary = content_type in ("application/proto", "application/connect+proto")
        self._has_lines = content_type in ("application/x-ndjson", "application/jsonl")
        self._most = message_bytes * (1 if self.is_binary else _JSON_ROOM)

    async def messages(self, body: StreamReader, kind: type[Message]) -> AsyncIterator[Message]:
        async for data in self._envelopes(body) if self.is_connect_stream else self._documents(body):
            is_small = len(data) < _INLINE_BYTES
            yield self._decode(data, kind) if is_small else await asyncio.to_thread(self._decode, data, kind)

    async def encode(self, message: Message) -> bytes:
        if self.is_binary:
            return message.SerializeToString()
        is_small = message.ByteSize() < _INLINE_BYTES
        return _as_json(message) if is_small else await asyncio.to_thread(_as_json, message)

    def framed(self, data: bytes, flags: int = 0) -> bytes:
        """As one part of a stream."""
        return _PREFIX.pack(flags, len(data)) + data if self.is_connect_stream else data + b"\n"

    def _decode(self, data: bytes, kind: type[Message]) -> Message:
        try:
            if self.is_binary:
                return kind.FromString(data)
            if not isinstance(fields := msgspec.json.decode(data.strip() or b"{}"), dict):
                raise ValueError("it is no JSON object")
            return json_format.ParseDict(fields, kind())
        except (DecodeError, json_format.Error, ValueError, RecursionError) as error:
            problem = " ".join(str(error).split())[:1000]
            raise CallFailed(Code.INVALID_ARGUMENT, f"The body is no {kind.__name__}: {problem}") from None

    async def _documents(self, body: StreamReader) -> AsyncIterator[bytes]:
        """The whole body, or each of its lines."""
        pending = bytearray()
        async for chunk in body.iter_any():
            *ends, rest = chunk.split(b"\n") if self._has_lines else [chunk]
            for end in ends:
                line, pending = bytes(pending + end), bytearray()
                if line.strip():
                    yield line
            pending += rest
            self._check(len(pending))
        if pending.strip() or not self._has_lines:
            yield bytes(pending)

    async def _envelopes(self, body: StreamReader) -> AsyncIterator[bytes]:
        try:
            while first := await body.read(1):
                flags, size = _PREFIX.unpack(first + await body.readexactly(_PREFIX.size - 1))
                self._check(size)
                data = await body.readexactly(size)
                if flags & _COMPRESSED:
                    data = zlib.decompressobj(wbits=31).decompress(data, self._most + 1)
                    self._check(len(data))
                yield data
        except (asyncio.IncompleteReadError, zlib.error):
            raise CallFailed(Code.INVALID_ARGUMENT, "A message is cut short, or is not in gzip.") from None

    def _check(self, size: int) -> None:
        if size > self._most:
            message = f"A message is over {self._most:,} bytes. Send it in parts, as JSON Lines."
            raise CallFailed(Code.RESOURCE_EXHAUSTED, message, Reason.LIMIT_EXCEEDED)


def _as_json(message: Message) -> bytes:
    fields: Any = json_format.MessageToDict(message, preserving_proto_field_name=True)
    return msgspec.json.encode(fields)
