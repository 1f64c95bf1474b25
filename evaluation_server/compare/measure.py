"""One metric on a set of pairs: measured first, and judged once the rest of its family is known."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from evaluation_server.compare.sheet import BACKEND_ERROR, METRIC_FAILED, MISSING, NOT_APPLICABLE
from evaluation_server.compare.statistics import (
    Floats,
    PairedTest,
    differences,
    holm_corrections,
    paired_test,
)
from evaluation_server.domain.comparison import LeftOut, MetricComparison, Outcome


class Measure(NamedTuple):
    baseline: float
    candidate: float
    test: PairedTest
    # The same test, with 0 for each score that only the other task has.
    harsh_test: PairedTest
    wins: int
    ties: int
    losses: int
    left_out: LeftOut
    largest_change: float


def count_left_out(columns: Iterable[Floats]) -> LeftOut:
    marks = np.minimum.reduce(list(columns))
    reasons = (MISSING, BACKEND_ERROR, METRIC_FAILED, NOT_APPLICABLE)
    return LeftOut(*(int(np.sum(marks == reason)) for reason in reasons))


def measure(baseline: Floats, candidate: Floats, total: Measure | None = None) -> Measure | None:
    """Of a slice, given the total that it is part of."""
    lower = np.minimum(baseline, candidate)
    both = lower >= 0
    if not both.any():
        return None
    changes = differences(baseline[both], candidate[both])
    test = harsh_test = paired_test(changes, total.largest_change if total else 0.0)
    either = (lower != MISSING) & (np.maximum(baseline, candidate) >= 0)
    if np.any(either & (candidate < 0)):
        harsh_test = paired_test(differences(baseline[either].clip(0), candidate[either].clip(0)))
    wins, losses = int(np.sum(changes > 0)), int(np.sum(changes < 0))
    means = float(baseline[both].mean()), float(candidate[both].mean())
    record = wins, len(changes) - wins - losses, losses
    return Measure(*means, test, harsh_test, *record, count_left_out([lower]), float(np.abs(changes).max()))


def judge_family(family: Sequence[dict[str, Measure]]) -> list[dict[str, MetricComparison]]:
    """Corrects each metric across the members, which are candidates or slices."""
    corrections = {}
    for name in {name for member in family for name in member}:
        holders = [at for at, member in enumerate(family) if name in member]
        factors = holm_corrections([family[at][name].test.p_value for at in holders])
        corrections.update({(at, name): factor for at, factor in zip(holders, factors, strict=True)})
    return [
        {name: _judge(measured, corrections[at, name]) for name, measured in member.items()}
        for at, member in enumerate(family)
    ]


def _judge(measured: Measure, correction: float) -> MetricComparison:
    test = measured.test
    return MetricComparison(
        measured.baseline,
        measured.candidate,
        test.delta,
        *test.interval(correction),
        min(1.0, test.p_value * correction),
        measured.wins,
        measured.ties,
        measured.losses,
        _outcome(measured, correction),
        measured.left_out,
    )


def _outcome(measured: Measure, correction: float) -> Outcome:
    if not measured.test.is_significant(correction):
        return Outcome.UNCLEAR if measured.wins or measured.losses else Outcome.IDENTICAL
    if measured.test.delta < 0:
        return Outcome.WORSE
    holds = measured.harsh_test.delta > 0 and measured.harsh_test.is_significant(correction)
    return Outcome.BETTER if holds else Outcome.BETTER_BUT_FAILING
