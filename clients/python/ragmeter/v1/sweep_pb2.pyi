from ragmeter.v1 import comparison_pb2 as _comparison_pb2
from ragmeter.v1 import task_pb2 as _task_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Variation(_message.Message):
    __slots__ = ("name", "values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[str]] = ...) -> None: ...

class SweepEntry(_message.Message):
    __slots__ = ("task_id", "setting", "score", "evaluation")
    class SettingEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    SETTING_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    EVALUATION_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    setting: _containers.ScalarMap[str, str]
    score: float
    evaluation: _task_pb2.Evaluation
    def __init__(self, task_id: _Optional[str] = ..., setting: _Optional[_Mapping[str, str]] = ..., score: _Optional[float] = ..., evaluation: _Optional[_Union[_task_pb2.Evaluation, _Mapping]] = ...) -> None: ...

class Sweep(_message.Message):
    __slots__ = ("id", "status", "interrupted", "task_ids", "ranked_by", "ranking", "comparisons")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    TASK_IDS_FIELD_NUMBER: _ClassVar[int]
    RANKED_BY_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    COMPARISONS_FIELD_NUMBER: _ClassVar[int]
    id: str
    status: _task_pb2.Status
    interrupted: bool
    task_ids: _containers.RepeatedScalarFieldContainer[str]
    ranked_by: _containers.RepeatedScalarFieldContainer[str]
    ranking: _containers.RepeatedCompositeFieldContainer[SweepEntry]
    comparisons: _containers.RepeatedCompositeFieldContainer[_comparison_pb2.Comparison]
    def __init__(self, id: _Optional[str] = ..., status: _Optional[_Union[_task_pb2.Status, str]] = ..., interrupted: bool = ..., task_ids: _Optional[_Iterable[str]] = ..., ranked_by: _Optional[_Iterable[str]] = ..., ranking: _Optional[_Iterable[_Union[SweepEntry, _Mapping]]] = ..., comparisons: _Optional[_Iterable[_Union[_comparison_pb2.Comparison, _Mapping]]] = ...) -> None: ...
