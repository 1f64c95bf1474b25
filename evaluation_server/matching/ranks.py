"""Turns the passages of each chunk into a ranking."""

from collections.abc import Iterable, Sequence

from evaluation_server.domain.pair import UNMATCHED_PREFIX, Output


def ranking_of(
    chunks: Iterable[Sequence[str]], depth: int | None = None
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The ids in order, and their ranks if any is shared. A chunk with no new passage takes no rank."""
    ranks: dict[str, int] = {}
    rank = 1
    for passage_ids in chunks:
        if depth is not None and rank > depth:
            break
        before = len(ranks)
        for passage_id in passage_ids or (f"{UNMATCHED_PREFIX}{rank}",):
            ranks.setdefault(passage_id, rank)
        rank += len(ranks) > before
    return tuple(ranks), tuple(ranks.values()) if len(ranks) >= rank else ()


def ranks_of(output: Output) -> tuple[int, ...]:
    """The ranks of the final list's ids if any is shared. A recorded output may show that in its contexts."""
    if output.retrieved_ranks or not any(len(one.passage_ids) > 1 for one in output.contexts):
        return output.retrieved_ranks
    ids, ranks = ranking_of(one.passage_ids for one in output.contexts)
    given = output.retrieved or ()
    is_same = all(a == b or a.startswith(UNMATCHED_PREFIX) for a, b in zip(ids, given, strict=False))
    return ranks[: len(given)] if is_same and len(ids) >= len(given) else ()
