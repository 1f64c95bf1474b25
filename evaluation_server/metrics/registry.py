"""Every metric, and the one spelling of its name."""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.domain.pair import SEARCH_PREFIX
from evaluation_server.metrics import evidence, plugins, ranking
from evaluation_server.metrics.judge import metrics as judged
from evaluation_server.metrics.metric import Metric, Need
from evaluation_server.metrics.text import answer_match, bleu, declining, exact, grounding, rouge
from evaluation_server.support.text import clip

METRICS: tuple[Metric, ...] = (
    *ranking.METRICS,
    *evidence.OF_QUOTES,
    evidence.ANSWER_FOUND,
    answer_match.ANSWER_MATCH,
    bleu.BLEU,
    *rouge.METRICS,
    *exact.METRICS,
    grounding.GROUNDING,
    *declining.METRICS,
    *judged.METRICS,
)

_RANKING_SET = ("precision", "recall", "ndcg3", "ndcg10", "mrr", "map")
SETS = {
    "default": (
        *_RANKING_SET,
        "answer_match",
        "bleu1",
        "bleu2",
        "bleu4",
        "rouge1",
        "rouge2",
        "rougel",
        "exact_match",
        "contains",
    ),
    "weknora": (
        *_RANKING_SET,
        *(f"bleu{order}(smoothing=add_one_all)" for order in (1, 2, 4)),
        *(f"rouge{kind}(exclusive=true,punctuation=keep)" for kind in ("1", "2", "lsum")),
    ),
}

_NAME = re.compile(r"(?P<stem>[a-z][a-z_ @-]*+)(?P<number>[0-9]{1,9})? *(?:\((?P<options>.*)\))?")
_MOST_METRICS = 100
_ADDED_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_SEPARATORS = re.compile(r"[-_ @]")
_LONGEST_NAME = 200


class Registry:
    """The built-in metrics, with the rubrics and the plugins of this process."""

    def __init__(self, rubrics: Iterable[Metric], has_judge: bool = False) -> None:
        self._by_judge = {metric.name: metric for metric in judged.REFUSALS if has_judge}
        self._rubrics = {rubric.name: rubric for rubric in rubrics}
        if taken := [name for name in self._rubrics if not is_free(name)]:
            raise InvalidInput(
                f"Rename the rubric {taken[0]!r} in ragmeter.toml: a name has lower-case letters, digits and "
                "underscores, starts with a letter, and is not that of a built-in metric or set."
            )

    def resolve(self, names: Sequence[str]) -> tuple[str, ...]:
        return resolve(names, lambda: {*self._rubrics, *filter(is_free, plugins.installed())})

    def get(self, name: str) -> Metric:
        """The metric with a name that `resolve` gave."""
        return self._rubrics.get(name) or self._by_judge.get(name) or described(name)


@functools.lru_cache(maxsize=1024)
def described(name: str) -> Metric:
    """The metric behind a stored score. A rubric, which may be gone by now, passes for a plugin."""
    name = name.removeprefix(SEARCH_PREFIX)
    return built_in(name) if _find(name) else plugins.Plugin(name=name)


def with_fitting(
    names: Sequence[str], *, quotes: bool, answers_alone: bool, unanswerable: bool
) -> tuple[str, ...]:
    """Adds to the default set the metrics for questions with quotes, with an answer alone, and with none."""
    if names and "default" not in (name.strip().lower() for name in names):
        return tuple(names)
    fitting = [
        *evidence.OF_QUOTES * quotes,
        *[evidence.ANSWER_FOUND] * answers_alone,
        *declining.METRICS * unanswerable,
    ]
    return (*(names or ["default"]), *(metric.name for metric in fitting))


def as_asked(names: Sequence[str]) -> tuple[str, ...]:
    """A task's metrics, with the default set in place of its members. A stored one may lack its lead."""
    members = SETS["default"]
    if not set(members) - set(names) <= {answer_match.ANSWER_MATCH.name}:
        return tuple(names)
    return "default", *(name for name in names if name not in members)


def needs_judging_again(name: str) -> bool:
    """Whether a corrected reference outdates a score that only a model or a plugin can give."""
    return bool(described(name).waits_for) and "references" in described(name).needs


def need(names: Iterable[str], part: Need) -> bool:
    """Whether any of these metrics reads this part of a pair."""
    return any(part in described(name).needs for name in names)


def canonical(name: str, known: Collection[str]) -> tuple[str, ...]:
    """What a metric or set, in any spelling, is called in Evaluation.scored."""
    if name in known:
        return (name,)
    prefix = SEARCH_PREFIX if name.strip().lower().startswith(SEARCH_PREFIX) else ""
    return tuple(prefix + member for member in resolve([name.strip()[len(prefix) :]], lambda: known))


def resolve(names: Sequence[str], others: Callable[[], Collection[str]] = tuple) -> tuple[str, ...]:
    """Canonical names in the order given, with sets expanded. No names at all means the default set.

    `others` gives the metrics that users have added. It is called only for a name that is not ours.
    """
    if len(names) > _MOST_METRICS:
        raise InvalidInput(f"There are {len(names):,} metrics. Name at most {_MOST_METRICS}.")
    expanded = [member for name in names or ["default"] for member in SETS.get(name.strip().lower(), [name])]
    return tuple(
        dict.fromkeys(built_in(name).name if _find(name) else _other(name, others()) for name in expanded)
    )


def is_free(name: str) -> bool:
    """Whether a rubric or a plugin may have this name."""
    return bool(_ADDED_NAME.fullmatch(name)) and name not in SETS and not _find(name)


def _other(name: str, others: Collection[str]) -> str:
    if (spelled := _SEPARATORS.sub("_", name.strip().lower())) not in others:
        raise _unknown(name, others)
    return spelled


def _find(name: str) -> tuple[Metric, int | None, str] | None:
    """The built-in metric that a name means, with the name's number and options."""
    parts = _NAME.fullmatch(name.strip().lower()) if len(name) <= _LONGEST_NAME else None
    stem = _SEPARATORS.sub("", parts["stem"]) if parts else None
    metric = next((one for one in METRICS if one.name.replace("_", "") == stem), None)
    if parts is None or metric is None:
        return None
    number = int(parts["number"]) if parts["number"] else None
    return (metric, number, parts["options"] or "") if _takes(metric, number) else None


@functools.lru_cache(maxsize=256)
def built_in(name: str) -> Metric:
    """A built-in metric under its canonical name, with the arguments that the name gives it."""
    if not (found := _find(name)):
        raise _unknown(name, ())
    metric, number, options = found
    given = _options(name, metric, options)
    if metric is bleu.BLEU:
        number = _bleu_order(name, number, given)
    shown = ",".join(f"{key}={metric.options[key].show(value)}" for key, value in sorted(given.items()))
    arguments = {key: option.default for key, option in metric.options.items()} | given
    if metric.number:
        arguments[metric.number.argument] = number
    spelled = f"{metric.name}{number or ''}" + (f"({shown})" if shown else "")
    return replace(metric, name=spelled, usual=metric.usual or metric.name, arguments=arguments)


def _takes(metric: Metric, number: int | None) -> bool:
    if number is None:
        return not (metric.number and metric.number.required)
    return metric.number is not None and 1 <= number <= metric.number.highest


def _options(name: str, metric: Metric, text: str) -> dict[str, Any]:
    """The options that differ from their defaults."""
    values: dict[str, Any] = {}
    # A comma before a digit is inside a list of weights.
    for item in filter(str.strip, re.split(r",(?!\s*[\d.])", text)):
        key, _, value = (part.strip(" '\"") for part in item.partition("="))
        if key not in metric.options:
            known = ", ".join(sorted(metric.options)) or "none"
            raise _invalid(name, f"there is no option {key!r}. Known options: {known}")
        if key in values:
            raise _invalid(name, f"{key} is given twice. Give it once")
        try:
            values[key] = metric.options[key].parse(value)
        except ValueError:
            raise _invalid(name, f"{key} must be {metric.options[key].expected}") from None
    given = {key: value for key, value in values.items() if value != metric.options[key].default}
    if given.get("tokenizer") == "whitespace" and "punctuation" in given:
        raise _invalid(name, "tokenizer=whitespace takes every token as it is. Leave out punctuation")
    return given


def _bleu_order(name: str, order: int | None, given: dict[str, Any]) -> int:
    weights = given.get("weights")
    if not weights:
        return order or 4
    if order is not None and order < len(weights):
        raise _invalid(name, f"{len(weights)} weights are too many. Use bleu{len(weights)}")
    if len(set(weights)) == 1:
        del given["weights"]
    return len(weights)


def _invalid(name: str, problem: str) -> InvalidInput:
    return InvalidInput(f"In the metric {name!r}, {problem}.", Reason.UNKNOWN_METRIC)


def _unknown(name: str, others: Collection[str]) -> InvalidInput:
    known = ", ".join([*map(_describe, METRICS), *sorted(others)])
    return InvalidInput(
        f"Unknown metric {clip(name, _LONGEST_NAME)!r}. Known metrics: {known}. K is a depth, as in ndcg10. "
        f"Sets: {', '.join(SETS)}.",
        Reason.UNKNOWN_METRIC,
    )


def _describe(metric: Metric) -> str:
    stem, number = metric.name, metric.number
    if number is None:
        return stem
    return f"{stem}, {stem}K" if number is ranking.DEPTH else f"{stem}1 to {stem}{number.highest}"
