"""WeKnora's REST conventions: the key, the envelope and paging."""

import re
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from yarl import URL

from evaluation_server.domain.errors import BackendError, RagmeterError, Refused, Unavailable
from evaluation_server.support.http import HttpClient
from evaluation_server.support.secrets import Secrets
from evaluation_server.systems.weknora.section import WeKnoraBackend

T = TypeVar("T")

_PAGE_SIZE = 1000
# The last two come from SQLite, when documents are indexed at the same moment.
_MAY_PASS = re.compile(
    r"(status|code|error)\W{0,3}(408|429|5\d\d)\b|timeout|deadline|connection re|\bEOF\b"
    r"|database is locked|chunks\.seq_id",
    re.IGNORECASE,
)


class Created(msgspec.Struct):
    id: str


class Api:
    def __init__(self, config: WeKnoraBackend) -> None:
        secrets = Secrets()
        url = secrets.reveal_url(config.url).with_query(None).with_fragment(None)
        self._base = str(url).rstrip("/").removesuffix("/api/v1") + "/api/v1"
        headers = {"X-API-Key": secrets.reveal(config.api_key)}
        if config.workspace_id is not None:
            headers["X-Tenant-ID"] = str(config.workspace_id)
        self.http = HttpClient("WeKnora", secrets, config.timeout, headers)

    def url(self, path: str) -> URL:
        return URL(f"{self._base}/{path}", encoded=True)

    async def one(self, shape: type[T], method: str, path: str, body: Any = None, **options: Any) -> T:
        return self.parse(await self.send(method, path, body, **options), shape)

    async def many(self, shape: type[T], method: str, path: str, body: Any = None, **options: Any) -> list[T]:
        items = self.parse(await self.send(method, path, body, **options) or [], list[Any])
        return [self.parse(item, shape) for item in items]

    async def pages(self, shape: type[T], path: str, **params: str) -> list[T]:
        items: list[T] = []
        for page in count(1):
            found = await self.many(
                shape, "GET", path, params={**params, "page": page, "page_size": _PAGE_SIZE}
            )
            items += found
            if len(found) < _PAGE_SIZE:
                break
        return items

    async def find(self, shape: type[T], path: str) -> T | None:
        with suppress(_Absent):
            return await self.one(shape, "GET", path)
        return None

    async def delete(self, path: str) -> bool:
        """False when it was not there."""
        with suppress(_Absent):
            await self.send("DELETE", path)
            return True
        return False

    async def send(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        try:
            reply = await self.http.json(method, self.url(path), body, **options)
        except Refused as error:
            # A proxy's own 404 says nothing about the thing asked for.
            if error.status == 404 and '"success"' in str(error):
                raise _Absent(str(error), error.status) from None
            raise
        if not isinstance(reply, dict) or reply.get("success") is not True:
            raise BackendError(f"This is not a reply of WeKnora's API: {self.http.quote(str(reply))}")
        return reply.get("data")

    def failure(self, action: str, cause: str) -> RagmeterError:
        """For work that failed in the background, where WeKnora gives a text and no code."""
        kind = Unavailable if _MAY_PASS.search(cause) else BackendError
        return kind(f"WeKnora failed to {action}: {self.http.quote(cause)}")

    def parse(self, data: Any, shape: type[T]) -> T:
        try:
            return msgspec.convert(data, shape)
        except msgspec.ValidationError as error:
            raise BackendError(f"WeKnora replied in a form that version 0.7 does not use: {error}") from None


class _Absent(Refused):
    pass


def base_path(knowledge_base_id: str) -> str:
    return "knowledge-bases/" + quote(knowledge_base_id, safe="").replace(".", "%2E")
