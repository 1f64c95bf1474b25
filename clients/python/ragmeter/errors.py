"""What a call can raise."""

from typing import Any

import grpc

from ragmeter.metadata import REASON_KEY


class RagmeterError(Exception):
    """`reason` is the server's name for the cause, as in values.Reason. It is empty if no server replied."""

    def __init__(
        self, message: str, code: grpc.StatusCode = grpc.StatusCode.UNKNOWN, reason: str = ""
    ) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason


class InvalidArgumentError(RagmeterError):
    """The request is wrong, and repeating it will not help."""


class NotFoundError(RagmeterError):
    """There is no such task, dataset, backend, model or knowledge base for this tenant."""


class FailedPreconditionError(RagmeterError):
    """The present state of a task, dataset or backend rules the request out."""


class LimitExceededError(RagmeterError):
    """The request passes one of the server's limits."""


class UnauthenticatedError(RagmeterError):
    """The key is missing, wrong or revoked."""


class UnavailableError(RagmeterError):
    """The server, or the backend behind it, cannot be reached."""


class DeadlineExceededError(RagmeterError, TimeoutError):
    """A call or a wait ran out of time."""


_TYPES: dict[grpc.StatusCode, type[RagmeterError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgumentError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.FAILED_PRECONDITION: FailedPreconditionError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: LimitExceededError,
    grpc.StatusCode.UNAUTHENTICATED: UnauthenticatedError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceededError,
}


def from_rpc_error(error: Any, address: str) -> RagmeterError:
    code, message = error.code(), error.details() or error.code().name
    reason = next((value for key, value in error.trailing_metadata() or () if key == REASON_KEY), "")
    if code is grpc.StatusCode.UNAVAILABLE and not reason:
        message = (
            f"Cannot reach Ragmeter at {address}. Check the address, TLS, and that it is running. ({message})"
        )
    elif code is grpc.StatusCode.DEADLINE_EXCEEDED and not reason:
        message = f"Ragmeter at {address} did not reply in time."
    return _TYPES.get(code, RagmeterError)(message, code, reason)
