"""The form in which chunks and passages are compared: UTF-8 without case, spacing, quotes or emphasis."""

import re
from functools import cached_property
from itertools import accumulate

from evaluation_server.matching.normalize import normalize

# A shorter run of text, about five English words or eight Han characters, is often shared by chance.
TELLING = 24

# The most that is taken for a title: within a line, and on lines of its own.
LONGEST_TITLE = 120
_LONGEST_HEADING = 400

_IGNORED = b" \t\n\r\v\f*_`\"'"
_CURLY_QUOTE = re.compile("[‘’“”]")
_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_HEADING_END = re.compile(r"[|\]]|:(?!\d)|[.!?>:]\s|\s(?:-|–|—)\s|。|】|》".encode())
_GLUED = re.compile(rb"(?<=[a-z0-9])[a-z0-9]|(?<=\d)[.,]\d|(?<=\d[.,])\d")
_NOT_WORD = re.compile(r"\W+")


def _plain(text: str) -> bytes:
    text = normalize(text)
    if not text.isascii():
        text = _LINE_BREAK.sub("\n", _CURLY_QUOTE.sub("", text))
    return text.encode(errors="replace")


def fold(text: str) -> bytes:
    return _plain(text).translate(None, _IGNORED)


def letters(folded: bytes) -> str:
    """Only the letters and digits."""
    return _NOT_WORD.sub("", folded.decode(errors="ignore"))


class Folded:
    """A folded text that remembers where its spaces and line breaks were."""

    def __init__(self, text: str) -> None:
        self._plain = _plain(text).strip()
        self.text = self._plain.translate(None, _IGNORED)

    @cached_property
    def line_ends(self) -> list[int]:
        return _ends(self._plain.split(b"\n"))

    @cached_property
    def heading_ends(self) -> list[int]:
        """The places near the start where a title could end."""
        marks = _HEADING_END.finditer(self._plain, 0, LONGEST_TITLE)
        ends = {len(self._plain[: mark.end()].translate(None, _IGNORED)) for mark in marks}
        ends.update(end for end in self.line_ends if end <= _LONGEST_HEADING)
        return sorted(end for end in ends if 0 < end < len(self.text))

    @cached_property
    def _word_ends(self) -> set[int]:
        return set(_ends(self._plain.split()))

    def splits_word(self, position: int) -> bool:
        return bool(_GLUED.match(self.text, position)) and position not in self._word_ends


def _ends(parts: list[bytes]) -> list[int]:
    return list(accumulate(len(part.translate(None, _IGNORED)) for part in parts))
