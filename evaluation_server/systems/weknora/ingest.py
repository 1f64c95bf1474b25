"""Uploads each passage as a text file. Unlike manual knowledge, a file keeps its text and carries an id."""

import asyncio
import hashlib
import json
import time
from collections import Counter
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from msgspec import Struct

from evaluation_server.domain.errors import BackendError, Refused, Unavailable
from evaluation_server.support.concurrency import for_each
from evaluation_server.support.http import Form
from evaluation_server.support.sequences import slices
from evaluation_server.systems.weknora.api import Api, Created, base_path
from evaluation_server.systems.weknora.section import WeKnoraBackend
from ragmeter.v1.dataset_pb2 import Passage

PASSAGE_KEY = "ragmeter_passage"
_KNOWLEDGE_KEY = "ragmeter_knowledge"
# The name is indexed with every chunk and shown to the chat model, so it says as little as it can.
_FILE_NAME = "_.txt"
_UNFINISHED = ("pending", "processing", "finalizing")
_DELETE_BATCH = 200


class _Document(Struct):
    id: str
    parse_status: str
    enable_status: str = ""
    error_message: str = ""
    metadata: dict[str, Any] | None = None

    def label(self, key: str) -> Any:
        return (self.metadata or {}).get(key)


class Knowledge:
    """One corpus in one knowledge base."""

    def __init__(self, api: Api, config: WeKnoraBackend, knowledge_base_id: str, knowledge_id: str) -> None:
        self._api = api
        self._config = config
        self._base_id = knowledge_base_id
        self._id = knowledge_id
        self._copies: Counter[bytes] = Counter()
        self._indexed = 0

    async def replace(self, passages: AsyncIterator[Passage]) -> int:
        await self.delete()
        await for_each(passages, self._index, self._config.ingest_concurrency)
        return self._indexed

    async def delete(self) -> None:
        ids = [document.id for document in await self._documents()]
        for some in slices(ids, _DELETE_BATCH):
            body = {"kb_id": self._base_id, "ids": some}
            try:
                await self._api.send("POST", "knowledge/batch-delete", body)
            except Refused as error:
                # One id that an earlier attempt has deleted meanwhile makes it 400.
                raise Unavailable(str(error)) if error.status == 400 else error from None
        if not ids:
            return
        async for _ in self._polls():
            if not await self._documents():
                return
        raise Unavailable("WeKnora is still deleting the passages.")

    def _distinct(self, text: str) -> bytes:
        """WeKnora refuses a second file with the same bytes, so each copy gets one more line break."""
        content = text.rstrip("\n").encode()
        key = hashlib.sha256(content).digest()
        self._copies[key] += 1
        return content + b"\n" * (self._copies[key] - 1)

    async def _index(self, passage: Passage) -> None:
        # WeKnora refuses a blank file, and no search could find it.
        if passage.text.strip():
            # A failed document is not searchable and does not count as a duplicate, so it can be sent again.
            await self._config.retry.call(
                partial(self._make_searchable, passage, self._distinct(passage.text))
            )
        self._indexed += 1

    async def _make_searchable(self, passage: Passage, content: bytes) -> None:
        path = "knowledge/" + await self._upload(passage.id, content)
        async for _ in self._polls():
            document = await self._config.retry.call(partial(self._api.one, _Document, "GET", path))
            if document.parse_status == "completed" and document.enable_status == "enabled":
                return
            if document.parse_status not in _UNFINISHED:
                cause = document.error_message or document.parse_status
                raise self._api.failure(f"index passage {passage.id!r}", cause)
        raise BackendError(
            f"WeKnora did not index passage {passage.id!r} within {self._config.timeout:g} s. Check that it "
            "can load the embedding model; if it is only busy, raise the backend's `timeout`."
        )

    async def _upload(self, passage_id: str, content: bytes) -> str:
        form = Form({"metadata": json.dumps({PASSAGE_KEY: passage_id, _KNOWLEDGE_KEY: self._id})})
        form.add_field("file", content, content_type="text/plain", filename=_FILE_NAME)
        try:
            created = await self._api.one(Created, "POST", f"{base_path(self._base_id)}/knowledge/file", form)
        except Refused as error:
            # An attempt whose reply was lost may have arrived.
            for document in await self._documents() if error.status == 409 else ():
                if document.label(PASSAGE_KEY) == passage_id and document.parse_status != "failed":
                    return document.id
            raise BackendError(f"Passage {passage_id!r}: {error}") from None
        return created.id

    async def _documents(self) -> list[_Document]:
        documents = await self._api.pages(_Document, f"{base_path(self._base_id)}/knowledge")
        return [document for document in documents if document.label(_KNOWLEDGE_KEY) == self._id]

    async def _polls(self) -> AsyncIterator[None]:
        start = time.monotonic()
        while (waited := time.monotonic() - start) < self._config.timeout:
            await asyncio.sleep(min(0.02 + waited / 4, 2.0))
            yield
