"""Cuts passages into the pieces that are indexed."""

import hashlib
from collections.abc import Iterable, Iterator

from msgspec import Struct

from evaluation_server.domain.dataset import Passage
from evaluation_server.support.chunking import SENTENCES, split

_DEFAULT_SIZE = 1000
# Longer than this, a text of several lines is a document. Longer than that, so is a single paragraph.
_LONGEST_PASSAGE, _LONGEST_PARAGRAPH = 2000, 12_000


class Piece(Struct, frozen=True, gc=False):
    # Names the piece and breaks ties. As a hash, it favours neither early passages nor low ids.
    key: int
    passage_id: str
    text: str


def _is_document(text: str) -> bool:
    """One paragraph under a title, such as an abstract, is best searched whole."""
    return len(text) > (_LONGEST_PASSAGE if text.count("\n") > 1 else _LONGEST_PARAGRAPH)


def pieces(passages: Iterable[Passage], size: int | None, overlap: int) -> Iterator[Piece]:
    for passage in passages:
        is_document = size is None and _is_document(passage.text)
        texts = (
            split(passage.text, _DEFAULT_SIZE, breaks=SENTENCES)
            if is_document
            else split(passage.text, size, overlap)
        )
        for number, text in enumerate(texts):
            digest = hashlib.sha256(f"{number}\0{passage.id}\0{text}".encode()).digest()
            yield Piece(int.from_bytes(digest[:8]) >> 1, passage.id, text)
