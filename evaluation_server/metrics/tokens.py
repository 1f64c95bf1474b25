"""Turns a text into tokens and sentences."""

import functools
import re
from itertools import filterfalse

import regex

from evaluation_server.metrics.dictionary import HAN, UserDictionary
from evaluation_server.metrics.han import HAN_RUN, cutter
from evaluation_server.metrics.normalize import normalize

# Part of every result's signature: raise it with any change that gives some text other tokens.
TOKENIZER_VERSION = "1"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]\p{{Nd}}]"
_PUNCTUATION = r"[\p{P}`]"
_TOKEN = regex.compile(
    rf"""
    (?: (?<![[\p{{L}}\p{{M}}\p{{N}}%°)\]\-]--[{_UNSPACED}]]) - (?=\.?\d) )?  # a sign, not a hyphen
    (?: (?<![^(<>=$\-]) \. (?=\d) )?                                      # .05
    {_LETTER} (?: [{_LETTER}\p{{M}}]++ | (?<=\d) (?: \.(?=\d) | ,(?=\d{{3}}(?!\d)) ) )*+
    | {_PUNCTUATION}
    | (?=[\p{{L}}\p{{N}}\p{{S}}]) \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
# In printable ASCII it is several times faster to find only the marks that _TOKEN would set apart.
_ASCII_MARK = re.compile(
    r"""([!-/:-@\[-`{-~])
    (?<! \d\.(?=\d) )  (?<! \d,(?=\d{3}(?!\d)) )
    (?<! (?<![a-z0-9%)\]-]) - (?=\.?\d) )  (?<! (?<![^ (<>=$-]) \. (?=\d) )""",
    re.VERBOSE,
)
_SENTENCE_ENDS = dict.fromkeys(".!?。", "\n")
_LOOK_ALIKES = str.maketrans("−‐‘’“”", "--''\"\"")
# After Han text a hyphen starts a negative number, except in a range such as 1990年-1995年.
_NOT_PART_OF_NUMBER = re.compile(rf"-(?<=\d[年月日号时点分岁度元万亿]-)|\.(?<=[{HAN}]\.)")

_REASONING = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)
_REMEMBERED_PIECES = 50_000
_LONGEST_REMEMBERED = 32


def without_reasoning(answer: str) -> str:
    if "think>" not in answer:
        return answer
    answer = _REASONING.sub(lambda block: " " if block[1] else block[0], answer).rpartition("</think>")[2]
    # An open tag at the start is reasoning that was cut off. Further on, it is only being mentioned.
    return "" if answer.lstrip().startswith("<think>") else answer


class Text:
    """A tokenised text. `spaced` has spaces between its tokens and line breaks between its sentences."""

    __slots__ = ("_skipped", "_spaced", "tokens")

    def __init__(self, spaced: str, tokens: list[str], skipped: frozenset[str] = frozenset()) -> None:
        self._spaced = spaced
        self._skipped = skipped
        self.tokens = tokens

    @classmethod
    def split(cls, spaced: str) -> "Text":
        return cls(spaced, spaced.split())

    def without_punctuation(self) -> "Text":
        marks = _punctuation_marks()
        return Text(self._spaced, list(filterfalse(marks.__contains__, self.tokens)), marks)

    def sentences(self) -> list[list[str]]:
        skip = self._skipped.__contains__
        lines = self._spaced.split("\n")
        return [sentence for line in lines if (sentence := list(filterfalse(skip, line.split())))]


class Tokenizer:
    def __init__(self, dictionary: UserDictionary | None = None) -> None:
        self._cut = cutter(dictionary)

    def __call__(self, text: str) -> Text:
        return Text.split("\n".join(map(self._space_line, normalize(text).splitlines())))

    def _space_line(self, line: str) -> str:
        if line.isascii() and line.isprintable():
            return (
                " ".join(_ASCII_MARK.split(line)).replace(" . ", "\n").replace("!", "\n").replace("?", "\n")
            )
        if not HAN_RUN.search(line):
            return " ".join(map(_space_piece, line.split()))
        if "-" in line or "." in line:
            line = _NOT_PART_OF_NUMBER.sub(r"\g<0> ", line)
        parts = HAN_RUN.split(line)
        parts[::2] = map(_space_piece, parts[::2])
        parts[1::2] = map(" ".join, map(self._cut, parts[1::2]))
        return " ".join(parts)


class _SpacedPieces(dict[str, str]):
    """Most pieces of a text have been seen before, and a look-up is far cheaper than the pattern."""

    def __missing__(self, piece: str) -> str:
        spaced = _space_tokens(piece)
        if len(piece) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED_PIECES:
                self.clear()
            self[piece] = spaced
        return spaced


_space_piece = _SpacedPieces().__getitem__


def _space_tokens(piece: str) -> str:
    if piece.isascii() and piece.isalnum():
        return piece
    tokens = [token for part in piece.translate(_LOOK_ALIKES).split() for token in _TOKEN.findall(part)]
    return " ".join(map(_SENTENCE_ENDS.get, tokens, tokens))


@functools.cache
def _punctuation_marks() -> frozenset[str]:
    # Unicode has punctuation in its first two planes only.
    return frozenset(regex.findall(_PUNCTUATION, "".join(map(chr, range(0x20000)))))
