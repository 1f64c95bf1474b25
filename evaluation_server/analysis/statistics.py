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


def paired_test(changes: Floats, largest_elsewhere: float = 0.0) -> PairedTest:
    moved, freedom = changes[changes != 0], len(changes) - 1
    if not len(moved):
        return PairedTest(0.0, 1.0, 0.0, 0.0, freedom, largest_elsewhere)
    sample = changes
    if len(moved) < _ENOUGH_CHANGES or np.ptp(changes) < NOISE:
        # A few changes, or equal ones, understate the spread. One more win and one more loss, as small as
        # the smallest, is Bonett and Price's mend for 0/1 scores, and keeps p near the exact sign test's.
        size = np.abs(moved).min()
        sample = np.append(changes, (size, -size))
    error = float(sample.std(ddof=1) / np.sqrt(len(sample)))
    # The added scores bring no degrees of freedom.
    p_value = float(2 * special.stdtr(freedom, -abs(sample.mean()) / error)) if freedom else 1.0
    return PairedTest(float(changes.mean()), p_value, float(sample.mean()), error, freedom)


def holm_corrections(p_values: Sequence[float]) -> list[float]:
    """The factor by which Holm's method multiplies each p-value."""
    corrections, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        remaining = len(p_values) - rank
        highest = max(highest, remaining * p_values[at])
        corrections[at] = highest / p_values[at] if p_values[at] else remaining
    return corrections
