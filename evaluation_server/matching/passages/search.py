"""Works out from its text alone which passages a chunk is made of."""

import asyncio
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from evaluation_server.matching.excerpts import CONVINCING, Excerpt, excerpts
from evaluation_server.matching.folding import DISTINCTIVE, LONGEST_TITLE, Folded
from evaluation_server.matching.passages.match import Match
from evaluation_server.matching.passages.passages import PassageCache

if TYPE_CHECKING:
    from evaluation_server.matching.passages.index import TextIndex


class _Stretch(NamedTuple):
    """A stretch of the chunk, and the passages that account for it equally well."""

    excerpt: Excerpt
    passage_ids: list[str]


class TextSearch:
    def __init__(self, index: "TextIndex", passages: PassageCache) -> None:
        self._index = index
        self._passages = passages

    async def find(self, text: str, claimed: str, previous: str) -> Match:
        """`claimed` is the passage that the chunk's id names, `previous` that of the chunk before; or ""."""
        chunk = Folded(text)
        if not chunk.text:
            # Punctuation alone can only be what a splitter left at the end.
            before = (await self._passages.get([previous] if previous else [])).get(previous)
            is_tail = before and before.original.rstrip().endswith(text.strip())
            return Match((previous,), ambiguous=True) if is_tail else Match()
        if equal := self._index.equal_to(chunk.text):
            return Match((claimed if claimed in equal else min(equal),), len(equal) > 1)
        # Most chunks are an exact excerpt of one passage.
        candidates = await self._passages.get(self._index.holding(chunk.text))
        if len(holders := [id_ for id_, one in candidates.items() if chunk.text in one.text]) == 1:
            return Match((holders[0],))
        chosen, passages = await self._cover(chunk, list(filter(None, (claimed, previous))))
        gaps = _gaps(chosen, len(chunk.text))
        chosen = [one for one in chosen if _is_convincing(chunk, one.excerpt, gaps)]
        matches = [
            _decide(_as_punctuated(one, text, passages), passages, claimed, previous) for one in chosen
        ]
        passage_ids = dict.fromkeys(id_ for match in matches for id_ in match.passage_ids)
        return Match(tuple(passage_ids), any(match.ambiguous for match in matches))

    async def _cover(self, chunk: Folded, hints: list[str]) -> tuple[list[_Stretch], dict[str, Folded]]:
        """Takes the longest excerpts, then searches again for what lies between them."""
        passages: dict[str, Folded] = {}
        found: list[tuple[Excerpt, str]] = []
        searched: set[tuple[int, int]] = set()
        chosen: list[_Stretch] = []
        while gaps := [gap for gap in _gaps(chosen, len(chunk.text)) if gap not in searched]:
            searched.update(gaps)
            candidates = hints + [id_ for gap in gaps for id_ in self._candidates(chunk, *gap)]
            for id_, passage in (
                await self._passages.get(c for c in candidates if c not in passages)
            ).items():
                passages[id_] = passage
                found += [(one, id_) for one in _excerpts(chunk, passage)]
            chosen = _choose(found, len(chunk.text))
            await asyncio.sleep(0)
        if len(chunk.text) < DISTINCTIVE // 2:
            # A few characters occur all over; they tell something only as what a splitter left at the end.
            tails = ((one, id_) for one, id_ in found if passages[id_].text.endswith(chunk.text[-one.size :]))
            chosen = _choose(tails, len(chunk.text))
        return chosen, passages

    def _candidates(self, chunk: Folded, start: int, end: int) -> Iterator[str]:
        text = chunk.text
        yield from self._index.sharing(text[start:end])
        # What follows is for text too short to have an indexed gram.
        lines = chunk.line_ends[bisect(chunk.line_ends, start) : bisect(chunk.line_ends, end)]
        for first, last in pairwise([start, *lines, end]):
            if 0 < last - first < DISTINCTIVE:
                yield from self._index.equal_to(text[first:last])
        if end == len(text):
            for first in (0, *chunk.heading_ends):
                if start <= first and end - first < DISTINCTIVE:
                    yield from self._index.equal_to(text[first:])
                    yield from self._index.ending_with(text[first:])


def _excerpts(chunk: Folded, passage: Folded) -> Iterable[Excerpt]:
    # A cut through a link or a tag leaves a piece of it that folding cannot know.
    if chunk.text not in passage.text and chunk.original in passage.original:
        return [Excerpt(0, len(chunk.text), len(chunk.text), 0, False)]
    return excerpts(chunk, passage)


def _gaps(chosen: list[_Stretch], length: int) -> list[tuple[int, int]]:
    edges = [0, *(edge for one, _ in chosen for edge in (one.start, one.end)), length]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _choose(found: Iterable[tuple[Excerpt, str]], length: int) -> list[_Stretch]:
    """Excerpts that do not overlap, the longest first, put in reading order."""
    equals: dict[tuple[int, bool, bool, int, int], _Stretch] = {}
    for one, passage_id in found:
        key = (-one.size, not one.whole, not one.titled_alike, one.start, one.end)
        equals.setdefault(key, _Stretch(one, [])).passage_ids.append(passage_id)
    taken = bytearray(length)
    chosen = []
    for (*_, start, end), stretch in sorted(equals.items()):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen.append(stretch)
    return sorted(chosen, key=lambda one: one.excerpt.start)


def _is_convincing(chunk: Folded, excerpt: Excerpt, gaps: list[tuple[int, int]]) -> bool:
    """Beside unknown text, an excerpt may be no more than a sentence that two passages have in common."""
    if excerpt.whole and excerpt.size >= CONVINCING:
        return True
    for start, end in gaps:
        if end == excerpt.start:
            apart = chunk.ends_line(end) or end in chunk.heading_ends
            if not apart and end - start > min(LONGEST_TITLE, excerpt.size):
                return False
        elif start == excerpt.end and end - start >= min(DISTINCTIVE, excerpt.size):
            return chunk.ends_line(start) and excerpt.size >= DISTINCTIVE
    return True


def _as_punctuated(stretch: _Stretch, text: str, passages: dict[str, Folded]) -> _Stretch:
    """Of passages that end in the same few letters, those whose last word is written as the chunk's."""
    if stretch.excerpt.size >= DISTINCTIVE:
        return stretch
    word = text.rsplit(None, 1)[-1]
    alike = [id_ for id_ in stretch.passage_ids if passages[id_].original.rstrip().endswith(word)]
    return _Stretch(stretch.excerpt, alike or stretch.passage_ids)


def _decide(stretch: _Stretch, passages: dict[str, Folded], claimed: str, previous: str) -> Match:
    ids = sorted(set(stretch.passage_ids))
    if len(ids) == 1 or claimed in ids:
        return Match((claimed if claimed in ids else ids[0],))
    if previous in ids and stretch.excerpt.size < DISTINCTIVE:
        # The last few characters of the passage just returned. They earn nothing new, and take no rank.
        return Match((previous,), ambiguous=True)
    copies = len({passages[id_].text for id_ in ids}) == 1
    return Match((ids[0],) if copies else (), ambiguous=True)
