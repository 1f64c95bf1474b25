"""How well a metric's values agree with labels. Both run from 0 to 1."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct


class Agreement(Struct, frozen=True):
    """A figure is None where it is undefined, because labels or values do not vary."""

    compared: int
    agreement: float
    # What raters with these pass rates would reach by guessing.
    chance_agreement: float
    kappa: float | None
    spearman: float | None
    both_pass: int
    both_fail: int
    only_judge_passes: int
    only_label_passes: int
    mean_value: float
    mean_label: float


def measure_agreement(values: Sequence[float], labels: Sequence[float], threshold: float) -> Agreement:
    """A value or a label passes when it is above the threshold."""
    from scipy.stats import spearmanr

    total = len(values)
    counts = Counter(
        (value > threshold, label > threshold) for value, label in zip(values, labels, strict=True)
    )
    both, neither, lenient, strict = (
        counts[True, True],
        counts[False, False],
        counts[True, False],
        counts[False, True],
    )
    observed = (both + neither) / total
    chance = ((both + lenient) * (both + strict) + (neither + strict) * (neither + lenient)) / total**2
    varies = len(set(values)) > 1 and len(set(labels)) > 1
    return Agreement(
        compared=total,
        agreement=observed,
        chance_agreement=chance,
        kappa=(observed - chance) / (1 - chance) if chance < 1 else None,
        spearman=float(spearmanr(values, labels).statistic) if varies else None,
        both_pass=both,
        both_fail=neither,
        only_judge_passes=lenient,
        only_label_passes=strict,
        mean_value=sum(values) / total,
        mean_label=sum(labels) / total,
    )
