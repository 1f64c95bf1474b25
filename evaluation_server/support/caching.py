"""Caches for the hottest paths, where the standard ones cost more than the work that they save."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

K = TypeVar("K")
T = TypeVar("T")

_REMEMBERED = 50_000
_LONGEST_REMEMBERED = 32


class Memo(dict[str, str]):
    """Remembers a function's results for short strings. Look them up with `memo[text]`."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, text: str) -> str:
        result = self._function(text)
        if len(text) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED:
                self.clear()
            self[text] = result
        return result


class SizedMemo(dict[K, T]):
    """Remembers a function's results, and starts afresh once their sizes add up to more than `most`."""

    def __init__(self, function: Callable[[K], T], size_of: Callable[[T], int], most: int) -> None:
        self._function, self._size_of, self._most = function, size_of, most
        self._used = 0

    def __missing__(self, key: K) -> T:
        result = self._function(key)
        if (size := self._size_of(result)) <= self._most:
            if self._used + size > self._most:
                self.clear()
                self._used = 0
            self._used += size
            self[key] = result
        return result


class lazy(Generic[T]):
    """As functools.cached_property, which before Python 3.12 takes one lock for all instances."""

    def __init__(self, method: Callable[[Any], T]) -> None:
        self._method, self._name = method, method.__name__

    def __get__(self, instance: Any, owner: type) -> T:
        value = instance.__dict__[self._name] = self._method(instance)
        return value
