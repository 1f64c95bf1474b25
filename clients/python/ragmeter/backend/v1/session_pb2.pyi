from ragmeter.v1 import dataset_pb2 as _dataset_pb2
from ragmeter.v1 import params_pb2 as _params_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class KnowledgeQARequest(_message.Message):
    __slots__ = ("knowledge_base_id", "question", "chat_model_id", "rerank_model_id", "params", "history")
    KNOWLEDGE_BASE_ID_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    CHAT_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    RERANK_MODEL_ID_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    knowledge_base_id: str
    question: str
    chat_model_id: str
    rerank_model_id: str
    params: _params_pb2.Params
    history: _containers.RepeatedCompositeFieldContainer[_dataset_pb2.Turn]
    def __init__(self, knowledge_base_id: _Optional[str] = ..., question: _Optional[str] = ..., chat_model_id: _Optional[str] = ..., rerank_model_id: _Optional[str] = ..., params: _Optional[_Union[_params_pb2.Params, _Mapping]] = ..., history: _Optional[_Iterable[_Union[_dataset_pb2.Turn, _Mapping]]] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ("passage_id", "text", "score")
    PASSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    passage_id: str
    text: str
    score: float
    def __init__(self, passage_id: _Optional[str] = ..., text: _Optional[str] = ..., score: _Optional[float] = ...) -> None: ...

class ChunkList(_message.Message):
    __slots__ = ("chunks",)
    CHUNKS_FIELD_NUMBER: _ClassVar[int]
    chunks: _containers.RepeatedCompositeFieldContainer[Chunk]
    def __init__(self, chunks: _Optional[_Iterable[_Union[Chunk, _Mapping]]] = ...) -> None: ...

class KnowledgeQAResponse(_message.Message):
    __slots__ = ("search", "rerank", "answer", "stage_latency_ms", "usage", "latency_ms", "keys")
    class StageLatencyMsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    RERANK_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    STAGE_LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    search: ChunkList
    rerank: ChunkList
    answer: str
    stage_latency_ms: _containers.ScalarMap[str, float]
    usage: _params_pb2.Usage
    latency_ms: float
    keys: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, search: _Optional[_Union[ChunkList, _Mapping]] = ..., rerank: _Optional[_Union[ChunkList, _Mapping]] = ..., answer: _Optional[str] = ..., stage_latency_ms: _Optional[_Mapping[str, float]] = ..., usage: _Optional[_Union[_params_pb2.Usage, _Mapping]] = ..., latency_ms: _Optional[float] = ..., keys: _Optional[_Iterable[str]] = ...) -> None: ...
