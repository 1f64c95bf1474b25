"""ROUGE, as rouge-score computes it without a stemmer. The best reference counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from evaluation_server.domain.errors import LimitExceeded
from evaluation_server.matching.tokens import Text
from evaluation_server.metrics.options import FLAG, Number, choice
from evaluation_server.metrics.text.overlap import Overlaps, add_hashes, add_matches
from evaluation_server.metrics.text.subsequence import lcs_length, union_lcs
from evaluation_server.metrics.text.tokenized import TOKEN_OPTIONS, overlap_metric

STATS = ("f", "precision", "recall")

# The walk back keeps one bit for each pair of tokens.
_MOST_TOKEN_PAIRS = 10**9

# What is shared, the size of the answer, and the size of the reference.
Counts = tuple[int, int, int]


def rouge_n(overlaps: Overlaps, order: int, stat: str, exclusive: bool) -> float:
    answer, *references = overlaps.hashes
    if exclusive:
        given = _ngrams(answer, order)
        expected = (_ngrams(one, order) for one in references)
        return _best(((len(given & one), len(given), len(one)) for one in expected), stat)
    counts = [
        (overlaps.matches[at][order - 1], len(answer) - order + 1, len(one) - order + 1)
        for at, one in enumerate(references, 1)
    ]
    return _best(counts, stat)


def rouge_l(overlaps: Overlaps, stat: str) -> float:
    answer, *references = overlaps.hashes
    return _best([(lcs_length(answer, one), len(answer), len(one)) for one in references], stat)


def rouge_lsum(overlaps: Overlaps, stat: str, exclusive: bool) -> float:
    answer = overlaps.answer

    def counts(reference: Text) -> Counts:
        hits = _summary_hits(answer, reference)
        if exclusive:
            return len(hits), len(set(answer.tokens)), len(set(reference.tokens))
        # A token of the answer may lie on the LCS with several sentences, but counts once.
        available = Counter(answer.tokens)
        shared = sum([count if count == 1 else min(count, available[token]) for token, count in hits.items()])
        return shared, len(answer.tokens), len(reference.tokens)

    return _best(map(counts, overlaps.references), stat)


def _ngrams(tokens: Sequence[int], order: int) -> set[tuple[int, ...]]:
    return set(zip(*[islice(tokens, start, None) for start in range(order)], strict=False))


def _summary_hits(answer: Text, reference: Text) -> Counter[str]:
    if len(answer.tokens) * len(reference.tokens) > _MOST_TOKEN_PAIRS:
        raise LimitExceeded(
            f"rougelsum cannot compare an answer of {len(answer.tokens):,} tokens with a reference of "
            f"{len(reference.tokens):,}. Use rougel for texts this long."
        )
    return Counter(union_lcs(reference.sentences(), answer.sentences()))


def _best(counts: Iterable[Counts], stat: str) -> float:
    best = 0.0
    for shared, answer, reference in counts:
        if shared:
            size = (answer + reference) / 2 if stat == "f" else answer if stat == "precision" else reference
            best = max(best, shared / size)
    return best


_OPTIONS = TOKEN_OPTIONS | {"stat": choice(*STATS)}
METRICS = (
    overlap_metric(
        name="rouge",
        function=rouge_n,
        # rouge1 seldom comes without rouge2.
        prepare=lambda batch, arguments: add_matches(batch, max(arguments["order"], 2)),
        precedence=3,
        usual="rouge1",
        options=_OPTIONS | {"exclusive": FLAG},
        number=Number("order", 5, required=True),
    ),
    overlap_metric(
        name="rougel",
        function=rouge_l,
        prepare=lambda batch, _: add_hashes(batch),
        precedence=2,
        options=_OPTIONS,
    ),
    overlap_metric(
        name="rougelsum", function=rouge_lsum, precedence=4, options=_OPTIONS | {"exclusive": FLAG}
    ),
)
