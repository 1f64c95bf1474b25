"""Ranking metrics, as trec_eval computes them. A depth of None means the whole ranking."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, count
from math import log2
from typing import NamedTuple

from evaluation_server.domain.pair import Evidence


class Ranking(NamedTuple):
    """A ranking beside the relevant items, passages or quotes, of which there is at least one."""

    # The rank and grade of each item that was found, in order. The items of one chunk share its rank.
    hits: list[tuple[int, int]]
    # Of all the items, highest first.
    grades: list[int]
    # The ranks that hold something relevant, and how many ranks there are.
    useful: Iterable[int]
    length: int

    @classmethod
    def of_passages(cls, ids: Sequence[str], ranks: Sequence[int], relevant: Mapping[str, int]) -> "Ranking":
        """Without `ranks`, each distinct id has its own."""
        if ranks:
            first = dict(zip(reversed(ids), reversed(ranks), strict=True))
            found = [(rank, relevant[id_]) for id_, rank in first.items() if id_ in relevant]
            hits, length = sorted(found, key=lambda hit: (hit[0], -hit[1])), max(ranks)
        else:
            length = len(set(ids))
            ranked = ids if length == len(ids) else list(dict.fromkeys(ids))
            places = compress(count(), map(relevant.__contains__, ranked))
            hits = [(place + 1, relevant[ranked[place]]) for place in places]
        return cls(hits, sorted(relevant.values(), reverse=True), {rank for rank, _ in hits}, length)

    @classmethod
    def of_quotes(cls, evidence: Evidence) -> "Ranking":
        hits = [(rank, 1) for rank in sorted(evidence.ranks) if rank]
        return cls(hits, [1] * len(evidence.ranks), evidence.covering, evidence.chunks)

    def top(self, depth: int | None) -> list[tuple[int, int]]:
        """The rank and grade of each relevant item down to that depth."""
        return self.hits if depth is None else [hit for hit in self.hits if hit[0] <= depth]

    def spread(self, depth: int | None) -> list[tuple[int, int]]:
        """The same with the i-th item at rank i or later, so that sharing a rank cannot beat the ideal."""
        hits = self.top(depth)[:depth]
        return [(max(rank, found), grade) for found, (rank, grade) in enumerate(hits, 1)]


def precision(ranking: Ranking, depth: int | None) -> float:
    return sum([depth is None or rank <= depth for rank in ranking.useful]) / (depth or ranking.length or 1)


def recall(ranking: Ranking, depth: int | None) -> float:
    return len(ranking.top(depth)) / len(ranking.grades)


def ndcg(ranking: Ranking, depth: int | None) -> float:
    return _gain(ranking.spread(depth)) / _gain(enumerate(ranking.grades[:depth], 1))


def reciprocal_rank(ranking: Ranking, depth: int | None) -> float:
    hits = ranking.top(depth)
    return 1 / hits[0][0] if hits else 0.0


def average_precision(ranking: Ranking, depth: int | None) -> float:
    return sum([found / rank for found, (rank, _) in enumerate(ranking.spread(depth), 1)]) / len(
        ranking.grades
    )


def hit(ranking: Ranking, depth: int | None) -> float:
    return float(bool(ranking.top(depth)))


def _gain(hits: Iterable[tuple[int, int]]) -> float:
    return sum([grade / log2(rank + 1) for rank, grade in hits])
