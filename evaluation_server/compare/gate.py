"""Passes or fails a task against thresholds, and says so when it cannot tell."""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from evaluation_server.compare.comparability import scoring_difference
from evaluation_server.compare.wording import counted, signed
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.task import Signature, Status

# 0.8 - 0.78 is a little over 0.02 in floating point.
_NOISE = 1e-9


class Result(StrEnum):
    PASSED = auto()
    FAILED = auto()
    UNDECIDED = auto()


class Check(Struct, frozen=True, omit_defaults=True):
    rule: str
    metric: str
    limit: float
    result: Result
    message: str
    value: float | None = None
    baseline: float | None = None


class ScoredTask(NamedTuple):
    """A task's scores by question id, from a store or from an export."""

    label: str
    status: Status
    total: int
    signature: Signature
    scores: dict[str, dict[str, float]]


def overall(checks: Iterable[Check]) -> Result:
    results = {check.result for check in checks}
    return next(one for one in (Result.UNDECIDED, Result.FAILED, Result.PASSED) if one in results)


def check_minimum(evaluation: Evaluation, metric: str, limit: float) -> Check:
    task, means = evaluation.task, dict(evaluation.metric.items())
    if task.status is not Status.SUCCEEDED:
        return Check("min", metric, limit, Result.UNDECIDED, _incomplete(f"Task {task.id}", task.status))
    if metric not in means:
        return Check("min", metric, limit, Result.UNDECIDED, _lacks(f"Task {task.id}", metric, means))
    passed = means[metric] >= limit - _NOISE
    value = _apart_from(means[metric], limit, passed)
    message = f"{metric} is {value}, {'not ' * passed}below the minimum of {limit:g}."
    return Check("min", metric, limit, Result.PASSED if passed else Result.FAILED, message, means[metric])


def check_drop(baseline: ScoredTask, candidate: ScoredTask, metric: str, limit: float) -> Check:
    if obstacle := next(_obstacles(baseline, candidate, metric), ""):
        return Check("max-drop", metric, limit, Result.UNDECIDED, obstacle)
    ids = [question_id for question_id, scores in baseline.scores.items() if metric in scores]
    before, after = (fmean(task.scores[one][metric] for one in ids) for task in (baseline, candidate))
    passed = before - after <= limit + _NOISE
    change = signed(after - before) if passed else f"-{_apart_from(before - after, limit, passed)}"
    message = (
        f"{metric} went from {before:.4f} to {after:.4f} ({change}), "
        f"{'within' if passed else 'beyond'} the allowed drop of {limit:g}."
    )
    return Check(
        "max-drop", metric, limit, Result.PASSED if passed else Result.FAILED, message, after, before
    )


def _obstacles(baseline: ScoredTask, candidate: ScoredTask, metric: str) -> Iterator[str]:
    for task in (candidate, baseline):
        if task.status is not Status.SUCCEEDED:
            yield _incomplete(task.label, task.status)
        if len(task.scores) != task.total:
            yield f"{task.label} has {len(task.scores):,} of its {task.total:,} rows. Export it again."
        if metric not in (names := {name for scores in task.scores.values() for name in scores}):
            yield _lacks(task.label, metric, names)
    if baseline.signature.dataset != candidate.signature.dataset:
        yield "The task and the baseline are of different datasets. Make a new baseline on this one."
    if baseline.scores.keys() != candidate.scores.keys():
        yield f"The task has {candidate.total:,} questions, the baseline {baseline.total:,}. Use one --limit."
    if problem := scoring_difference(baseline.signature, candidate.signature, [metric]):
        yield f"The task and the baseline cannot be compared: {problem}"
    if lost := sum(
        metric in scores and metric not in candidate.scores[one] for one, scores in baseline.scores.items()
    ):
        yield f"{candidate.label} has no {metric} for {counted(lost, 'question')} with one in the baseline."


def _incomplete(label: str, status: Status) -> str:
    return f"{label} is {status.word}, so its scores are incomplete. Let it finish, or resume it."


def _lacks(label: str, metric: str, names: Iterable[str]) -> str:
    present = ", ".join(sorted(names)) or "none"
    return f"{label} has no {metric}. Its metrics are: {present}. `ragmeter rescore` computes others."


def _apart_from(value: float, limit: float, passed: bool) -> str:
    """With enough digits that a miss does not read as the limit itself."""
    return f"{value:.4f}" if passed or abs(value - limit) >= 1e-4 else f"{value:.10f}"
