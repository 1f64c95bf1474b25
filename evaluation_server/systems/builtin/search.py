"""Keyword, dense and hybrid search over the knowledge of a knowledge base."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evaluation_server.models.vectors import Vectors
from evaluation_server.systems.builtin.chunking import Piece
from evaluation_server.systems.builtin.knowledge import Knowledge
from evaluation_server.systems.builtin.plan import Plan

# The usual constant of reciprocal rank fusion.
_RANK_OFFSET = 60
# Lists are fused from this deep, so that asking for 10 results or 30 gives the same first 10.
_FUSION_DEPTH = 100


class Found(NamedTuple):
    score: float
    piece: Piece


class _Hit(NamedTuple):
    score: float
    key: int
    source: Knowledge


def search(
    sources: Sequence[Knowledge], question: str, vectors: Mapping[Knowledge, Vectors], plan: Plan
) -> list[Found]:
    depth = max(plan.search_top_k, _FUSION_DEPTH) if plan.mode == "hybrid" else plan.search_top_k
    rankings = []
    if plan.mode != "dense":
        hits = (_Hit(*hit, source) for source in sources for hit in source.keyword.search(question, depth))
        rankings.append(_best(hits, depth, plan.params.keyword_threshold))
    if plan.mode != "keyword":
        hits = (
            _Hit(*hit, source)
            for source, vector in vectors.items()
            if source.dense
            for hit in source.dense.search(vector, depth)
        )
        rankings.append(_best(hits, depth, plan.params.vector_threshold))
    best = _best(_fused(rankings), plan.search_top_k) if plan.mode == "hybrid" else rankings[0]
    return [Found(hit.score, hit.source.keyword.pieces[hit.key]) for hit in best]


def _best(hits: Iterable[_Hit], limit: int, threshold: float | None = None) -> list[_Hit]:
    kept = (hit for hit in hits if threshold is None or hit.score >= threshold)
    return heapq.nsmallest(limit, kept, key=lambda hit: (-hit.score, hit.key))


def _fused(rankings: Iterable[Sequence[_Hit]]) -> Iterable[_Hit]:
    fused: dict[int, _Hit] = {}
    for ranking in rankings:
        for rank, hit in enumerate(ranking, 1):
            earlier = fused[hit.key].score if hit.key in fused else 0.0
            fused[hit.key] = hit._replace(score=earlier + 1 / (_RANK_OFFSET + rank))
    return fused.values()
