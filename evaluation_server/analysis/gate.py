"""Passes or fails a task against thresholds, and says so when it cannot tell."""

from collections.abc import Iterable, Iterator
from functools import partial
from statistics import fmean
from typing import NamedTuple

from evaluation_server.analysis.comparability import scoring_difference
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.gate import Check, Result
from evaluation_server.domain.task import Status
from evaluation_server.support.wording import counted, signed

# 0.8 - 0.78 is a little over 0.02 in floating point.
_NOISE = 1e-9


class ScoredTask(NamedTuple):
    """A task with its scores by question id."""

    evaluation: Evaluation
    scores: dict[str, dict[str, float]]


def check_minimum(evaluation: Evaluation, metric: str, limit: float) -> Check:
    check, means = partial(Check, rule="min", metric=metric, limit=limit), dict(evaluation.metric.items())
    if obstacle := next(_flaws(evaluation, metric, means), ""):
        return check(result=Result.UNDECIDED, message=obstacle)
    passed = means[metric] >= limit - _NOISE
    value = _apart_from(means[metric], limit, passed)
    message = f"{metric} is {value}, {'not ' * passed}below the minimum of {limit:g}."
    return check(result=Result.PASSED if passed else Result.FAILED, message=message, value=means[metric])


def check_drop(
    baseline: ScoredTask, candidate: ScoredTask, metric: str, limit: float, rescored: bool
) -> Check:
    check = partial(Check, rule="max-drop", metric=metric, limit=limit)
    if obstacle := next(_obstacles(baseline, candidate, metric), ""):
        return check(result=Result.UNDECIDED, message=obstacle)
    ids = [question_id for question_id, scores in baseline.scores.items() if metric in scores]
    before, after = (fmean(task.scores[one][metric] for one in ids) for task in (baseline, candidate))
    passed = before - after <= limit + _NOISE
    change = signed(after - before) if passed else f"-{_apart_from(before - after, limit, passed)}"
    message = (
        f"{metric} went from {before:.4f} to {after:.4f} ({change}), "
        f"{'within' if passed else 'beyond'} the allowed drop of {limit:g}."
        + " Both were scored again from their stored outputs, under one signature."
        * rescored
    )
    return check(
        result=Result.PASSED if passed else Result.FAILED, message=message, value=after, baseline=before
    )


def _obstacles(baseline: ScoredTask, candidate: ScoredTask, metric: str) -> Iterator[str]:
    for task in (candidate, baseline):
        yield from _flaws(
            task.evaluation, metric, {name for scores in task.scores.values() for name in scores}
        )
    before, after = baseline.evaluation, candidate.evaluation
    if before.signature.dataset != after.signature.dataset:
        yield "The task and the baseline are of different datasets. Make a new baseline on this one."
    if baseline.scores.keys() != candidate.scores.keys():
        sizes = f"{after.task.total:,} questions, the baseline {before.task.total:,}"
        yield f"The task has {sizes}. Use one limit for both."
    if problem := scoring_difference(before.signature, after.signature, [metric]):
        yield f"The task and the baseline cannot be compared: {problem}"
    if lost := sum(
        metric in scores and metric not in candidate.scores[one] for one, scores in baseline.scores.items()
    ):
        yield f"{_label(after)} has no {metric} for {counted(lost, 'question')} with one in the baseline."


def _flaws(evaluation: Evaluation, metric: str, scored: Iterable[str]) -> Iterator[str]:
    label, status = _label(evaluation), evaluation.task.status
    if status is not Status.SUCCEEDED:
        yield f"{label} is {status.word}, so its scores are incomplete. Let it finish, or resume it."
    if metric not in scored:
        present = ", ".join(sorted(scored)) or "none"
        yield f"{label} has no {metric}. Its metrics are: {present}. A rescore computes others."


def _label(evaluation: Evaluation) -> str:
    task = evaluation.task
    return f"The export {task.name}" if task.kind == "import" else f"Task {task.id}"


def _apart_from(value: float, limit: float, passed: bool) -> str:
    """With enough digits that a miss does not read as the limit itself."""
    return f"{value:.4f}" if passed or abs(value - limit) >= 1e-4 else f"{value:.10f}"
