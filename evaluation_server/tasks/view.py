"""A stored task as callers see it."""

from collections.abc import Iterator

from msgspec.structs import asdict

from evaluation_server.analysis import intervals
from evaluation_server.analysis.leads import lead_metrics
from evaluation_server.domain.evaluation import Evaluation, Summary, TaskView
from evaluation_server.domain.pair import Usage
from evaluation_server.domain.task import Status, Task
from evaluation_server.domain.totals import means, spent
from evaluation_server.metrics.registry import described
from evaluation_server.support.urls import is_url


def describe(task: Task, interrupted: bool, cleanup_error: str) -> Evaluation:
    spec, totals = task.spec, task.totals
    view = TaskView(
        **asdict(task.progress(interrupted)),
        id=task.id,
        dataset_id=spec.dataset_id,
        dataset_name=spec.dataset_name,
        cleanup_error=cleanup_error,
        name=spec.name,
        tenant=task.tenant,
        kind=spec.kind,
        backend=spec.backend,
        backend_url=spec.backend_location if is_url(spec.backend_location) else "",
        knowledge_base_id=spec.knowledge_base_id,
        in_place=spec.in_place,
        chat_model_id=spec.chat_model_id,
        rerank_model_id=spec.rerank_model_id,
        embedding_model_id=spec.index.embedding_model_id,
        concurrency=spec.concurrency,
        source_task_id=spec.source_task_id,
        sweep_id=spec.sweep.id if spec.sweep else "",
        sequence=task.sequence,
        created_at=task.created_at,
        started_at=task.started_at,
        finished_at=task.finished_at,
        tags=spec.tags,
        commit=spec.commit,
        repeats=spec.repeats,
        labelled_at=task.labelled_at,
    )
    summary = Summary(
        intervals=task.intervals
        or intervals.of_totals(totals, spec.clusters / task.total if spec.clusters else 1.0),
        metric_failures={name: tally.count for name, tally in totals.metric_failures.items()},
        latency=task.latency,
        stage_latency_ms=means(totals.stage_latency),
        usage=spent(totals.usage),
        ingestion_usage=task.ingestion_usage,
        judge_usage=spent(totals.judge_usage),
        chunks=totals.chunks,
        warnings=tuple(_warnings(task)),
        lead_metrics=lead_metrics([name for name in spec.signature.metrics if name in totals.by_name()]),
        unstable_count=task.repeat_summary.unstable_count if task.repeat_summary else 0,
        unstable=task.repeat_summary.unstable if task.repeat_summary else (),
    )
    return Evaluation(
        task=view,
        params=spec.params,
        metric=task.means(),
        scored=totals.scored(),
        summary=summary,
        signature=spec.signature,
    )


def _warnings(task: Task) -> Iterator[str]:
    totals, params = task.totals, task.spec.params
    yield from task.spec.omissions
    yield from task.remarks
    if totals.chunks.total and totals.chunks.unmatched == totals.chunks.total:
        yield (
            f"None of the {totals.chunks.total:,} retrieved chunks matched a passage of the dataset, "
            "so the retrieval scores say nothing about the system. Check that it holds this corpus, and "
            "returns its ids or its text."
        )
    tried = totals.by_name().keys() | totals.metric_failures.keys()
    if totals.with_output and not tried:
        yield (
            "No metric applied to any pair, so this task only collects outputs. Retrieval metrics need "
            "relevant passages and a retrieved list; answer metrics need references and an answer."
        )
    elif task.status is Status.SUCCEEDED and (
        idle := [one for one in task.spec.required if one not in tried]
    ):
        yield f"No pair had what it takes to score {', '.join(idle)}."
    used = sum(filter(None, (spent(totals.usage), spent(totals.judge_usage), task.ingestion_usage)), Usage())
    if used.cut_answers:
        yield f"max_tokens cut {used.cut_answers:,} of the answers short. They are scored as they stand."
    if used.cut_texts:
        yield f"The embedding model read only the start of {used.cut_texts:,} texts. Lower chunk_size."
    length = params.top_k or (None if task.spec.in_place else params.rerank_top_k or params.search_top_k)
    for name in totals.retrieval:
        if length and (depth := described(name).arguments.get("depth") or 0) > max(length, 10):
            yield f"{name} looks deeper than the {length} results asked for. Raise top_k to {depth}."
