"""What an answer shares with its references, counted once for all metrics."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice, repeat

from evaluation_server.matching.tokens import Text
from evaluation_server.metrics.text.subsequence import BITS, lcs_length, long_lcs_length, position_masks

Ngram = tuple[str, ...]


# By bit length: the highest bit of a number, and none for 0.
_HIGHEST = [0, *BITS]
_MOST_KEPT = 20_000


class Overlap:
    """An answer beside one reference. Each thing is counted when a metric first asks for it."""

    __slots__ = ("_ends", "_keeps_ends", "_matches", "_short", "answer", "reference")

    def __init__(self, answer: Text, reference: Text, keeps_ends: bool = True) -> None:
        self._keeps_ends = keeps_ends
        self.answer = answer
        self.reference = reference
        self._short = len(reference.tokens) <= len(BITS)
        self._ends: list[list[int]] = []
        self._matches: dict[int, int] = {}

    def matches(self, order: int) -> int:
        """The answer's n-grams that the reference has, each counted at most as often as it has them."""
        if order not in self._matches:
            if self._short:
                self._matches[order] = _clip(self._ngram_ends(order), len(self.reference.tokens))
            else:
                self._matches[order] = _count_matches(self.answer.tokens, [self.reference.tokens], order)
        return self._matches[order]

    def lcs(self) -> int:
        if self._short:
            return lcs_length(self._ngram_ends(1), len(self.reference.tokens))
        return long_lcs_length(self.answer.tokens, self.reference.tokens)

    def _ngram_ends(self, order: int) -> list[int]:
        """For each n-gram of the answer, a mask of the places where it ends in the reference."""
        ends = self._ends if self._keeps_ends else []
        if not ends:
            ends.append(list(map(position_masks(self.reference.tokens).get, self.answer.tokens, repeat(0))))
        while len(ends) < order:
            # An n-gram ends where its last token stands one place after an end of the (n-1)-gram before it.
            pairs = zip(ends[-1], ends[0][len(ends) :], strict=False)
            ends.append([before and last and before + before & last for before, last in pairs])
        return ends[order - 1]


class Overlaps:
    """An answer beside all its references: what an answer metric is given.

    `matches` is as Overlap.matches, but clipped by each n-gram's highest count in any reference.
    """

    __slots__ = ("answer", "each", "matches", "references")

    def __init__(self, answer: Text, references: Sequence[Text]) -> None:
        self.answer = answer
        self.references = references
        # Each reference would hold lists as long as the answer.
        keeps_ends = len(references) * len(answer.tokens) <= _MOST_KEPT
        self.each = [Overlap(answer, reference, keeps_ends) for reference in references]
        self.matches: Callable[[int], int] = self.each[0].matches
        if len(references) > 1:
            tokens = [reference.tokens for reference in references]
            self.matches = cache(partial(_count_matches, answer.tokens, tokens))


def ngrams(tokens: Sequence[str], order: int) -> Iterator[Ngram]:
    return zip(*[islice(tokens, start, None) for start in range(order)], strict=False)


def _count_matches(answer: Sequence[str], references: Iterable[Sequence[str]], order: int) -> int:
    wanted = Counter(ngrams(answer, order))
    highest: Counter[Ngram] = Counter()
    for reference in references:
        highest |= Counter(filter(wanted.__contains__, ngrams(reference, order)))
    return (highest & wanted).total()


def _clip(ends: Iterable[int], length: int) -> int:
    """Counts matches, each of which uses up one of its places in the reference."""
    free = (1 << length) - 1
    for places in filter(None, ends):
        free ^= _HIGHEST[(places & free).bit_length()]
    return length - free.bit_count()
