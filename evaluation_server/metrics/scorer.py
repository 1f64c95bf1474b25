"""Computes the chosen metrics for one question."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import LimitExceeded
from evaluation_server.domain.pair import Output, Scores
from evaluation_server.metrics import catalog
from evaluation_server.metrics.dictionary import UserDictionary
from evaluation_server.metrics.overlap import Comparison
from evaluation_server.metrics.retrieval import Ranking
from evaluation_server.metrics.tokens import Text, Tokenizer, without_reasoning


class _Step(NamedTuple):
    """`view` names the form of the input that the metric reads; metrics with the same view share it."""

    name: str
    view: Any
    compute: Callable[[Any], float]


class Scorer:
    """Metrics that the catalog lists as computed elsewhere are left out."""

    def __init__(self, metrics: Sequence[str], dictionary: UserDictionary | None = None) -> None:
        self._tokenize = Tokenizer(dictionary)
        self._ranking_steps: list[_Step] = []
        self._answer_steps: list[_Step] = []
        for name in catalog.resolve(metrics):
            self._add(catalog.parse(name))
        self._min_grades = {step.view for step in self._ranking_steps}
        self._answer_views = {step.view for step in self._answer_steps}

    def score(self, question: Question, output: Output, failures: dict[str, str] | None = None) -> Scores:
        """A metric that refuses texts of this size goes into `failures` if that is given, and else raises."""
        return Scores(
            self._score_ranking(output.retrieved, question.relevant),
            _run(self._answer_steps, self._comparisons(output.answer, question.references), failures),
            self._score_ranking(output.search, question.relevant),
        )

    def _add(self, metric: catalog.Metric) -> None:
        if metric.entry.function is None:
            return
        arguments = dict(metric.arguments)
        if metric.entry.group == "retrieval":
            steps, view = self._ranking_steps, arguments.pop("min_grade", 1)
        else:
            steps, view = self._answer_steps, arguments.pop("punctuation", "drop")
            if arguments.pop("tokenizer", None) == "whitespace":
                view = "whitespace"
        steps.append(_Step(metric.name, view, functools.partial(metric.entry.function, **arguments)))

    def _score_ranking(self, ranked: Sequence[str] | None, grades: Mapping[str, int]) -> dict[str, float]:
        if ranked is None:
            return {}
        rankings = {}
        for min_grade in self._min_grades:
            if relevant := {id_: grade for id_, grade in grades.items() if grade >= min_grade}:
                rankings[min_grade] = Ranking(ranked, relevant)
        return _run(self._ranking_steps, rankings)

    def _comparisons(self, answer: str | None, references: Sequence[str]) -> dict[str, Comparison]:
        if answer is None or not references:
            return {}
        distinct = dict.fromkeys(references)
        comparisons = self._compare(answer, distinct) if self._answer_views - {"whitespace"} else {}
        if "whitespace" in self._answer_views and (split := [Text.split(r) for r in distinct if r.strip()]):
            comparisons["whitespace"] = Comparison(Text.split(answer), split)
        return comparisons

    def _compare(self, answer: str, references: Iterable[str]) -> dict[str, Comparison]:
        whole, words = [], []
        for text in map(self._tokenize, references):
            # No answer could match a reference without a word, so it is no reference.
            if (bare := text.without_punctuation()).tokens:
                whole.append(text)
                words.append(bare)
        comparisons = {}
        if words:
            text = self._tokenize(without_reasoning(answer))
            if "keep" in self._answer_views:
                comparisons["keep"] = Comparison(text, whole)
            if "drop" in self._answer_views:
                comparisons["drop"] = Comparison(text.without_punctuation(), words)
        return comparisons


def _run(
    steps: Sequence[_Step], views: Mapping[Any, object], failures: dict[str, str] | None = None
) -> dict[str, float]:
    values = {}
    for name, view, compute in steps:
        if view in views:
            try:
                values[name] = compute(views[view])
            except LimitExceeded as error:
                if failures is None:
                    raise
                failures[name] = str(error)
    return values
