"""Seeded comparisons whose truth is known."""

from typing import NamedTuple

import numpy as np

from evaluation_server.compare.statistics import differences, paired_test
from evaluation_server.engine.interval import interval_around

# Each draws scores for questions of a given ease, from 0 to 1, so that two runs agree as real ones do.
SHAPES = {
    "rouge": lambda rng, ease: rng.beta(1 + 3 * ease, 3),
    "bleu": lambda rng, ease: rng.beta(0.1 + 0.5 * ease, 3),
    "ndcg": lambda rng, ease: (
        1 / np.log2(1 + rng.geometric(0.3 + 0.6 * ease)) * (rng.random(len(ease)) < 0.9)
    ),
    "0 or 1": lambda rng, ease: 1.0 * (rng.random(len(ease)) < ease),
    "rare 1": lambda rng, ease: 1.0 * (rng.random(len(ease)) < 0.1 * ease),
}


class Rates(NamedTuple):
    """How often equal systems differ significantly, and how often intervals hold the truth."""

    alarms: float
    change: float
    mean: float


def simulate(shape, size, trials):
    rng, draw = np.random.default_rng(0), SHAPES[shape]
    everyone = rng.random(10**6)
    true_mean = draw(rng, everyone).mean()
    true_change = draw(rng, np.sqrt(everyone)).mean() - true_mean
    outcomes = []
    for _ in range(trials):
        ease = rng.random(size)
        baseline, twin, better = draw(rng, ease), draw(rng, ease), draw(rng, np.sqrt(ease))
        low, high = paired_test(differences(baseline, better), largest_elsewhere=1.0).interval()
        mean = interval_around(baseline.mean(), baseline.var(ddof=1), size)
        alarm = paired_test(differences(baseline, twin)).is_significant()
        outcomes.append((alarm, low <= true_change <= high, mean.low <= true_mean <= mean.high))
    return Rates(*np.mean(outcomes, axis=0))
