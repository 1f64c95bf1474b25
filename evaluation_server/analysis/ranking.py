"""Ranks the tasks of a sweep."""

from collections.abc import Sequence
from statistics import fmean

from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.sweep import SweepEntry


def rank(
    settings: Sequence[dict[str, str]], evaluations: Sequence[Evaluation], by: tuple[str, ...]
) -> tuple[tuple[str, ...], list[SweepEntry]]:
    """The metrics whose mean decides, which are the lead metrics unless `by` names any, and the ranking."""
    fullest = max(evaluations, key=lambda one: len(one.scored) - len(one.metric.search_metrics))
    by = by or fullest.summary.lead_metrics
    entries = [
        SweepEntry(one.task.id, setting, fmean(_mean_of_all(one, name) for name in by) if by else 0.0, one)
        for setting, one in zip(settings, evaluations, strict=True)
    ]
    return by, sorted(entries, key=lambda entry: -entry.score)


def _mean_of_all(evaluation: Evaluation, name: str) -> float:
    """A pair that failed or was never asked counts as 0, so that no setting wins by failing on hard ones."""
    task, count = evaluation.task, evaluation.scored.get(name, 0)
    if not count:
        return 0.0
    lost = min(task.failed + task.total - task.finished, task.total - count)
    return evaluation.metric.by_name()[name] * count / (count + lost)
