"""Search hits, and the signs in them that WeKnora quietly skipped a stage."""

from typing import Any

from msgspec import Struct

from evaluation_server.domain.errors import BackendError, Unavailable
from evaluation_server.systems.weknora.ingest import PASSAGE_KEY
from ragmeter.backend.v1 import session_pb2

_VECTOR, _KEYWORD = 0, 1


class Hit(Struct):
    id: str
    content: str
    score: float = 0.0
    match_type: int = _VECTOR
    metadata: dict[str, Any] | None = None

    @property
    def search_score(self) -> float:
        try:
            return float((self.metadata or {}).get("base_score", self.score))
        except (TypeError, ValueError, OverflowError):
            raise BackendError("WeKnora gave a base_score that is not a number.") from None

    @property
    def passage_id(self) -> str:
        """Others' documents may have anything under this key."""
        found = (self.metadata or {}).get(PASSAGE_KEY)
        return found if isinstance(found, str) else ""


def to_chunks(hits: list[Hit]) -> session_pb2.ChunkList:
    return session_pb2.ChunkList(
        chunks=[
            session_pb2.Chunk(passage_id=hit.passage_id, text=hit.content, score=hit.score) for hit in hits
        ]
    )


def check_references(references: list[Hit], searched: list[Hit], reranked: bool) -> None:
    """`searched` comes from the search route, which fails where a chat carries on."""
    if reranked and any("model_score" not in (hit.metadata or {}) for hit in references):
        raise Unavailable("WeKnora's call to the rerank model failed, and it kept the search order.")
    by_vector = {hit.id for hit in searched if hit.match_type == _VECTOR}
    if by_vector and all(hit.match_type == _KEYWORD for hit in references):
        # A raw keyword score is far above any score that rank fusion gives.
        ceiling = 2 * max(hit.score for hit in searched)
        if any(hit.id in by_vector or hit.search_score > ceiling for hit in references):
            raise embedding_failed()


def embedding_failed() -> Unavailable:
    return Unavailable("WeKnora's call to the embedding model failed, and it searched by keyword alone.")
