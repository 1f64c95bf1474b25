"""Ranking metrics, as trec_eval computes them. A depth of None means the whole ranking."""

from collections.abc import Iterable, Mapping
from math import log2


class Ranking:
    """A ranking beside the relevant passages, of which there is at least one."""

    __slots__ = ("grades", "hits", "length")

    def __init__(self, passage_ids: Iterable[str], relevant: Mapping[str, int]) -> None:
        ranked = dict.fromkeys(passage_ids)
        self.length = len(ranked)
        self.hits = [(rank, relevant[id_]) for rank, id_ in enumerate(ranked, 1) if id_ in relevant]
        self.grades = sorted(relevant.values(), reverse=True)

    def top(self, depth: int | None) -> list[tuple[int, int]]:
        """The rank and grade of each relevant passage down to that depth."""
        return self.hits if depth is None else [hit for hit in self.hits if hit[0] <= depth]


def precision(ranking: Ranking, depth: int | None) -> float:
    return len(ranking.top(depth)) / (depth or ranking.length or 1)


def recall(ranking: Ranking, depth: int | None) -> float:
    return len(ranking.top(depth)) / len(ranking.grades)


def ndcg(ranking: Ranking, depth: int | None) -> float:
    return _gain(ranking.top(depth)) / _gain(enumerate(ranking.grades[:depth], 1))


def reciprocal_rank(ranking: Ranking, depth: int | None) -> float:
    hits = ranking.top(depth)
    return 1 / hits[0][0] if hits else 0.0


def average_precision(ranking: Ranking, depth: int | None) -> float:
    return sum([found / rank for found, (rank, _) in enumerate(ranking.top(depth), 1)]) / len(ranking.grades)


def hit(ranking: Ranking, depth: int | None) -> float:
    return float(bool(ranking.top(depth)))


def _gain(hits: Iterable[tuple[int, int]]) -> float:
    return sum([grade / log2(rank + 1) for rank, grade in hits])
