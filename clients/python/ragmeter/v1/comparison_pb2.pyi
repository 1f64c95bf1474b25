from ragmeter.v1 import params_pb2 as _params_pb2
from ragmeter.v1 import task_pb2 as _task_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Comparison(_message.Message):
    __slots__ = ("verdict", "headline", "baseline", "candidate", "questions", "left_out", "lead_metrics", "metrics", "slices", "slices_omitted", "changes", "regression_count", "regression_stages", "regressions", "changed_outputs", "rescored", "dataset_change", "declined")
    class MetricsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: MetricComparison
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[MetricComparison, _Mapping]] = ...) -> None: ...
    class RegressionStagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    HEADLINE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    LEAD_METRICS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    SLICES_FIELD_NUMBER: _ClassVar[int]
    SLICES_OMITTED_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    REGRESSION_COUNT_FIELD_NUMBER: _ClassVar[int]
    REGRESSION_STAGES_FIELD_NUMBER: _ClassVar[int]
    REGRESSIONS_FIELD_NUMBER: _ClassVar[int]
    CHANGED_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    RESCORED_FIELD_NUMBER: _ClassVar[int]
    DATASET_CHANGE_FIELD_NUMBER: _ClassVar[int]
    DECLINED_FIELD_NUMBER: _ClassVar[int]
    verdict: str
    headline: str
    baseline: Contender
    candidate: Contender
    questions: int
    left_out: LeftOut
    lead_metrics: _containers.RepeatedScalarFieldContainer[str]
    metrics: _containers.MessageMap[str, MetricComparison]
    slices: _containers.RepeatedCompositeFieldContainer[Slice]
    slices_omitted: int
    changes: _containers.RepeatedCompositeFieldContainer[SettingChange]
    regression_count: int
    regression_stages: _containers.ScalarMap[str, int]
    regressions: _containers.RepeatedCompositeFieldContainer[Regression]
    changed_outputs: int
    rescored: _containers.RepeatedScalarFieldContainer[str]
    dataset_change: DatasetChange
    declined: MetricComparison
    def __init__(self, verdict: _Optional[str] = ..., headline: _Optional[str] = ..., baseline: _Optional[_Union[Contender, _Mapping]] = ..., candidate: _Optional[_Union[Contender, _Mapping]] = ..., questions: _Optional[int] = ..., left_out: _Optional[_Union[LeftOut, _Mapping]] = ..., lead_metrics: _Optional[_Iterable[str]] = ..., metrics: _Optional[_Mapping[str, MetricComparison]] = ..., slices: _Optional[_Iterable[_Union[Slice, _Mapping]]] = ..., slices_omitted: _Optional[int] = ..., changes: _Optional[_Iterable[_Union[SettingChange, _Mapping]]] = ..., regression_count: _Optional[int] = ..., regression_stages: _Optional[_Mapping[str, int]] = ..., regressions: _Optional[_Iterable[_Union[Regression, _Mapping]]] = ..., changed_outputs: _Optional[int] = ..., rescored: _Optional[_Iterable[str]] = ..., dataset_change: _Optional[_Union[DatasetChange, _Mapping]] = ..., declined: _Optional[_Union[MetricComparison, _Mapping]] = ...) -> None: ...

class DatasetChange(_message.Message):
    __slots__ = ("added", "removed", "reworded", "corrected", "corpus_changed")
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    REWORDED_FIELD_NUMBER: _ClassVar[int]
    CORRECTED_FIELD_NUMBER: _ClassVar[int]
    CORPUS_CHANGED_FIELD_NUMBER: _ClassVar[int]
    added: int
    removed: int
    reworded: int
    corrected: int
    corpus_changed: bool
    def __init__(self, added: _Optional[int] = ..., removed: _Optional[int] = ..., reworded: _Optional[int] = ..., corrected: _Optional[int] = ..., corpus_changed: bool = ...) -> None: ...

class Contender(_message.Message):
    __slots__ = ("task_id", "name", "status", "latency", "usage", "judge_usage", "stages", "answer_characters", "retrieved_characters")
    class StagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    LATENCY_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    JUDGE_USAGE_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    ANSWER_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    RETRIEVED_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    name: str
    status: _task_pb2.Status
    latency: _task_pb2.Latency
    usage: _params_pb2.Usage
    judge_usage: _params_pb2.Usage
    stages: _containers.ScalarMap[str, int]
    answer_characters: int
    retrieved_characters: int
    def __init__(self, task_id: _Optional[str] = ..., name: _Optional[str] = ..., status: _Optional[_Union[_task_pb2.Status, str]] = ..., latency: _Optional[_Union[_task_pb2.Latency, _Mapping]] = ..., usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., judge_usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., stages: _Optional[_Mapping[str, int]] = ..., answer_characters: _Optional[int] = ..., retrieved_characters: _Optional[int] = ...) -> None: ...

class LeftOut(_message.Message):
    __slots__ = ("missing", "backend_error", "metric_failed", "not_applicable")
    MISSING_FIELD_NUMBER: _ClassVar[int]
    BACKEND_ERROR_FIELD_NUMBER: _ClassVar[int]
    METRIC_FAILED_FIELD_NUMBER: _ClassVar[int]
    NOT_APPLICABLE_FIELD_NUMBER: _ClassVar[int]
    missing: int
    backend_error: int
    metric_failed: int
    not_applicable: int
    def __init__(self, missing: _Optional[int] = ..., backend_error: _Optional[int] = ..., metric_failed: _Optional[int] = ..., not_applicable: _Optional[int] = ...) -> None: ...

class MetricComparison(_message.Message):
    __slots__ = ("baseline", "candidate", "delta", "ci_low", "ci_high", "p_value", "wins", "ties", "losses", "verdict", "left_out", "reason")
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    CI_LOW_FIELD_NUMBER: _ClassVar[int]
    CI_HIGH_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    WINS_FIELD_NUMBER: _ClassVar[int]
    TIES_FIELD_NUMBER: _ClassVar[int]
    LOSSES_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    baseline: float
    candidate: float
    delta: float
    ci_low: float
    ci_high: float
    p_value: float
    wins: int
    ties: int
    losses: int
    verdict: str
    left_out: LeftOut
    reason: str
    def __init__(self, baseline: _Optional[float] = ..., candidate: _Optional[float] = ..., delta: _Optional[float] = ..., ci_low: _Optional[float] = ..., ci_high: _Optional[float] = ..., p_value: _Optional[float] = ..., wins: _Optional[int] = ..., ties: _Optional[int] = ..., losses: _Optional[int] = ..., verdict: _Optional[str] = ..., left_out: _Optional[_Union[LeftOut, _Mapping]] = ..., reason: _Optional[str] = ...) -> None: ...

class Slice(_message.Message):
    __slots__ = ("name", "questions", "metrics", "against_total")
    class MetricsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: MetricComparison
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[MetricComparison, _Mapping]] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    AGAINST_TOTAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    questions: int
    metrics: _containers.MessageMap[str, MetricComparison]
    against_total: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., questions: _Optional[int] = ..., metrics: _Optional[_Mapping[str, MetricComparison]] = ..., against_total: _Optional[_Iterable[str]] = ...) -> None: ...

class SettingChange(_message.Message):
    __slots__ = ("name", "baseline", "candidate")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    name: str
    baseline: str
    candidate: str
    def __init__(self, name: _Optional[str] = ..., baseline: _Optional[str] = ..., candidate: _Optional[str] = ...) -> None: ...

class Regression(_message.Message):
    __slots__ = ("id", "stage", "baseline", "candidate")
    ID_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    id: str
    stage: str
    baseline: Case
    candidate: Case
    def __init__(self, id: _Optional[str] = ..., stage: _Optional[str] = ..., baseline: _Optional[_Union[Case, _Mapping]] = ..., candidate: _Optional[_Union[Case, _Mapping]] = ...) -> None: ...

class Case(_message.Message):
    __slots__ = ("id", "question", "reference", "relevant", "stage", "answer", "retrieved", "rank", "scores", "error")
    class ScoresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    RETRIEVED_FIELD_NUMBER: _ClassVar[int]
    RANK_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: str
    question: str
    reference: str
    relevant: _containers.RepeatedScalarFieldContainer[str]
    stage: str
    answer: str
    retrieved: _containers.RepeatedScalarFieldContainer[str]
    rank: int
    scores: _containers.ScalarMap[str, float]
    error: str
    def __init__(self, id: _Optional[str] = ..., question: _Optional[str] = ..., reference: _Optional[str] = ..., relevant: _Optional[_Iterable[str]] = ..., stage: _Optional[str] = ..., answer: _Optional[str] = ..., retrieved: _Optional[_Iterable[str]] = ..., rank: _Optional[int] = ..., scores: _Optional[_Mapping[str, float]] = ..., error: _Optional[str] = ...) -> None: ...

class Diagnosis(_message.Message):
    __slots__ = ("stages", "worst", "unstable_ids")
    class StagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    STAGES_FIELD_NUMBER: _ClassVar[int]
    WORST_FIELD_NUMBER: _ClassVar[int]
    UNSTABLE_IDS_FIELD_NUMBER: _ClassVar[int]
    stages: _containers.ScalarMap[str, int]
    worst: _containers.RepeatedCompositeFieldContainer[Case]
    unstable_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, stages: _Optional[_Mapping[str, int]] = ..., worst: _Optional[_Iterable[_Union[Case, _Mapping]]] = ..., unstable_ids: _Optional[_Iterable[str]] = ...) -> None: ...
