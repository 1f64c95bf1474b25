from google.protobuf import timestamp_pb2 as _timestamp_pb2
from ragmeter.v1 import comparison_pb2 as _comparison_pb2
from ragmeter.v1 import dataset_pb2 as _dataset_pb2
from ragmeter.v1 import pair_pb2 as _pair_pb2
from ragmeter.v1 import task_pb2 as _task_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Overview(_message.Message):
    __slots__ = ("tasks", "comparisons", "metrics", "lead_metrics", "setup", "labelled_task_id")
    TASKS_FIELD_NUMBER: _ClassVar[int]
    COMPARISONS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    LEAD_METRICS_FIELD_NUMBER: _ClassVar[int]
    SETUP_FIELD_NUMBER: _ClassVar[int]
    LABELLED_TASK_ID_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskOverview]
    comparisons: _containers.RepeatedCompositeFieldContainer[_comparison_pb2.Comparison]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    lead_metrics: _containers.RepeatedScalarFieldContainer[str]
    setup: _containers.RepeatedCompositeFieldContainer[SettingRow]
    labelled_task_id: str
    def __init__(self, tasks: _Optional[_Iterable[_Union[TaskOverview, _Mapping]]] = ..., comparisons: _Optional[_Iterable[_Union[_comparison_pb2.Comparison, _Mapping]]] = ..., metrics: _Optional[_Iterable[str]] = ..., lead_metrics: _Optional[_Iterable[str]] = ..., setup: _Optional[_Iterable[_Union[SettingRow, _Mapping]]] = ..., labelled_task_id: _Optional[str] = ...) -> None: ...

class TaskOverview(_message.Message):
    __slots__ = ("evaluation", "stages", "histograms", "unstable", "slices", "slice_means", "slice_changes", "hidden_losses", "minor_metrics")
    class StagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class HistogramsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Histogram
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Histogram, _Mapping]] = ...) -> None: ...
    EVALUATION_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    HISTOGRAMS_FIELD_NUMBER: _ClassVar[int]
    UNSTABLE_FIELD_NUMBER: _ClassVar[int]
    SLICES_FIELD_NUMBER: _ClassVar[int]
    SLICE_MEANS_FIELD_NUMBER: _ClassVar[int]
    SLICE_CHANGES_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_LOSSES_FIELD_NUMBER: _ClassVar[int]
    MINOR_METRICS_FIELD_NUMBER: _ClassVar[int]
    evaluation: _task_pb2.Evaluation
    stages: _containers.ScalarMap[str, int]
    histograms: _containers.MessageMap[str, Histogram]
    unstable: int
    slices: _containers.RepeatedScalarFieldContainer[str]
    slice_means: _containers.RepeatedCompositeFieldContainer[SliceMean]
    slice_changes: _containers.RepeatedCompositeFieldContainer[SliceMetric]
    hidden_losses: _containers.RepeatedCompositeFieldContainer[SliceMetric]
    minor_metrics: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, evaluation: _Optional[_Union[_task_pb2.Evaluation, _Mapping]] = ..., stages: _Optional[_Mapping[str, int]] = ..., histograms: _Optional[_Mapping[str, Histogram]] = ..., unstable: _Optional[int] = ..., slices: _Optional[_Iterable[str]] = ..., slice_means: _Optional[_Iterable[_Union[SliceMean, _Mapping]]] = ..., slice_changes: _Optional[_Iterable[_Union[SliceMetric, _Mapping]]] = ..., hidden_losses: _Optional[_Iterable[_Union[SliceMetric, _Mapping]]] = ..., minor_metrics: _Optional[_Iterable[str]] = ...) -> None: ...

class Histogram(_message.Message):
    __slots__ = ("counts",)
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    counts: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, counts: _Optional[_Iterable[int]] = ...) -> None: ...

class SliceMean(_message.Message):
    __slots__ = ("slice", "metric", "mean", "interval", "questions")
    SLICE_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    slice: str
    metric: str
    mean: float
    interval: _task_pb2.Interval
    questions: int
    def __init__(self, slice: _Optional[str] = ..., metric: _Optional[str] = ..., mean: _Optional[float] = ..., interval: _Optional[_Union[_task_pb2.Interval, _Mapping]] = ..., questions: _Optional[int] = ...) -> None: ...

class SliceMetric(_message.Message):
    __slots__ = ("slice", "metric")
    SLICE_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    slice: str
    metric: str
    def __init__(self, slice: _Optional[str] = ..., metric: _Optional[str] = ...) -> None: ...

class SettingRow(_message.Message):
    __slots__ = ("name", "values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[str]] = ...) -> None: ...

class QuestionRow(_message.Message):
    __slots__ = ("id", "text", "stages", "baseline_stages", "scores", "changes", "outcome", "slip")
    class ScoresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ChangesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    BASELINE_STAGES_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    SLIP_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    stages: _containers.RepeatedScalarFieldContainer[str]
    baseline_stages: _containers.RepeatedScalarFieldContainer[str]
    scores: _containers.ScalarMap[str, float]
    changes: _containers.ScalarMap[str, float]
    outcome: str
    slip: str
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., stages: _Optional[_Iterable[str]] = ..., baseline_stages: _Optional[_Iterable[str]] = ..., scores: _Optional[_Mapping[str, float]] = ..., changes: _Optional[_Mapping[str, float]] = ..., outcome: _Optional[str] = ..., slip: _Optional[str] = ...) -> None: ...

class ChunkView(_message.Message):
    __slots__ = ("rank", "text", "passage_ids", "relevant")
    RANK_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    rank: int
    text: str
    passage_ids: _containers.RepeatedScalarFieldContainer[str]
    relevant: bool
    def __init__(self, rank: _Optional[int] = ..., text: _Optional[str] = ..., passage_ids: _Optional[_Iterable[str]] = ..., relevant: bool = ...) -> None: ...

class MissedPassage(_message.Message):
    __slots__ = ("id", "text", "search_rank")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SEARCH_RANK_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    search_rank: int
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., search_rank: _Optional[int] = ...) -> None: ...

class PairView(_message.Message):
    __slots__ = ("repeat", "stage", "answer", "declined", "scores", "has_list", "chunks", "unlisted", "missed", "more_missed", "quote_ranks", "errors", "verdicts")
    class ScoresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    DECLINED_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    HAS_LIST_FIELD_NUMBER: _ClassVar[int]
    CHUNKS_FIELD_NUMBER: _ClassVar[int]
    UNLISTED_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    MORE_MISSED_FIELD_NUMBER: _ClassVar[int]
    QUOTE_RANKS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    repeat: int
    stage: str
    answer: str
    declined: bool
    scores: _containers.ScalarMap[str, float]
    has_list: bool
    chunks: _containers.RepeatedCompositeFieldContainer[ChunkView]
    unlisted: int
    missed: _containers.RepeatedCompositeFieldContainer[MissedPassage]
    more_missed: int
    quote_ranks: _containers.RepeatedScalarFieldContainer[int]
    errors: _containers.RepeatedScalarFieldContainer[str]
    verdicts: _containers.RepeatedCompositeFieldContainer[_pair_pb2.Verdict]
    def __init__(self, repeat: _Optional[int] = ..., stage: _Optional[str] = ..., answer: _Optional[str] = ..., declined: bool = ..., scores: _Optional[_Mapping[str, float]] = ..., has_list: bool = ..., chunks: _Optional[_Iterable[_Union[ChunkView, _Mapping]]] = ..., unlisted: _Optional[int] = ..., missed: _Optional[_Iterable[_Union[MissedPassage, _Mapping]]] = ..., more_missed: _Optional[int] = ..., quote_ranks: _Optional[_Iterable[int]] = ..., errors: _Optional[_Iterable[str]] = ..., verdicts: _Optional[_Iterable[_Union[_pair_pb2.Verdict, _Mapping]]] = ...) -> None: ...

class QuestionDetail(_message.Message):
    __slots__ = ("question", "pairs", "baseline_pairs")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    BASELINE_PAIRS_FIELD_NUMBER: _ClassVar[int]
    question: _dataset_pb2.Question
    pairs: _containers.RepeatedCompositeFieldContainer[PairView]
    baseline_pairs: _containers.RepeatedCompositeFieldContainer[PairView]
    def __init__(self, question: _Optional[_Union[_dataset_pb2.Question, _Mapping]] = ..., pairs: _Optional[_Iterable[_Union[PairView, _Mapping]]] = ..., baseline_pairs: _Optional[_Iterable[_Union[PairView, _Mapping]]] = ...) -> None: ...

class Correction(_message.Message):
    __slots__ = ("question", "corrected_at", "dataset_id")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    CORRECTED_AT_FIELD_NUMBER: _ClassVar[int]
    DATASET_ID_FIELD_NUMBER: _ClassVar[int]
    question: _dataset_pb2.Question
    corrected_at: _timestamp_pb2.Timestamp
    dataset_id: str
    def __init__(self, question: _Optional[_Union[_dataset_pb2.Question, _Mapping]] = ..., corrected_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., dataset_id: _Optional[str] = ...) -> None: ...

class GetOverviewRequest(_message.Message):
    __slots__ = ("task_ids", "metrics")
    TASK_IDS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    task_ids: _containers.RepeatedScalarFieldContainer[str]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, task_ids: _Optional[_Iterable[str]] = ..., metrics: _Optional[_Iterable[str]] = ...) -> None: ...

class GetOverviewResponse(_message.Message):
    __slots__ = ("overview",)
    OVERVIEW_FIELD_NUMBER: _ClassVar[int]
    overview: Overview
    def __init__(self, overview: _Optional[_Union[Overview, _Mapping]] = ...) -> None: ...

class ListQuestionsRequest(_message.Message):
    __slots__ = ("task_ids", "metrics", "candidate", "search", "outcome", "stage", "baseline_stage", "slip", "slice", "order_by", "descending", "offset", "page_size", "page_token")
    TASK_IDS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_STAGE_FIELD_NUMBER: _ClassVar[int]
    SLIP_FIELD_NUMBER: _ClassVar[int]
    SLICE_FIELD_NUMBER: _ClassVar[int]
    ORDER_BY_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    task_ids: _containers.RepeatedScalarFieldContainer[str]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    candidate: int
    search: str
    outcome: str
    stage: str
    baseline_stage: str
    slip: str
    slice: str
    order_by: str
    descending: bool
    offset: int
    page_size: int
    page_token: str
    def __init__(self, task_ids: _Optional[_Iterable[str]] = ..., metrics: _Optional[_Iterable[str]] = ..., candidate: _Optional[int] = ..., search: _Optional[str] = ..., outcome: _Optional[str] = ..., stage: _Optional[str] = ..., baseline_stage: _Optional[str] = ..., slip: _Optional[str] = ..., slice: _Optional[str] = ..., order_by: _Optional[str] = ..., descending: bool = ..., offset: _Optional[int] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListQuestionsResponse(_message.Message):
    __slots__ = ("rows", "next_page_token", "matching", "total", "lead_metrics", "pairs_at_stage")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    MATCHING_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    LEAD_METRICS_FIELD_NUMBER: _ClassVar[int]
    PAIRS_AT_STAGE_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedCompositeFieldContainer[QuestionRow]
    next_page_token: str
    matching: int
    total: int
    lead_metrics: _containers.RepeatedScalarFieldContainer[str]
    pairs_at_stage: int
    def __init__(self, rows: _Optional[_Iterable[_Union[QuestionRow, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., matching: _Optional[int] = ..., total: _Optional[int] = ..., lead_metrics: _Optional[_Iterable[str]] = ..., pairs_at_stage: _Optional[int] = ...) -> None: ...

class GetQuestionRequest(_message.Message):
    __slots__ = ("task_ids", "metrics", "candidate", "question_id")
    TASK_IDS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    QUESTION_ID_FIELD_NUMBER: _ClassVar[int]
    task_ids: _containers.RepeatedScalarFieldContainer[str]
    metrics: _containers.RepeatedScalarFieldContainer[str]
    candidate: int
    question_id: str
    def __init__(self, task_ids: _Optional[_Iterable[str]] = ..., metrics: _Optional[_Iterable[str]] = ..., candidate: _Optional[int] = ..., question_id: _Optional[str] = ...) -> None: ...

class GetQuestionResponse(_message.Message):
    __slots__ = ("detail",)
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    detail: QuestionDetail
    def __init__(self, detail: _Optional[_Union[QuestionDetail, _Mapping]] = ...) -> None: ...

class CorrectQuestionRequest(_message.Message):
    __slots__ = ("task_id", "question_id", "add_references", "remove_references", "add_quotes", "remove_quotes", "add_relevant", "remove_relevant", "answerable", "revert")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    QUESTION_ID_FIELD_NUMBER: _ClassVar[int]
    ADD_REFERENCES_FIELD_NUMBER: _ClassVar[int]
    REMOVE_REFERENCES_FIELD_NUMBER: _ClassVar[int]
    ADD_QUOTES_FIELD_NUMBER: _ClassVar[int]
    REMOVE_QUOTES_FIELD_NUMBER: _ClassVar[int]
    ADD_RELEVANT_FIELD_NUMBER: _ClassVar[int]
    REMOVE_RELEVANT_FIELD_NUMBER: _ClassVar[int]
    ANSWERABLE_FIELD_NUMBER: _ClassVar[int]
    REVERT_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    question_id: str
    add_references: _containers.RepeatedScalarFieldContainer[str]
    remove_references: _containers.RepeatedScalarFieldContainer[str]
    add_quotes: _containers.RepeatedScalarFieldContainer[str]
    remove_quotes: _containers.RepeatedScalarFieldContainer[str]
    add_relevant: _containers.RepeatedScalarFieldContainer[str]
    remove_relevant: _containers.RepeatedScalarFieldContainer[str]
    answerable: bool
    revert: bool
    def __init__(self, task_id: _Optional[str] = ..., question_id: _Optional[str] = ..., add_references: _Optional[_Iterable[str]] = ..., remove_references: _Optional[_Iterable[str]] = ..., add_quotes: _Optional[_Iterable[str]] = ..., remove_quotes: _Optional[_Iterable[str]] = ..., add_relevant: _Optional[_Iterable[str]] = ..., remove_relevant: _Optional[_Iterable[str]] = ..., answerable: bool = ..., revert: bool = ...) -> None: ...

class CorrectQuestionResponse(_message.Message):
    __slots__ = ("correction",)
    CORRECTION_FIELD_NUMBER: _ClassVar[int]
    correction: Correction
    def __init__(self, correction: _Optional[_Union[Correction, _Mapping]] = ...) -> None: ...

class ListCorrectionsRequest(_message.Message):
    __slots__ = ("task_id", "page_size", "page_token")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    page_size: int
    page_token: str
    def __init__(self, task_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListCorrectionsResponse(_message.Message):
    __slots__ = ("corrections", "next_page_token")
    CORRECTIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    corrections: _containers.RepeatedCompositeFieldContainer[Correction]
    next_page_token: str
    def __init__(self, corrections: _Optional[_Iterable[_Union[Correction, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ApplyCorrectionsRequest(_message.Message):
    __slots__ = ("task_ids", "all_tasks")
    TASK_IDS_FIELD_NUMBER: _ClassVar[int]
    ALL_TASKS_FIELD_NUMBER: _ClassVar[int]
    task_ids: _containers.RepeatedScalarFieldContainer[str]
    all_tasks: bool
    def __init__(self, task_ids: _Optional[_Iterable[str]] = ..., all_tasks: bool = ...) -> None: ...

class ApplyCorrectionsResponse(_message.Message):
    __slots__ = ("dataset", "tasks")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    dataset: _dataset_pb2.Dataset
    tasks: _containers.RepeatedCompositeFieldContainer[_task_pb2.Task]
    def __init__(self, dataset: _Optional[_Union[_dataset_pb2.Dataset, _Mapping]] = ..., tasks: _Optional[_Iterable[_Union[_task_pb2.Task, _Mapping]]] = ...) -> None: ...
