from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ModelType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODEL_TYPE_UNSPECIFIED: _ClassVar[ModelType]
    MODEL_TYPE_EMBEDDING: _ClassVar[ModelType]
    MODEL_TYPE_RERANK: _ClassVar[ModelType]
    MODEL_TYPE_CHAT: _ClassVar[ModelType]
MODEL_TYPE_UNSPECIFIED: ModelType
MODEL_TYPE_EMBEDDING: ModelType
MODEL_TYPE_RERANK: ModelType
MODEL_TYPE_CHAT: ModelType

class Model(_message.Message):
    __slots__ = ("id", "type", "is_default", "revision")
    ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    IS_DEFAULT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    id: str
    type: ModelType
    is_default: bool
    revision: str
    def __init__(self, id: _Optional[str] = ..., type: _Optional[_Union[ModelType, str]] = ..., is_default: bool = ..., revision: _Optional[str] = ...) -> None: ...

class Capabilities(_message.Message):
    __slots__ = ("ingest", "rerank", "answer", "history", "any_chat_model")
    INGEST_FIELD_NUMBER: _ClassVar[int]
    RERANK_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    ANY_CHAT_MODEL_FIELD_NUMBER: _ClassVar[int]
    ingest: bool
    rerank: bool
    answer: bool
    history: bool
    any_chat_model: bool
    def __init__(self, ingest: bool = ..., rerank: bool = ..., answer: bool = ..., history: bool = ..., any_chat_model: bool = ...) -> None: ...

class ListModelsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListModelsResponse(_message.Message):
    __slots__ = ("models", "capabilities")
    MODELS_FIELD_NUMBER: _ClassVar[int]
    CAPABILITIES_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedCompositeFieldContainer[Model]
    capabilities: Capabilities
    def __init__(self, models: _Optional[_Iterable[_Union[Model, _Mapping]]] = ..., capabilities: _Optional[_Union[Capabilities, _Mapping]] = ...) -> None: ...
