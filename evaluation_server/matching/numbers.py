"""Gives each number one spelling, so that 1,577 is 1577 and three, 三 and 3 are alike."""

import functools
import re
from collections.abc import Callable
from decimal import Decimal

from evaluation_server.matching.number_words import ORDINAL, words_in_digits
from evaluation_server.support.caching import Memo
from evaluation_server.support.patterns import pattern

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_WRITES_DECIMAL_COMMA = frozenset("fr es pt de nl it da sv no fi pl cs hu ro tr ru el id vi".split())
_SCALES = {
    **dict.fromkeys(("hundred", "百"), 10**2),
    **dict.fromkeys(("thousand", "千"), 10**3),
    **dict.fromkeys(("万", "만"), 10**4),
    **dict.fromkeys(("million", "millions", "millionen", "millones", "百万"), 10**6),
    "千万": 10**7,
    **dict.fromkeys(("亿", "억"), 10**8),
    **dict.fromkeys(("billion", "bn", "milliards", "milliarden"), 10**9),
    **dict.fromkeys(("trillion", "万亿"), 10**12),
}

# A number with the word after it. The rules below see only these, and most have been seen before.
_STRETCH = pattern(r"[\d$€£¥][\d ,./–-]*+[^\d\s$€£¥]{0,12}")
_AFTER_LETTERS = pattern(r"(?<=[a-z]{3})\d+\b|(?<=[a-z]{2})\d\d+\b", re.ASCII)
_GROUPED = pattern(
    r"(?<![\w.,])(?:\d{1,3}(?:,\d{3})+(?![\d,]\d)"
    r"|[1-9]\d{0,2}(?:(?:\.\d{3}){2,}|\.000|(?: 000)+)(?![\d.]\d))",
    re.ASCII,
)
_GROUPED_BY_POINTS = pattern(r"(?<![\w.,])[1-9]\d{0,2}(?:[. ]\d{3})+(?!\d|\.\d)", re.ASCII)
_DECIMAL_COMMA = pattern(r"(?<=\d) ?, ?(?=\d)(?<!\d, )")
_TRAILING_ZEROS = pattern(r"([$€£¥] ?)?(?<![\w.])(\d+\.\d*0)(?!\d|\.\d)( ?[%元€])?", re.ASCII)
_VERSION = pattern(r"[1-9]\d?\.[12]0")
_BEFORE_UNIT = pattern(r"(?<![\w.])\d[\d.]*+(?=[a-z]+\b)", re.ASCII)
_SCALED = pattern(
    rf"(?<![\d.])(\d{{1,18}}(?:\.\d{{1,18}})?) ?({'|'.join(sorted(_SCALES, key=len, reverse=True))})"
    "(?![a-z米克瓦卡分])"
)
# Only after a currency sign: 4k and 5m alone are a screen and a length.
_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion"}
_SCALED_AMOUNT = pattern(r"([$€£¥] ?[\d.]+) ?([kmb])\b")
_SCALE_WORD = pattern("|".join(_SCALES))
_DATE = pattern(
    r"(?<![\d.])(\d{4})(?: ?[-/] ?|\.)(0?[1-9]|1[0-2])(?: ?[-/] ?|\.)(\d\d?)(?!\.?\d)"
    r"|(?<![\d.])(0?[1-9]|1[0-2]) ?[月월]"
)
_PADDING = pattern(r"(?<![\w.])0(?=\d\b)")
_FRACTION = pattern(r"(?<![\d.] )(?<!/ )\b(\d\d?) / (\d\d?)\b(?! /|\.\d)")
_SHORT_YEAR = pattern(r"\b(\d\d)(\d\d) [-–/] (\d\d)\b(?! [-–/]|\.\d)")
_MINUS_WORDS = ("minus", "negative", "零下", "负")
_MINUS = pattern(rf"(?:{'|'.join(_MINUS_WORDS)}) ?(?=\d)")

_HAN_DIGITS = "零〇一二两三四五六七八九"
_MEASURES = "个天年月日号次人名位岁元块倍件条种项层级期届场局周台辆本只张份家座所米克斤吨升秒度成章届类折"
_HAN_NUMBER = pattern(
    rf"(?=[{_HAN_DIGITS}十百\d])(?P<share>百分之)?(?<![\d.])(?P<number>[{_HAN_DIGITS}十][{_HAN_DIGITS}十百千万亿]{{0,20}}+"
    rf"(?:点[{_HAN_DIGITS}]{{1,9}}+(?![十刻]))?|(?<=百分之)\d[\d.]*)"
)
_HAN_WEEKDAY = pattern(rf"(?:周(?<![\d十几{_HAN_DIGITS}].)|星期|礼拜)([一二三四五六日天])(?![次十个天])")
_HAN_FRACTION = pattern(rf"([{_HAN_DIGITS}十\d]{{1,3}})分之([{_HAN_DIGITS}十\d]{{1,3}})")
_AND_A_HALF = pattern(r"(?<![\d.])(\d+)个半")
_HOUR = pattern("(?<=[午晨晚上].)点|点[钟半整]|(?<!一)点(?![\u4e00-\u9fff])")
_COUNTS = pattern(rf"[{_MEASURES}]|小时|分钟|星期|公[里斤顷]|[美欧]元|英[里尺镑]|[^\u4e00-\u9fff]|$")


def plain_numbers(text: str, language: str = "en") -> str:
    """A lower-case text whose numbers have no separators or trailing zeros, and stand apart from units."""
    return _STRETCH.sub(_rewriter(_plain, language), text)


@functools.cache
def _rewriter(rewrite: Callable[[str, str], str], language: str) -> Callable[[re.Match[str]], str]:
    remembered = Memo(lambda stretch: rewrite(stretch, language))

    def replacement(stretch: re.Match[str]) -> str:
        text, start = stretch.string, stretch.start()
        if not "a" <= text[start - 1 : start] <= "z":
            return remembered[stretch[0]]
        # iphone15 is two words, but h2o and v1.20 are one.
        return f" {remembered[stretch[0]]}" if _AFTER_LETTERS.match(text, start) else stretch[0]

    return replacement


def _plain(text: str, language: str) -> str:
    if language in _WRITES_DECIMAL_COMMA:
        text = _DECIMAL_COMMA.sub(".", _GROUPED_BY_POINTS.sub(_digits_alone, text))
    else:
        text = _GROUPED.sub(_digits_alone, text)
    return _BEFORE_UNIT.sub(r"\g<0> ", _TRAILING_ZEROS.sub(_without_zeros, text))


def _digits_alone(number: re.Match[str]) -> str:
    return "".join(filter(str.isdigit, number[0]))


def _without_zeros(found: re.Match[str]) -> str:
    before, number, after = found.groups("")
    # Python 3.10 is not Python 3.1, but $3.10 is $3.1.
    if _VERSION.fullmatch(number) and not (before or after):
        return number
    return before + number.rstrip("0").removesuffix(".") + after


def in_digits(text: str, language: str = "en") -> str:
    """As `plain_numbers`, with number words, ordinals and "1.5 million" in digits, and months by name."""
    text = _STRETCH.sub(_rewriter(_whole, language), text)
    text = words_in_digits(text, language)
    return _MINUS.sub(" -", text) if any(map(text.__contains__, _MINUS_WORDS)) else text


def _whole(text: str, language: str) -> str:
    text = _SCALED_AMOUNT.sub(lambda short: f"{short[1]} {_SHORT_SCALES[short[2]]}", _plain(text, language))
    text = _DATE.sub(_with_month_name, _SCALED.sub(_multiplied, text))
    text = _PADDING.sub("", ORDINAL.sub(r"\1", _SHORT_YEAR.sub(_with_whole_years, text)))
    return _FRACTION.sub(r"\1/\2", text)


def unscaled(text: str, language: str) -> list[str]:
    """The numbers before a word such as "million", since a reference may give the figure alone."""
    if not _SCALE_WORD.search(text):
        return []
    return [number for number, _ in _SCALED.findall(plain_numbers(text, language))]


def _multiplied(found: re.Match[str]) -> str:
    return f"{(Decimal(found[1]) * _SCALES[found[2]]).normalize():f} "


def _with_whole_years(span: re.Match[str]) -> str:
    century, first, last = span.groups()
    return f"{century}{first} - {century}{last}" if last > first else span[0]


def _with_month_name(date: re.Match[str]) -> str:
    year, month, day, lone_month = date.groups("")
    return f" {year} {MONTHS[int(month or lone_month) - 1]} {day} "


def han_in_digits(text: str) -> str:
    """Simplified Chinese with its numerals as digits. A lone numeral in a word, as in 一般 or 三星, stays."""
    if text.isascii():
        return text
    text = _HAN_WEEKDAY.sub(lambda day: f" {WEEKDAYS[min('一二三四五六日天'.index(day[1]), 6)]} ", text)
    if "分之" in text:
        text = _HAN_FRACTION.sub(lambda parts: f" {_value(parts[2])}/{_value(parts[1])} ", text)
    text = _HAN_NUMBER.sub(_han_number, text)
    return _AND_A_HALF.sub(r"\1.5", text) if "个半" in text else text


def _han_number(found: re.Match[str]) -> str:
    number, text = found["number"], found.string
    if found["share"]:
        return f"{_value(number)}%"
    is_ordinal = text[found.start() - 1 : found.start()] == "第"
    counts = _COUNTS.match(text, found.end()) or _HOUR.match(text, found.end())
    return _value(number) if len(number) > 1 or is_ordinal or counts else number


@functools.lru_cache(maxsize=4096)
def _value(numeral: str) -> str:
    import cn2an

    # Two bare digits, as in 三四天, are a rough range and no number.
    if numeral.isascii() or (len(numeral) == 2 and set(numeral) <= set(_HAN_DIGITS)):
        return numeral
    try:
        return f"{Decimal(str(cn2an.cn2an(numeral, 'smart'))).normalize():f}"
    except (ValueError, KeyError):
        return numeral
