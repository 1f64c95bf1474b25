"""From an entry for each pair to one for each question. A pair's owner is the place of its question."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.intp]


def mean_of_repeats(numbers: Floats, owners: Places, questions: int) -> Floats:
    """For each question and column, the mean of the repeats that have a number, or NaN."""
    if np.array_equal(owners, np.arange(questions)):
        return numbers
    sums, counts = np.zeros((2, questions, numbers.shape[1]))
    np.add.at(sums, owners, np.nan_to_num(numbers))
    np.add.at(counts, owners, ~np.isnan(numbers))
    means: Floats = np.divide(sums, counts, out=np.full_like(sums, math.nan), where=counts > 0)
    return means


def least_of_repeats(owners: Places, *keys: NDArray[np.generic]) -> Places:
    """For each question, its first pair with the lowest keys. An earlier key decides before a later one."""
    order = np.lexsort((*reversed(keys), owners))
    firsts: Places = order[np.diff(owners[order], prepend=-1) != 0]
    return firsts


def digest_of_repeats(hashes: NDArray[np.int64], owners: Places, questions: int) -> NDArray[np.int64]:
    """For each question, a number that depends only on the set of its pairs' hashes."""
    order = np.lexsort((hashes, owners))
    owners, hashes = owners[order], hashes[order]
    is_new = (np.diff(owners, prepend=-1) != 0) | (np.diff(hashes, prepend=0) != 0)
    digests = np.zeros(questions, np.int64)
    np.add.at(digests, owners[is_new], hashes[is_new])
    return digests
