"""Creates and describes knowledge bases."""

import json
from typing import Any

from msgspec import Struct

from evaluation_server.domain.errors import Conflict, InvalidInput, NotFound, Reason
from evaluation_server.systems.weknora.api import Api, base_path
from evaluation_server.systems.weknora.models import list_models
from ragmeter.backend.v1 import knowledge_base_pb2, model_pb2

_TEMPORARY = "Made by Ragmeter for one evaluation, and deleted after it."
_DEFAULT_CHUNK_SIZE = 512
_LARGEST_CHUNK_SIZE = 7500
_MODES = {(True, True): "hybrid", (True, False): "dense", (False, True): "keyword"}


class _Indexes(Struct):
    vector_enabled: bool = True
    keyword_enabled: bool = True


class Base(Struct):
    id: str
    name: str
    indexing_strategy: _Indexes
    chunking_config: dict[str, Any]
    description: str = ""
    embedding_model_id: str = ""

    @property
    def search_mode(self) -> str:
        indexes = self.indexing_strategy
        return _MODES.get((indexes.vector_enabled, indexes.keyword_enabled), "none")

    def to_message(self) -> knowledge_base_pb2.KnowledgeBase:
        chunking = dict(self.chunking_config)
        return knowledge_base_pb2.KnowledgeBase(
            id=self.id,
            name=self.name,
            embedding_model_id=self.embedding_model_id,
            # WeKnora stores 0 for "the default".
            chunk_size=chunking.pop("chunk_size", 0) or None,
            chunk_overlap=chunking.pop("chunk_overlap", 0) or None,
            settings={"search_mode": self.search_mode, "chunking_config": _without_engine_rules(chunking)},
        )


def _without_engine_rules(chunking: dict[str, Any]) -> str:
    """Passages go in as plain text, so rules that send files to a parser do not apply."""
    return json.dumps({key: value for key, value in chunking.items() if key != "parser_engine_rules"})


async def get(api: Api, knowledge_base_id: str) -> Base:
    base = await api.find(Base, base_path(knowledge_base_id)) if knowledge_base_id else None
    if base is None:
        message = f"WeKnora has no knowledge base {knowledge_base_id!r}."
        raise NotFound(message, Reason.KNOWLEDGE_BASE_NOT_FOUND)
    return base


async def get_temporary(api: Api, knowledge_base_id: str) -> Base:
    base = await get(api, knowledge_base_id)
    if base.description != _TEMPORARY:
        raise Conflict(f"Ragmeter did not make the knowledge base {base.id}, so it will not change it.")
    return base


async def create(api: Api, wanted: knowledge_base_pb2.KnowledgeBase) -> None:
    body = {
        "id": wanted.id,
        "name": wanted.name or "Ragmeter",
        "description": _TEMPORARY,
        "embedding_model_id": wanted.embedding_model_id,
        "chunking_config": _chunking(wanted),
        "indexing_strategy": _indexes(wanted),
    }
    # WeKnora accepts any model id here, or none, and then never finishes indexing, even by keyword.
    known = [model.id for model in await list_models(api) if model.type == model_pb2.MODEL_TYPE_EMBEDDING]
    if wanted.embedding_model_id not in known:
        message = f"WeKnora has no active embedding model {wanted.embedding_model_id!r}."
        raise InvalidInput(f"{message} It has: {', '.join(known) or 'none'}.", Reason.MODEL_NOT_FOUND)
    try:
        await get_temporary(api, wanted.id)
    except NotFound:
        await api.send("POST", "knowledge-bases", body)


def _chunking(wanted: knowledge_base_pb2.KnowledgeBase) -> dict[str, Any]:
    chunking: dict[str, Any] = json.loads(wanted.settings.get("chunking_config", "{}"))
    size = wanted.chunk_size if wanted.HasField("chunk_size") else _DEFAULT_CHUNK_SIZE
    if not 1 <= size <= _LARGEST_CHUNK_SIZE:
        raise InvalidInput(f"WeKnora needs a chunk_size from 1 to {_LARGEST_CHUNK_SIZE}, not {size}.")
    if wanted.HasField("chunk_overlap"):
        if not 1 <= wanted.chunk_overlap <= size // 2:
            raise InvalidInput(
                f"WeKnora would replace a chunk_overlap of {wanted.chunk_overlap} with one of its own. "
                f"Choose from 1 to {size // 2}, half the chunk_size."
            )
        chunking["chunk_overlap"] = wanted.chunk_overlap
    return chunking | {"chunk_size": size}


def _indexes(wanted: knowledge_base_pb2.KnowledgeBase) -> dict[str, bool]:
    mode = wanted.settings.get("search_mode", "hybrid")
    if mode not in _MODES.values():
        raise InvalidInput("The template knowledge base has neither a vector nor a keyword index.")
    return {"vector_enabled": mode != "keyword", "keyword_enabled": mode != "dense"}
