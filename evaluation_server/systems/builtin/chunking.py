"""Cuts passages into the pieces that are indexed."""

import hashlib
from collections.abc import Iterable, Iterator

from msgspec import Struct

from evaluation_server.domain.dataset import Passage
from evaluation_server.support.chunking import split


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
