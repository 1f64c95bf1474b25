"""Hands questions to a system in this process, where a gRPC call would cost more than answering them."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

import grpc

from evaluation_server.support.statuses import status_of
from ragmeter.backend.v1 import session_pb2


class _Context(NamedTuple):
    """All that such a system asks of a call's context."""

    invocation_metadata: Callable[[], object]


class DirectSessions:
    """Stands in for the stub of SessionService, and fails as that would."""

    def __init__(self, servicer: Any, message_bytes: int) -> None:
        self._servicer = servicer
        self._message_bytes = message_bytes

    async def KnowledgeQA(
        self, request: session_pb2.KnowledgeQARequest, timeout: float, metadata: object
    ) -> session_pb2.KnowledgeQAResponse:
        try:
            async with asyncio.timeout(timeout):
                context = _Context(lambda: metadata)
                response: session_pb2.KnowledgeQAResponse = await self._servicer.KnowledgeQA(request, context)
        except TimeoutError:
            raise _failure(grpc.StatusCode.DEADLINE_EXCEEDED, "Deadline Exceeded") from None
        except Exception as error:
            raise _failure(*status_of(error)) from None
        if (size := response.ByteSize()) > self._message_bytes:
            details = f"Received message larger than max ({size} vs. {self._message_bytes})"
            raise _failure(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        return response


def _failure(
    code: grpc.StatusCode, details: str, trailers: tuple[tuple[str, str], ...] = ()
) -> grpc.aio.AioRpcError:
    return grpc.aio.AioRpcError(code, grpc.aio.Metadata(), grpc.aio.Metadata(*trailers), details)
