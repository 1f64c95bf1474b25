"""Gives each time of day one spelling, so that 17:00, 5 p.m. and 下午5点 are alike."""

import re

from evaluation_server.support.patterns import pattern

# They count as the units of the hour.
HALVES = ("forenoon", "afternoon")

_HAN_HALVES = {"凌晨": 0, "早上": 0, "早晨": 0, "上午": 0, "下午": 1, "傍晚": 1, "晚上": 1}
# 点 after one of these counts points.
_MOVES = "涨跌升降扣了"
_SIGN = pattern(r"[0-9](?:[:：][0-5]|点| ?[AaPp]\.?[Mm])")
_TIME = pattern(
    rf"(?P<han>{'|'.join(_HAN_HALVES)})? ?(?<![\w:：.,{_MOVES}])(?P<hour>[01]?\d|2[0-3])"
    r"(?P<rest>[:：](?P<minutes>[0-5]\d)(?::00)?(?![:：.]?\d)|点(?:(?P<counted>[0-5]?\d)分|(?P<half>半)|钟|整|(?!\d)))?"
    r"(?: ?(?P<latin>[ap])(?:\.m\.?|m)(?![a-z]))?",
    re.ASCII | re.IGNORECASE,
)


def plain_times(text: str) -> str:
    """Each time becomes its hour of twelve, the half of the day if that is known, and its minutes."""
    # A table prints a bare date with this time.
    return _TIME.sub(_plain, text.replace(" 00:00:00", "")) if _SIGN.search(text) else text


def _plain(time: re.Match[str]) -> str:
    if not (time["rest"] or time["latin"]):
        return time[0]
    hour, minutes = int(time["hour"]), int(time["minutes"] or time["counted"] or (30 if time["half"] else 0))
    if hour > 12 or not hour:
        half = HALVES[hour > 12]
    elif time["latin"]:
        half = HALVES[time["latin"] in "pP"]
    else:
        half = HALVES[_HAN_HALVES[time["han"]]] if time["han"] else ""
    return f" {hour % 12 or 12} {half} {minutes or ''} "
