"""A task as callers see it. Field names match the API's."""

from datetime import datetime

from msgspec import Struct

from evaluation_server.domain.backend import Params
from evaluation_server.domain.pair import ChunkCounts, Scores, Usage
from evaluation_server.domain.task import Interval, Kind, Latency, Progress, Signature, UnstableQuestion


class TaskView(Progress, frozen=True, kw_only=True):
    id: str
    dataset_id: str
    dataset_name: str
    cleanup_error: str
    name: str
    tenant: str
    kind: Kind
    backend: str
    backend_url: str
    knowledge_base_id: str
    in_place: bool
    chat_model_id: str
    rerank_model_id: str
    embedding_model_id: str
    concurrency: int
    source_task_id: str
    sweep_id: str
    sequence: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    tags: tuple[str, ...] = ()
    commit: str = ""
    repeats: int = 1
    labelled_at: datetime | None = None


class Summary(Struct, frozen=True):
    intervals: dict[str, Interval]
    metric_failures: dict[str, int]
    latency: Latency | None
    stage_latency_ms: dict[str, float]
    usage: Usage | None
    ingestion_usage: Usage | None
    judge_usage: Usage | None
    chunks: ChunkCounts
    warnings: tuple[str, ...]
    lead_metrics: tuple[str, ...]
    unstable_count: int = 0
    unstable: tuple[UnstableQuestion, ...] = ()


class Evaluation(Struct, frozen=True):
    task: TaskView
    params: Params
    metric: Scores
    scored: dict[str, int]
    summary: Summary
    signature: Signature
