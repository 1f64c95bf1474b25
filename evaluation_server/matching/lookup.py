"""Looks quotes up in a corpus. It takes one pass, and a second if some are not there word for word."""

import functools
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
from evaluation_server.support.patterns import pattern

Passages = Callable[[], Iterable[Passage]]

_ANCHOR = 48
_GRAM, _MOST_GRAMS = 9, 32
# A gram that occurs more often than this stops voting.
_MOST_VOTES = 300
_MARGIN = 400
_PASSAGES_AT_HAND = 64
# With less than this share of a quote's grams, a text is not worth showing.
_CLOSE = 0.2
# Cut only where the folded pieces add up to the folded whole.
_SENTENCE = pattern(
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
    sentences = functools.lru_cache(_PASSAGES_AT_HAND)(_Sentences)
    nearest = zip(missing, _nearest(missing, passages), strict=True)
    for quote, near in sorted(nearest, key=lambda entry: [one.passage.id for one in entry[1]]):
        # It may be there all the same, across a page break or two passages.
        reach = len(fold(quote)) + _MARGIN
        around = [sentences(one.passage.text).between(one.start - reach, one.end + reach) for one in near]
        evidence = evidence_of([quote], around)
        if evidence.covered_characters == evidence.quoted_characters:
            found[quote] = Location(tuple(near[rank - 1].passage.id for rank in evidence.covering))
        elif near and near[0].share >= _CLOSE:
            _, passage, start, end = near[0]
            found[quote] = Location(
                closest=Passage(passage.id, sentences(passage.text).between(start, end).strip())
            )
        else:
            found[quote] = Location()
    return found


def _holders(wanted: set[bytes], passages: Passages) -> dict[bytes, dict[str, None]]:
    """Only the start of each text goes into the automaton, which keeps that small. Length and end follow."""
    texts: dict[bytes, dict[int, dict[bytes, list[bytes]]]] = defaultdict(dict)
    for text in wanted:
        texts[text[:_ANCHOR]].setdefault(len(text), {}).setdefault(text[-_ANCHOR:], []).append(text)
    anchors, holders = list(texts), defaultdict[bytes, dict[str, None]](dict)
    automaton = BytesAhoCorasick(anchors)
    for passage in passages() if wanted else ():
        folded = Folded(passage.text)
        for number, start, _ in automaton.find_matches_as_indexes(folded.text, overlapping=True):
            for length, by_end in texts[anchors[number]].items():
                end = start + length
                for text in by_end.get(folded.text[max(start, end - _ANCHOR) : end], ()):
                    is_new = passage.id not in holders.get(text, ())
                    if is_new and folded.text.startswith(text, start) and stands_at(folded, start, end):
                        holders[text][passage.id] = None
    return holders


class _Near(NamedTuple):
    """A place in a passage's folded text, with the share of a quote's grams that it has."""

    share: float
    passage: Passage
    start: int
    end: int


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
            owners[text[offset : offset + _gram(text)]].append((number, offset))
    grams, voters, spent = list(owners), list(owners.values()), [0] * len(owners)
    automaton, nearest = BytesAhoCorasick(grams), [list[_Near]() for _ in quotes]
    for passage in passages() if grams else ():
        hits: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for gram, start, _ in automaton.find_matches_as_indexes(fold(passage.text), overlapping=True):
            if spent[gram] <= _MOST_VOTES:
                spent[gram] += len(voters[gram])
                for number, offset in voters[gram]:
                    hits[number].append((start, offset))
        for number, places in hits.items():
            size, near, count = len(texts[number]), nearest[number], len(_offsets(texts[number]))
            if len(near) < 2 or len(places) / count > near[-1].share:
                votes, start, end = max(_clusters(places, size + size // 2), key=lambda one: one[0])
                near.append(_Near(votes / count, passage, start, end))
                near[:] = sorted(near, key=lambda one: -one.share)[:2]
    return nearest


def _gram(text: bytes) -> int:
    """A long text can afford longer grams, which are rarer."""
    return _GRAM if len(text) < 2 * _ANCHOR else 2 * _GRAM


def _offsets(text: bytes) -> range:
    return range(0, len(text) - _gram(text) + 1, max(3, len(text) // _MOST_GRAMS))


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
