"""Counts the n-grams that answers share with their references, for many pairs at once."""

from array import array
from collections.abc import Sequence
from itertools import chain

import numpy as np


def count_matches(groups: Sequence[Sequence["array[int]"]], highest_order: int) -> list[list[int]]:
    """A group has the hashed tokens of an answer and then of its references. Each gets a count by order.

    A reference's is the number of the answer's n-grams that it has, each counted at most as often as it has
    them. The answer's is the same, with each n-gram counted as often as any one reference has it.
    """
    lengths, sizes = [len(tokens) for group in groups for tokens in group], np.array(list(map(len, groups)))
    text_count, ends = len(lengths), np.cumsum(lengths)
    places, texts = np.arange(ends[-1]), np.arange(text_count).repeat(lengths)
    answers = (sizes.cumsum() - sizes).repeat(sizes)
    # Shifted, so that no two groups share an n-gram.
    keys = np.frombuffer(b"".join(chain.from_iterable(groups)), np.int64) + answers[texts]
    matches = np.zeros((highest_order, text_count))
    for order, row in enumerate(matches, 1):
        distinct, grams = np.unique(keys, return_inverse=True)
        if order == 1:
            tokens = grams
        in_answer = answers[texts] == texts
        wanted = np.bincount(grams[in_answer], minlength=len(distinct))
        found, counts = np.unique((grams * text_count + texts)[~in_answer], return_counts=True)
        gram, reference = np.divmod(found, text_count)
        clipped = np.minimum(counts, wanted[gram])
        highest, owners = np.zeros((2, len(distinct)), np.int64)
        np.maximum.at(highest, gram, clipped)
        owners[gram] = answers[reference]
        row += np.bincount(reference, clipped, text_count) + np.bincount(owners, highest, text_count)
        # Only an n-gram that matched can be the start of a longer match.
        growing = np.flatnonzero((highest[grams] > 0) & (places + order < ends[texts]))
        if not len(growing):
            break
        places, texts = places[growing], texts[growing]
        keys = grams[growing] * len(tokens) + tokens[places + order]
    counted: list[list[int]] = matches.T.astype(np.int64).tolist()
    return counted
