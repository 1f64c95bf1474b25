"""ROUGE, as rouge-score computes it without a stemmer. The best reference counts."""

from collections import Counter
from collections.abc import Callable

from evaluation_server.domain.errors import LimitExceeded
from evaluation_server.metrics.overlap import Comparison, Overlap, ngrams
from evaluation_server.metrics.subsequence import union_lcs

STATS = ("f", "precision", "recall")

# The walk back keeps one bit for each pair of tokens.
_MOST_TOKEN_PAIRS = 10**9

# What is shared, the size of the answer, and the size of the reference.
Counts = tuple[int, int, int]


def rouge_n(comparison: Comparison, order: int, stat: str, exclusive: bool) -> float:
    def counts(overlap: Overlap) -> Counts:
        answer, reference = overlap.answer.tokens, overlap.reference.tokens
        if not exclusive:
            return overlap.matches(order), len(answer) - order + 1, len(reference) - order + 1
        given, expected = set(ngrams(answer, order)), set(ngrams(reference, order))
        return len(given & expected), len(given), len(expected)

    return _best(comparison, counts, stat)


def rouge_l(comparison: Comparison, stat: str) -> float:
    return _best(comparison, _lcs_counts, stat)


def rouge_lsum(comparison: Comparison, stat: str, exclusive: bool) -> float:
    def counts(overlap: Overlap) -> Counts:
        answer, reference = overlap.answer.tokens, overlap.reference.tokens
        hits = _summary_hits(overlap)
        if exclusive:
            return len(hits), len(set(answer)), len(set(reference))
        # A token of the answer may lie on the LCS with several sentences, but counts once.
        available = Counter(answer)
        shared = sum([count if count == 1 else min(count, available[token]) for token, count in hits.items()])
        return shared, len(answer), len(reference)

    return _best(comparison, counts, stat)


def _lcs_counts(overlap: Overlap) -> Counts:
    return overlap.lcs(), len(overlap.answer.tokens), len(overlap.reference.tokens)


def _summary_hits(overlap: Overlap) -> Counter[str]:
    answer, reference = overlap.answer, overlap.reference
    if len(answer.tokens) * len(reference.tokens) > _MOST_TOKEN_PAIRS:
        raise LimitExceeded(
            f"rougelsum cannot compare an answer of {len(answer.tokens):,} tokens with a reference of "
            f"{len(reference.tokens):,}. Use rougel for texts this long."
        )
    return Counter(union_lcs(reference.sentences(), answer.sentences()))


def _best(comparison: Comparison, counts: Callable[[Overlap], Counts], stat: str) -> float:
    best = 0.0
    for overlap in comparison.overlaps:
        shared, answer, reference = counts(overlap)
        if shared:
            size = (answer + reference) / 2 if stat == "f" else answer if stat == "precision" else reference
            best = max(best, shared / size)
    return best
