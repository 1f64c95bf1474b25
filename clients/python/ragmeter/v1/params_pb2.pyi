from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class Params(_message.Message):
    __slots__ = ("top_k", "search_top_k", "vector_threshold", "keyword_threshold", "rerank_top_k", "rerank_threshold", "prompt", "context_template", "temperature", "seed", "max_tokens", "fallback_answer", "search_mode", "chunk_size", "chunk_overlap")
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    SEARCH_TOP_K_FIELD_NUMBER: _ClassVar[int]
    VECTOR_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    KEYWORD_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    RERANK_TOP_K_FIELD_NUMBER: _ClassVar[int]
    RERANK_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    PROMPT_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_TEMPLATE_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_ANSWER_FIELD_NUMBER: _ClassVar[int]
    SEARCH_MODE_FIELD_NUMBER: _ClassVar[int]
    CHUNK_SIZE_FIELD_NUMBER: _ClassVar[int]
    CHUNK_OVERLAP_FIELD_NUMBER: _ClassVar[int]
    top_k: int
    search_top_k: int
    vector_threshold: float
    keyword_threshold: float
    rerank_top_k: int
    rerank_threshold: float
    prompt: str
    context_template: str
    temperature: float
    seed: int
    max_tokens: int
    fallback_answer: str
    search_mode: str
    chunk_size: int
    chunk_overlap: int
    def __init__(self, top_k: _Optional[int] = ..., search_top_k: _Optional[int] = ..., vector_threshold: _Optional[float] = ..., keyword_threshold: _Optional[float] = ..., rerank_top_k: _Optional[int] = ..., rerank_threshold: _Optional[float] = ..., prompt: _Optional[str] = ..., context_template: _Optional[str] = ..., temperature: _Optional[float] = ..., seed: _Optional[int] = ..., max_tokens: _Optional[int] = ..., fallback_answer: _Optional[str] = ..., search_mode: _Optional[str] = ..., chunk_size: _Optional[int] = ..., chunk_overlap: _Optional[int] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("prompt_tokens", "completion_tokens", "cost", "cut_answers", "cut_texts")
    PROMPT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    COMPLETION_TOKENS_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    CUT_ANSWERS_FIELD_NUMBER: _ClassVar[int]
    CUT_TEXTS_FIELD_NUMBER: _ClassVar[int]
    prompt_tokens: int
    completion_tokens: int
    cost: float
    cut_answers: int
    cut_texts: int
    def __init__(self, prompt_tokens: _Optional[int] = ..., completion_tokens: _Optional[int] = ..., cost: _Optional[float] = ..., cut_answers: _Optional[int] = ..., cut_texts: _Optional[int] = ...) -> None: ...
