"""Longest common subsequences by the bit-parallel algorithm (Allison and Dix; Hyyrö).

One integer holds a whole column of the usual table: bit i is 0 where the length grows at row i.
"""

from collections.abc import Iterable, Sequence
from itertools import compress, count

# Masks take memory quadratic in the length of a text, so a longer one is taken in blocks of this size.
BITS = [1 << position for position in range(2048)]


def position_masks(tokens: Sequence[str]) -> dict[str, int]:
    """Each token's positions as the bits of an integer, for at most len(BITS) tokens."""
    masks: dict[str, int] = {}
    for token, bit in zip(tokens, BITS, strict=False):
        if token in masks:
            masks[token] |= bit
        else:
            masks[token] = bit
    return masks


def lcs_length(masks: Iterable[int | None], length: int) -> int:
    """`masks` has, for each token of one text, its positions in another text of that length."""
    column = full = (1 << length) - 1
    for mask in filter(None, masks):
        matched = column & mask
        column = (column + matched) | (column - matched)
    return length - (column & full).bit_count()


def long_lcs_length(first: Sequence[str], second: Sequence[str]) -> int:
    shared = set(first).intersection(second)
    first, second = sorted(
        ([token for token in text if token in shared] for text in (first, second)), key=len
    )
    carries = bytearray(len(second))
    total = 0
    for start in range(0, len(first), len(BITS)):
        block = first[start : start + len(BITS)]
        masks, length = position_masks(block), len(block)
        column = full = (1 << length) - 1
        for index, token in enumerate(second):
            matched = column & masks.get(token, 0)
            if matched or carries[index]:
                added = column + matched + carries[index]
                carries[index] = added >> length
                column = (added | (column - matched)) & full
        total += length - column.bit_count()
    return total


def union_lcs(reference: Sequence[str], sentences: Iterable[Sequence[str]], wanted: set[str]) -> list[str]:
    """The reference's tokens that lie on its LCS with any of the sentences, whose tokens are `wanted`."""
    masks: dict[str, int] = {}
    for position in compress(count(), map(wanted.__contains__, reference)):
        token = reference[position]
        masks[token] = masks.get(token, 0) | 1 << position
    if not masks:
        return []
    rows: list[int] = []
    for sentence in sentences:
        rows += _lcs_rows(map(masks.get, sentence), (1 << len(reference)) - 1)
    return [reference[row] for row in set(rows)]


def _lcs_rows(masks: Iterable[int | None], full: int) -> list[int]:
    """Walks back as rouge-score does: take a match, else go up while that loses nothing, else go left."""
    column = remaining = full
    steps: list[tuple[int, int]] = []
    last: int | None = None
    for mask in masks:
        if mask:
            matched = column & mask
            column = (column + matched) | (column - matched)
            steps.append((mask, column ^ full | mask))
        elif last:  # Further tokens without a match would repeat this step to no effect.
            steps.append((0, column ^ full))
        last = mask
    rows = []
    for mask, stops in reversed(steps):
        row = (stops & remaining).bit_length() - 1
        if row < 0:
            break
        if mask and mask >> row & 1:
            rows.append(row)
            remaining = (1 << row) - 1
        else:
            remaining = (2 << row) - 1
    return rows
