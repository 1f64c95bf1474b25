from ragmeter.v1 import comparison_pb2 as _comparison_pb2
from ragmeter.v1 import dataset_pb2 as _dataset_pb2
from ragmeter.v1 import gate_pb2 as _gate_pb2
from ragmeter.v1 import pair_pb2 as _pair_pb2
from ragmeter.v1 import params_pb2 as _params_pb2
from ragmeter.v1 import sweep_pb2 as _sweep_pb2
from ragmeter.v1 import task_pb2 as _task_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class EventKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EVENT_KIND_UNSPECIFIED: _ClassVar[EventKind]
    EVENT_KIND_PAIR: _ClassVar[EventKind]
    EVENT_KIND_STATE: _ClassVar[EventKind]
    EVENT_KIND_HEARTBEAT: _ClassVar[EventKind]
EVENT_KIND_UNSPECIFIED: EventKind
EVENT_KIND_PAIR: EventKind
EVENT_KIND_STATE: EventKind
EVENT_KIND_HEARTBEAT: EventKind

class EvaluationRequest(_message.Message):
    __slots__ = ("dataset_id", "knowledge_base_id", "chat_model_id", "rerank_model_id", "embedding_model_id", "backend", "params", "metrics", "concurrency", "limit", "name", "request_id", "in_place", "ingestion_group", "repeats", "first_turns_only", "refusals", "tags", "commit")
    DATASET_ID_FIELD_NUMBER: _ClassVar[int]
    KNOWLEDGE_BASE_ID_FIELD_NUMBER: _ClassVar[int]
    CHAT_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    RERANK_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    CONCURRENCY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    IN_PLACE_FIELD_NUMBER: _ClassVar[int]
    INGESTION_GROUP_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    FIRST_TURNS_ONLY_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    dataset_id: str
    knowledge_base_id: str
    chat_model_id: str
    rerank_model_id: str
    embedding_model_id: str
    backend: str
    params: _params_pb2.Params
    metrics: _containers.RepeatedScalarFieldContainer[str]
    concurrency: int
    limit: int
    name: str
    request_id: str
    in_place: bool
    ingestion_group: str
    repeats: int
    first_turns_only: bool
    refusals: _containers.RepeatedScalarFieldContainer[str]
    tags: _containers.RepeatedScalarFieldContainer[str]
    commit: str
    def __init__(self, dataset_id: _Optional[str] = ..., knowledge_base_id: _Optional[str] = ..., chat_model_id: _Optional[str] = ..., rerank_model_id: _Optional[str] = ..., embedding_model_id: _Optional[str] = ..., backend: _Optional[str] = ..., params: _Optional[_Union[_params_pb2.Params, _Mapping]] = ..., metrics: _Optional[_Iterable[str]] = ..., concurrency: _Optional[int] = ..., limit: _Optional[int] = ..., name: _Optional[str] = ..., request_id: _Optional[str] = ..., in_place: bool = ..., ingestion_group: _Optional[str] = ..., repeats: _Optional[int] = ..., first_turns_only: bool = ..., refusals: _Optional[_Iterable[str]] = ..., tags: _Optional[_Iterable[str]] = ..., commit: _Optional[str] = ...) -> None: ...

class EvaluationResponse(_message.Message):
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
    task: _task_pb2.Task
    params: _params_pb2.Params
    metric: _pair_pb2.Scores
    scored: _containers.ScalarMap[str, int]
    summary: _task_pb2.Summary
    signature: _task_pb2.Signature
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ..., params: _Optional[_Union[_params_pb2.Params, _Mapping]] = ..., metric: _Optional[_Union[_pair_pb2.Scores, _Mapping]] = ..., scored: _Optional[_Mapping[str, int]] = ..., summary: _Optional[_Union[_task_pb2.Summary, _Mapping]] = ..., signature: _Optional[_Union[_task_pb2.Signature, _Mapping]] = ...) -> None: ...

class EvaluationResultRequest(_message.Message):
    __slots__ = ("task_id",)
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    def __init__(self, task_id: _Optional[str] = ...) -> None: ...

class EvaluationResultResponse(_message.Message):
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
    task: _task_pb2.Task
    params: _params_pb2.Params
    metric: _pair_pb2.Scores
    scored: _containers.ScalarMap[str, int]
    summary: _task_pb2.Summary
    signature: _task_pb2.Signature
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ..., params: _Optional[_Union[_params_pb2.Params, _Mapping]] = ..., metric: _Optional[_Union[_pair_pb2.Scores, _Mapping]] = ..., scored: _Optional[_Mapping[str, int]] = ..., summary: _Optional[_Union[_task_pb2.Summary, _Mapping]] = ..., signature: _Optional[_Union[_task_pb2.Signature, _Mapping]] = ...) -> None: ...

class WatchEvaluationRequest(_message.Message):
    __slots__ = ("task_id", "after_sequence")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    AFTER_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    after_sequence: int
    def __init__(self, task_id: _Optional[str] = ..., after_sequence: _Optional[int] = ...) -> None: ...

class WatchEvaluationResponse(_message.Message):
    __slots__ = ("sequence", "kind", "progress", "pair", "metric", "scored")
    class ScoredEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    PAIR_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    SCORED_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    kind: EventKind
    progress: _task_pb2.Progress
    pair: _pair_pb2.PairResult
    metric: _pair_pb2.Scores
    scored: _containers.ScalarMap[str, int]
    def __init__(self, sequence: _Optional[int] = ..., kind: _Optional[_Union[EventKind, str]] = ..., progress: _Optional[_Union[_task_pb2.Progress, _Mapping]] = ..., pair: _Optional[_Union[_pair_pb2.PairResult, _Mapping]] = ..., metric: _Optional[_Union[_pair_pb2.Scores, _Mapping]] = ..., scored: _Optional[_Mapping[str, int]] = ...) -> None: ...

class ListEvaluationsRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "dataset", "name", "tags")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    dataset: str
    name: str
    tags: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., dataset: _Optional[str] = ..., name: _Optional[str] = ..., tags: _Optional[_Iterable[str]] = ...) -> None: ...

class ListEvaluationsResponse(_message.Message):
    __slots__ = ("evaluations", "next_page_token")
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    evaluations: _containers.RepeatedCompositeFieldContainer[_task_pb2.Evaluation]
    next_page_token: str
    def __init__(self, evaluations: _Optional[_Iterable[_Union[_task_pb2.Evaluation, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListPairResultsRequest(_message.Message):
    __slots__ = ("task_id", "page_size", "page_token", "include_contexts")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_CONTEXTS_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    page_size: int
    page_token: str
    include_contexts: bool
    def __init__(self, task_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., include_contexts: bool = ...) -> None: ...

class ListPairResultsResponse(_message.Message):
    __slots__ = ("pairs", "next_page_token")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    pairs: _containers.RepeatedCompositeFieldContainer[_pair_pb2.PairResult]
    next_page_token: str
    def __init__(self, pairs: _Optional[_Iterable[_Union[_pair_pb2.PairResult, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class CancelEvaluationRequest(_message.Message):
    __slots__ = ("task_id",)
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    def __init__(self, task_id: _Optional[str] = ...) -> None: ...

class CancelEvaluationResponse(_message.Message):
    __slots__ = ("task",)
    TASK_FIELD_NUMBER: _ClassVar[int]
    task: _task_pb2.Task
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ...) -> None: ...

class ResumeEvaluationRequest(_message.Message):
    __slots__ = ("task_id",)
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    def __init__(self, task_id: _Optional[str] = ...) -> None: ...

class ResumeEvaluationResponse(_message.Message):
    __slots__ = ("task",)
    TASK_FIELD_NUMBER: _ClassVar[int]
    task: _task_pb2.Task
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ...) -> None: ...

class DeleteEvaluationRequest(_message.Message):
    __slots__ = ("task_id",)
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    def __init__(self, task_id: _Optional[str] = ...) -> None: ...

class DeleteEvaluationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RecordedOutput(_message.Message):
    __slots__ = ("question", "output", "repeat")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    question: _dataset_pb2.Question
    output: _pair_pb2.Output
    repeat: int
    def __init__(self, question: _Optional[_Union[_dataset_pb2.Question, _Mapping]] = ..., output: _Optional[_Union[_pair_pb2.Output, _Mapping]] = ..., repeat: _Optional[int] = ...) -> None: ...

class ScoreOutputsRequest(_message.Message):
    __slots__ = ("outputs", "metrics", "name", "request_id", "files", "options", "refusals", "tags", "commit")
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    outputs: _containers.RepeatedCompositeFieldContainer[RecordedOutput]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    name: str
    request_id: str
    files: _containers.RepeatedCompositeFieldContainer[_dataset_pb2.FilePart]
    options: _dataset_pb2.FileOptions
    refusals: _containers.RepeatedScalarFieldContainer[str]
    tags: _containers.RepeatedScalarFieldContainer[str]
    commit: str
    def __init__(self, outputs: _Optional[_Iterable[_Union[RecordedOutput, _Mapping]]] = ..., metrics: _Optional[_Iterable[str]] = ..., name: _Optional[str] = ..., request_id: _Optional[str] = ..., files: _Optional[_Iterable[_Union[_dataset_pb2.FilePart, _Mapping]]] = ..., options: _Optional[_Union[_dataset_pb2.FileOptions, _Mapping]] = ..., refusals: _Optional[_Iterable[str]] = ..., tags: _Optional[_Iterable[str]] = ..., commit: _Optional[str] = ...) -> None: ...

class ScoreOutputsResponse(_message.Message):
    __slots__ = ("task", "notes")
    TASK_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    task: _task_pb2.Task
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class RescoreEvaluationRequest(_message.Message):
    __slots__ = ("task_id", "metrics", "name", "request_id", "dataset_id", "refusals", "tags")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    DATASET_ID_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    metrics: _containers.RepeatedScalarFieldContainer[str]
    name: str
    request_id: str
    dataset_id: str
    refusals: _containers.RepeatedScalarFieldContainer[str]
    tags: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, task_id: _Optional[str] = ..., metrics: _Optional[_Iterable[str]] = ..., name: _Optional[str] = ..., request_id: _Optional[str] = ..., dataset_id: _Optional[str] = ..., refusals: _Optional[_Iterable[str]] = ..., tags: _Optional[_Iterable[str]] = ...) -> None: ...

class RescoreEvaluationResponse(_message.Message):
    __slots__ = ("task",)
    TASK_FIELD_NUMBER: _ClassVar[int]
    task: _task_pb2.Task
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ...) -> None: ...

class CompareEvaluationsRequest(_message.Message):
    __slots__ = ("baseline_task_id", "candidate_task_ids", "metrics", "regression_limit", "regression_offset")
    BASELINE_TASK_ID_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_TASK_IDS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    REGRESSION_LIMIT_FIELD_NUMBER: _ClassVar[int]
    REGRESSION_OFFSET_FIELD_NUMBER: _ClassVar[int]
    baseline_task_id: str
    candidate_task_ids: _containers.RepeatedScalarFieldContainer[str]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    regression_limit: int
    regression_offset: int
    def __init__(self, baseline_task_id: _Optional[str] = ..., candidate_task_ids: _Optional[_Iterable[str]] = ..., metrics: _Optional[_Iterable[str]] = ..., regression_limit: _Optional[int] = ..., regression_offset: _Optional[int] = ...) -> None: ...

class CompareEvaluationsResponse(_message.Message):
    __slots__ = ("comparisons",)
    COMPARISONS_FIELD_NUMBER: _ClassVar[int]
    comparisons: _containers.RepeatedCompositeFieldContainer[_comparison_pb2.Comparison]
    def __init__(self, comparisons: _Optional[_Iterable[_Union[_comparison_pb2.Comparison, _Mapping]]] = ...) -> None: ...

class DiagnoseEvaluationRequest(_message.Message):
    __slots__ = ("task_id", "worst_limit")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    WORST_LIMIT_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    worst_limit: int
    def __init__(self, task_id: _Optional[str] = ..., worst_limit: _Optional[int] = ...) -> None: ...

class DiagnoseEvaluationResponse(_message.Message):
    __slots__ = ("diagnosis",)
    DIAGNOSIS_FIELD_NUMBER: _ClassVar[int]
    diagnosis: _comparison_pb2.Diagnosis
    def __init__(self, diagnosis: _Optional[_Union[_comparison_pb2.Diagnosis, _Mapping]] = ...) -> None: ...

class GateEvaluationRequest(_message.Message):
    __slots__ = ("task_id", "minimums", "baseline_task_id", "max_drops", "maximums")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    MINIMUMS_FIELD_NUMBER: _ClassVar[int]
    BASELINE_TASK_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_DROPS_FIELD_NUMBER: _ClassVar[int]
    MAXIMUMS_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    minimums: _containers.RepeatedCompositeFieldContainer[_gate_pb2.Limit]
    baseline_task_id: str
    max_drops: _containers.RepeatedCompositeFieldContainer[_gate_pb2.Limit]
    maximums: _containers.RepeatedCompositeFieldContainer[_gate_pb2.Limit]
    def __init__(self, task_id: _Optional[str] = ..., minimums: _Optional[_Iterable[_Union[_gate_pb2.Limit, _Mapping]]] = ..., baseline_task_id: _Optional[str] = ..., max_drops: _Optional[_Iterable[_Union[_gate_pb2.Limit, _Mapping]]] = ..., maximums: _Optional[_Iterable[_Union[_gate_pb2.Limit, _Mapping]]] = ...) -> None: ...

class GateEvaluationResponse(_message.Message):
    __slots__ = ("gate",)
    GATE_FIELD_NUMBER: _ClassVar[int]
    gate: _gate_pb2.Gate
    def __init__(self, gate: _Optional[_Union[_gate_pb2.Gate, _Mapping]] = ...) -> None: ...

class ReportEvaluationsRequest(_message.Message):
    __slots__ = ("task_ids", "sweep_id", "metrics", "format", "question_limit", "width", "color")
    TASK_IDS_FIELD_NUMBER: _ClassVar[int]
    SWEEP_ID_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    QUESTION_LIMIT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    task_ids: _containers.RepeatedScalarFieldContainer[str]
    sweep_id: str
    metrics: _containers.RepeatedScalarFieldContainer[str]
    format: str
    question_limit: int
    width: int
    color: bool
    def __init__(self, task_ids: _Optional[_Iterable[str]] = ..., sweep_id: _Optional[str] = ..., metrics: _Optional[_Iterable[str]] = ..., format: _Optional[str] = ..., question_limit: _Optional[int] = ..., width: _Optional[int] = ..., color: bool = ...) -> None: ...

class ReportEvaluationsResponse(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class ExportEvaluationRequest(_message.Message):
    __slots__ = ("task_id", "format")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    format: str
    def __init__(self, task_id: _Optional[str] = ..., format: _Optional[str] = ...) -> None: ...

class ExportEvaluationResponse(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class ImportEvaluationRequest(_message.Message):
    __slots__ = ("files", "name")
    FILES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[_dataset_pb2.FilePart]
    name: str
    def __init__(self, files: _Optional[_Iterable[_Union[_dataset_pb2.FilePart, _Mapping]]] = ..., name: _Optional[str] = ...) -> None: ...

class ImportEvaluationResponse(_message.Message):
    __slots__ = ("task",)
    TASK_FIELD_NUMBER: _ClassVar[int]
    task: _task_pb2.Task
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ...) -> None: ...

class StartSweepRequest(_message.Message):
    __slots__ = ("base", "vary", "rank_by", "request_id")
    BASE_FIELD_NUMBER: _ClassVar[int]
    VARY_FIELD_NUMBER: _ClassVar[int]
    RANK_BY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    base: EvaluationRequest
    vary: _containers.RepeatedCompositeFieldContainer[_sweep_pb2.Variation]
    rank_by: str
    request_id: str
    def __init__(self, base: _Optional[_Union[EvaluationRequest, _Mapping]] = ..., vary: _Optional[_Iterable[_Union[_sweep_pb2.Variation, _Mapping]]] = ..., rank_by: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class StartSweepResponse(_message.Message):
    __slots__ = ("sweep",)
    SWEEP_FIELD_NUMBER: _ClassVar[int]
    sweep: _sweep_pb2.Sweep
    def __init__(self, sweep: _Optional[_Union[_sweep_pb2.Sweep, _Mapping]] = ...) -> None: ...

class GetSweepRequest(_message.Message):
    __slots__ = ("sweep_id", "state_only")
    SWEEP_ID_FIELD_NUMBER: _ClassVar[int]
    STATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    sweep_id: str
    state_only: bool
    def __init__(self, sweep_id: _Optional[str] = ..., state_only: bool = ...) -> None: ...

class GetSweepResponse(_message.Message):
    __slots__ = ("sweep",)
    SWEEP_FIELD_NUMBER: _ClassVar[int]
    sweep: _sweep_pb2.Sweep
    def __init__(self, sweep: _Optional[_Union[_sweep_pb2.Sweep, _Mapping]] = ...) -> None: ...

class CancelSweepRequest(_message.Message):
    __slots__ = ("sweep_id",)
    SWEEP_ID_FIELD_NUMBER: _ClassVar[int]
    sweep_id: str
    def __init__(self, sweep_id: _Optional[str] = ...) -> None: ...

class CancelSweepResponse(_message.Message):
    __slots__ = ("sweep",)
    SWEEP_FIELD_NUMBER: _ClassVar[int]
    sweep: _sweep_pb2.Sweep
    def __init__(self, sweep: _Optional[_Union[_sweep_pb2.Sweep, _Mapping]] = ...) -> None: ...
