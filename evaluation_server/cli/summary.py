"""A task's results, for people."""

from collections.abc import Iterator

from evaluation_server.cli.output import print_json, results, say, table
from ragmeter import Evaluation, Status
from ragmeter.table import flat_scores
from ragmeter.values import Progress, Task, Usage

_STYLES = {Status.SUCCEEDED: "green", Status.PARTIAL: "yellow", Status.FAILED: "red"}
_HEADLINES = ("ndcg10", "recall", "rougel")


def state_of(task: Task | Progress) -> str:
    return "interrupted" if task.interrupted else task.status.name.lower()


def headline(means: dict[str, float]) -> str:
    names = [name for name in _HEADLINES if name in means] or list(means)[:3]
    return "  ".join(f"{name} {means[name]:.3f}" for name in names)


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        print_json(evaluation)
        return
    task = evaluation.task
    failed = f", {task.failed:,} failed" if task.failed else ""
    say(
        f"Task {task.id} {state_of(task)}: {task.finished:,} of {task.total:,} pairs{failed}",
        f"bold {_STYLES.get(task.status, '')}",
    )
    say(", ".join(_setting(evaluation)))
    if rows := list(_metric_rows(evaluation)):
        say("")
        results.print(
            table(("Stage", "Metric", "Mean", "95% interval", "Pairs", ""), rows, right=("Mean", "Pairs"))
        )
    say("")
    for line in _costs(evaluation):
        say(line)
    for problem in (*evaluation.summary.warnings, task.error, task.cleanup_error):
        if problem:
            say(problem, "bold red")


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
    for name in failures.keys() - flat_scores(means):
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
            yield f"{spender} tokens: {_spending(usage)}"
    if (chunks := summary.chunks).unmatched or chunks.ambiguous:
        yield f"Of {chunks.total:,} chunks: {chunks.unmatched:,} unmatched, {chunks.ambiguous:,} ambiguous"


def _spending(usage: Usage) -> str:
    cost = "" if usage.cost is None else f", cost {usage.cost:.4g}"
    return f"{usage.prompt_tokens:,} in, {usage.completion_tokens:,} out{cost}"
