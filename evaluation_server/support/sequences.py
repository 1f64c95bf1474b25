"""Takes a long sequence a slice at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, cast

S = TypeVar("S", bound=Sequence[Any])


def slices(items: S, size: int) -> Iterator[S]:
    """The last may be shorter."""
    return (cast(S, items[start : start + size]) for start in range(0, len(items), size))
