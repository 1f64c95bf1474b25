from ragmeter.v1 import comparison_pb2 as _comparison_pb2
from ragmeter.v1 import dataset_pb2 as _dataset_pb2
from ragmeter.v1 import pair_pb2 as _pair_pb2
from ragmeter.v1 import params_pb2 as _params_pb2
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
    __slots__ = ("dataset_id", "knowledge_base_id", "chat_model_id", "rerank_model_id", "embedding_model_id", "backend", "params", "metrics", "concurrency", "limit", "name", "request_id", "in_place", "ingestion_group")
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
    def __init__(self, dataset_id: _Optional[str] = ..., knowledge_base_id: _Optional[str] = ..., chat_model_id: _Optional[str] = ..., rerank_model_id: _Optional[str] = ..., embedding_model_id: _Optional[str] = ..., backend: _Optional[str] = ..., params: _Optional[_Union[_params_pb2.Params, _Mapping]] = ..., metrics: _Optional[_Iterable[str]] = ..., concurrency: _Optional[int] = ..., limit: _Optional[int] = ..., name: _Optional[str] = ..., request_id: _Optional[str] = ..., in_place: bool = ..., ingestion_group: _Optional[str] = ...) -> None: ...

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
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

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
    __slots__ = ("question", "output")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    question: _dataset_pb2.Question
    output: _pair_pb2.Output
    def __init__(self, question: _Optional[_Union[_dataset_pb2.Question, _Mapping]] = ..., output: _Optional[_Union[_pair_pb2.Output, _Mapping]] = ...) -> None: ...

class ScoreOutputsRequest(_message.Message):
    __slots__ = ("outputs", "metrics", "name", "request_id")
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    outputs: _containers.RepeatedCompositeFieldContainer[RecordedOutput]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    name: str
    request_id: str
    def __init__(self, outputs: _Optional[_Iterable[_Union[RecordedOutput, _Mapping]]] = ..., metrics: _Optional[_Iterable[str]] = ..., name: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class ScoreOutputsResponse(_message.Message):
    __slots__ = ("task",)
    TASK_FIELD_NUMBER: _ClassVar[int]
    task: _task_pb2.Task
    def __init__(self, task: _Optional[_Union[_task_pb2.Task, _Mapping]] = ...) -> None: ...

class RescoreEvaluationRequest(_message.Message):
    __slots__ = ("task_id", "metrics", "name", "request_id")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    metrics: _containers.RepeatedScalarFieldContainer[str]
    name: str
    request_id: str
    def __init__(self, task_id: _Optional[str] = ..., metrics: _Optional[_Iterable[str]] = ..., name: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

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
