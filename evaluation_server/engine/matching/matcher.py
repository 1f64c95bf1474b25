"""Decides for each chunk whether its id or its text tells where it came from."""

from collections.abc import Sequence

from msgspec import Struct

from evaluation_server.domain.backend import Chunk, Corpus


class Match(Struct, frozen=True, gc=False):
    """The passages that a chunk came from, in reading order; none when it is unmatched."""

    passage_ids: tuple[str, ...] = ()
    ambiguous: bool = False


class PassageMatcher:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    async def match(self, chunks: Sequence[Chunk]) -> list[Match]:
        return [Match((chunk.passage_id,) if chunk.passage_id else ()) for chunk in chunks]
