"""Cuts a text into pieces of a bounded length."""

import re
from collections.abc import Iterator, Sequence

from evaluation_server.domain.errors import InvalidInput

Breaks = Sequence[re.Pattern[str]]


def _up_to_last(*marks: str) -> Breaks:
    return [re.compile(f".*(?:{mark})", re.DOTALL) for mark in marks]


# Where a piece may end, best first.
WORDS = _up_to_last(r"[\s。！？；，]")
PARAGRAPHS = _up_to_last("\n\n", "\n", r"。|\. ", " ")
SENTENCES = _up_to_last("\n\n", r"[。！？]|[.!?]\s", "\n", r"[\s；，]")


def check_overlap(size: int | None, overlap: int | None) -> None:
    """The pieces together are about size / (size - overlap) times as long as the text."""
    if size and (overlap or 0) > 0.8 * size:
        raise InvalidInput(f"chunk_overlap ({overlap}) may be at most 80% of chunk_size ({size}).")


def split(text: str, size: int | None, overlap: int = 0, breaks: Breaks = WORDS) -> Iterator[str]:
    """Pieces of at most `size` characters that share `overlap`, and end at a break where they can."""
    start = 0
    while size is not None and len(text) - start > size:
        earliest, latest = start + overlap + (size - overlap) // 3, start + size
        found = (pattern.match(text, earliest, latest) for pattern in breaks)
        end = next((match.end() for match in found if match), latest)
        yield text[start:end]
        start = end - overlap
    yield text[start:]
