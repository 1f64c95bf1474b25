"""Cuts passages into the pieces that are indexed."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from evaluation_server.domain.dataset import Passage

_UP_TO_LAST_BREAK = re.compile(r".*[\s。！？；，]", re.DOTALL)


class Piece(Struct, frozen=True, gc=False):
    # Names the piece and breaks ties. As a hash, it favours neither early passages nor low ids.
    key: int
    passage_id: str
    text: str


def pieces(passages: Iterable[Passage], size: int | None, overlap: int) -> Iterator[Piece]:
    for passage in passages:
        for number, text in enumerate(split(passage.text, size, overlap)):
            digest = hashlib.sha256(f"{number}\0{passage.id}\0{text}".encode()).digest()
            yield Piece(int.from_bytes(digest[:8]) >> 1, passage.id, text)


def split(text: str, size: int | None, overlap: int) -> Iterator[str]:
    """Pieces of at most `size` characters that share `overlap`, and end between words where they can."""
    start = 0
    while size is not None and len(text) - start > size:
        match = _UP_TO_LAST_BREAK.match(text, start + overlap + (size - overlap) // 3, start + size)
        end = match.end() if match else start + size
        yield text[start:end]
        start = end - overlap
    yield text[start:]
