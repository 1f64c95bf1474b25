"""One indexed corpus: how it is built, and how it is opened."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from evaluation_server.domain.dataset import Passage
from evaluation_server.domain.errors import BackendError, Conflict, TextRefused
from evaluation_server.support.text import clip
from evaluation_server.systems.builtin.analysis import Analyzer
from evaluation_server.systems.builtin.bm25 import KeywordIndex, KeywordWriter
from evaluation_server.systems.builtin.chunking import Piece, pieces
from evaluation_server.systems.builtin.dense import DenseIndex, append_vectors
from evaluation_server.systems.builtin.embeddings import Embeddings, ModelIdentity
from evaluation_server.systems.builtin.storage import BaseSettings, remove
from evaluation_server.systems.builtin.threads import in_thread

_SUMMARY = "summary.json"
_PIECES_AT_ONCE = 1024


class _Summary(Struct):
    dictionary: str
    edition: ModelIdentity | None = None
    vectors: int = 0


class Builder:
    """Indexes into an empty folder. Its own thread does the work, so clean-up comes after the last write."""

    def __init__(
        self, folder: Path, settings: BaseSettings, analyzer: Analyzer, embeddings: Embeddings | None
    ) -> None:
        self._folder = folder
        self._settings = settings
        self._analyzer = analyzer
        self._embeddings = embeddings
        self._summary = _Summary(analyzer.signature)
        self._writer: KeywordWriter | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ingest")

    async def build(self, batches: AsyncIterator[Sequence[Passage]]) -> int:
        """Returns the number of passages. A failure or a cancellation removes the folder."""
        try:
            return await self._build(batches)
        except BaseException:
            await asyncio.shield(in_thread(self._discard, on=self._thread))
            raise
        finally:
            self._thread.shutdown(wait=False)

    async def _build(self, batches: AsyncIterator[Sequence[Passage]]) -> int:
        if self._embeddings:
            self._summary.edition = await self._embeddings.edition()
        writer = await in_thread(self._open, on=self._thread)
        count = 0
        async for batch in batches:
            count += len(batch)
            remaining = pieces(batch, self._settings.chunk_size, self._settings.chunk_overlap or 0)
            while indexed := await in_thread(_index_some, writer, remaining, on=self._thread):
                await self._embed(indexed)
        await in_thread(self._finish, writer, on=self._thread)
        return count

    async def _embed(self, indexed: Sequence[Piece]) -> None:
        # Endpoints refuse blank text.
        if self._embeddings and self._summary.edition and (kept := [p for p in indexed if p.text.strip()]):
            try:
                vectors = await self._embeddings.of_passages(self._summary.edition, [p.text for p in kept])
            except TextRefused as error:
                prefix = self._summary.edition.passage_prefix
                piece = next(p for p in kept if prefix + p.text == error.text)
                raise BackendError(
                    f"Passage {clip(piece.passage_id, 100)!r} cannot be embedded. If {len(piece.text):,} "
                    f"characters are over the model's limit, set a smaller chunk_size. {error}"
                ) from None
            await in_thread(append_vectors, self._folder, [p.key for p in kept], vectors, on=self._thread)
            self._summary.vectors += len(kept)

    def _open(self) -> KeywordWriter:
        self._writer = KeywordWriter(self._folder, self._analyzer)
        return self._writer

    def _finish(self, writer: KeywordWriter) -> None:
        writer.commit()
        self._writer = None
        writer.close()
        (self._folder / _SUMMARY).write_bytes(msgspec.json.encode(self._summary))
        for path in self._folder.iterdir():
            with path.open("ab") as file:
                os.fsync(file.fileno())

    def _discard(self) -> None:
        if self._writer:
            with suppress(ValueError):
                self._writer.close()
        remove(self._folder)


def _index_some(writer: KeywordWriter, remaining: Iterator[Piece]) -> list[Piece]:
    some = list(islice(remaining, _PIECES_AT_ONCE))
    writer.add(some)
    return some


class Knowledge:
    """A complete corpus, open for search."""

    def __init__(self, folder: Path, analyzer: Analyzer) -> None:
        summary = msgspec.json.decode((folder / _SUMMARY).read_bytes(), type=_Summary)
        if summary.dictionary != analyzer.signature:
            raise Conflict(
                "The user dictionary has changed since this knowledge base was indexed. "
                "Restore it, or start a new evaluation."
            )
        self.edition = summary.edition
        self.keyword = KeywordIndex(folder, analyzer)
        self.dense = None
        if summary.edition and summary.vectors:
            self.dense = DenseIndex(folder, summary.vectors, summary.edition.dimensions)
        self._confirmed = False
        self._confirming = asyncio.Lock()

    async def confirm_model(self, embeddings: Embeddings) -> None:
        """Checks once that questions will be embedded by the model that embedded the corpus."""
        async with self._confirming:
            if self.edition and not self._confirmed:
                await embeddings.confirm(self.edition)
                self._confirmed = True
