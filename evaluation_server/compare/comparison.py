"""Puts comparisons together: each candidate is studied alone, then all are judged as a family."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from evaluation_server.compare.diagnosis import count_stages, cut
from evaluation_server.compare.measure import Measure, judge_family
from evaluation_server.compare.pairing import Loss, Pairing
from evaluation_server.compare.sheet import REPLIED, Sheet
from evaluation_server.compare.verdict import Story
from evaluation_server.domain.comparison import (
    Comparison,
    Contender,
    LeftOut,
    MetricComparison,
    Outcome,
    SettingChange,
    Slice,
)
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import SEARCH_PREFIX

_TASK_SETTINGS = ("backend", "knowledge_base_id", "embedding_model_id", "rerank_model_id", "chat_model_id")
_SHARED_START = 40


class Study(NamedTuple):
    """What is kept of a candidate once its pairs are let go."""

    contenders: tuple[Contender, Contender]
    changes: list[SettingChange]
    questions: int
    left_out: LeftOut
    leads: tuple[str, ...]
    measures: dict[str, Measure]
    reliability: Measure
    slices: list[tuple[str, int, dict[str, MetricComparison]]]
    losses: list[Loss]
    one_sided: list[str]


def study(baseline: Sheet, candidate: Sheet, names: Sequence[str]) -> Study:
    pairing = Pairing(baseline, candidate, names)
    groups, measures, reliability = pairing.slices(), pairing.totals(), pairing.reliability()
    assert reliability, "a pairing has at least one shared question"
    judged = judge_family([pairing.within(places, measures) for places in groups.values()])
    scored = baseline.evaluation.scored | candidate.evaluation.scored
    return Study(
        (_contender(baseline), _contender(candidate)),
        list(_changes(baseline.evaluation, candidate.evaluation)),
        len(pairing.ids),
        pairing.left_out(),
        pairing.leads,
        measures,
        reliability,
        [
            (name, len(places), metrics)
            for (name, places), metrics in zip(groups.items(), judged, strict=True)
        ],
        pairing.losses(),
        [
            name
            for name in names
            if name in scored and name not in measures and not name.startswith(SEARCH_PREFIX)
        ],
    )


def conclude(studies: Sequence[Study]) -> list[Comparison]:
    """Without the list of regressions, whose length is for the caller to choose."""
    totals = judge_family([one.measures for one in studies])
    replies = judge_family([{REPLIED: one.reliability} for one in studies])
    return [
        _comparison(one, metrics, replied[REPLIED])
        for one, metrics, replied in zip(studies, totals, replies, strict=True)
    ]


def _comparison(one: Study, totals: dict[str, MetricComparison], reliability: MetricComparison) -> Comparison:
    slices = [Slice(name, size, metrics, _against(metrics, totals)) for name, size, metrics in one.slices]
    stages = count_stages(loss.stage for loss in one.losses)
    stages = {stage: count for stage, count in stages.items() if stage.is_failure}
    story = Story(one.leads, totals, slices, reliability, stages, one.questions, one.left_out, one.one_sided)
    return Comparison(
        story.verdict,
        story.headline,
        *one.contenders,
        one.questions,
        one.left_out,
        one.leads,
        totals,
        slices,
        one.changes,
        len(one.losses),
        stages,
    )


def _against(metrics: dict[str, MetricComparison], totals: dict[str, MetricComparison]) -> tuple[str, ...]:
    return tuple(
        name
        for name, one in metrics.items()
        if one.verdict in (Outcome.BETTER, Outcome.WORSE) and one.verdict is not totals[name].verdict
    )


def _contender(sheet: Sheet) -> Contender:
    task, summary = sheet.evaluation.task, sheet.evaluation.summary
    stages = count_stages(row.stage for row in sheet.rows.values())
    return Contender(
        task.id, task.name, task.status, summary.latency, summary.usage, summary.judge_usage, stages
    )


def settings_of(evaluation: Evaluation) -> dict[str, str]:
    values = {name: getattr(evaluation.task, name) for name in _TASK_SETTINGS} | asdict(evaluation.params)
    # It changes no score, but it does change the latency.
    values["concurrency"] = evaluation.task.concurrency if evaluation.task.backend else None
    return {name: "" if value is None else str(value) for name, value in values.items()}


def _changes(baseline: Evaluation, candidate: Evaluation) -> Iterator[SettingChange]:
    before, after = settings_of(baseline), settings_of(candidate)
    for name, old in before.items():
        if old == (new := after[name]):
            continue
        # Two long prompts would look alike if both were cut before the place where they part.
        start = next(
            (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
        )
        if start > 4 * _SHARED_START:
            old, new = ("…" + value[start - _SHARED_START :] for value in (old, new))
        yield SettingChange(name, cut(old), cut(new))
