"""Finds the stretches of a chunk that are an excerpt of one passage.

An excerpt is exact, and at each end either the chunk or the passage stops, except that a title may stand
before it. Text that runs on differently in the two is a similar passage, not this one.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from evaluation_server.matching.passages.folding import LONGEST_TITLE, TELLING, Folded, fold, letters

_MOST_REPEATS = 16
_SIMILAR = 0.6
_SHARED_BY_CHANCE = 8
_LONGEST_NAME = 40
_ARTICLE = len("the")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,80}>")
_ELLIPSIS = re.compile(r"\.\.\.|…")


class Segment(NamedTuple):
    """chunk[start:end] is accounted for: `size` bytes of the passage, after a title if there is one.

    `titled_alike` means that the passage opens with that title.
    """

    start: int
    end: int
    size: int
    passage_id: str
    whole: bool
    titled_alike: bool = False


def segments(chunk: Folded, passage_id: str, passage: Folded) -> Iterator[Segment]:
    if chunk.text in passage.text:
        size = len(chunk.text)
        yield Segment(0, size, size, passage_id, size == len(passage.text))
        return
    for end, passage_end in _possible_ends(chunk, passage.text):
        size = _common_suffix(chunk.text, end, passage.text, passage_end)
        if not size:
            continue
        start, whole = end - size, size == len(passage.text)
        if start == 0 or size == passage_end:
            if (whole or size >= TELLING) and not chunk.splits_word(start):
                yield Segment(start, end, size, passage_id, whole)
        elif (title_end := _title_end(chunk, start, end, passage, passage_end - end)) is not None:
            size = end - title_end
            if size >= TELLING or (end, passage_end) == (len(chunk.text), len(passage.text)):
                title = letters(chunk.text[:title_end])
                alike = 0 <= letters(passage.text[: 2 * title_end + TELLING]).find(title) <= _ARTICLE
                yield Segment(0, end, size, passage_id, False, alike)


def is_snippet(text: str, passage: Folded) -> bool:
    """Whether the text is the passage's, apart from punctuation, highlighting and marked omissions."""
    whole = letters(passage.text)
    return all(letters(fold(part)) in whole for part in _ELLIPSIS.split(_TAG.sub("", text)))


def _possible_ends(chunk: Folded, passage: bytes) -> set[tuple[int, int]]:
    """The places, in the chunk and in the passage, at which one of the two stops."""
    text = chunk.text
    passage_ends = _ends_of(passage[-TELLING:], text)
    if len(passage_ends) == _MOST_REPEATS:
        passage_ends += _ends_of(passage, text)
    return {
        (len(text), len(passage)),
        *((len(text), end) for end in _ends_of(text[-TELLING:], passage)),
        *((end, len(passage)) for end in passage_ends if not chunk.splits_word(end)),
    }


def _ends_of(part: bytes, text: bytes) -> list[int]:
    ends: list[int] = []
    start = -1
    while part and len(ends) < _MOST_REPEATS and (start := text.find(part, start + 1)) >= 0:
        ends.append(start + len(part))
    return ends


def _common_suffix(first: bytes, first_end: int, second: bytes, second_end: int) -> int:
    most = min(first_end, second_end)
    one = int.from_bytes(first[first_end - most : first_end], "little")
    other = int.from_bytes(second[second_end - most : second_end], "little")
    return most - ((one ^ other).bit_length() + 7) // 8


def _title_end(chunk: Folded, start: int, end: int, passage: Folded, shift: int) -> int | None:
    """Where a title ends, given that chunk[start:end] stands `shift` bytes further on in the passage."""
    if shift >= _LONGEST_NAME and start >= _SHARED_BY_CHANCE and passage.text.startswith(chunk.text[:start]):
        return start  # The passage's own opening, repeated before a later part.
    title_end = next((place for place in chunk.heading_ends if start <= place < end), None)
    if title_end is None:
        return None
    title = chunk.text[:title_end]
    own_line = title_end in chunk.line_ends
    return None if _is_variant(title, own_line, passage, title_end + shift, title_end - start) else title_end


def _is_variant(title: bytes, own_line: bool, passage: Folded, place: int, shared: int) -> bool:
    """Whether a supposed title is really the passage's own text with a name or a number changed."""
    words, first_line = letters(title), passage.line_ends[0]
    if first_line <= LONGEST_TITLE and first_line < len(passage.text):
        own = letters(passage.text[:first_line])
        if own == words:
            return False
        if first_line == place or (own not in words and _similar(own, words)):
            return True
    if shared and not own_line:
        # The passage has the same mark here, so this is a title only if the passage opens with it too.
        return not passage.text.startswith(title)
    if words in letters(passage.text):
        return False
    before = letters(passage.text[:place])
    if place in passage.line_ends:
        before = before[-len(words) :]
    return shared >= _SHARED_BY_CHANCE or _similar(words, before)


def _similar(first: str, second: str) -> bool:
    if len(second) > 3 * len(first):
        return False
    return SequenceMatcher(None, first, second, autojunk=False).ratio() >= _SIMILAR
