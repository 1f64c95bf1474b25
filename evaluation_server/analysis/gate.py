"""Passes or fails a task against thresholds, and says so when it cannot tell."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from evaluation_server.analysis.comparability import scoring_difference
from evaluation_server.analysis.slices import is_in_slice
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.gate import Check, Limit, Result
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.task import Status, nearest_rank
from evaluation_server.metrics.registry import canonical
from evaluation_server.support.wording import counted, signed

# 0.8 - 0.78 is a little over 0.02 in floating point.
_NOISE = 1e-9
_PERCENTILES = {"latency_p50_ms": 50, "latency_p95_ms": 95, "latency_p99_ms": 99}
_EXPENSES = (*_PERCENTILES, "cost", "cost_per_question")
_SLICED = re.compile(r"(?P<name>[^[]*?(?:\(.*?\))?) *\[(?P<slice>.*)\] *", re.DOTALL)


class Rule(NamedTuple):
    """A limit on one figure, of all questions or of a slice."""

    name: str
    slice: str
    limit: float

    @property
    def label(self) -> str:
        return f"{self.name}[{self.slice}]" if self.slice else self.name


def score_rules(limits: Sequence[Limit], known: Sequence[str]) -> list[Rule]:
    """A rule for each metric that the limits name, alone or in a set."""
    rules = list(map(_parsed, limits))
    for rule in rules:
        if rule.name in _EXPENSES:
            raise InvalidInput(f"{rule.name} is no score. Give it a maximum.")
        if not 0 <= rule.limit <= 1:
            raise InvalidInput(f"The limit for {rule.label} is {rule.limit}. Give a number from 0 to 1.")
    return [rule._replace(name=name) for rule in rules for name in canonical(rule.name, known)]


def expense_rules(limits: Sequence[Limit]) -> list[Rule]:
    rules = list(map(_parsed, limits))
    for rule in rules:
        if rule.name not in _EXPENSES:
            raise InvalidInput(f"There is no maximum for {rule.name!r}. Choose from: {', '.join(_EXPENSES)}.")
        if not 0 <= rule.limit < math.inf:
            raise InvalidInput(f"The limit for {rule.label} is {rule.limit}. Give a number from 0 up.")
    return rules


def _parsed(limit: Limit) -> Rule:
    if not (sliced := _SLICED.fullmatch(limit.metric)):
        return Rule(limit.metric.strip(), "", limit.value)
    if "=" not in sliced["slice"]:
        raise InvalidInput(f"In {limit.metric!r}, write the slice as NAME=VALUE, such as [language=zh].")
    return Rule(sliced["name"].strip(), sliced["slice"].strip(), limit.value)


class Figures:
    """Takes a task's pairs as they are read, and keeps what some rules are about."""

    def __init__(self, evaluation: Evaluation, rules: Sequence[Rule]) -> None:
        self.evaluation = evaluation
        # The questions of each slice. The slice "" has them all.
        self.members = {name: set[str]() for name in ("", *(rule.slice for rule in rules))}
        self._values = {rule.name: defaultdict[str, list[float]](list) for rule in rules}

    def add(self, pairs: Sequence[PairResult]) -> None:
        for name, members in self.members.items():
            members.update(pair.question.id for pair in pairs if not name or is_in_slice(pair.question, name))
        for pair in pairs:
            figures = pair.metric.by_name()
            for name, values in self._values.items():
                if (value := _expense(pair, name) if name in _EXPENSES else figures.get(name)) is not None:
                    values[pair.question.id].append(value)

    def of(self, rule: Rule) -> dict[str, list[float]]:
        """For each question of the rule's slice that has its figure, the values of all repeats."""
        members = self.members[rule.slice]
        return {one: values for one, values in self._values[rule.name].items() if one in members}

    def has(self, name: str) -> bool:
        return bool(self._values.get(name)) or (name not in _EXPENSES and name in self.evaluation.scored)


def _expense(pair: PairResult, name: str) -> float | None:
    if pair.output is None:
        return None
    if name in _PERCENTILES:
        return pair.output.latency_ms
    # A reply without any usage called no model, as after an empty search.
    return pair.output.usage.cost if pair.output.usage else 0.0


def check_minimum(task: Figures, rule: Rule) -> Check:
    check = partial(Check, rule="min", metric=rule.label, limit=rule.limit)
    if obstacle := next(_flaws(task, rule), ""):
        return check(result=Result.UNDECIDED, message=obstacle)
    means = task.evaluation.metric.by_name()
    mean = fmean(map(fmean, task.of(rule).values())) if rule.slice else means[rule.name]
    passed = mean >= rule.limit - _NOISE
    value = _apart_from(mean, rule.limit, passed)
    message = f"{rule.label} is {value}, {'not ' * passed}below the minimum of {rule.limit:g}."
    return check(result=_result(passed), message=message, value=mean)


def check_maximum(task: Figures, rule: Rule) -> Check:
    check = partial(Check, rule="max", metric=rule.label, limit=rule.limit)
    if obstacle := next(_unknown_expenses(task, rule), ""):
        return check(result=Result.UNDECIDED, message=obstacle)
    questions = task.of(rule).values()
    values = sorted(value for repeats in questions for value in repeats)
    if percent := _PERCENTILES.get(rule.name):
        value = values[nearest_rank(percent, len(values)) - 1]
    else:
        value = math.fsum(values) if rule.name == "cost" else fmean(map(fmean, questions))
    passed = value <= rule.limit * (1 + _NOISE)
    message = f"{rule.label} is {value:.7g}, {'not ' * passed}above the maximum of {rule.limit:g}."
    return check(result=_result(passed), message=message, value=value)


def check_drop(baseline: Figures, candidate: Figures, rule: Rule, remarks: Sequence[str]) -> Check:
    """On the baseline's questions. `remarks` end the message."""
    check, limit = partial(Check, rule="max-drop", metric=rule.label, limit=rule.limit), rule.limit
    if obstacle := next(_obstacles(baseline, candidate, rule), ""):
        return check(result=Result.UNDECIDED, message=obstacle)
    sides = baseline.of(rule), candidate.of(rule)
    before, after = (fmean(fmean(side[one]) for one in sides[0]) for side in sides)
    passed = before - after <= limit + _NOISE
    change = signed(after - before) if passed else f"-{_apart_from(before - after, limit, passed)}"
    message = (
        f"{rule.label} went from {before:.4f} to {after:.4f} ({change}), "
        f"{'within' if passed else 'beyond'} the allowed drop of {limit:g}."
    )
    return check(result=_result(passed), message=" ".join([message, *remarks]), value=after, baseline=before)


def _obstacles(baseline: Figures, candidate: Figures, rule: Rule) -> Iterator[str]:
    before, after = baseline.evaluation, candidate.evaluation
    for task in (candidate, baseline):
        yield from _unfinished(task.evaluation)
    if lacking := sorted(baseline.members[""] - candidate.members[""]):
        yield (
            f"{_label(after)} lacks {len(lacking):,} of the baseline's "
            f"{counted(len(baseline.members['']), 'question')}, such as {lacking[0]!r}. They were removed, "
            "reworded or cut off by a limit. Ask them too, or make a new baseline."
        )
    for task in (candidate, baseline):
        yield from _flaws(task, rule)
    if problem := scoring_difference(before.signature, after.signature, [rule.name]):
        yield f"The task and the baseline cannot be compared: {problem}"
    if lost := len(baseline.of(rule).keys() - candidate.of(rule)):
        yield f"{_label(after)} has no {rule.name} for {counted(lost, 'question')} with one in the baseline."


def _unknown_expenses(task: Figures, rule: Rule) -> Iterator[str]:
    evaluation, members = task.evaluation, task.members[rule.slice]
    yield from _unfinished(evaluation)
    yield from _empty_slice(task, rule)
    what = "latency" if rule.name in _PERCENTILES else "cost"
    usage = evaluation.summary.usage
    known = len(task.of(rule)) if what == "latency" or (usage and usage.cost is not None) else 0
    if known < len(members):
        yield (
            f"{_label(evaluation)} has no {what} for {len(members) - known:,} of "
            f"{counted(len(members), 'question')}."
            + " The system must report it, or its models must have prices."
            * (what == "cost")
        )


def _flaws(task: Figures, rule: Rule) -> Iterator[str]:
    label = _label(task.evaluation)
    yield from _unfinished(task.evaluation)
    if not task.has(rule.name):
        present = ", ".join(sorted(task.evaluation.scored)) or "none"
        yield f"{label} has no {rule.name}. Its metrics are: {present}. A rescore computes others."
    yield from _empty_slice(task, rule)
    if task.members[""] and not task.of(rule):
        yield f"{label} has no {rule.label} that can be used."


def _empty_slice(task: Figures, rule: Rule) -> Iterator[str]:
    if rule.slice and not task.members[rule.slice]:
        yield (
            f"{_label(task.evaluation)} has no question with {rule.slice}. "
            "A slice is a language, a tag, turn=first or turn=later."
        )


def _unfinished(evaluation: Evaluation) -> Iterator[str]:
    if (status := evaluation.task.status) is not Status.SUCCEEDED:
        remedy = "Let it finish, or resume it."
        yield f"{_label(evaluation)} is {status.word}, so its scores are incomplete. {remedy}"


def _result(passed: bool) -> Result:
    return Result.PASSED if passed else Result.FAILED


def _label(evaluation: Evaluation) -> str:
    task = evaluation.task
    return f"The export {task.name}" if task.kind == "import" else f"Task {task.id}"


def _apart_from(value: float, limit: float, passed: bool) -> str:
    """With enough digits that a miss does not read as the limit itself."""
    return f"{value:.4f}" if passed or abs(value - limit) >= 1e-4 else f"{value:.10f}"
