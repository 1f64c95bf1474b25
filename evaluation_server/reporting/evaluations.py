"""One task's results and its diagnosis, laid out as blocks."""

from collections.abc import Iterator

from evaluation_server.domain.comparison import Case, Diagnosis
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.reporting.blocks import Block, Grid, Line
from evaluation_server.reporting.figures import state_of
from evaluation_server.support.text import excerpt
from evaluation_server.support.wording import STAGE_WORDS, counted, outcomes, spending

_UNSTABLE_ROWS = 20


def summary_blocks(evaluation: Evaluation) -> Iterator[Block]:
    task = evaluation.task
    failed = f", {task.failed:,} failed" if task.failed else ""
    yield Line(
        f"Task {task.id} {state_of(task)}: {task.finished:,} of {task.total:,} pairs{failed}",
        task.status.word,
    )
    yield Line(", ".join(_setting(evaluation)))
    if rows := list(_metric_rows(evaluation)):
        yield Grid(("Stage", "Metric", "Mean", "95% interval", "Pairs", ""), rows, right=("Mean", "Pairs"))
    yield from map(Line, _costs(evaluation))
    yield from _unstable(evaluation)
    for problem in filter(None, (*evaluation.summary.warnings, task.error, task.cleanup_error)):
        yield Line(problem, "failed")


def diagnosis_blocks(diagnosis: Diagnosis) -> Iterator[Block]:
    total = sum(diagnosis.stages.values())
    rows = [
        (STAGE_WORDS[stage], f"{count:,}", f"{count / total:.0%}")
        for stage, count in diagnosis.stages.items()
        if count
    ]
    if rows:
        yield Grid(("First stage to fail", "Questions", "Share"), rows, ("Questions", "Share"))
    if worst := [_worst_row(case) for case in diagnosis.worst]:
        yield Grid(("Worst", "Stage", "Question", "Answer", "Reference"), worst)


def _unstable(evaluation: Evaluation) -> Iterator[Block]:
    summary = evaluation.summary
    if evaluation.task.repeats > 1 and evaluation.task.finished_at:
        yield Line(f"The outcome changes between repeats on {counted(summary.unstable_count, 'question')}.")
    if rows := [(one.id, excerpt(one.question, 60), outcomes(one.stages)) for one in summary.unstable]:
        yield Grid(("Unstable", "Question", "Outcomes"), rows[:_UNSTABLE_ROWS])
    if (rest := summary.unstable_count - _UNSTABLE_ROWS) > 0:
        yield Line(f"And {rest:,} more. The diagnosis in JSON lists them all.")


def _worst_row(case: Case) -> tuple[str, ...]:
    rank = f" ({case.rank})" if case.stage == "ranked_low" else ""
    texts = (case.question, case.error or case.answer or "", case.reference)
    return case.id, STAGE_WORDS[case.stage] + rank, *(excerpt(text, 45) for text in texts)


def _setting(evaluation: Evaluation) -> Iterator[str]:
    task = evaluation.task
    labelled = {
        "name": task.name,
        "dataset": task.dataset_name or task.dataset_id,
        "outputs of": task.source_task_id,
        "backend": task.backend,
        "knowledge base": task.knowledge_base_id,
        "embedding": task.embedding_model_id,
        "reranker": task.rerank_model_id,
        "chat": task.chat_model_id,
        "repeats": task.repeats if task.repeats > 1 else "",
        "commit": task.commit[:10] + "-dirty" * task.commit.endswith("-dirty"),
        "tags": " ".join(task.tags),
    }
    return (f"{label} {value}" for label, value in labelled.items() if value)


def _metric_rows(evaluation: Evaluation) -> Iterator[tuple[str, ...]]:
    means, summary = evaluation.metric, evaluation.summary
    failures = {name: f"failed on {count:,}" for name, count in summary.metric_failures.items()}
    for stage, prefix, group in (
        ("search", "search.", means.search_metrics),
        ("retrieval", "", means.retrieval_metrics),
        ("answer", "", means.generation_metrics),
    ):
        for row, name in enumerate(name for name in evaluation.signature.metrics if name in group):
            interval, count = summary.intervals[prefix + name], evaluation.scored[prefix + name]
            figures = (f"{group[name]:.4f}", f"{interval.low:.3f} to {interval.high:.3f}", f"{count:,}")
            yield "" if row else stage, name, *figures, failures.get(name, "")
    for name in failures.keys() - evaluation.scored.keys():
        yield "", name, "", "", "0", failures[name]


def _costs(evaluation: Evaluation) -> Iterator[str]:
    summary = evaluation.summary
    if latency := summary.latency:
        yield f"Latency (ms): p50 {latency.p50_ms:,.1f}, p95 {latency.p95_ms:,.1f}, p99 {latency.p99_ms:,.1f}"
    if stages := summary.stage_latency_ms:
        yield "Mean by stage: " + ", ".join(f"{stage} {mean:,.1f} ms" for stage, mean in stages.items())
    spenders = {"Ingestion": summary.ingestion_usage, "System": summary.usage, "Judge": summary.judge_usage}
    for spender, usage in spenders.items():
        if usage:
            yield f"{spender} tokens: {spending(usage)}"
    if (chunks := summary.chunks).unmatched or chunks.ambiguous:
        yield f"Of {chunks.total:,} chunks: {chunks.unmatched:,} unmatched, {chunks.ambiguous:,} ambiguous"
