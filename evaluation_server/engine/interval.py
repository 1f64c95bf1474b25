"""The 95% interval of a mean of scores between 0 and 1."""

import math
from statistics import NormalDist

from evaluation_server.domain.evaluation import Interval
from evaluation_server.domain.totals import Tally

_Z = NormalDist().inv_cdf(0.975)
_SERIES = (
    _Z,
    (_Z**3 + _Z) / 4,
    (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
    (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
)
_NO_SPREAD = 1e-24
_TOO_FEW_FOR_SERIES = {1: 12.7062, 2: 4.3027, 3: 3.1824}


def t_quantile(freedom: int) -> float:
    """Student's t at 97.5%, by series: importing scipy would stall a run and skew its latency."""
    return _TOO_FEW_FOR_SERIES.get(freedom) or sum(
        term / freedom**power for power, term in enumerate(_SERIES)
    )


def interval_of(tally: Tally) -> Interval:
    return interval_around(tally.mean, tally.variance if tally.count > 1 else 0.0, tally.count)


def interval_around(mean: float, variance: float, count: int) -> Interval:
    """Wilson's interval, for as many yes-or-no trials as would have the scores' standard error.

    Unlike mean ± t × error it stays within 0 and 1, leans the way that scores near an end are skewed, and
    does not shrink to a point when all scores are equal.
    """
    if count < 2:
        return Interval(0.0, 1.0)
    widest = mean * (1 - mean)
    # A few skewed scores tend to miss their long tail, so half a score's worth of the widest spread is added.
    trials = count * max(1.0, widest / (variance + widest / count / 2) if variance > _NO_SPREAD else 1.0)
    pull = t_quantile(count - 1) ** 2 / trials
    centre = (mean + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * widest + pull**2 / 4) / (1 + pull)
    return Interval(max(0.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)))
