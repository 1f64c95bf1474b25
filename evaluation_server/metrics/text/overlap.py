"""What an answer shares with its references, counted once for all metrics."""

from array import array
from collections.abc import Sequence
from itertools import chain, islice

from evaluation_server.matching.tokens import Text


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
    if not batch or batch[0].hashes:
        return
    from evaluation_server.metrics.text.hashing import hash_tokens

    groups = [(one.answer, *one.references) for one in batch]
    hash_tokens([text for text in dict.fromkeys(chain(*groups)) if not text.hashes])
    for one, texts in zip(batch, groups, strict=True):
        one.hashes = [text.hashes[text.has_punctuation] for text in texts]


def add_matches(batch: Sequence[Overlaps], highest_order: int) -> None:
    """See `count_matches`."""
    if batch and not (batch[0].matches and len(batch[0].matches[0]) >= highest_order):
        from evaluation_server.metrics.text.ngrams import count_matches

        add_hashes(batch)
        counts = iter(count_matches([one.hashes for one in batch], highest_order))
        for one in batch:
            one.matches = list(islice(counts, len(one.hashes)))
