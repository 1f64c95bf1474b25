"""The form in which chunks, passages and quotes are compared: their letters and digits, in UTF-8."""

import html
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import regex

from evaluation_server.matching.normalize import normalize
from evaluation_server.support.caching import lazy
from evaluation_server.support.patterns import pattern, unicode_pattern

# A shorter run of text, about five English words or eight Han characters, is often shared by chance.
DISTINCTIVE = 24

# The most that is taken for a title: within a line, and on lines of its own.
LONGEST_TITLE = 120
_LONGEST_HEADING = 400

_ENTITY = pattern(r"&#?\w{1,10};")
# A link's address and an HTML tag, also where the end of a chunk cuts them short.
_MARKUP = pattern(
    r"(?<=\])\((?:[^\s()]|\([^\s()]{0,100}\)){0,500}+(?: \"[^\"]{0,200}\")?(?:\)|\Z)"
    r"|</?[a-z][a-z0-9]{0,20}(?:\s[\w:-]{1,40}=[^<>]{0,500})?\s?/?(?:>|\Z)",
    re.ASCII,
)
_WRAP = unicode_pattern(
    r"(?<=\p{Ll})-\r?\n(?=\p{Ll})|(?<=\p{Han})\r?\n(?=[\p{Han}\d])|(?<=\d)\r?\n(?=\p{Han})"
)
_IN_NUMBER = pattern(r"[.,:](?:(?<=\d.)|(?<=\d\s.))(?=[\s*_]{0,4}\d)")
_OTHER_SIGNS = unicode_pattern(r"[[\p{P}\p{S}\p{Z}\p{Cc}\p{Cf}\p{Co}]--\p{ASCII}--\p{Sc}]+", regex.V1)
_OTHER_BREAKS = {"。": ".", "】": "]", "》": "]", " – ": ":", " — ": ":", "\u2028": "\n", "\u2029": "\n"}

# Punctuation becomes one of three kinds of white space, so that it still parts words: the end of a sentence,
# another mark that could end a title, and the rest.
POINT, _STOP, _MARK = b"\1", b"\v", b"\f"
_KEPT = b"abcdefghijklmnopqrstuvwxyz0123456789$%\n" + POINT
_MARKS = dict.fromkeys(b".!?", _STOP) | dict.fromkeys(b"|]>:", _MARK)
_SPACED = bytes(byte if byte in _KEPT or byte > 127 else ord(_MARKS.get(byte, b" ")) for byte in range(256))
_GAPS = b" \n" + _STOP + _MARK


def _spaced(text: str) -> bytes:
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    # A Chinese comma between two numbers is not inside either.
    text = normalize(text.replace("，", ", "))
    if "<" in text or "](" in text:
        text = _MARKUP.sub(" ", text)
    text = _IN_NUMBER.sub("\1", text.replace("\1", " ")).replace(" - ", ":")
    if not text.isascii():
        for mark, plain in _OTHER_BREAKS.items():
            text = text.replace(mark, plain)
        text = _OTHER_SIGNS.sub(" ", text)
    return text.encode(errors="replace").translate(_SPACED)


def fold(text: str) -> bytes:
    """Without case, spacing, markup or punctuation, but with currency and the point within a number."""
    return _spaced(text).translate(None, _GAPS)


def unwrapped(text: str) -> str:
    """The text with the words joined again that the end of a line has parted."""
    return _WRAP.sub("", text) if "\n" in text else text


class Folded:
    """A folded text that remembers where its words, sentences and lines ended."""

    def __init__(self, text: str) -> None:
        self.original = text
        self._spaced = _spaced(text).strip()
        self.text = self._spaced.translate(None, _GAPS)

    @lazy
    def characters(self) -> int:
        """Of the text as written, with one space between words."""
        return len(" ".join(self.original.split()))

    @lazy
    def line_ends(self) -> Sequence[int]:
        return self._ends_at(b"\n")

    @lazy
    def heading_ends(self) -> list[int]:
        """The places near the start where a title could end."""
        marks, lines = self._mark_ends, self.line_ends
        reach = len(self._spaced[: LONGEST_TITLE - 1].translate(None, _GAPS))
        ends = {*marks[: bisect_left(marks, reach)], *lines[: bisect_right(lines, _LONGEST_HEADING)]}
        return sorted(end for end in ends if 0 < end < len(self.text))

    def ends_line(self, position: int) -> bool:
        return _has(self.line_ends, position)

    def ends_sentence(self, position: int) -> bool:
        """Whether a full stop stood here, and no other mark."""
        return _has(self._sentence_ends, position) and not _has(self._title_ends, position)

    def has_mark(self, position: int) -> bool:
        """Whether punctuation that could end a title stood here."""
        return _has(self._mark_ends, position)

    def splits_word(self, position: int) -> bool:
        around = self.text[max(position - 1, 0) : position + 1]
        if len(around) < 2 or not (around.isalnum() or POINT in around) or _has(self._word_ends, position):
            return False
        # In "5. 3 more" the point ends a sentence.
        beyond = position + 1 if around.endswith(POINT) else position - 1
        return POINT not in around or not _has(self._word_ends, beyond)

    def splits_number(self, position: int) -> bool:
        around = self.text[max(position - 1, 0) : position + 1]
        return around.replace(POINT, b"0").isdigit() and self.splits_word(position)

    @lazy
    def _mark_ends(self) -> Sequence[int]:
        return sorted([*self._sentence_ends, *self._title_ends])

    @lazy
    def _title_ends(self) -> Sequence[int]:
        return self._ends_at(_MARK)

    @lazy
    def _sentence_ends(self) -> Sequence[int]:
        return self._ends_at(_STOP)

    def _ends_at(self, mark: bytes) -> Sequence[int]:
        spaced = self._spaced.replace(POINT + b" ", POINT + _STOP)
        return _ends(spaced.translate(None, _GAPS.replace(mark, b"")).split(mark))

    @lazy
    def _word_ends(self) -> Sequence[int]:
        return _ends(self._spaced.split())


def _ends(parts: list[bytes]) -> Sequence[int]:
    return array("I", accumulate(map(len, parts)))


def _has(ends: Sequence[int], position: int) -> bool:
    at = bisect_left(ends, position)
    return at < len(ends) and ends[at] == position
