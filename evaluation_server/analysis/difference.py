"""One metric on a set of pairs: measured first, and given its verdict once the other tests are known."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from evaluation_server.analysis.score_table import Absence, Column
from evaluation_server.analysis.statistics import (
    Clusters,
    PairedTest,
    clusters_at,
    differences,
    holm_corrections,
    paired_test,
)
from evaluation_server.analysis.style import Evidence
from evaluation_server.domain.comparison import LeftOut, MetricComparison, Verdict
from evaluation_server.support.wording import counted

_MOVED = (Verdict.BETTER, Verdict.WORSE, Verdict.BETTER_BUT_FAILING)


class Difference(NamedTuple):
    """How one metric differs between two tasks, before any correction."""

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
    # For a metric that style can move: what the key words say.
    evidence: Evidence | None = None


def count_left_out(columns: Iterable[Column]) -> LeftOut:
    counts = np.bincount(np.maximum.reduce([column.absence for column in columns]), minlength=len(Absence))
    return LeftOut(**{reason.name.lower(): int(counts[reason]) for reason in Absence if reason})


def measure(
    baseline: Column, candidate: Column, total: Difference | None = None, clusters: Clusters = None
) -> Difference | None:
    """None where no pair has both scores. For a slice, give the total that it is part of."""
    absence = np.maximum(baseline.absence, candidate.absence)
    if not (both := absence == Absence.NONE).any():
        return None
    before, after = baseline.scores[both], candidate.scores[both]
    changes = differences(before, after)
    test = harsh_test = paired_test(
        changes, total.largest_change if total else 0.0, clusters_at(clusters, both)
    )
    either = (absence != Absence.MISSING) & (np.minimum(baseline.absence, candidate.absence) == Absence.NONE)
    if candidate.absence[either].any():
        harsh_test = paired_test(
            differences(*(np.nan_to_num(one.scores[either]) for one in (baseline, candidate))),
            clusters=clusters_at(clusters, either),
        )
    wins, losses = int(np.sum(changes > 0)), int(np.sum(changes < 0))
    return Difference(
        baseline=float(before.mean()),
        candidate=float(after.mean()),
        test=test,
        harsh_test=harsh_test,
        wins=wins,
        ties=len(changes) - wins - losses,
        losses=losses,
        left_out=count_left_out([baseline, candidate]),
        largest_change=float(np.abs(changes).max()),
    )


def conclude_family(
    family: Sequence[dict[str, Difference]], factor: Callable[[int, str], float] = lambda at, name: 1.0
) -> list[dict[str, MetricComparison]]:
    """Corrects each metric across the members, which are candidates or slices, and by a further factor."""
    corrections = {}
    for name in {name for member in family for name in member}:
        holders = [at for at, member in enumerate(family) if name in member]
        holm = holm_corrections([family[at][name].test.p_value for at in holders])
        corrections.update(
            {(at, name): one * factor(at, name) for at, one in zip(holders, holm, strict=True)}
        )
    return [
        {name: _concluded(measured, corrections[at, name]) for name, measured in member.items()}
        for at, member in enumerate(family)
    ]


def verdict_of(measured: Difference, correction: float = 1.0) -> tuple[Verdict, str]:
    """The verdict, and the reason for one that the scores alone would not give."""
    plain, words, delta = _by_scores(measured, correction), measured.evidence, measured.test.delta
    if words is None:
        return plain, ""
    turned = words.turned(correction)
    if plain in _MOVED and (turned * delta > 0 or (not turned and words.supports(delta))):
        return plain, ""
    if turned and words.is_restyled:
        verdict = Verdict.WORSE if turned < 0 else _gain(measured, correction)
        return verdict, f"{counted(words.lost, 'answer')} turned wrong and {words.gained:,} turned right"
    if plain not in _MOVED:
        return plain, ""
    if trend := words.words_trend or words.characters_trend:
        return Verdict.CANNOT_TELL, f"the answers got {'longer' if trend > 0 else 'shorter'}"
    return Verdict.CANNOT_TELL, "the answers are worded differently"


def _concluded(measured: Difference, correction: float) -> MetricComparison:
    test = measured.test
    (low, high), (verdict, reason) = test.interval(correction), verdict_of(measured, correction)
    return MetricComparison(
        baseline=measured.baseline,
        candidate=measured.candidate,
        delta=test.delta,
        ci_low=low,
        ci_high=high,
        p_value=min(1.0, test.p_value * correction),
        wins=measured.wins,
        ties=measured.ties,
        losses=measured.losses,
        verdict=verdict,
        left_out=measured.left_out,
        reason=reason,
    )


def _by_scores(measured: Difference, correction: float) -> Verdict:
    if not measured.test.is_significant(correction):
        return Verdict.UNCLEAR if measured.wins or measured.losses else Verdict.IDENTICAL
    return Verdict.WORSE if measured.test.delta < 0 else _gain(measured, correction)


def _gain(measured: Difference, correction: float) -> Verdict:
    harsh = measured.harsh_test
    holds = harsh is measured.test or (harsh.delta > 0 and harsh.is_significant(correction))
    return Verdict.BETTER if holds else Verdict.BETTER_BUT_FAILING
