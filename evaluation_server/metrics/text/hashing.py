"""Turns tokens into 64-bit numbers, for many texts at once. A string for each token would cost far more."""

import functools
import hashlib
from array import array
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evaluation_server.matching.tokens import Text, punctuation_marks

_OTHER, _MARK, _SPACE = range(3)
# No white space and no punctuation comes after these code points.
_SPACES_END, _MARKS_END = 0x3001, 0x20000


def hash_tokens(texts: Sequence[Text]) -> None:
    """Fills each text's `hashes`. Two tokens that differ get the same with a chance of 2**-43 at most."""
    if not texts:
        return
    joined = f" {' '.join([text.spaced for text in texts])} "
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    kinds = _kinds().take(codes, mode="clip")
    inside = kinds != _SPACE
    starts, ends = (np.flatnonzero(inside[1:] != inside[:-1]) + 1).reshape(-1, 2).T
    sizes = ends - starts
    # Each character is multiplied by a random number for its place in the token, and these are added up.
    firsts = sizes.cumsum() - sizes
    places = np.arange(sizes.sum()) - firsts.repeat(sizes)
    factors = _factors(int(sizes.max(initial=0)).bit_length())
    hashes = np.add.reduceat((codes[inside] + 1) * factors.take(places), firsts)
    bounds = np.cumsum([0, *[len(text.spaced) + 1 for text in texts]])
    for kept in ((sizes > 1) | (kinds[starts] != _MARK), slice(None)):
        numbers = array("Q", hashes[kept].tobytes())
        spans = pairwise(starts[kept].searchsorted(bounds).tolist())
        for text, (start, end) in zip(texts, spans, strict=True):
            text.hashes.append(numbers[start:end])


@functools.cache
def _kinds() -> NDArray[np.uint8]:
    kinds = np.full(_MARKS_END + 1, _OTHER, np.uint8)
    kinds[list(map(ord, punctuation_marks()))] = _MARK
    kinds[[code for code in range(_SPACES_END) if chr(code).isspace()]] = _SPACE
    return kinds


@functools.lru_cache(maxsize=8)
def _factors(bits: int) -> NDArray[np.uint64]:
    """The first 2**bits of one fixed series."""
    return np.frombuffer(hashlib.shake_128().digest(8 << bits), np.uint64)
