"""The language of a text: told by its script, and by its words where that is Latin."""

from collections import Counter
from collections.abc import Iterable

import pycld2
import regex

from evaluation_server.support.patterns import unicode_pattern

_NAMES = {
    "en": "Latin script",
    "zh": "Chinese",
    "ja": "Japanese",
    "ko": "Korean",
    "ru": "Cyrillic script",
    "ar": "Arabic script",
    "hi": "Devanagari script",
    "th": "Thai script",
    "he": "Hebrew script",
    "el": "Greek script",
    "": "other",
}
# In order of precedence: Korean may have Han characters.
_SCRIPTS = {
    "ko": unicode_pattern(r"\p{Hangul}"),
    "zh": unicode_pattern(r"[\p{Han}\p{Hiragana}\p{Katakana}]"),
    **{
        code: unicode_pattern(rf"\p{{{_NAMES[code].split()[0]}}}{{2,}}")
        for code in ("ru", "ar", "hi", "th", "he", "el")
    },
}
_KANA = unicode_pattern(r"[\p{Hiragana}\p{Katakana}]")
_LATIN = unicode_pattern(r"\p{Latin}")
# Any language quotes Latin names, so only the words that hold an English sentence together speak for it.
_ENGLISH = unicode_pattern(
    r"\b(?:what|who|whom|whose|which|when|where|why|how|is|are|was|were|do|does|did|can|has|have"
    r"|the|of|in|to|for|and|define|explain|mean|means)\b",
    regex.IGNORECASE | regex.ASCII,
)
_CHINESE_GRAMMAR = unicode_pattern(r"什[么麼]|怎[么麼样樣]|如何|多少|[是吗嗎呢哪谁誰]|[はがをか]")
_LOWER_CASE_WORD = unicode_pattern(r"(?<!\p{Latin})[\p{Latin}&&\p{Ll}]{2,}", regex.VERSION1)
_SAMPLE = 200
# Short English texts are at times taken for a rare language, such as Scots.
TOLD_BY_WORDS = frozenset(
    "fr de es pt it nl da sv no fi pl cs sk sl hr hu ro tr vi id ms ca et lv lt sw tl".split()
)
# The detector refuses control characters.
_UNREADABLE = unicode_pattern(r"\p{C}")


def count_languages(texts: Iterable[str]) -> dict[str, int]:
    return dict(Counter(_NAMES[_script_of(text)] for text in texts).most_common())


def language_of(text: str) -> str:
    """The text's ISO 639-1 code, or "" for an unknown script. Latin text that says too little is "en"."""
    if (code := _script_of(text)) != "en":
        return code
    if not (text := text[:_SAMPLE]).isprintable():
        text = _UNREADABLE.sub(" ", text)
    is_reliable, _, languages = pycld2.detect(text, isPlainText=True, bestEffort=True)
    guess: str = languages[0][1]
    return guess if is_reliable and guess in TOLD_BY_WORDS and " " in text.strip() else code


def _script_of(text: str) -> str:
    """The code of the commonest language in the text's script, or "" when the script is not known."""
    text = text[:_SAMPLE]
    if not text.isascii():
        for code, script in _SCRIPTS.items():
            if script.search(text) and not _only_quotes(text, script):
                return "ja" if code == "zh" and _KANA.search(text) else code
    return "en" if _LATIN.search(text) else ""


def _only_quotes(text: str, foreign: regex.Pattern[str]) -> bool:
    """Whether a text with foreign words or syllables is in the Latin script all the same."""
    if _CHINESE_GRAMMAR.search(text) and not _ENGLISH.match(text):
        return False
    if _ENGLISH.match(text) and text.rstrip(" ?.!")[-1].isascii():
        return True
    if not _LATIN.search(text):
        return False
    latin = len(_ENGLISH.findall(text)) + len(_LOWER_CASE_WORD.findall(text)) / 2
    return latin > 1 and latin > len(foreign.findall(text))
