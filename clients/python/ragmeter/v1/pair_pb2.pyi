from ragmeter.v1 import dataset_pb2 as _dataset_pb2
from ragmeter.v1 import params_pb2 as _params_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Scores(_message.Message):
    __slots__ = ("retrieval_metrics", "generation_metrics", "search_metrics")
    class RetrievalMetricsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class GenerationMetricsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class SearchMetricsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    RETRIEVAL_METRICS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_METRICS_FIELD_NUMBER: _ClassVar[int]
    SEARCH_METRICS_FIELD_NUMBER: _ClassVar[int]
    retrieval_metrics: _containers.ScalarMap[str, float]
    generation_metrics: _containers.ScalarMap[str, float]
    search_metrics: _containers.ScalarMap[str, float]
    def __init__(self, retrieval_metrics: _Optional[_Mapping[str, float]] = ..., generation_metrics: _Optional[_Mapping[str, float]] = ..., search_metrics: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Ranking(_message.Message):
    __slots__ = ("ids",)
    IDS_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ids: _Optional[_Iterable[str]] = ...) -> None: ...

class Context(_message.Message):
    __slots__ = ("text", "passage_ids")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    text: str
    passage_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, text: _Optional[str] = ..., passage_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class ChunkCounts(_message.Message):
    __slots__ = ("total", "unmatched", "ambiguous")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    UNMATCHED_FIELD_NUMBER: _ClassVar[int]
    AMBIGUOUS_FIELD_NUMBER: _ClassVar[int]
    total: int
    unmatched: int
    ambiguous: int
    def __init__(self, total: _Optional[int] = ..., unmatched: _Optional[int] = ..., ambiguous: _Optional[int] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("ranks", "covering", "chunks", "quoted_characters", "covered_characters", "returned_characters")
    RANKS_FIELD_NUMBER: _ClassVar[int]
    COVERING_FIELD_NUMBER: _ClassVar[int]
    CHUNKS_FIELD_NUMBER: _ClassVar[int]
    QUOTED_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    COVERED_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    RETURNED_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    covering: _containers.RepeatedScalarFieldContainer[int]
    chunks: int
    quoted_characters: int
    covered_characters: int
    returned_characters: int
    def __init__(self, ranks: _Optional[_Iterable[int]] = ..., covering: _Optional[_Iterable[int]] = ..., chunks: _Optional[int] = ..., quoted_characters: _Optional[int] = ..., covered_characters: _Optional[int] = ..., returned_characters: _Optional[int] = ...) -> None: ...

class Output(_message.Message):
    __slots__ = ("answer", "retrieved", "search", "contexts", "chunks", "latency_ms", "stage_latency_ms", "usage", "retrieved_ranks", "search_ranks", "search_evidence", "unmatched_id")
    class StageLatencyMsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    RETRIEVED_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    CONTEXTS_FIELD_NUMBER: _ClassVar[int]
    CHUNKS_FIELD_NUMBER: _ClassVar[int]
    LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
    STAGE_LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    RETRIEVED_RANKS_FIELD_NUMBER: _ClassVar[int]
    SEARCH_RANKS_FIELD_NUMBER: _ClassVar[int]
    SEARCH_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    UNMATCHED_ID_FIELD_NUMBER: _ClassVar[int]
    answer: str
    retrieved: Ranking
    search: Ranking
    contexts: _containers.RepeatedCompositeFieldContainer[Context]
    chunks: ChunkCounts
    latency_ms: float
    stage_latency_ms: _containers.ScalarMap[str, float]
    usage: _params_pb2.Usage
    retrieved_ranks: _containers.RepeatedScalarFieldContainer[int]
    search_ranks: _containers.RepeatedScalarFieldContainer[int]
    search_evidence: Evidence
    unmatched_id: str
    def __init__(self, answer: _Optional[str] = ..., retrieved: _Optional[_Union[Ranking, _Mapping]] = ..., search: _Optional[_Union[Ranking, _Mapping]] = ..., contexts: _Optional[_Iterable[_Union[Context, _Mapping]]] = ..., chunks: _Optional[_Union[ChunkCounts, _Mapping]] = ..., latency_ms: _Optional[float] = ..., stage_latency_ms: _Optional[_Mapping[str, float]] = ..., usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., retrieved_ranks: _Optional[_Iterable[int]] = ..., search_ranks: _Optional[_Iterable[int]] = ..., search_evidence: _Optional[_Union[Evidence, _Mapping]] = ..., unmatched_id: _Optional[str] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ("metric", "claim", "value", "reason")
    METRIC_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    metric: str
    claim: str
    value: float
    reason: str
    def __init__(self, metric: _Optional[str] = ..., claim: _Optional[str] = ..., value: _Optional[float] = ..., reason: _Optional[str] = ...) -> None: ...

class KeyWords(_message.Message):
    __slots__ = ("total", "found", "other", "contradicted", "in_sentence")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    CONTRADICTED_FIELD_NUMBER: _ClassVar[int]
    IN_SENTENCE_FIELD_NUMBER: _ClassVar[int]
    total: int
    found: int
    other: int
    contradicted: bool
    in_sentence: bool
    def __init__(self, total: _Optional[int] = ..., found: _Optional[int] = ..., other: _Optional[int] = ..., contradicted: bool = ..., in_sentence: bool = ...) -> None: ...

class PairResult(_message.Message):
    __slots__ = ("position", "question", "output", "metric", "error", "metric_errors", "verdicts", "judge_usage", "key_words", "evidence", "repeat", "declined", "answer_characters")
    class MetricErrorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    POSITION_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    METRIC_ERRORS_FIELD_NUMBER: _ClassVar[int]
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    JUDGE_USAGE_FIELD_NUMBER: _ClassVar[int]
    KEY_WORDS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    DECLINED_FIELD_NUMBER: _ClassVar[int]
    ANSWER_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    position: int
    question: _dataset_pb2.Question
    output: Output
    metric: Scores
    error: str
    metric_errors: _containers.ScalarMap[str, str]
    verdicts: _containers.RepeatedCompositeFieldContainer[Verdict]
    judge_usage: _params_pb2.Usage
    key_words: KeyWords
    evidence: Evidence
    repeat: int
    declined: bool
    answer_characters: int
    def __init__(self, position: _Optional[int] = ..., question: _Optional[_Union[_dataset_pb2.Question, _Mapping]] = ..., output: _Optional[_Union[Output, _Mapping]] = ..., metric: _Optional[_Union[Scores, _Mapping]] = ..., error: _Optional[str] = ..., metric_errors: _Optional[_Mapping[str, str]] = ..., verdicts: _Optional[_Iterable[_Union[Verdict, _Mapping]]] = ..., judge_usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., key_words: _Optional[_Union[KeyWords, _Mapping]] = ..., evidence: _Optional[_Union[Evidence, _Mapping]] = ..., repeat: _Optional[int] = ..., declined: bool = ..., answer_characters: _Optional[int] = ...) -> None: ...
