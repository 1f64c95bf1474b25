"""What an answer shares with its references, counted once for all metrics."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from evaluation_server.metrics.subsequence import BITS, lcs_length, long_lcs_length, position_masks
from evaluation_server.metrics.tokens import Text

Ngram = tuple[str, ...]


# By bit length: the highest bit of a number, and none for 0.
_HIGHEST = [0, *BITS]


class Overlap:
    """An answer beside one reference. Each thing is counted when a metric first asks for it."""

    __slots__ = ("_ends", "_masks", "_matches", "_short", "answer", "reference")

    def __init__(self, answer: Text, reference: Text) -> None:
        self.answer = answer
        self.reference = reference
        self._short = len(reference.tokens) <= len(BITS)
        self._masks: list[int | None] = []
        self._ends: Sequence[list[int]] = ()
        self._matches: dict[int, int] = {}

    def matches(self, order: int) -> int:
        """The answer's n-grams that the reference has, each counted at most as often as it has them."""
        if order not in self._matches:
            self._matches[order] = self._count(order)
        return self._matches[order]

    def lcs(self) -> int:
        if self._short:
            return lcs_length(self._answer_masks(), len(self.reference.tokens))
        return long_lcs_length(self.answer.tokens, self.reference.tokens)

    def _count(self, order: int) -> int:
        if not self._short or order > 4:
            return _count_matches(self.answer.tokens, [self.reference.tokens], order)
        if order == 1:
            return _clip(filter(None, self._answer_masks()), len(self.reference.tokens))
        self._ends = self._ends or _ngram_ends(self._answer_masks())
        ends = self._ends[order - 2]
        if len(set(map(int.bit_length, ends))) == len(ends):
            return len(ends)  # No n-gram is repeated, which is the usual case.
        return _clip(ends, len(self.reference.tokens))

    def _answer_masks(self) -> list[int | None]:
        if not self._masks:
            self._masks = list(map(position_masks(self.reference.tokens).get, self.answer.tokens))
        return self._masks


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


def _ngram_ends(masks: Iterable[int | None]) -> tuple[list[int], list[int], list[int]]:
    """Where each shared bigram, trigram and four-gram of the answer ends in the reference.

    An n-gram ends where its last token stands one place after an end of the (n-1)-gram before it. This
    loop is the hottest in scoring, so the orders are written out.
    """
    bigrams: list[int] = []
    trigrams: list[int] = []
    fourgrams: list[int] = []
    last1: int | None = 0
    last2 = last3 = 0
    for mask in masks:
        if mask and last1 and (bigram := last1 + last1 & mask):
            bigrams.append(bigram)
            if trigram := last2 and last2 + last2 & mask:
                trigrams.append(trigram)
                if fourgram := last3 and last3 + last3 & mask:
                    fourgrams.append(fourgram)
            last2, last3 = bigram, trigram
        else:
            last2 = 0
        last1 = mask
    return bigrams, trigrams, fourgrams


def _clip(ends: Iterable[int], length: int) -> int:
    """Counts matches, each of which uses up one of its places in the reference."""
    free = (1 << length) - 1
    for places in ends:
        free ^= _HIGHEST[(places & free).bit_length()]
    return length - free.bit_count()
