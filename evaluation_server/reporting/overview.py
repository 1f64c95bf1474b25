"""Gathers the figures that a page shows above its questions."""

from collections.abc import Sequence

from evaluation_server.analysis.alignment import newest_first
from evaluation_server.analysis.comparison import settings_of
from evaluation_server.analysis.leads import lead_metrics
from evaluation_server.analysis.question_index import QuestionIndex, QuestionList, TaskColumns
from evaluation_server.domain.comparison import Comparison
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.review import Overview, SettingRow, SliceMetric, TaskOverview
from evaluation_server.metrics.registry import canonical
from evaluation_server.reporting import figures


def metrics_to_show(
    first: Evaluation, comparisons: Sequence[Comparison], picked: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The metrics, and the leads among them."""
    if comparisons:
        leads = list(dict.fromkeys(name for one in comparisons for name in one.lead_metrics))
        return figures.in_order((name for one in comparisons for name in one.metrics), leads), leads
    names = [name for one in picked for name in canonical(one, first.scored)] or list(first.scored)
    if lacking := [name for name in names if name not in first.scored]:
        raise InvalidInput(f"Task {first.task.id} has no {', '.join(lacking)}. A rescore adds metrics.")
    leads = list(lead_metrics(names) if picked else first.summary.lead_metrics)
    return figures.in_order(names, leads), leads


def overview_of(
    evaluations: Sequence[Evaluation],
    comparisons: Sequence[Comparison],
    metrics: Sequence[str],
    index: QuestionIndex,
    lists: Sequence[QuestionList],
) -> Overview:
    """`lists` has one for a task on its own, or one for each candidate."""
    tasks = [_task(*one) for one in zip(evaluations, index.tasks, strict=True)]
    for task, listed in zip(tasks[-len(lists) :], lists, strict=True):
        task.slices.extend(listed.slices)
        task.slice_means.extend(() if comparisons else listed.slice_means())
    for task, found in zip(tasks[1:], comparisons, strict=True):
        task.slice_changes.extend(SliceMetric(row.slice.name, row.name) for row in figures.slice_rows(found))
        task.hidden_losses.extend(
            SliceMetric(row.slice.name, row.name) for row in figures.hidden_losses(found)
        )
        task.minor_metrics.extend(sorted(figures.minor_metrics(found)))
    return Overview(
        tasks=tasks,
        comparisons=list(comparisons),
        metrics=list(metrics),
        lead_metrics=list(index.leads),
        setup=[SettingRow(name, tuple(values)) for name, *values in _setup(evaluations, comparisons)],
        labelled_task_id=newest_first(evaluations)[0].task.id,
    )


def _task(evaluation: Evaluation, columns: TaskColumns) -> TaskOverview:
    return TaskOverview(evaluation, columns.stages, columns.histograms(), int(columns.unstable.sum()))


def _setup(evaluations: Sequence[Evaluation], comparisons: Sequence[Comparison]) -> list[tuple[str, ...]]:
    changed = {change.name for one in comparisons for change in one.changes}
    settings = list(map(settings_of, evaluations))
    known = dict.fromkeys(name for one in settings for name in one)
    names = [name for name in known if (name in changed if comparisons else settings[0].get(name))]
    return [
        *((name, *(one.get(name, "") for one in settings)) for name in names),
        *figures.cost_rows([one.summary for one in evaluations]),
    ]
