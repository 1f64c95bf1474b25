from ragmeter.v1 import dataset_pb2 as _dataset_pb2
from ragmeter.v1 import params_pb2 as _params_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CreateKnowledgeRequest(_message.Message):
    __slots__ = ("knowledge_base_id", "knowledge_id", "passages")
    KNOWLEDGE_BASE_ID_FIELD_NUMBER: _ClassVar[int]
    KNOWLEDGE_ID_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    knowledge_base_id: str
    knowledge_id: str
    passages: _containers.RepeatedCompositeFieldContainer[_dataset_pb2.Passage]
    def __init__(self, knowledge_base_id: _Optional[str] = ..., knowledge_id: _Optional[str] = ..., passages: _Optional[_Iterable[_Union[_dataset_pb2.Passage, _Mapping]]] = ...) -> None: ...

class CreateKnowledgeResponse(_message.Message):
    __slots__ = ("passage_count", "usage")
    PASSAGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    passage_count: int
    usage: _params_pb2.Usage
    def __init__(self, passage_count: _Optional[int] = ..., usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ...) -> None: ...

class DeleteKnowledgeRequest(_message.Message):
    __slots__ = ("knowledge_base_id", "knowledge_id")
    KNOWLEDGE_BASE_ID_FIELD_NUMBER: _ClassVar[int]
    KNOWLEDGE_ID_FIELD_NUMBER: _ClassVar[int]
    knowledge_base_id: str
    knowledge_id: str
    def __init__(self, knowledge_base_id: _Optional[str] = ..., knowledge_id: _Optional[str] = ...) -> None: ...

class DeleteKnowledgeResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
