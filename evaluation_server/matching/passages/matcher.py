"""Decides for each chunk whether its id or its text tells where it came from."""

import asyncio
from collections.abc import Sequence

from evaluation_server.domain.backend import Chunk, StoredCorpus
from evaluation_server.domain.dataset import Passage
from evaluation_server.matching.excerpts import is_snippet
from evaluation_server.matching.folding import Folded, fold
from evaluation_server.matching.names import Names, has_extension
from evaluation_server.matching.passages.match import Match
from evaluation_server.matching.passages.passages import PassageCache
from evaluation_server.matching.passages.search import TextSearch

_UNMATCHED = Match()
_REMEMBERED_CHARACTERS = 16_000_000
# Only a chunk this short can be the last few characters of the passage before it, after a title.
_LONGEST_TAIL = 200


class PassageMatcher:
    """One for each task. Concurrent pairs may share it, and no result depends on an earlier call."""

    def __init__(self, corpus: StoredCorpus) -> None:
        self._corpus = corpus
        self._passages = PassageCache(corpus)
        self._text_hashes: dict[str, int] | None = None
        self._size = 0
        self._search: TextSearch | None = None
        self._names: Names | None = None
        self._loading = asyncio.Lock()
        # Chunks recur from question to question.
        self._seen: dict[Chunk, Match] = {}
        self._seen_characters = 0

    async def has_corpus(self) -> bool:
        return bool(await self._read_hashes() if self._text_hashes is None else self._text_hashes)

    async def match(self, chunks: Sequence[Chunk]) -> list[Match]:
        """One match for each chunk of a ranked list."""
        hashes = await self._read_hashes() if self._text_hashes is None else self._text_hashes
        if not hashes:
            return [Match((chunk.passage_id,)) if chunk.passage_id else _UNMATCHED for chunk in chunks]
        known = [self._seen.get(chunk) or self._match_id(chunk, hashes) for chunk in chunks]
        ids = [self._id_of(one, hashes) for one, match in zip(chunks, known, strict=True) if not match]
        claimed = await self._passages.get(filter(None, ids)) if ids else {}
        matches: list[Match] = []
        for chunk, match in zip(chunks, known, strict=True):
            if match is None:
                id_ = self._id_of(chunk, hashes)
                match = await self._match_text(chunk.text, id_, claimed.get(id_))
                self._remember(chunk, match)
            if (match.ambiguous or not match.passage_ids) and 0 < len(chunk.text) <= _LONGEST_TAIL:
                match = await self._match_tail(chunk.text, matches[-1] if matches else _UNMATCHED) or match
            matches.append(match)
        return matches

    def _id_of(self, chunk: Chunk, hashes: dict[str, int]) -> str:
        """The passage that the chunk's id names, under any spelling of a document's name, or ""."""
        name = chunk.passage_id
        if not name or name in hashes:
            return name
        self._names = self._names or Names(hashes)
        found = self._names.resolve(name) or ""
        # Ids that are no paths may differ in case alone, and still be two.
        is_path = has_extension(name, found) or "/" in name + found
        return found if is_path else ""

    def _match_id(self, chunk: Chunk, hashes: dict[str, int]) -> Match | None:
        """None where it takes the text to tell."""
        id_ = self._id_of(chunk, hashes)
        if id_ and (chunk.is_bare or hash(chunk.text) == hashes[id_]):
            return Match((id_,))
        return None if chunk.text else _UNMATCHED

    async def _match_text(self, text: str, id_: str, claimed: Folded | None) -> Match:
        if claimed and (text in claimed.original or fold(text) in claimed.text):
            return Match((id_,))
        match = await (self._search or await self._build_search()).find(text, id_, "")
        return Match((id_,)) if claimed and not match.passage_ids and is_snippet(text, claimed) else match

    async def _match_tail(self, text: str, before: Match) -> Match | None:
        if self._search is None or before.ambiguous or not before.passage_ids:
            return None
        match = await self._search.find(text, "", before.passage_ids[-1])
        return match if match.passage_ids else None

    def _remember(self, chunk: Chunk, match: Match) -> None:
        self._seen_characters += len(chunk.text) + 200
        if self._seen_characters > _REMEMBERED_CHARACTERS:
            self._seen, self._seen_characters = {}, 0
        self._seen[chunk] = match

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

        builder = IndexBuilder(len(await self._read_hashes()), self._size)

        def add(batch: Sequence[Passage]) -> list[Folded]:
            folded = [Folded(passage.text) for passage in batch]
            builder.add([passage.id for passage in batch], [one.text for one in folded])
            return folded

        async with self._loading:
            if self._search is None:
                async for batch in self._corpus.batches():
                    for passage, folded in zip(batch, await asyncio.to_thread(add, batch), strict=True):
                        self._passages.offer(passage.id, folded)
                self._search = TextSearch(await asyncio.to_thread(TextIndex, builder), self._passages)
            return self._search
