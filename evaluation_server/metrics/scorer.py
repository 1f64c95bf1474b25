"""Runs metrics over pairs, and puts their scores on the pairs."""

import functools
from collections.abc import Awaitable, Sequence
from typing import TypeVar, cast

from msgspec.structs import replace

from evaluation_server.domain.pair import Output, PairResult, Scores, Usage
from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.matching.tokens import Tokenizer
from evaluation_server.metrics import registry
from evaluation_server.metrics.metric import Assessment, Batch, Metric, Score
from evaluation_server.metrics.reading import Reading, SearchReading
from evaluation_server.support.sequences import slices

T = TypeVar("T")

# The tokens of this many pairs stay in the processor's cache from one metric to the next.
_PAIRS_AT_ONCE = 64

tokenizer_for = functools.lru_cache(maxsize=4)(Tokenizer)


def compute(
    names: Sequence[str],
    dictionary: UserDictionary | None,
    pairs: Sequence[PairResult],
    refusals: tuple[str, ...] = (),
) -> list[PairResult]:
    """The pairs with these metrics alone, none of which may wait. It needs no event loop.

    Where a pair comes with its evidence or the length of its answer, these are not worked out again.
    """
    metrics, tokenizer = list(map(registry.built_in, names)), tokenizer_for(dictionary)
    groups = slices(pairs, _PAIRS_AT_ONCE)
    return [pair for group in groups for pair in _compute(metrics, tokenizer, group, refusals)]


def _compute(
    metrics: Sequence[Metric], tokenizer: Tokenizer, pairs: Sequence[PairResult], refusals: tuple[str, ...]
) -> list[PairResult]:
    results = [PairResult(pair.position, pair.question, metric=Scores({}, {}, {})) for pair in pairs]
    batch = Batch([_reading(pair, tokenizer, refusals) for pair in pairs])
    for metric in metrics:
        results = with_scores(results, metric, _finish(metric.score(batch)))
    if any(one.output.search is not None for one in batch.pairs):
        searches = Batch([SearchReading(one, tokenizer) for one in batch.pairs])
        for metric in (metric for metric in metrics if metric.group == "retrieval"):
            for result, score in zip(results, _finish(metric.score(searches)), strict=True):
                if isinstance(score, float):
                    result.metric.search_metrics[metric.name] = score
    # They are there if a metric asked for them, and spare a comparison from counting them again.
    return [
        replace(
            result,
            key_words=made.get("key_words"),
            evidence=made.get("evidence"),
            declined=one.declined,
            answer_characters=one.answer_characters,
        )
        for result, one, made in zip(results, batch.pairs, map(vars, batch.pairs), strict=True)
    ]


def _reading(pair: PairResult, tokenizer: Tokenizer, refusals: tuple[str, ...]) -> Reading:
    reading = Reading(pair.question, pair.output or Output(), tokenizer, refusals)
    if pair.evidence:
        reading.evidence = pair.evidence
    if pair.answer_characters is not None:
        reading.answer_characters, reading.declined = pair.answer_characters, pair.declined
    return reading


def _finish(scoring: Awaitable[T]) -> T:
    try:
        next(scoring.__await__())
    except StopIteration as done:
        return cast(T, done.value)
    raise RuntimeError("a metric that waits must say so in waits_for")


def with_scores(pairs: Sequence[PairResult], metric: Metric, scores: Sequence[Score]) -> list[PairResult]:
    """Adds one metric's scores to pairs that `without_scores` has cleared of it. Their dicts are changed."""
    results, name = list(pairs), metric.name
    for at, (pair, score) in enumerate(zip(pairs, scores, strict=True)):
        group = metric.group
        if isinstance(score, Assessment):
            results[at] = replace(
                pair,
                metric_errors=pair.metric_errors | ({name: score.error} if score.error else {}),
                verdicts=pair.verdicts + score.findings,
                judge_usage=(pair.judge_usage or Usage()) + score.usage if score.usage else pair.judge_usage,
            )
            group, score = score.group or group, score.value
        if score is not None:
            values = pair.metric
            (values.retrieval_metrics if group == "retrieval" else values.generation_metrics)[name] = score
    return results


def without_scores(pair: PairResult, names: Sequence[str]) -> PairResult:
    """A copy of the pair that has no score, error or finding of these metrics."""

    def others(values: dict[str, T]) -> dict[str, T]:
        return {name: value for name, value in values.items() if name not in names}

    scores = pair.metric
    return replace(
        pair,
        metric=Scores(
            *map(others, (scores.retrieval_metrics, scores.generation_metrics, scores.search_metrics))
        ),
        metric_errors=others(pair.metric_errors),
        verdicts=tuple(one for one in pair.verdicts if one.metric not in names),
    )
