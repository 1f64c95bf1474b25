"""What an answer shares with its references, counted once for all metrics."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from evaluation_server.metrics.subsequence import BITS, lcs_length, long_lcs_length, position_masks
from evaluation_server.metrics.tokens import Text

Ngram = tuple[str, ...]


class Overlap:
    """An answer beside one reference."""

    __slots__ = ("_masks", "_matches", "answer", "reference")

    def __init__(self, answer: Text, reference: Text) -> None:
        self.answer = answer
        self.reference = reference
        self._masks: list[int | None] | None = None
        self._matches: dict[int, int] = {}
        if len(reference.tokens) <= len(BITS):
            self._masks = list(map(position_masks(reference.tokens).get, answer.tokens))
            self._matches = _clipped_matches(self._masks)

    def matches(self, order: int) -> int:
        """The answer's n-grams that the reference has, each counted at most as often as it has them."""
        if order not in self._matches:
            self._matches[order] = _count_matches(self.answer.tokens, [self.reference.tokens], order)
        return self._matches[order]

    def lcs(self) -> int:
        if self._masks is None:
            return long_lcs_length(self.answer.tokens, self.reference.tokens)
        return lcs_length(self._masks, len(self.reference.tokens))


class Comparison:
    """An answer beside all its references: what an answer metric is given."""

    __slots__ = ("_matches", "answer", "overlaps", "references")

    def __init__(self, answer: Text, references: Sequence[Text]) -> None:
        self.answer = answer
        self.references = references
        self.overlaps = [Overlap(answer, reference) for reference in references]
        self._matches: dict[int, int] = {}

    def matches(self, order: int) -> int:
        """As Overlap.matches, clipped by each n-gram's highest count in any reference."""
        if len(self.overlaps) == 1:
            return self.overlaps[0].matches(order)
        if order not in self._matches:
            references = [reference.tokens for reference in self.references]
            self._matches[order] = _count_matches(self.answer.tokens, references, order)
        return self._matches[order]


def ngrams(tokens: Sequence[str], order: int) -> Iterator[Ngram]:
    return zip(*[islice(tokens, start, None) for start in range(order)], strict=False)


def _count_matches(answer: Sequence[str], references: Iterable[Sequence[str]], order: int) -> int:
    wanted = Counter(ngrams(answer, order))
    highest: Counter[Ngram] = Counter()
    for reference in references:
        highest |= Counter(filter(wanted.__contains__, ngrams(reference, order)))
    return (highest & wanted).total()


def _clipped_matches(masks: Iterable[int | None]) -> dict[int, int]:
    """Matches of orders 1 to 4, from each answer token's positions in the reference.

    An n-gram ends where its last token stands one place after an end of the (n-1)-gram before it. A match
    uses up the lowest such place that is still free, which is what clips the count. This loop is the
    hottest in scoring, so the four orders are written out.
    """
    free1 = free2 = free3 = free4 = -1
    ends1 = ends2 = ends3 = 0
    for mask in masks:
        if not mask:
            ends1 = 0
            continue
        places = mask & free1
        free1 ^= places & -places
        if ends1 and (bigram := ends1 << 1 & mask):
            places = bigram & free2
            free2 ^= places & -places
            if ends2 and (trigram := ends2 << 1 & mask):
                places = trigram & free3
                free3 ^= places & -places
                places = ends3 << 1 & mask & free4
                free4 ^= places & -places
                ends3 = trigram
            else:
                ends3 = 0
            ends2 = bigram
        else:
            ends2 = 0
        ends1 = mask
    return {
        1: (~free1).bit_count(),
        2: (~free2).bit_count(),
        3: (~free3).bit_count(),
        4: (~free4).bit_count(),
    }
