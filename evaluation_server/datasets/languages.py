"""A rough count of the languages in a dataset, told by their scripts."""

from collections import Counter
from collections.abc import Iterable

import regex

# In order of precedence: Japanese has Han characters, and any language quotes Latin names.
_SCRIPTS = {
    "Japanese": r"[\p{Hiragana}\p{Katakana}]",
    "Korean": r"\p{Hangul}",
    "Chinese": r"\p{Han}",
    **{
        f"{name} script": rf"\p{{{name}}}"
        for name in ("Cyrillic", "Arabic", "Devanagari", "Thai", "Hebrew", "Greek")
    },
}
_PATTERNS = {name: regex.compile(pattern) for name, pattern in _SCRIPTS.items()}
_LATIN = "Latin script"
_LATIN_WORD = regex.compile(r"\p{Latin}+")


def count_languages(texts: Iterable[str]) -> dict[str, int]:
    return dict(Counter(_language(text[:200]) for text in texts).most_common())


def _language(text: str) -> str:
    if text.isascii():
        return _LATIN
    words = len(_LATIN_WORD.findall(text))
    for name, letter in _PATTERNS.items():
        if len(letter.findall(text)) > words:
            return name
    return _LATIN if words else "other"
