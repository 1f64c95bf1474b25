"""Longest common subsequences by the bit-parallel algorithm (Allison and Dix; Hyyrö).

One integer holds a whole column of the usual table: bit i is 0 where the length grows at row i.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress

# Masks take memory quadratic in the length of a text, so a longer one is taken in blocks of this size.
_BITS = [1 << position for position in range(2048)]


def _position_masks(tokens: Sequence[str]) -> dict[str, int]:
    """Each token's positions as the bits of an integer, for at most len(_BITS) tokens."""
    masks: dict[str, int] = {}
    for token, bit in zip(tokens, _BITS, strict=False):
        if masks.setdefault(token, bit) is not bit:
            masks[token] |= bit
    return masks


def lcs_length(first: Sequence[int], second: Sequence[int]) -> int:
    return _similarity()(first, second)


@functools.cache
def _similarity() -> Callable[[Sequence[int], Sequence[int]], int]:
    from rapidfuzz.distance import LCSseq

    return LCSseq.similarity


def union_lcs(reference: Iterable[Sequence[str]], answer: Iterable[Sequence[str]]) -> list[str]:
    """The tokens of each reference sentence that lie on its LCS with any sentence of the answer."""
    distinct = set(map(tuple, answer))
    hits: list[str] = []
    for tokens, rows in _blocks(reference):
        masks = _position_masks(tokens) if len(tokens) <= len(_BITS) else _long_masks(tokens, distinct)
        spreads = _spreads(rows)
        union = 0
        for sentence in distinct:
            union |= _walk_back(map(masks.get, sentence), rows, spreads)
        hits += compress(tokens, f"{union:b}".encode()[::-1].replace(b"0", b"\0"))
    return hits


def _blocks(sentences: Iterable[Sequence[str]]) -> Iterator[tuple[list[str], int]]:
    """Sentences side by side, and a mask of their tokens. A blank after each keeps carries from crossing."""
    tokens: list[str] = []
    rows = 0
    for sentence in sentences:
        if tokens and len(tokens) + len(sentence) >= len(_BITS):
            yield tokens, rows
            tokens, rows = [], 0
        rows |= (1 << len(sentence)) - 1 << len(tokens)
        tokens += (*sentence, "")
    yield tokens, rows


def _long_masks(tokens: Sequence[str], answer: Iterable[Sequence[str]]) -> dict[str, int]:
    shared = set(chain.from_iterable(answer)).intersection(tokens)
    bits = {token: bytearray(len(tokens) // 8 + 1) for token in shared}
    for position, token in enumerate(tokens):
        if token in shared:
            bits[token][position >> 3] |= 1 << (position & 7)
    return {token: int.from_bytes(bits.pop(token), "little") for token in shared}


def _spreads(rows: int) -> list[tuple[int, int]]:
    """The shifts, with the rows that each may reach, which copy a bit to all below it in its sentence."""
    spreads = []
    shift = 1
    while rows:
        spreads.append((shift, rows))
        rows &= rows >> shift
        shift *= 2
    return spreads


def _walk_back(masks: Iterable[int | None], rows: int, spreads: list[tuple[int, int]]) -> int:
    """The rows on the LCS of one text with each sentence of a block, found for all sentences at once.

    As in rouge-score: take a match, else go up while that loses nothing, else go left.
    """
    column = remaining = rows
    steps: list[tuple[int, int]] = []
    last: int | None = None
    for mask in masks:
        if mask:
            matched = column & mask
            column = ((column + matched) | (column - matched)) & rows
            steps.append((mask, column ^ rows | mask))
        elif last:  # Further tokens without a match would repeat this step to no effect.
            steps.append((0, column ^ rows))
        last = mask
    taken = 0
    current = rows ^ rows >> 1 & rows  # The highest remaining row of each sentence.
    for mask, stops in reversed(steps):
        if current & stops != current:
            remaining &= stops
            for shift, reach in spreads:
                remaining |= remaining >> shift & reach
            current = remaining ^ remaining >> 1 & rows
        if mask and (matched := current & mask):
            taken |= matched
            remaining ^= matched
            current = remaining ^ remaining >> 1 & rows
    return taken
