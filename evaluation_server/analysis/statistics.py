"""A paired t-test whose interval and p-value always agree, and Holm's correction for both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

ALPHA = 0.05
# Scores that differ by less are one number, reached by different roundings.
NOISE = 1e-12
_ENOUGH_CHANGES = 20

Floats = NDArray[np.float64]
# For each score, a number that it shares with the scores that it is not independent of. None if all are.
Clusters = NDArray[np.intp] | None


class PairedTest(NamedTuple):
    delta: float
    p_value: float
    centre: float
    error: float
    freedom: int
    # For a sample without any change, how large a change it may have missed.
    unseen: float = 0.0

    def is_significant(self, correction: float = 1.0) -> bool:
        return self.p_value * correction < ALPHA

    def interval(self, correction: float = 1.0) -> tuple[float, float]:
        """It leaves out 0 exactly when the test is significant under the same correction."""
        if not self.error:
            reach = self.unseen * (1 - (ALPHA / correction) ** (1 / (self.freedom + 1)))
            return 0.0 - reach, reach
        if not self.freedom:
            return -1.0, 1.0
        reach = self.error * float(-special.stdtrit(self.freedom, ALPHA / correction / 2))
        low, high = min(self.centre - reach, self.delta), max(self.centre + reach, self.delta)
        return max(low, -1.0), min(high, 1.0)


def differences(baseline: Floats, candidate: Floats) -> Floats:
    change = candidate - baseline
    change[np.abs(change) < NOISE] = 0.0
    return change


def clusters_at(clusters: Clusters, places: NDArray[np.intp] | NDArray[np.bool_]) -> Clusters:
    return None if clusters is None else clusters[places]


def by_cluster(scores: Floats, clusters: Clusters) -> tuple[Floats, Floats]:
    """The sum of each cluster's scores, and their number."""
    if clusters is None:
        return scores, np.ones(len(scores))
    sizes = np.bincount(clusters).astype(np.float64)
    return np.bincount(clusters, scores).astype(np.float64)[sizes > 0], sizes[sizes > 0]


def standard_error(sums: Floats, sizes: Floats) -> float:
    """Of a mean, from two clusters or more. With one score in each, it is the usual standard error."""
    count, total = len(sums), sizes.sum()
    residuals = sums - sizes * (sums.sum() / total)
    return float(np.sqrt(count / (count - 1) * np.sum(residuals**2)) / total)


def paired_test(changes: Floats, largest_elsewhere: float = 0.0, clusters: Clusters = None) -> PairedTest:
    sums, sizes = by_cluster(changes, clusters)
    moved, freedom = sums[np.abs(sums) >= NOISE], len(sums) - 1
    if not len(moved):
        unseen = max(largest_elsewhere, float(np.abs(changes).max(initial=0.0)))
        return PairedTest(0.0, 1.0, 0.0, 0.0, freedom, unseen)
    if len(moved) < _ENOUGH_CHANGES or np.ptp(sums / sizes) < NOISE:
        # A few changes, or equal ones, understate the spread. One more win and one more loss, as small as
        # the smallest, is Bonett and Price's mend for 0/1 scores, and keeps p near the exact sign test's.
        size = np.abs(moved).min()
        sums, sizes = np.append(sums, (size, -size)), np.append(sizes, (sizes.mean(), sizes.mean()))
    centre, error = float(sums.sum() / sizes.sum()), standard_error(sums, sizes)
    # The added scores bring no degrees of freedom.
    p_value = float(2 * special.stdtr(freedom, -abs(centre) / error)) if freedom else 1.0
    return PairedTest(float(changes.mean()), p_value, centre, error, freedom)


def holm_corrections(p_values: Sequence[float]) -> list[float]:
    """The factor by which Holm's method multiplies each p-value."""
    corrections, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        remaining = len(p_values) - rank
        highest = max(highest, remaining * p_values[at])
        corrections[at] = highest / p_values[at] if p_values[at] else remaining
    return corrections
