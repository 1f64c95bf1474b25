"""Decides for each chunk whether its id or its text tells where it came from."""

import asyncio
from collections.abc import Sequence

from evaluation_server.domain.backend import Chunk, StoredCorpus
from evaluation_server.matching.passages.folding import Folded, fold
from evaluation_server.matching.passages.match import Match
from evaluation_server.matching.passages.passages import PassageCache
from evaluation_server.matching.passages.search import TextSearch
from evaluation_server.matching.passages.segments import is_snippet

_UNMATCHED = Match()


class PassageMatcher:
    """One for each task. Concurrent pairs may share it, and no result depends on an earlier call."""

    def __init__(self, corpus: StoredCorpus) -> None:
        self._corpus = corpus
        self._passages = PassageCache(corpus)
        self._text_hashes: dict[str, int] | None = None
        self._size = 0
        self._search: TextSearch | None = None
        self._loading = asyncio.Lock()

    async def match(self, chunks: Sequence[Chunk]) -> list[Match]:
        """One match for each chunk of a ranked list."""
        hashes = await self._read_hashes() if self._text_hashes is None else self._text_hashes
        if not hashes:
            return [Match((chunk.passage_id,)) if chunk.passage_id else _UNMATCHED for chunk in chunks]
        matches = []
        doubtful = []
        for chunk in chunks:
            expected = hashes.get(chunk.passage_id)
            if expected is not None and (chunk.is_bare or hash(chunk.text) == expected):
                matches.append(Match((chunk.passage_id,)))
                continue
            if chunk.text:
                doubtful.append(len(matches))
            matches.append(_UNMATCHED)
        if doubtful:
            ids = (chunks[rank].passage_id for rank in doubtful)
            claimed = await self._passages.get(id_ for id_ in ids if id_ in hashes)
            for rank in doubtful:
                chunk, before = chunks[rank], matches[rank - 1] if rank else _UNMATCHED
                matches[rank] = await self._match_text(chunk, claimed.get(chunk.passage_id), before)
        return matches

    async def _match_text(self, chunk: Chunk, claimed: Folded | None, before: Match) -> Match:
        if claimed and fold(chunk.text) in claimed.text:
            return Match((chunk.passage_id,))
        search = self._search or await self._build_search()
        previous = before.passage_ids[-1] if before.passage_ids and not before.ambiguous else ""
        match = await search.find(chunk.text, chunk.passage_id if claimed else "", previous)
        if claimed and not match.passage_ids and is_snippet(chunk.text, claimed):
            return Match((chunk.passage_id,))
        return match

    async def _read_hashes(self) -> dict[str, int]:
        async with self._loading:
            if self._text_hashes is None:
                hashes: dict[str, int] = {}
                size = 0
                async for batch in self._corpus.batches():
                    hashes.update({passage.id: hash(passage.text) for passage in batch})
                    size += sum([len(passage.text.encode(errors="replace")) for passage in batch])
                self._text_hashes, self._size = hashes, size
            return self._text_hashes

    async def _build_search(self) -> TextSearch:
        from evaluation_server.matching.passages.index import IndexBuilder, TextIndex

        passages = len(await self._read_hashes())
        async with self._loading:
            if self._search is None:
                builder = IndexBuilder(passages, self._size)
                async for batch in self._corpus.batches():
                    await asyncio.to_thread(builder.add, batch)
                self._search = TextSearch(await asyncio.to_thread(TextIndex, builder), self._passages)
            return self._search
