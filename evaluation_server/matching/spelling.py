"""Folds the spellings of one word together: Traditional and Simplified Chinese, accents, and word endings."""

import functools
import unicodedata
from collections.abc import Callable

from evaluation_server.support.patterns import pattern, unicode_pattern

_HAN = unicode_pattern(r"\p{Han}")
# Marks that writers often leave out. In Indic scripts, Thai and kana, a mark makes another word.
_OPTIONAL_MARKS = unicode_pattern(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])[\p{Mn}\u0640]+")
_ACCENTED = pattern("[\u00c0-\u06ff\u1e00-\u1fff]+")
_PLAIN_LETTERS = str.maketrans(
    {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "ى": "ي", "ة": "ه"}
)
# 北京市 is 北京, and 法国队 is 法国.
_HAN_ENDING = pattern("(?<=..)[市省县区镇村州都府队们]$")
_KOREAN_ENDING = pattern(
    "(?<=..)(?:이|가|은|는|을|를|의|에|도|만|과|와|로)$"
    "|(?<=.)(?:입니다|합니다|됩니다|습니다|이에요|예요|이다|한다|에서는?|에게|에는|으로|부터|까지|은|는|을|를)$"
)


def simplified(text: str) -> str:
    """The text with its Traditional Chinese characters in their Simplified forms."""
    return _converter()(text) if not text.isascii() and _HAN.search(text) else text


@functools.cache
def _converter() -> Callable[[str], str]:
    import opencc

    convert = opencc.OpenCC("t2s").convert
    # OpenCC stops at a null character.
    return lambda text: convert(text.replace("\0", " "))


def without_accents(text: str) -> str:
    """A case-folded text without the accents and vowel marks that do not tell words apart."""
    if text.isascii():
        return text
    return _ACCENTED.sub(lambda letters: _bare(letters[0]), text)


@functools.lru_cache(maxsize=4096)
def _bare(letters: str) -> str:
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", letters))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def without_ending(word: str) -> str:
    """A Chinese or Korean word without a particle, or an ending such as 市 that names its kind."""
    return _KOREAN_ENDING.sub("", _HAN_ENDING.sub("", word), 1)
