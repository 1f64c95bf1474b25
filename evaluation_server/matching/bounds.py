"""Gives a bound on a number one wording, so that "must not exceed 10" does not deny the 10."""

import re

from ahocorasick_rs import AhoCorasick

from evaluation_server.support.patterns import pattern

_ABOVE = "(?:more|greater|higher|larger|longer|older) than|exceed(?:s|ing)?|over|above"
_BELOW = "(?:less|fewer|lower|smaller|shorter|younger) than|under|below"
_NUMBER = r"(?=(?: [A-Za-z]+)? [$€£¥]?\d| (?:one|two|three|four|five|six|seven|eight|nine|ten)\b)"
# Far quicker to look for.
_CUES = AhoCorasick([" no ", "No ", "not ", "Not ", "ever ", "'t ", "’t "])
_NOT_BEYOND = pattern(
    r"\b(?:[Nn](?:o|ot|ever)|[Cc]annot|\w+n['’]t) (?:\w+ )?"
    rf"(?:(?P<most>{_ABOVE})|(?P<least>{_BELOW})|(?P<before>later than)|(?P<after>earlier than)){_NUMBER}"
)
_HAN_NOT = "不(?:得|能|可以?|应|要|会)?"
_HAN_BEFORE_NUMBER = pattern(
    rf"(?=[不最至])(?:(?P<most>{_HAN_NOT}(?:超[过出]|[多高大]于)|[最至]多)"
    rf"|(?P<least>{_HAN_NOT}[少低小]于|[最至]少))(?=.{{0,4}}\d)"
)
_HAN_AFTER_NUMBER = pattern(
    r"(\d[\u4e00-\u9fff%A-Za-z ]{0,4}?)及?以(?:(?P<over>上)|(?P<under>下)|(?P<most>内))"
)


def plain_bounds(text: str) -> str:
    """For a Simplified text whose Chinese numerals are digits. Each group's name is its wording."""
    if _CUES.find_matches_as_indexes(f" {text}"):
        text = _NOT_BEYOND.sub(_name, text)
    if "不" in text or "多" in text or "少" in text:
        text = _HAN_BEFORE_NUMBER.sub(_name, text)
    if "以上" in text or "以下" in text or "以内" in text:
        text = _HAN_AFTER_NUMBER.sub(lambda bound: bound[1] + _name(bound), text)
    return text


def _name(bound: re.Match[str]) -> str:
    return f" {bound.lastgroup} "
