"""Domain errors as gRPC statuses, for the API and for the backends that this process hosts."""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, NoReturn

import grpc

from evaluation_server.domain import errors
from ragmeter.metadata import OVERLOAD_KEY, REASON_KEY, RETRY_DELAY_KEY

log = logging.getLogger(__name__)

RpcContext = grpc.aio.ServicerContext[Any, Any]

_CODES: dict[type[errors.RagmeterError], grpc.StatusCode] = {
    errors.InvalidInput: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFound: grpc.StatusCode.NOT_FOUND,
    errors.Conflict: grpc.StatusCode.FAILED_PRECONDITION,
    errors.LimitExceeded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.Unauthenticated: grpc.StatusCode.UNAUTHENTICATED,
    errors.BackendError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.Unavailable: grpc.StatusCode.UNAVAILABLE,
}
# Clients drop a status whose metadata passes 8 KiB, and the message travels there percent-encoded.
_MESSAGE_BYTES = 2400


async def abort(context: RpcContext, error: Exception) -> NoReturn:
    await context.abort(*status_of(error))


def status_of(error: Exception) -> tuple[grpc.StatusCode, str, tuple[tuple[str, str], ...]]:
    """The code, the message and the trailers."""
    if not isinstance(error, errors.RagmeterError):
        log.error("unexpected error in a call", exc_info=error)
        error = errors.RagmeterError(f"Unexpected {type(error).__name__}; the server's log has the details.")
    code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), grpc.StatusCode.INTERNAL)
    trailers = [(REASON_KEY, error.reason.value)]
    if isinstance(error, errors.Unavailable) and error.retry_after is not None:
        trailers.append((RETRY_DELAY_KEY, str(round(error.retry_after * 1000))))
    if isinstance(error, errors.Throttled | errors.TimedOut):
        trailers.append((OVERLOAD_KEY, "throttled" if isinstance(error, errors.Throttled) else "timed-out"))
    message = str(error).encode(errors="replace")[:_MESSAGE_BYTES].decode(errors="ignore")
    return code, message, tuple(trailers)


async def _whole(requests: AsyncIterator[Any], context: RpcContext) -> AsyncIterator[Any]:
    """A stream that broke off ends just like a complete one. Only trying to reply tells them apart."""
    async for request in requests:
        yield request
    try:
        await context.send_initial_metadata(())
    except grpc.aio.BaseError as error:
        raise asyncio.CancelledError from error


def _reporting(behaviour: Callable[..., Any], request_streaming: bool) -> Callable[..., Any]:
    async def reply(request: Any, context: RpcContext) -> Any:
        try:
            return await behaviour(_whole(request, context) if request_streaming else request, context)
        except grpc.aio.AbortError:
            raise
        except Exception as error:
            await abort(context, error)

    async def stream(request: Any, context: RpcContext) -> AsyncIterator[Any]:
        try:
            async with aclosing(behaviour(request, context)) as responses:
                async for response in responses:
                    yield response
        except grpc.aio.AbortError:
            raise
        except Exception as error:
            await abort(context, error)

    return stream if inspect.isasyncgenfunction(behaviour) else reply


class ErrorInterceptor(grpc.aio.ServerInterceptor):
    """Lets servicers raise domain errors."""

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        details: grpc.HandlerCallDetails,
    ) -> Any:
        handler = await continuation(details)
        if handler is None:
            return None
        kind = "_".join(
            "stream" if on else "unary" for on in (handler.request_streaming, handler.response_streaming)
        )
        return handler._replace(**{kind: _reporting(getattr(handler, kind), handler.request_streaming)})
