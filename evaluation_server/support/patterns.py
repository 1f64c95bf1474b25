"""Regular expressions that are compiled when first used. Together they would slow every command's start."""

import functools
import re
from collections.abc import Callable
from typing import Any, cast

import regex


class _Deferred:
    def __init__(self, compile_now: Callable[[], object]) -> None:
        self._compiled = functools.cache(compile_now)

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(self._compiled(), name)
        return value


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`."""
    return cast(re.Pattern[str], _Deferred(lambda: re.compile(source, flags)))


def unicode_pattern(source: str, flags: int = 0) -> regex.Pattern[str]:
    """As `regex.compile`, which knows Unicode's scripts and categories, but matches more slowly."""
    return cast(regex.Pattern[str], _Deferred(lambda: regex.compile(source, flags)))
