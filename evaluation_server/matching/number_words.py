"""Writes numbers that are spelled out in a Latin-script language as digits."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ahocorasick_rs import AhoCorasick
from text_to_num import alpha2digit

from evaluation_server.support.chunking import SENTENCES, split
from evaluation_server.support.patterns import pattern

ORDINAL = pattern(r"(\d) ?(?:st|nd|rd|th|er|ère|ème|º)\b")

_LANGUAGES = frozenset(("fr", "es", "pt", "de", "nl", "it", "da"))
# text2num takes quadratic time in the numbers of one text.
_LONGEST_CONVERTED = 5000

# How each English number word starts. Finding these is ten times quicker than converting a whole text.
_STARTS = AhoCorasick(
    """zero nought one first two second three thir four fort five fif six seven eight nin ten eleven twel
    twent hundred thousand million billion half""".split()
)
# In characters. It takes in the "point" or "and" between two number words.
_REACH = 7
# text2num takes these for numbers, as in "five o'clock", "the first OS" and "thousands of users".
_NO_NUMBERS = pattern(r"\b(os*|(?:one|ten|hundred|thousand|million|billion)s)\b")
# What text2num leaves in parts, or takes for an ordinal. Ordinals in digits are gone by now.
_MENDS = (
    (pattern(r"(\b\d{1,3}[ -]+|\b(?:per|each|every) |/ ?)2nd\b"), r"\1second"),
    (pattern(r"\b(\d\d?)[ -]+(\d\d?)(?:rd|th)(?:s\b|\b(?![ -]+(?!of\b)[a-z]))"), r"\1/\2"),
    (pattern(r"(?<![\d.])(\d+) and a half\b"), r"\1.5"),
    (pattern(r"\bhalf a (?=1000)"), "0.5 "),
)
_MAY_NEED_MENDING = pattern(r"\d ?[a-z]{2}(?<=st|nd|rd|th)|half|1000")
_SCALED_DECIMAL = pattern(r"(?<![\d.])(\d{1,9}\.\d{1,9}) (1(?:000){1,3})\b")


def words_in_digits(text: str, language: str) -> str:
    """For a lower-case text. One in a language that text2num lacks is read as English."""
    if language in _LANGUAGES:
        return ORDINAL.sub(r"\1", _converted(text, language))
    parts, done = list[str](), 0
    for start, end in _stretches(text):
        parts += text[done:start], _english(text[start:end])
        done = end
    return "".join([*parts, text[done:]])


def _converted(text: str, language: str) -> str:
    pieces = split(text, _LONGEST_CONVERTED, breaks=SENTENCES)
    return "".join([alpha2digit(piece, language, 0) for piece in pieces])


def _english(stretch: str) -> str:
    pieces = _NO_NUMBERS.split(stretch)
    pieces[::2] = [_converted(piece, "en") for piece in pieces[::2]]
    text = "".join(pieces)
    if _MAY_NEED_MENDING.search(text):
        for faulty, mended in _MENDS:
            text = faulty.sub(mended, text)
        text = ORDINAL.sub(r"\1", _SCALED_DECIMAL.sub(_multiplied, text))
    return text


def _multiplied(found: re.Match[str]) -> str:
    return f"{(Decimal(found[1]) * int(found[2])).normalize():f}"


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """From space to space, around all that may be number words."""
    first = last = 0
    for _, start, end in _STARTS.find_matches_as_indexes(text):
        if "a" <= text[start - 1 : start] <= "z" or end + _REACH <= last:
            continue
        if (space := text.rfind(" ", last + 1, max(start - _REACH, 0))) >= 0:
            if last:
                yield first, last
            first = space
        if (last := text.find(" ", end + _REACH)) < 0:
            last = len(text)
    if last:
        yield first, last
