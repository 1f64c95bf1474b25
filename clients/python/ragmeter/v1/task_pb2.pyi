from google.protobuf import timestamp_pb2 as _timestamp_pb2
from ragmeter.v1 import pair_pb2 as _pair_pb2
from ragmeter.v1 import params_pb2 as _params_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Status(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATUS_UNSPECIFIED: _ClassVar[Status]
    STATUS_PENDING: _ClassVar[Status]
    STATUS_RUNNING: _ClassVar[Status]
    STATUS_SUCCEEDED: _ClassVar[Status]
    STATUS_PARTIAL: _ClassVar[Status]
    STATUS_FAILED: _ClassVar[Status]
    STATUS_CANCELLED: _ClassVar[Status]
STATUS_UNSPECIFIED: Status
STATUS_PENDING: Status
STATUS_RUNNING: Status
STATUS_SUCCEEDED: Status
STATUS_PARTIAL: Status
STATUS_FAILED: Status
STATUS_CANCELLED: Status

class Task(_message.Message):
    __slots__ = ("id", "dataset_id", "status", "total", "finished", "failed", "phase", "passages", "ingested", "error", "cleanup_error", "interrupted", "name", "tenant", "kind", "backend", "knowledge_base_id", "in_place", "chat_model_id", "rerank_model_id", "embedding_model_id", "concurrency", "source_task_id", "sequence", "created_at", "started_at", "finished_at", "dataset_name", "sweep_id", "backend_url", "tags", "commit", "repeats", "labelled_at", "slowdown")
    ID_FIELD_NUMBER: _ClassVar[int]
    DATASET_ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    INGESTED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    CLEANUP_ERROR_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TENANT_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    KNOWLEDGE_BASE_ID_FIELD_NUMBER: _ClassVar[int]
    IN_PLACE_FIELD_NUMBER: _ClassVar[int]
    CHAT_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    RERANK_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    CONCURRENCY_FIELD_NUMBER: _ClassVar[int]
    SOURCE_TASK_ID_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    FINISHED_AT_FIELD_NUMBER: _ClassVar[int]
    DATASET_NAME_FIELD_NUMBER: _ClassVar[int]
    SWEEP_ID_FIELD_NUMBER: _ClassVar[int]
    BACKEND_URL_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    LABELLED_AT_FIELD_NUMBER: _ClassVar[int]
    SLOWDOWN_FIELD_NUMBER: _ClassVar[int]
    id: str
    dataset_id: str
    status: Status
    total: int
    finished: int
    failed: int
    phase: str
    passages: int
    ingested: int
    error: str
    cleanup_error: str
    interrupted: bool
    name: str
    tenant: str
    kind: str
    backend: str
    knowledge_base_id: str
    in_place: bool
    chat_model_id: str
    rerank_model_id: str
    embedding_model_id: str
    concurrency: int
    source_task_id: str
    sequence: int
    created_at: _timestamp_pb2.Timestamp
    started_at: _timestamp_pb2.Timestamp
    finished_at: _timestamp_pb2.Timestamp
    dataset_name: str
    sweep_id: str
    backend_url: str
    tags: _containers.RepeatedScalarFieldContainer[str]
    commit: str
    repeats: int
    labelled_at: _timestamp_pb2.Timestamp
    slowdown: str
    def __init__(self, id: _Optional[str] = ..., dataset_id: _Optional[str] = ..., status: _Optional[_Union[Status, str]] = ..., total: _Optional[int] = ..., finished: _Optional[int] = ..., failed: _Optional[int] = ..., phase: _Optional[str] = ..., passages: _Optional[int] = ..., ingested: _Optional[int] = ..., error: _Optional[str] = ..., cleanup_error: _Optional[str] = ..., interrupted: bool = ..., name: _Optional[str] = ..., tenant: _Optional[str] = ..., kind: _Optional[str] = ..., backend: _Optional[str] = ..., knowledge_base_id: _Optional[str] = ..., in_place: bool = ..., chat_model_id: _Optional[str] = ..., rerank_model_id: _Optional[str] = ..., embedding_model_id: _Optional[str] = ..., concurrency: _Optional[int] = ..., source_task_id: _Optional[str] = ..., sequence: _Optional[int] = ..., created_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., started_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., finished_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., dataset_name: _Optional[str] = ..., sweep_id: _Optional[str] = ..., backend_url: _Optional[str] = ..., tags: _Optional[_Iterable[str]] = ..., commit: _Optional[str] = ..., repeats: _Optional[int] = ..., labelled_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., slowdown: _Optional[str] = ...) -> None: ...

class Interval(_message.Message):
    __slots__ = ("low", "high", "standard_error")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    STANDARD_ERROR_FIELD_NUMBER: _ClassVar[int]
    low: float
    high: float
    standard_error: float
    def __init__(self, low: _Optional[float] = ..., high: _Optional[float] = ..., standard_error: _Optional[float] = ...) -> None: ...

class Latency(_message.Message):
    __slots__ = ("p50_ms", "p95_ms", "p99_ms")
    P50_MS_FIELD_NUMBER: _ClassVar[int]
    P95_MS_FIELD_NUMBER: _ClassVar[int]
    P99_MS_FIELD_NUMBER: _ClassVar[int]
    p50_ms: float
    p95_ms: float
    p99_ms: float
    def __init__(self, p50_ms: _Optional[float] = ..., p95_ms: _Optional[float] = ..., p99_ms: _Optional[float] = ...) -> None: ...

class UnstableQuestion(_message.Message):
    __slots__ = ("id", "question", "stages")
    class StagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    id: str
    question: str
    stages: _containers.ScalarMap[str, int]
    def __init__(self, id: _Optional[str] = ..., question: _Optional[str] = ..., stages: _Optional[_Mapping[str, int]] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("intervals", "metric_failures", "latency", "stage_latency_ms", "usage", "judge_usage", "chunks", "warnings", "ingestion_usage", "lead_metrics", "unstable_count", "unstable")
    class IntervalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Interval
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Interval, _Mapping]] = ...) -> None: ...
    class MetricFailuresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class StageLatencyMsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    INTERVALS_FIELD_NUMBER: _ClassVar[int]
    METRIC_FAILURES_FIELD_NUMBER: _ClassVar[int]
    LATENCY_FIELD_NUMBER: _ClassVar[int]
    STAGE_LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    JUDGE_USAGE_FIELD_NUMBER: _ClassVar[int]
    CHUNKS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    INGESTION_USAGE_FIELD_NUMBER: _ClassVar[int]
    LEAD_METRICS_FIELD_NUMBER: _ClassVar[int]
    UNSTABLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNSTABLE_FIELD_NUMBER: _ClassVar[int]
    intervals: _containers.MessageMap[str, Interval]
    metric_failures: _containers.ScalarMap[str, int]
    latency: Latency
    stage_latency_ms: _containers.ScalarMap[str, float]
    usage: _params_pb2.Usage
    judge_usage: _params_pb2.Usage
    chunks: _pair_pb2.ChunkCounts
    warnings: _containers.RepeatedScalarFieldContainer[str]
    ingestion_usage: _params_pb2.Usage
    lead_metrics: _containers.RepeatedScalarFieldContainer[str]
    unstable_count: int
    unstable: _containers.RepeatedCompositeFieldContainer[UnstableQuestion]
    def __init__(self, intervals: _Optional[_Mapping[str, Interval]] = ..., metric_failures: _Optional[_Mapping[str, int]] = ..., latency: _Optional[_Union[Latency, _Mapping]] = ..., stage_latency_ms: _Optional[_Mapping[str, float]] = ..., usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., judge_usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., chunks: _Optional[_Union[_pair_pb2.ChunkCounts, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ..., ingestion_usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., lead_metrics: _Optional[_Iterable[str]] = ..., unstable_count: _Optional[int] = ..., unstable: _Optional[_Iterable[_Union[UnstableQuestion, _Mapping]]] = ...) -> None: ...

class Signature(_message.Message):
    __slots__ = ("metrics", "tokenizer", "dictionary", "dataset", "judges", "matcher", "refusals", "corpus")
    class JudgesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    METRICS_FIELD_NUMBER: _ClassVar[int]
    TOKENIZER_FIELD_NUMBER: _ClassVar[int]
    DICTIONARY_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    JUDGES_FIELD_NUMBER: _ClassVar[int]
    MATCHER_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    CORPUS_FIELD_NUMBER: _ClassVar[int]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    tokenizer: str
    dictionary: str
    dataset: str
    judges: _containers.ScalarMap[str, str]
    matcher: str
    refusals: _containers.RepeatedScalarFieldContainer[str]
    corpus: str
    def __init__(self, metrics: _Optional[_Iterable[str]] = ..., tokenizer: _Optional[str] = ..., dictionary: _Optional[str] = ..., dataset: _Optional[str] = ..., judges: _Optional[_Mapping[str, str]] = ..., matcher: _Optional[str] = ..., refusals: _Optional[_Iterable[str]] = ..., corpus: _Optional[str] = ...) -> None: ...

class Evaluation(_message.Message):
    __slots__ = ("task", "params", "metric", "scored", "summary", "signature")
    class ScoredEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    TASK_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    SCORED_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    task: Task
    params: _params_pb2.Params
    metric: _pair_pb2.Scores
    scored: _containers.ScalarMap[str, int]
    summary: Summary
    signature: Signature
    def __init__(self, task: _Optional[_Union[Task, _Mapping]] = ..., params: _Optional[_Union[_params_pb2.Params, _Mapping]] = ..., metric: _Optional[_Union[_pair_pb2.Scores, _Mapping]] = ..., scored: _Optional[_Mapping[str, int]] = ..., summary: _Optional[_Union[Summary, _Mapping]] = ..., signature: _Optional[_Union[Signature, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("status", "phase", "total", "finished", "failed", "passages", "ingested", "error", "interrupted", "slowdown")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    INGESTED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    SLOWDOWN_FIELD_NUMBER: _ClassVar[int]
    status: Status
    phase: str
    total: int
    finished: int
    failed: int
    passages: int
    ingested: int
    error: str
    interrupted: bool
    slowdown: str
    def __init__(self, status: _Optional[_Union[Status, str]] = ..., phase: _Optional[str] = ..., total: _Optional[int] = ..., finished: _Optional[int] = ..., failed: _Optional[int] = ..., passages: _Optional[int] = ..., ingested: _Optional[int] = ..., error: _Optional[str] = ..., interrupted: bool = ..., slowdown: _Optional[str] = ...) -> None: ...
