"""Puts comparisons together: each candidate is measured alone, then all get their verdicts together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from evaluation_server.analysis.diagnosis import LONGEST_TEXT, count_stages
from evaluation_server.analysis.difference import Difference, conclude_family
from evaluation_server.analysis.pairing import Loss, Pairing
from evaluation_server.analysis.score_table import ScoreTable, Side
from evaluation_server.analysis.verdict import with_verdict
from evaluation_server.domain.comparison import (
    Comparison,
    Contender,
    DatasetChange,
    MetricComparison,
    SettingChange,
    Slice,
    Verdict,
)
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import SEARCH_PREFIX
from evaluation_server.support.text import clip
from evaluation_server.support.urls import is_url, url_parts

_TASK_SETTINGS = ("backend", "knowledge_base_id", "embedding_model_id", "rerank_model_id", "chat_model_id")
_SHARED_START = 40


# With slices, the totals get two thirds of the 5%. The slices get as much, but only a loss there is an alarm.
_SHARED_WITH_SLICES = 1.5
_REPLIED = "replied"


class Measured(NamedTuple):
    """What is kept of a candidate once its pairs are let go. `outline` lacks all that needs a verdict."""

    outline: Comparison
    totals: dict[str, Difference]
    reliability: Difference
    slices: list[tuple[str, int, dict[str, Difference]]]
    losses: list[Loss]
    # Metrics that only one of the two tasks has scores of.
    one_sided: list[str]

    @property
    def chances(self) -> float:
        """How many chances of a false alarm its verdict has. A test of equal scores is none."""
        tests = [*(self.totals.get(name) for name in self.outline.lead_metrics), self.reliability]
        changed = sum(bool(one and (one.wins or one.losses)) for one in tests)
        return max(changed, 1) * (_SHARED_WITH_SLICES if self.slices else 1)


def measure_candidate(
    baseline: ScoreTable,
    candidate: ScoreTable,
    rescored: Sequence[str] = (),
    change: DatasetChange | None = None,
) -> Measured:
    pairing = Pairing(baseline, candidate)
    totals, (before, after) = pairing.totals(), pairing.sides
    losses = pairing.losses(totals)
    slipped = count_stages(loss.stage for loss in losses)
    outline = Comparison(
        baseline=_contender(baseline, before),
        candidate=_contender(candidate, after),
        questions=len(pairing.ids),
        left_out=pairing.left_out(),
        lead_metrics=pairing.leads,
        changes=list(_changes(baseline.evaluation, candidate.evaluation)),
        regression_count=len(losses),
        regression_stages={stage: count for stage, count in slipped.items() if stage.is_failure},
        changed_outputs=pairing.changed_outputs(),
        rescored=tuple(rescored),
        dataset_change=change,
        declined=_declined(pairing.declining()),
    )
    slices = [
        (name, len(places), pairing.within(np.array(places), totals))
        for name, places in pairing.slices().items()
    ]
    scored = before.metrics | after.metrics
    one_sided = [name for name in scored if name not in totals and not name.startswith(SEARCH_PREFIX)]
    return Measured(outline, totals, pairing.reliability(), slices, losses, one_sided)


def _declined(measured: Difference | None) -> MetricComparison | None:
    if measured is None:
        return None
    one = conclude_family([{"": measured._replace(harsh_test=measured.test)}])[0][""]
    # Here it is fewer that is better.
    turned = {Verdict.BETTER: Verdict.WORSE, Verdict.WORSE: Verdict.BETTER}.get(one.verdict, one.verdict)
    return replace(one, verdict=turned, wins=one.losses, losses=one.wins)


def conclude(candidates: Sequence[Measured]) -> list[Comparison]:
    """Without the list of regressions, whose length is for the caller to choose."""

    def factor(at: int, name: str) -> float:
        return candidates[at].chances if name in candidates[at].outline.lead_metrics else 1.0

    totals = conclude_family([one.totals for one in candidates], factor)
    replies = conclude_family(
        [{_REPLIED: one.reliability} for one in candidates], lambda at, _: candidates[at].chances
    )
    return [
        with_verdict(_with_slices(one, metrics, len(candidates)), replied[_REPLIED], one.one_sided)
        for one, metrics, replied in zip(candidates, totals, replies, strict=True)
    ]


def _with_slices(one: Measured, totals: dict[str, MetricComparison], candidates: int) -> Comparison:
    concluded = conclude_family(
        [metrics for _, _, metrics in one.slices],
        lambda _, name: one.chances * candidates if name in one.outline.lead_metrics else 1.0,
    )
    slices = [
        Slice(name, size, metrics, _against(metrics, totals))
        for (name, size, _), metrics in zip(one.slices, concluded, strict=True)
    ]
    return replace(one.outline, metrics=totals, slices=slices)


def _against(metrics: dict[str, MetricComparison], totals: dict[str, MetricComparison]) -> tuple[str, ...]:
    return tuple(
        name
        for name, one in metrics.items()
        if one.verdict in (Verdict.BETTER, Verdict.WORSE) and one.verdict is not totals[name].verdict
    )


def _contender(table: ScoreTable, side: Side) -> Contender:
    task, summary = table.evaluation.task, table.evaluation.summary
    lengths = side.answers.characters[~np.isnan(side.answers.characters)]
    return Contender(
        task_id=task.id,
        name=task.name,
        status=task.status,
        latency=summary.latency,
        usage=summary.usage,
        judge_usage=summary.judge_usage,
        stages=count_stages([one.stage for one in table.outcomes]),
        answer_characters=int(np.median(lengths)) if len(lengths) else None,
    )


def settings_of(evaluation: Evaluation) -> dict[str, str]:
    values = {name: getattr(evaluation.task, name) for name in _TASK_SETTINGS} | asdict(evaluation.params)
    # It changes no score, but it does change the latency.
    values["concurrency"] = evaluation.task.concurrency if evaluation.task.backend else None
    values |= url_parts(evaluation.task.backend_url)
    return {name: "" if value is None else str(value) for name, value in values.items()}


def _changes(baseline: Evaluation, candidate: Evaluation) -> Iterator[SettingChange]:
    # An export does not say what its settings were.
    if "import" in (baseline.task.kind, candidate.task.kind):
        return
    before, after = settings_of(baseline), settings_of(candidate)
    # A system that was given by its address has that as its name, and the parts say more.
    are_urls = is_url(baseline.task.backend) and is_url(candidate.task.backend)
    for name in before | after:
        old, new = before.get(name, ""), after.get(name, "")
        if old == new or (name == "backend" and are_urls):
            continue
        # Two long prompts would look alike if both were cut before the place where they part.
        start = next(
            (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
        )
        if start > 4 * _SHARED_START:
            old, new = ("…" + value[start - _SHARED_START :] for value in (old, new))
        yield SettingChange(name, clip(old, LONGEST_TEXT), clip(new, LONGEST_TEXT))
