"""What an answer shares with its references, counted once for all metrics."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

from evaluation_server.matching.tokens import Text

T = TypeVar("T")


class Overlaps:
    """An answer beside all its references: what an answer metric is given.

    `add_hashes` and `add_matches` fill two lists, with an entry for the answer and then each reference.
    """

    __slots__ = ("answer", "hashes", "matches", "references")

    def __init__(self, answer: Text, references: Sequence[Text]) -> None:
        self.answer = answer
        self.references = references
        self.hashes: Sequence[array[int]] = ()
        self.matches: Sequence[Sequence[int]] = ()


def add_hashes(batch: Sequence[Overlaps]) -> None:
    """See `hash_tokens`."""
    if batch and not batch[0].hashes:
        from evaluation_server.metrics.text.hashing import hash_tokens

        hashes = hash_tokens([text for one in batch for text in (one.answer, *one.references)])
        for one, own in _shared_out(batch, hashes):
            one.hashes = own


def add_matches(batch: Sequence[Overlaps], highest_order: int) -> None:
    """See `count_matches`."""
    if batch and not (batch[0].matches and len(batch[0].matches[0]) >= highest_order):
        from evaluation_server.metrics.text.ngrams import count_matches

        add_hashes(batch)
        for one, own in _shared_out(batch, count_matches([one.hashes for one in batch], highest_order)):
            one.matches = own


def _shared_out(batch: Sequence[Overlaps], entries: list[T]) -> Iterator[tuple[Overlaps, list[T]]]:
    remaining = iter(entries)
    return ((one, list(islice(remaining, 1 + len(one.references)))) for one in batch)
