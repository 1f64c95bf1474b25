"""Keeps the short words that look like stop words and carry a fact, as in Plan A, the IT desk and 5 m."""

import re

from evaluation_server.matching.vocabulary import AS_NAME, STOP_WORDS
from evaluation_server.support.patterns import pattern

_CAPITALS = pattern(r"[A-Z](?<![A-Za-z0-9'’].)[A-Z]{0,2}(?![A-Za-z0-9]|['’][a-rt-z])")
_TWO_WORDS = pattern("[A-Z]{2},? [A-Z]{2}")
_SENTENCE_START = pattern(r"(?:^|[\n.!?:\"“(]) *$")
_NEXT_WORD = pattern(r" [\w\"“$]")
_NUMBERED = pattern(r"(?:\b([A-Z][a-z]+)|\b(?:type|phase|stage|class|grade|level|part|tier))[ -]$")
_SAID_OF_ONESELF = pattern(
    r" (?:am|have|had|do|did|can|could|will|would|think|believe|hope|know|found|need|want|apologi[sz]e)"
)
# The characters before a capital that show what it is.
_CONTEXT = 20

_REWORDINGS = (
    (pattern(r" m(?<=\d m)\b"), " metre"),
    (pattern(r" s(?<=\d s)\b"), " sec"),
    (pattern(r"v(?<![A-Za-z0-9]v)(?=\d+\.\d)"), " "),
    (pattern(r"V(?<![A-Za-z0-9]V)(?=\d+\.\d)"), " "),
    (pattern(r"\.(?<![^\s(<=>$]\.)(?=\d)"), "0."),
    # The verb would pass for the month.
    (pattern(r"may(?<!\wmay)(?<!\d may)(?<!(?:in|of) may)(?= [a-z])"), "might"),
)


def has_one_case(text: str) -> bool:
    """Whether its capitals say nothing, since it has none or is all in capitals."""
    return text.islower() or (text.isupper() and bool(_TWO_WORDS.search(text)))


def with_short_words_kept(text: str) -> str:
    """The text, still in its own case, with those words spelled so that they are no stop words."""
    if not has_one_case(text):
        text = _CAPITALS.sub(_kept, text)
    for usual, kept in _REWORDINGS:
        text = usual.sub(kept, text)
    return text


def _kept(found: re.Match[str]) -> str:
    word, text = found[0], found.string
    if word.lower() not in STOP_WORDS:
        return word
    before = text[max(found.start() - _CONTEXT, 0) : found.start()]
    if word == "I":
        numbered = _NUMBERED.search(before)
        is_numeral = numbered and (numbered[1] or "").lower() not in STOP_WORDS
        return "1" if is_numeral and not _SAID_OF_ONESELF.match(text, found.end()) else word
    if word == "A" and _NEXT_WORD.match(text, found.end()):
        is_article = _SENTENCE_START.search(before) or text[found.end() + 1].isupper()
        return word if is_article else word + AS_NAME
    return word + AS_NAME
