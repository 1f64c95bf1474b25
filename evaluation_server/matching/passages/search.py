"""Works out from its text alone which passages a chunk is made of."""

import asyncio
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from evaluation_server.matching.passages.folding import LONGEST_TITLE, TELLING, Folded
from evaluation_server.matching.passages.match import Match
from evaluation_server.matching.passages.passages import PassageCache
from evaluation_server.matching.passages.segments import Segment, segments

if TYPE_CHECKING:
    from evaluation_server.matching.passages.index import TextIndex

# A whole passage this long counts whatever surrounds it.
_CONVINCING = 48
_OUTER_ELLIPSIS = re.compile(r"\A\s*(?:\.\.\.|…)|(?:\.\.\.|…)\s*\Z")

# Excerpts of different passages that account equally well for one stretch of the chunk.
Rivals = list[Segment]


class TextSearch:
    def __init__(self, index: "TextIndex", passages: PassageCache) -> None:
        self._index = index
        self._passages = passages

    async def find(self, text: str, claimed: str, previous: str) -> Match:
        """`claimed` is the passage that the chunk's id names, `previous` that of the chunk before; or ""."""
        chunk = Folded(text)
        if chunk.text and (equal := self._index.equal_to(chunk.text)):
            return Match((min(equal),), len(equal) > 1)
        if "..." in text or "…" in text:
            chunk = Folded(_OUTER_ELLIPSIS.sub("", text))
        if not chunk.text:
            return Match()
        chosen, passages = await self._cover(chunk, list(filter(None, (claimed, previous))))
        gaps = _gaps(chosen, len(chunk.text))
        chosen = [rivals for rivals in chosen if _is_convincing(chunk, rivals[0], gaps)]
        matches = [_decide(rivals, passages, claimed, previous) for rivals in chosen]
        passage_ids = dict.fromkeys(id_ for match in matches for id_ in match.passage_ids)
        return Match(tuple(passage_ids), any(match.ambiguous for match in matches))

    async def _cover(self, chunk: Folded, hints: list[str]) -> tuple[list[Rivals], dict[str, Folded]]:
        """Takes the longest excerpts, then searches again for what lies between them."""
        passages: dict[str, Folded] = {}
        found: list[Segment] = []
        searched: set[tuple[int, int]] = set()
        chosen: list[Rivals] = []
        while gaps := [gap for gap in _gaps(chosen, len(chunk.text)) if gap not in searched]:
            searched.update(gaps)
            candidates = hints + [id_ for gap in gaps for id_ in self._candidates(chunk, *gap)]
            for id_, passage in (
                await self._passages.get(c for c in candidates if c not in passages)
            ).items():
                passages[id_] = passage
                found += segments(chunk, id_, passage)
            chosen = _choose(found, len(chunk.text))
            await asyncio.sleep(0)
        if len(chunk.text) < TELLING // 2:
            # A few characters occur all over; they tell something only as what a splitter left at the end.
            tails = (s for s in found if passages[s.passage_id].text.endswith(chunk.text[-s.size :]))
            chosen = _choose(tails, len(chunk.text))
        return chosen, passages

    def _candidates(self, chunk: Folded, start: int, end: int) -> Iterator[str]:
        text = chunk.text
        yield from self._index.sharing(text[start:end])
        # What follows is for text too short to have an indexed gram.
        lines = chunk.line_ends[bisect(chunk.line_ends, start) : bisect(chunk.line_ends, end)]
        for first, last in pairwise([start, *lines, end]):
            if 0 < last - first < TELLING:
                yield from self._index.equal_to(text[first:last])
        if end == len(text):
            for first in (0, *chunk.heading_ends):
                if start <= first and end - first < TELLING:
                    yield from self._index.equal_to(text[first:])
                    yield from self._index.ending_with(text[first:])


def _gaps(chosen: list[Rivals], length: int) -> list[tuple[int, int]]:
    edges = [0, *(edge for rivals in chosen for edge in (rivals[0].start, rivals[0].end)), length]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _choose(found: Iterable[Segment], length: int) -> list[Rivals]:
    """Excerpts that do not overlap, the longest first, put in reading order."""
    equals: dict[tuple[int, bool, bool, int, int], Rivals] = defaultdict(list)
    for one in found:
        equals[-one.size, not one.whole, not one.titled_alike, one.start, one.end].append(one)
    taken = bytearray(length)
    chosen = []
    for (*_, start, end), rivals in sorted(equals.items()):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen.append(rivals)
    return sorted(chosen, key=lambda rivals: rivals[0].start)


def _is_convincing(chunk: Folded, segment: Segment, gaps: list[tuple[int, int]]) -> bool:
    """Beside unknown text, an excerpt may be no more than a sentence that two passages have in common."""
    if segment.whole and segment.size >= _CONVINCING:
        return True
    for start, end in gaps:
        if end == segment.start:
            apart = end in chunk.line_ends or end in chunk.heading_ends
            if not apart and end - start > min(LONGEST_TITLE, segment.size):
                return False
        elif start == segment.end and end - start >= min(TELLING, segment.size):
            return start in chunk.line_ends and segment.size >= TELLING
    return True


def _decide(rivals: Rivals, passages: dict[str, Folded], claimed: str, previous: str) -> Match:
    ids = sorted({segment.passage_id for segment in rivals})
    if len(ids) == 1 or claimed in ids:
        return Match((claimed if claimed in ids else ids[0],))
    if previous in ids and rivals[0].size < TELLING:
        # The last few characters of the passage just returned. They earn nothing new, and take no rank.
        return Match((previous,), ambiguous=True)
    copies = len({passages[id_].text for id_ in ids}) == 1
    return Match((ids[0],) if copies else (), ambiguous=True)
