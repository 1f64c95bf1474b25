"""Ranks the tasks of a sweep, and compares each with the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from evaluation_server.cli import figures
from evaluation_server.cli.blocks import Block, Grid, Heading, Line
from evaluation_server.cli.findings import verdict_blocks
from evaluation_server.cli.grid import Setting
from evaluation_server.compare.leads import lead_metrics
from evaluation_server.compare.wording import listed, signed
from evaluation_server.domain import evaluation as domain
from evaluation_server.wire.values import from_client
from ragmeter import Client, Comparison, Evaluation
from ragmeter.table import flat_scores

_REGRESSIONS_EACH = 100


@dataclass(frozen=True)
class Entry:
    task_id: str
    setting: Setting
    score: float
    evaluation: Evaluation


class Ranking(NamedTuple):
    ranked_by: Sequence[str]
    ranking: list[Entry]
    comparisons: list[Comparison]


def rank(
    client: Client, grid: Sequence[Setting], evaluations: Sequence[Evaluation], by: Sequence[str]
) -> Ranking:
    scored = [one for one in evaluations if one.scored]
    if scored and not by:
        fullest = max(scored, key=lambda one: len(flat_scores(one.metric)) - len(one.metric.search_metrics))
        by = lead_metrics(from_client(domain.Evaluation, fullest), fullest.scored)
    entries = [
        Entry(one.task.id, setting, fmean(_mean_of_all(one, name) for name in by) if by else 0.0, one)
        for setting, one in zip(grid, evaluations, strict=True)
    ]
    ids = [one.task.id for one in scored]
    comparisons = client.compare(*ids, regression_limit=_REGRESSIONS_EACH) if len(ids) > 1 else []
    return Ranking(by, sorted(entries, key=lambda entry: -entry.score), comparisons)


def _mean_of_all(evaluation: Evaluation, name: str) -> float:
    """A pair that failed or was never asked counts as 0, so that no setting wins by failing on hard ones."""
    task, count = evaluation.task, evaluation.scored.get(name, 0)
    if not count:
        return 0.0
    lost = min(task.failed + task.total - task.finished, task.total - count)
    return flat_scores(evaluation.metric)[name] * count / (count + lost)


def ranking_blocks(found: Ranking) -> Iterator[Block]:
    if not found.ranked_by:
        return
    compared = {one.candidate.task_id: one for one in found.comparisons}
    names = list(found.ranked_by)
    yield Heading(f"Ranked by {'the mean of ' * (len(names) > 1)}{listed(names, 6)}", 1)
    rows = [
        (str(place), *_row(entry, names, compared.get(entry.task_id)))
        for place, entry in enumerate(found.ranking, 1)
    ]
    yield Grid(
        ("", "Setting", "Task", *names, "Failed", "Latency p50", "Against the baseline"),
        rows,
        ("Failed", "Latency p50"),
    )
    if not found.comparisons:
        return
    yield Line("In brackets: the change from the baseline, and its p-value, corrected across the settings.")
    best = next(compared[entry.task_id] for entry in found.ranking if entry.task_id in compared)
    if found.ranking[0].task_id == best.baseline.task_id:
        yield Line("No setting ranks above the baseline. The closest one follows.")
    yield from verdict_blocks(best)
    yield Line(f"For the rest of it: ragmeter compare {best.baseline.task_id} {best.candidate.task_id}")


def _row(entry: Entry, names: Sequence[str], comparison: Comparison | None) -> Iterator[str]:
    task, means, latency = (
        entry.evaluation.task,
        flat_scores(entry.evaluation.metric),
        entry.evaluation.summary.latency,
    )
    yield from (task.name, task.id)
    for name in names:
        one = comparison.metrics.get(name) if comparison else None
        change = f" ({signed(one.delta)}, p {figures.p_value(one.p_value)})" if one else ""
        yield f"{means[name]:.3f}{change}" if name in means else ""
    yield f"{task.failed + task.total - task.finished:,}"
    yield f"{latency.p50_ms:,.1f} ms" if latency else ""
    yield comparison.verdict if comparison else "baseline" if means else "no scores"
