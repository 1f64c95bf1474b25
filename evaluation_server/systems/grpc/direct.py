"""Hands questions to a bridge in this process, where a gRPC call would cost more than its HTTP call."""

import asyncio
from typing import Any

import grpc

from evaluation_server.support.statuses import status_of
from ragmeter.backend.v1 import session_pb2


class DirectSessions:
    """Stands in for the stub of SessionService, and fails as that would. The bridge gets no context."""

    def __init__(self, bridge: Any, message_bytes: int) -> None:
        self._bridge = bridge
        self._message_bytes = message_bytes

    async def KnowledgeQA(
        self, request: session_pb2.KnowledgeQARequest, timeout: float, metadata: object
    ) -> session_pb2.KnowledgeQAResponse:
        try:
            async with asyncio.timeout(timeout):
                response: session_pb2.KnowledgeQAResponse = await self._bridge.KnowledgeQA(request, None)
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
