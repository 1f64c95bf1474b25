"""Looks quotes up in a corpus. It takes one pass, and a second if some are not there word for word."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from evaluation_server.domain.dataset import Passage
from evaluation_server.matching.excerpts import stands_at
from evaluation_server.matching.folding import Folded, fold
from evaluation_server.matching.quotes import evidence_of, parts_of

Passages = Callable[[], Iterable[Passage]]

_ANCHOR = 48
_GRAM, _MOST_GRAMS = 9, 32
# A gram that occurs more often than this stops voting.
_MOST_VOTES = 300
_MARGIN = 400
# With less than this share of a quote's grams, a text is not worth showing.
_CLOSE = 0.2
# Cut only where the folded pieces add up to the folded whole.
_SENTENCE = re.compile(
    r".{1,300}?(?:[。！？]|[.!?]\s(?![\s*_]*\d)|\n\n(?!\d)|\Z)|.{1,300}(?:\s|，)|.{1,300}", re.DOTALL
)


class Location(NamedTuple):
    """The passages that hold a quote. Where none does, the closest text and the passage that has it."""

    passage_ids: tuple[str, ...] = ()
    closest: Passage | None = None


def locate(quotes: Collection[str], passages: Passages) -> dict[str, Location]:
    parts = {quote: [part.text for part in parts_of(quote)] for quote in quotes}
    holders = _holders({part for some in parts.values() for part in some}, passages)
    found = {
        quote: Location(tuple(dict.fromkeys(name for part in some for name in holders[part])))
        for quote, some in parts.items()
        if all(part in holders for part in some)
    }
    missing = [quote for quote in parts if quote not in found]
    for quote, near in zip(missing, _nearest(missing, passages), strict=True):
        # It may be there all the same, across a page break or two passages.
        evidence = evidence_of([quote], [one.surroundings for one in near])
        if evidence.covered_characters == evidence.quoted_characters:
            found[quote] = Location(tuple(near[rank - 1].text.id for rank in evidence.covering))
        else:
            found[quote] = Location(closest=near[0].text if near and near[0].share >= _CLOSE else None)
    return found


def _holders(wanted: set[bytes], passages: Passages) -> dict[bytes, dict[str, None]]:
    """Only the start of each text goes into the automaton, which keeps that small."""
    lengths: dict[bytes, set[int]] = defaultdict(set)
    for text in wanted:
        lengths[text[:_ANCHOR]].add(len(text))
    anchors, holders = list(lengths), defaultdict[bytes, dict[str, None]](dict)
    automaton = BytesAhoCorasick(anchors)
    for passage in passages() if wanted else ():
        folded = Folded(passage.text)
        for number, start, _ in automaton.find_matches_as_indexes(folded.text, overlapping=True):
            for length in lengths[anchors[number]]:
                text = folded.text[start : start + length]
                if text in wanted and stands_at(folded, start, start + len(text)):
                    holders[text][passage.id] = None
    return holders


class _Near(NamedTuple):
    # Of the quote's grams.
    share: float
    text: Passage
    surroundings: str


class _Sentences:
    """A passage in which a place in the folded text leads back to the words as written."""

    def __init__(self, text: str) -> None:
        self._sentences = _SENTENCE.findall(text)
        self._ends = list(accumulate(len(fold(sentence)) for sentence in self._sentences))

    def between(self, start: int, end: int) -> str:
        first, last = bisect_right(self._ends, start), bisect_left(self._ends, end)
        return "".join(self._sentences[first : last + 1])


def _nearest(quotes: list[str], passages: Passages) -> list[list[_Near]]:
    """For each quote, the two places in different passages that share most of its grams."""
    texts = list(map(fold, quotes))
    owners: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
    for number, text in enumerate(texts):
        for offset in _offsets(text):
            owners[text[offset : offset + _GRAM]].append((number, offset))
    grams, spent = list(owners), Counter[int]()
    automaton, nearest = BytesAhoCorasick(grams), [list[_Near]() for _ in quotes]
    for passage in passages() if grams else ():
        folded, sentences = fold(passage.text), None
        hits: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for gram, start, _ in automaton.find_matches_as_indexes(folded, overlapping=True):
            spent[gram] += len(owners[grams[gram]])
            for number, offset in owners[grams[gram]] if spent[gram] <= _MOST_VOTES else ():
                hits[number].append((start, offset))
        for number, places in hits.items():
            size, near = len(texts[number]), nearest[number]
            votes, start, end = max(_clusters(places, size + size // 2), key=lambda one: one[0])
            share = votes / len(_offsets(texts[number]))
            if len(near) < 2 or share > near[-1].share:
                sentences = sentences or _Sentences(passage.text)
                reach = size + _MARGIN
                shown = Passage(passage.id, sentences.between(start, end).strip())
                near.append(_Near(share, shown, sentences.between(start - reach, end + reach)))
                near[:] = sorted(near, key=lambda one: -one.share)[:2]
    return nearest


def _offsets(text: bytes) -> range:
    return range(0, len(text) - _GRAM + 1, max(3, len(text) // _MOST_GRAMS))


def _clusters(places: list[tuple[int, int]], width: int) -> Iterator[tuple[int, int, int]]:
    """For each window over the hits, the number of different grams in it, and where it starts and ends."""
    inside, first = Counter[int](), 0
    for place, offset in places:
        inside[offset] += 1
        while places[first][0] < place - width or inside[places[first][1]] > 1:
            inside[gone := places[first][1]] -= 1
            if not inside[gone]:
                del inside[gone]
            first += 1
        yield len(inside), places[first][0], place + _GRAM
