"""The 95% interval of a mean of scores between 0 and 1."""

import importlib
import math
from typing import TYPE_CHECKING

from evaluation_server.domain.task import Interval
from evaluation_server.domain.totals import Totals

if TYPE_CHECKING:
    from evaluation_server.analysis.statistics import Clusters, Floats

_NO_SPREAD = 1e-24


def load() -> None:
    """Imports SciPy ahead of its first use, which takes a third of a second."""
    importlib.import_module("scipy.special")


def of_totals(totals: Totals, independent: float = 1.0) -> dict[str, Interval]:
    """The interval of each mean of a task, if only this share of its pairs is independent."""
    return {
        name: interval_around(
            tally.mean, tally.variance if tally.count > 1 else 0.0, tally.count * independent
        )
        for name, tally in totals.by_name().items()
    }


def of_clusters(scores: "Floats", clusters: "Clusters") -> Interval:
    """As for as many independent scores as would have the clustered standard error."""
    from evaluation_server.analysis.statistics import by_cluster, standard_error

    sums, sizes = by_cluster(scores, clusters)
    if len(sums) < 2:
        return Interval(0.0, 1.0)
    error, variance = standard_error(sums, sizes), float(scores.var(ddof=1))
    count = min(max(variance / error**2, len(sums)), len(scores)) if error**2 > _NO_SPREAD else len(sums)
    around = interval_around(float(scores.mean()), error**2 * count, count, len(sums) - 1)
    return Interval(around.low, around.high, error)


def interval_around(mean: float, variance: float, count: float, freedom: int = 0) -> Interval:
    """Wilson's interval, for as many yes-or-no trials as would have the scores' standard error.

    Unlike mean ± t × error it stays within 0 and 1, leans the way that scores near an end are skewed, and
    does not shrink to a point when all scores are equal.
    """
    if count < 2:
        return Interval(0.0, 1.0)
    from scipy.special import stdtrit

    widest = mean * (1 - mean)
    # A few skewed scores tend to miss their long tail, so half a score's worth of the widest spread is added.
    trials = count * max(1.0, widest / (variance + widest / count / 2) if variance > _NO_SPREAD else 1.0)
    pull = float(stdtrit(freedom or count - 1, 0.975)) ** 2 / trials
    centre = (mean + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * widest + pull**2 / 4) / (1 + pull)
    return Interval(max(0.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)))
