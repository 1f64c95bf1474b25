"""The system under test, as the pipeline sees it."""

from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from evaluation_server.domain.dataset import Passage, Turn
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import Usage

ModelType = Literal["chat", "embedding", "rerank"]


class Params(Struct, frozen=True, omit_defaults=True):
    top_k: int | None = None
    search_top_k: int | None = None
    vector_threshold: float | None = None
    keyword_threshold: float | None = None
    rerank_top_k: int | None = None
    rerank_threshold: float | None = None
    prompt: str | None = None
    context_template: str | None = None
    temperature: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    fallback_answer: str | None = None
    search_mode: str | None = None
    chunk_size: int | None = None
    chunk_overlap: int | None = None


def parse_param(name: str, value: str) -> tuple[str, Any]:
    """A parameter's own name and its typed value, from how a person wrote them."""
    name = name.strip().replace("-", "_")
    if name not in Params.__struct_fields__:
        raise InvalidInput(f"There is no parameter {name!r}. Use: {', '.join(Params.__struct_fields__)}.")
    try:
        parsed = getattr(msgspec.convert({name: value}, Params, strict=False), name)
    except msgspec.ValidationError:
        parsed = None
    if parsed is None or (isinstance(parsed, int) and abs(parsed) >= 2**31):
        raise InvalidInput(f"{value!r} is not a number that {name} can take.")
    return name, parsed


class Model(Struct, frozen=True):
    id: str
    type: ModelType
    is_default: bool = False
    revision: str = ""


class Offer(Struct, frozen=True):
    models: tuple[Model, ...]
    ingest: bool
    rerank: bool
    answer: bool
    history: bool = False
    any_chat_model: bool = False


class IndexSettings(Struct, frozen=True, omit_defaults=True):
    """How a knowledge base is indexed."""

    embedding_model_id: str = ""
    chunk_size: int | None = None
    chunk_overlap: int | None = None
    settings: dict[str, str] = {}


class Query(Struct, frozen=True):
    knowledge_base_id: str
    question: str
    chat_model_id: str
    rerank_model_id: str
    params: Params
    history: tuple[Turn, ...] = ()


class Chunk(Struct, frozen=True, gc=False):
    passage_id: str = ""
    text: str = ""

    @property
    def is_bare(self) -> bool:
        """It may be an id alone: a bridge sends a string that could be an id or a text as both."""
        return self.text in ("", self.passage_id)


class Reply(Struct, frozen=True):
    search: Sequence[Chunk] | None = None
    rerank: Sequence[Chunk] | None = None
    answer: str | None = None
    latency_ms: float = 0.0
    stage_latency_ms: dict[str, float] = {}
    usage: Usage | None = None
    keys: Sequence[str] = ()


class Ingestion(Struct, frozen=True):
    passage_count: int = 0
    usage: Usage | None = None


PassageBatches = Callable[[], AsyncIterator[Sequence[Passage]]]


class Backend(Protocol):
    """Calls have deadlines and are retried; one that still fails raises Unavailable or BackendError."""

    @property
    def location(self) -> str:
        """Tells apart two systems that were given the same name."""

    async def offer(self, tenant: str) -> Offer: ...

    async def index_settings(self, tenant: str, knowledge_base_id: str) -> IndexSettings | None:
        """None when there is no such knowledge base."""

    async def create_knowledge_base(
        self, tenant: str, knowledge_base_id: str, index: IndexSettings, dataset_id: str = ""
    ) -> None: ...

    async def ingest(self, tenant: str, knowledge_base_id: str, passages: PassageBatches) -> Ingestion:
        """Returns once the passages are searchable."""

    async def delete_knowledge(self, tenant: str, knowledge_base_id: str) -> None: ...

    async def delete_knowledge_base(self, tenant: str, knowledge_base_id: str) -> bool:
        """False when it was not there."""

    async def ask(self, tenant: str, query: Query) -> Reply: ...


class Backends(Protocol):
    async def get(self, tenant: str, name: str) -> Backend:
        """Raises NotFound for a name that is not configured for this tenant."""

    async def forget_dataset(self, tenant: str, dataset_id: str) -> None:
        """Removes what the built-in backend has cached of it in this data folder."""

    @property
    def default(self) -> str: ...


class StoredCorpus(Protocol):
    """The passages of one stored dataset."""

    def batches(self) -> AsyncIterator[Sequence[Passage]]:
        """All passages, about a megabyte at a time."""

    async def texts(self, passage_ids: Sequence[str]) -> dict[str, str]: ...
