"""Opaque page tokens. One is good only for the tenant and the listing that it came from."""

import base64
import hashlib
from typing import Any, Generic, Protocol, TypeVar

import msgspec

from evaluation_server.api.auth import tenant
from evaluation_server.domain.errors import InvalidInput, Reason

T = TypeVar("T")

_DEFAULT_SIZE = 100
_LARGEST_SIZE = 1000
_PAGE_BYTES = 2 * 2**20


class PageRequest(Protocol):
    page_size: int
    page_token: str


class Page(Generic[T]):
    def __init__(self, request: PageRequest, listing: str, cursor_type: Any) -> None:
        if request.page_size < 0:
            raise InvalidInput("page_size is negative. Give up to 1,000, or leave it out.")
        self.size = min(request.page_size or _DEFAULT_SIZE, _LARGEST_SIZE)
        self._scope = f"{tenant()} {listing} ".encode()
        self.after = self._read(request.page_token, cursor_type) if request.page_token else None

    def token(self, cursor: T) -> str:
        body = msgspec.msgpack.encode(cursor)
        return base64.urlsafe_b64encode(self._seal(body) + body).decode()

    def fill(self, field: Any, entries: list[tuple[T, Any]]) -> str:
        """Takes up to one (cursor, message) more than the size. Returns the token for what did not fit."""
        used = 0
        for taken, (_, message) in enumerate(entries):
            used += message.ByteSize()
            if taken == self.size or (taken and used > _PAGE_BYTES):
                return self.token(entries[taken - 1][0])
            field.append(message)
        return ""

    def _seal(self, body: bytes) -> bytes:
        return hashlib.sha256(self._scope + body).digest()[:9]

    def _read(self, token: str, cursor_type: type[T]) -> T:
        try:
            raw = base64.urlsafe_b64decode(token)
            if raw[:9] == self._seal(raw[9:]):
                return msgspec.msgpack.decode(raw[9:], type=cursor_type)
        except (ValueError, msgspec.DecodeError):
            pass
        raise InvalidInput(
            "The page token is not from this listing. Start again without one.", Reason.INVALID_PAGE_TOKEN
        )
