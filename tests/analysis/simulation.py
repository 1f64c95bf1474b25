"""Seeded comparisons whose truth is known."""

from typing import NamedTuple

import numpy as np

from evaluation_server.analysis.comparison import conclude, measure_candidate
from evaluation_server.analysis.intervals import interval_around, of_clusters
from evaluation_server.analysis.score_table import ScoreTable
from evaluation_server.analysis.statistics import differences, paired_test
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output, PairResult, Scores
from evaluation_server.domain.task import Signature, Spec, Status, Task, now
from evaluation_server.tasks.view import describe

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


def verdict_rates(trials, chinese_loss=0.0, size=240):
    """With two lead metrics and six slices: the share of alarms, and of losses found in Chinese."""
    rng, names = np.random.default_rng(0), ("ndcg10", "correctness")
    questions = [
        Question(str(at), "哪里？" if at % 4 == 0 else "Where?", tags={"topic": str(at // 4 % 4)})
        for at in range(size)
    ]
    task = Task(
        "ev", "", Spec("score", Signature(names), 1), now(), "", "", total=size, status=Status.SUCCEEDED
    )

    def table(ease):
        pairs = [
            PairResult(at, question, Output(str(right)), Scores({names[0]: ranked}, {names[1]: right}))
            for at, (question, ranked, right) in enumerate(
                zip(questions, SHAPES["ndcg"](rng, ease), SHAPES["0 or 1"](rng, ease), strict=True)
            )
        ]
        scores = ScoreTable(describe(task, False, ""), names, languages=True)
        scores.add(pairs)
        return scores

    outcomes = []
    for _ in range(trials):
        ease = 0.4 + 0.6 * rng.random(size)
        [found] = conclude(
            [measure_candidate(table(ease), table(ease - chinese_loss * (np.arange(size) % 4 == 0)))]
        )
        assert (len(found.slices), found.lead_metrics) == (6, names)
        [chinese] = (one for one in found.slices if one.name == "language=zh")
        lost = any(one.verdict == "worse" for one in chinese.metrics.values())
        outcomes.append((found.verdict in ("better", "worse", "mixed"), lost))
    return dict(zip(("alarms", "found"), np.mean(outcomes, axis=0), strict=True))


def conversation_rates(conversations, repeats, trials, clustered=True):
    """Equal systems that each suit some conversations: the share of alarms, and of means in an interval."""
    rng, names = np.random.default_rng(0), ("correctness",)
    task = Task("ev", "", Spec("score", Signature(names), 1), now(), "", "", status=Status.SUCCEEDED)
    outcomes = []
    for _ in range(trials):
        owners = np.repeat(np.arange(conversations), rng.integers(2, 11, conversations))
        ease = rng.normal(size=conversations)[owners] + rng.normal(size=len(owners))
        asked = [Question(str(at), conversation=str(one) * clustered) for at, one in enumerate(owners)]
        tables = [ScoreTable(describe(task, False, ""), names, languages=False) for _ in range(2)]
        for table in tables:
            skill = ease + rng.normal(size=conversations)[owners] + rng.normal(size=len(owners)) / 2
            right = 1.0 * (np.repeat(skill, repeats) > rng.logistic(size=len(owners) * repeats))
            table.add(
                [
                    PairResult(at, asked[at // repeats], Output(str(one)), Scores({}, {names[0]: one}))
                    for at, one in enumerate(right)
                ]
            )
        [found] = conclude([measure_candidate(*tables)])
        ids = list(table.places)
        mean = of_clusters(table.side(table.places_of(ids)).metrics[names[0]].scores, table.clusters(ids))
        outcomes.append((found.verdict in ("better", "worse", "mixed"), mean.low <= 0.5 <= mean.high))
    return dict(zip(("alarms", "covered"), np.mean(outcomes, axis=0), strict=True))
