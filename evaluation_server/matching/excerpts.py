"""The matcher: finds the stretches of a chunk that are an excerpt of a source, be that a passage or a quote.

An excerpt is exact, and at each end either the chunk or the source stops, except that a title may stand
before it. Text that runs on differently in the two is a similar text, not this one.
"""

from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from evaluation_server.matching.folding import DISTINCTIVE, LONGEST_TITLE, Folded, fold
from evaluation_server.support.patterns import pattern

# Raise it when the same chunks would get other ranks or cover other text.
MATCHER_VERSION = "1"

# A whole source this long counts whatever surrounds it.
CONVINCING = 48
ELLIPSIS = pattern(r"\.\.\.|…")

_MOST_REPEATS = 16
_SIMILAR = 0.6
_SHARED_BY_CHANCE = 8
_LONGEST_NAME = 40
_ARTICLE = len("the")
# What a page's footer and the next one's header may put into a sentence.
_LONGEST_INTERRUPTION = 300


class Excerpt(NamedTuple):
    """chunk[start:end] is accounted for: `size` bytes that end at `source_end`, after a title if any.

    `titled_alike` means that the source opens with that title.
    """

    start: int
    end: int
    size: int
    source_end: int
    whole: bool
    titled_alike: bool = False


def excerpts(chunk: Folded, source: Folded, least: int = DISTINCTIVE) -> Iterator[Excerpt]:
    """An excerpt needs `least` bytes, unless it is all of the chunk or all of the source."""
    length = len(chunk.text)
    # Whichever stops first, the other has its end. This rules out most pairs of texts.
    if (
        chunk.text[-least:] not in source.text
        and source.text[-least:] not in chunk.text
        and chunk.text[-1:] != source.text[-1:]
    ):
        return
    if inside := _ends_of(chunk.text, source.text):
        yield from (Excerpt(0, length, length, end, length == len(source.text)) for end in inside)
        return
    for end, source_end in _possible_ends(chunk.text, source.text, least):
        size = _common_suffix(chunk.text, end, source.text, source_end)
        if not size or _cuts(chunk, end, len(source.text)):
            continue
        start, whole = end - size, size == len(source.text)
        if start == 0 or size == source_end:
            if (whole or size >= least) and not _cuts(chunk, start, len(source.text)):
                yield Excerpt(start, end, size, source_end, whole)
            continue
        is_tail = (end, source_end) == (length, len(source.text))
        if size < DISTINCTIVE and not is_tail:
            continue
        if (title_end := _title_end(chunk, start, end, source, source_end - end)) is not None and (
            end - title_end >= DISTINCTIVE or is_tail
        ):
            title = chunk.text[:title_end]
            alike = source.text.find(title, 0, title_end + _ARTICLE) >= 0
            yield Excerpt(0, end, end - title_end, source_end, False, alike)


def stands_at(chunk: Folded, start: int, end: int) -> bool:
    """Whether chunk[start:end] stands by itself, and is no piece of a longer word or number."""
    return not (_cuts(chunk, start, end - start) or _cuts(chunk, end, end - start))


def is_interrupted(chunk: Folded, source: Folded) -> bool:
    """Whether the chunk has all of the source, with other lines in between, as at a page break."""
    text, wanted, edge = chunk.text, source.text, source.text[:_SHARED_BY_CHANCE]
    if len(wanted) < DISTINCTIVE or edge not in text:
        return False
    lines = chunk.line_ends
    for start in (end - len(edge) for end in _ends_of(edge, text, _MOST_REPEATS**2)):
        # The last line that the two have in common. A header may begin as the source goes on.
        shared = _common_prefix(text[start : start + len(wanted)], wanted)
        first = bisect_right(lines, start + shared) - 1
        if first < 0 or lines[first] < start + len(edge):
            continue
        rest = wanted[lines[first] - start :]
        resumes = lines[first + 1 : bisect_right(lines, lines[first] + _LONGEST_INTERRUPTION)]
        if any(text.startswith(rest, at) and stands_at(chunk, start, at + len(rest)) for at in resumes):
            return len(rest) >= _SHARED_BY_CHANCE // 2
    return False


def ends_page(chunk: Folded, text: bytes) -> bool:
    """Whether the chunk ends with the text, but for a few lines."""
    start = chunk.text.rfind(text, max(len(chunk.text) - len(text) - _LONGEST_INTERRUPTION, 0))
    return start >= 0 and chunk.ends_line(start + len(text))


def is_snippet(text: str, source: Folded) -> bool:
    """Whether the text is the source's, apart from marked omissions."""
    return all(fold(part) in source.text for part in ELLIPSIS.split(text))


def _cuts(chunk: Folded, position: int, size: int) -> bool:
    """A long text may have been cut within a word. One that ends in 5 is still not one that ends in 50."""
    return chunk.splits_number(position) if size >= CONVINCING else chunk.splits_word(position)


def _possible_ends(chunk: bytes, source: bytes, least: int) -> list[tuple[int, int]]:
    """The places, in the chunk and in the source, at which one of the two stops."""
    # A short source is cheap to check, and may occur often as a piece of other words.
    source_ends = _ends_of(source[-least:], chunk, len(chunk) if len(source) <= least else _MOST_REPEATS)
    if len(source_ends) == _MOST_REPEATS:
        source_ends += _ends_of(source, chunk)
    ends = {(end, len(source)) for end in source_ends}
    ends.update([(len(chunk), end) for end in _ends_of(chunk[-least:], source)])
    if chunk[-1:] == source[-1:]:
        ends.add((len(chunk), len(source)))
    return sorted(ends)


def _ends_of(part: bytes, text: bytes, most: int = _MOST_REPEATS) -> list[int]:
    ends: list[int] = []
    start = -1
    while part and len(ends) < most and (start := text.find(part, start + 1)) >= 0:
        ends.append(start + len(part))
    return ends


def _common_suffix(first: bytes, first_end: int, second: bytes, second_end: int) -> int:
    most = min(first_end, second_end)
    one = int.from_bytes(first[first_end - most : first_end], "little")
    other = int.from_bytes(second[second_end - most : second_end], "little")
    return most - ((one ^ other).bit_length() + 7) // 8


def _common_prefix(first: bytes, second: bytes) -> int:
    return _common_suffix(first[::-1], len(first), second[::-1], len(second))


def _title_end(chunk: Folded, start: int, end: int, source: Folded, shift: int) -> int | None:
    """Where a title ends, given that chunk[start:end] stands `shift` bytes further on in the source."""
    if shift >= _LONGEST_NAME and start >= _SHARED_BY_CHANCE and source.text.startswith(chunk.text[:start]):
        return start  # The source's own opening, repeated before a later part.
    title_end = next((place for place in chunk.heading_ends if start <= place < end), None)
    if title_end is None:
        return None
    title, own_line = chunk.text[:title_end], chunk.ends_line(title_end)
    # A sentence that ends where one of the source's does is another text that shares the next one.
    is_sentence = not own_line and chunk.ends_sentence(title_end) and source.ends_sentence(title_end + shift)
    if is_sentence and not source.text.startswith(title):
        return None
    return None if _is_variant(title, own_line, source, title_end + shift, title_end - start) else title_end


def _is_variant(title: bytes, own_line: bool, source: Folded, place: int, shared: int) -> bool:
    """Whether a supposed title is really the source's own text with a name or a number changed."""
    first_line = source.line_ends[0]
    if first_line <= LONGEST_TITLE and first_line < len(source.text):
        own = source.text[:first_line]
        if own == title:
            return False
        if first_line == place or (own not in title and _similar(own, title)):
            return True
    if shared > 1 and not own_line and source.has_mark(place):
        # The source has a mark here too, so this is a title only if the source opens with it.
        return not source.text.startswith(title)
    if title in source.text:
        return False
    before = source.text[max(place - len(title), 0) if source.ends_line(place) else 0 : place]
    return shared >= _SHARED_BY_CHANCE or _similar(title, before)


def _similar(first: bytes, second: bytes) -> bool:
    if len(second) > 3 * len(first):
        return False
    one, other = first.decode(errors="ignore"), second.decode(errors="ignore")
    return SequenceMatcher(None, one, other, autojunk=False).ratio() >= _SIMILAR
