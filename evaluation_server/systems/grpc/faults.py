"""What a failed backend call means: worth another try, or not."""

from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from evaluation_server.domain.errors import BackendError, Throttled, TimedOut, Unavailable
from evaluation_server.support.text import clip
from ragmeter.metadata import OVERLOAD_KEY, REASON_KEY, RETRY_DELAY_KEY

_TRANSIENT = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.ABORTED,
    # What a call in flight gets from a server that is stopping.
    grpc.StatusCode.CANCELLED,
)
_LONGEST_DETAILS = 1000


def fault_of(error: Any, action: str, details: str) -> Unavailable | BackendError:
    code, trailers = error.code(), dict(iter(error.trailing_metadata() or ()))
    details = clip(details, _LONGEST_DETAILS)
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
        return BackendError(
            f"{action} failed: a message is over the backend's size limit or limits.message_bytes. {details}"
        )
    # A backend that Ragmeter hosts has already put its failure into words.
    message = details if REASON_KEY in trailers else f"{action} failed with {code.name}: {details}"
    delay = _requested_delay(trailers)
    if code not in _TRANSIENT or (delay is not None and delay < 0):
        return BackendError(message)
    overload = trailers.get(OVERLOAD_KEY)
    if code is grpc.StatusCode.DEADLINE_EXCEEDED or overload == "timed-out":
        return TimedOut(message)
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED or overload == "throttled" or delay is not None:
        return Throttled(message, retry_after=delay)
    return Unavailable(message)


def _requested_delay(trailers: dict[str, Any]) -> float | None:
    """In seconds. A negative one asks for no retry."""
    with suppress(KeyError, ValueError):
        return int(trailers[RETRY_DELAY_KEY]) / 1000
    with suppress(KeyError, DecodeError):
        for detail in status_pb2.Status.FromString(trailers["grpc-status-details-bin"]).details:
            if detail.Unpack(info := error_details_pb2.RetryInfo()):
                return float(info.retry_delay.ToTimedelta().total_seconds())
    return None
