"""Streams of requests that carry files."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, TypeVar

from evaluation_server.config.limits import Limits
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.messages import from_message

if TYPE_CHECKING:
    from evaluation_server.tasks.uploads import Received

T = TypeVar("T")


async def with_first(first: T, rest: AsyncIterator[T]) -> AsyncIterator[T]:
    """A whole stream again, after its first message was taken for the options in it."""
    yield first
    async for request in rest:
        yield request


def files_of(first: Any, rest: AsyncIterator[Any], limits: Limits) -> AbstractAsyncContextManager["Received"]:
    """The files in a stream of requests, on disk while the block lasts."""
    from evaluation_server.tasks.uploads import FileOptions, FilePart, received

    def parts(request: Any) -> list[FilePart]:
        if any(getattr(request, rows, None) for rows in ("outputs", "questions", "passages")):
            raise InvalidInput("Send rows or files, not both.")
        return [FilePart(part.name, part.content) for part in request.files]

    options = from_message(FileOptions, first.options) if hasattr(first, "options") else FileOptions()
    return received((parts(request) async for request in with_first(first, rest)), options, limits)
