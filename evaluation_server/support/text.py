"""Shortens text for messages and tables, and keeps it from steering a terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def clip(text: str, length: int) -> str:
    """At most `length` characters, of which the last is "…" if any were cut."""
    return text if len(text) <= length else text[: length - 1] + "…"


def excerpt(text: str, length: int = 60) -> str:
    """The start of a text, on one line."""
    return clip(" ".join(text[: 4 * length].split()), length)


def printable(text: str) -> str:
    """The text with a replacement mark for each control character but tabs and line breaks."""
    return _CONTROL.sub("\ufffd", text)
