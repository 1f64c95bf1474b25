"""ROUGE, as rouge-score computes it without a stemmer. The best reference counts."""

from collections import Counter
from collections.abc import Callable

from evaluation_server.domain.errors import LimitExceeded
from evaluation_server.metrics.options import FLAG, Number, choice
from evaluation_server.metrics.text.overlap import Overlap, Overlaps, ngrams
from evaluation_server.metrics.text.subsequence import union_lcs
from evaluation_server.metrics.text.tokenized import TOKEN_OPTIONS, overlap_metric

STATS = ("f", "precision", "recall")

# The walk back keeps one bit for each pair of tokens.
_MOST_TOKEN_PAIRS = 10**9

# What is shared, the size of the answer, and the size of the reference.
Counts = tuple[int, int, int]


def rouge_n(overlaps: Overlaps, order: int, stat: str, exclusive: bool) -> float:
    def counts(overlap: Overlap) -> Counts:
        answer, reference = overlap.answer.tokens, overlap.reference.tokens
        if not exclusive:
            return overlap.matches(order), len(answer) - order + 1, len(reference) - order + 1
        given, expected = set(ngrams(answer, order)), set(ngrams(reference, order))
        return len(given & expected), len(given), len(expected)

    return _best(overlaps, counts, stat)


def rouge_l(overlaps: Overlaps, stat: str) -> float:
    return _best(overlaps, _lcs_counts, stat)


def rouge_lsum(overlaps: Overlaps, stat: str, exclusive: bool) -> float:
    def counts(overlap: Overlap) -> Counts:
        answer, reference = overlap.answer.tokens, overlap.reference.tokens
        hits = _summary_hits(overlap)
        if exclusive:
            return len(hits), len(set(answer)), len(set(reference))
        # A token of the answer may lie on the LCS with several sentences, but counts once.
        available = Counter(answer)
        shared = sum([count if count == 1 else min(count, available[token]) for token, count in hits.items()])
        return shared, len(answer), len(reference)

    return _best(overlaps, counts, stat)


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


def _best(overlaps: Overlaps, counts: Callable[[Overlap], Counts], stat: str) -> float:
    best = 0.0
    for overlap in overlaps.each:
        shared, answer, reference = counts(overlap)
        if shared:
            size = (answer + reference) / 2 if stat == "f" else answer if stat == "precision" else reference
            best = max(best, shared / size)
    return best


_OPTIONS = TOKEN_OPTIONS | {"stat": choice(*STATS)}
METRICS = (
    overlap_metric(
        name="rouge",
        function=rouge_n,
        precedence=3,
        usual="rouge1",
        options=_OPTIONS | {"exclusive": FLAG},
        number=Number("order", 5, required=True),
    ),
    overlap_metric(name="rougel", function=rouge_l, precedence=2, options=_OPTIONS),
    overlap_metric(
        name="rougelsum", function=rouge_lsum, precedence=4, options=_OPTIONS | {"exclusive": FLAG}
    ),
)
