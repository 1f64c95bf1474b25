"""The four backend services of the built-in RAG system."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import grpc
from msgspec.structs import asdict

from evaluation_server.config.models import KnowledgeBaseTemplate, ModelConfig
from evaluation_server.domain.backend import Params, Query
from evaluation_server.domain.dataset import Passage, Turn
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import Usage
from evaluation_server.support.chunking import check_overlap
from evaluation_server.support.messages import from_message, to_message
from evaluation_server.support.statuses import RpcContext
from evaluation_server.systems.builtin.catalog import Catalog
from evaluation_server.systems.builtin.storage import BaseSettings, StoredBase, disk_errors
from evaluation_server.systems.builtin.threads import in_thread
from ragmeter.backend.servicer import BackendServicer, tenant_of
from ragmeter.backend.v1 import knowledge_base_pb2 as base_pb2
from ragmeter.backend.v1 import knowledge_pb2, model_pb2, session_pb2
from ragmeter.v1 import params_pb2

if TYPE_CHECKING:
    from evaluation_server.matching.dictionary import UserDictionary
    from evaluation_server.systems.builtin.pipeline import Pipeline
    from evaluation_server.systems.builtin.search import Found


class BuiltinBackend(BackendServicer):
    def __init__(
        self,
        folder: Path,
        models: Mapping[str, ModelConfig],
        templates: Mapping[str, KnowledgeBaseTemplate],
        dictionary: "UserDictionary | None",
    ) -> None:
        self._folder = folder.absolute()
        self._catalog = Catalog(models)
        self._templates = {
            name: BaseSettings(name, template.embedding_model, template.chunk_size, template.chunk_overlap)
            for name, template in templates.items()
        }
        self._dictionary = dictionary
        self._pipeline: Pipeline | None = None
        self._loading = asyncio.Lock()

    async def ListModels(
        self, request: model_pb2.ListModelsRequest, context: RpcContext
    ) -> model_pb2.ListModelsResponse:
        models = self._catalog.models
        can_rerank = any(model.type == "rerank" for model in models)
        return model_pb2.ListModelsResponse(
            models=[
                model_pb2.Model(
                    id=m.id, type=f"MODEL_TYPE_{m.type.upper()}", is_default=m.is_default, revision=m.revision
                )
                for m in models
            ],
            capabilities=model_pb2.Capabilities(ingest=True, rerank=can_rerank, answer=True, history=True),
        )

    async def CreateKnowledgeBase(
        self, request: base_pb2.CreateKnowledgeBaseRequest, context: RpcContext
    ) -> base_pb2.CreateKnowledgeBaseResponse:
        wanted = request.knowledge_base
        settings = _settings(wanted)
        self._catalog.check(settings.embedding_model_id, "embedding")
        with disk_errors(self._folder):
            created = await in_thread(self._base(wanted.id, context).create, settings)
        if not created:
            await context.abort(grpc.StatusCode.ALREADY_EXISTS, "A different knowledge base has this id.")
        return base_pb2.CreateKnowledgeBaseResponse()

    async def GetKnowledgeBase(
        self, request: base_pb2.GetKnowledgeBaseRequest, context: RpcContext
    ) -> base_pb2.GetKnowledgeBaseResponse:
        base_id = request.knowledge_base_id
        settings = self._templates.get(base_id)
        if settings is None:
            with disk_errors(self._folder):
                settings = await in_thread(self._base(base_id, context).settings)
        described = base_pb2.KnowledgeBase(id=base_id, **asdict(settings))
        return base_pb2.GetKnowledgeBaseResponse(knowledge_base=described)

    async def DeleteKnowledgeBase(
        self, request: base_pb2.DeleteKnowledgeBaseRequest, context: RpcContext
    ) -> base_pb2.DeleteKnowledgeBaseResponse:
        with disk_errors(self._folder):
            await in_thread(self._base(request.knowledge_base_id, context).delete)
        await self._release_deleted()
        return base_pb2.DeleteKnowledgeBaseResponse()

    async def CreateKnowledge(
        self, requests: AsyncIterator[knowledge_pb2.CreateKnowledgeRequest], context: RpcContext
    ) -> knowledge_pb2.CreateKnowledgeResponse:
        first = await anext(requests, None)
        if first is None or not first.knowledge_id:
            raise InvalidInput("CreateKnowledge needs at least one message, with a knowledge_id.")
        base = self._base(first.knowledge_base_id, context)
        pipeline = await self._loaded()
        with disk_errors(self._folder):
            batches = _batches(first, requests)
            ingestion = await pipeline.ingest(tenant_of(context), base, first.knowledge_id, batches)
        return to_message(knowledge_pb2.CreateKnowledgeResponse, ingestion)

    async def DeleteKnowledge(
        self, request: knowledge_pb2.DeleteKnowledgeRequest, context: RpcContext
    ) -> knowledge_pb2.DeleteKnowledgeResponse:
        base = self._base(request.knowledge_base_id, context)
        with disk_errors(self._folder):
            await in_thread(base.delete_knowledge, request.knowledge_id)
        await self._release_deleted()
        return knowledge_pb2.DeleteKnowledgeResponse()

    async def KnowledgeQA(
        self, request: session_pb2.KnowledgeQARequest, context: RpcContext
    ) -> session_pb2.KnowledgeQAResponse:
        base = self._base(request.knowledge_base_id, context)
        params = from_message(Params, request.params)
        history = tuple(Turn(turn.role, turn.content) for turn in request.history)
        models = request.chat_model_id, request.rerank_model_id
        query = Query(base.id, request.question, *models, params, history)
        pipeline = await self._loaded()
        with disk_errors(self._folder):
            outcome = await pipeline.ask(tenant_of(context), base, query)
        return session_pb2.KnowledgeQAResponse(
            search=_chunks(outcome.search),
            rerank=None if outcome.rerank is None else _chunks(outcome.rerank),
            answer=outcome.answer,
            stage_latency_ms=outcome.stage_latency_ms,
            usage=None if outcome.usage == Usage() else params_pb2.Usage(**asdict(outcome.usage)),
        )

    async def close(self) -> None:
        self._pipeline = None
        await self._catalog.close()

    def _base(self, base_id: str, context: RpcContext) -> StoredBase:
        if not base_id:
            raise InvalidInput("The built-in backend has no collection of its own; give a knowledge base id.")
        if base_id in self._templates:
            raise InvalidInput(f'"{base_id}" is a template in ragmeter.toml; it can only be copied.')
        return StoredBase(self._folder, tenant_of(context), base_id)

    async def _loaded(self) -> "Pipeline":
        async with self._loading:
            if self._pipeline is None:
                self._pipeline = await in_thread(self._load)
            return self._pipeline

    def _load(self) -> "Pipeline":
        from evaluation_server.systems.builtin.pipeline import Pipeline

        return Pipeline(self._folder, self._catalog, self._dictionary)

    async def _release_deleted(self) -> None:
        if self._pipeline:
            await in_thread(self._pipeline.release_deleted)


def _settings(base: base_pb2.KnowledgeBase) -> BaseSettings:
    size = base.chunk_size if base.HasField("chunk_size") else None
    overlap = base.chunk_overlap if base.HasField("chunk_overlap") else None
    if size is not None and size < 1:
        raise InvalidInput(f"chunk_size is {size}; give at least 1.")
    if overlap and not 0 < overlap < (size or 0):
        raise InvalidInput(f"chunk_overlap is {overlap}; it must be 0 or more, and below a chunk_size.")
    check_overlap(size, overlap)
    if base.settings:
        raise InvalidInput(f'The built-in backend has no setting "{min(base.settings)}".')
    return BaseSettings(base.name, base.embedding_model_id, size, overlap, base.dataset_id)


async def _batches(
    first: knowledge_pb2.CreateKnowledgeRequest, rest: AsyncIterator[knowledge_pb2.CreateKnowledgeRequest]
) -> AsyncIterator[Sequence[Passage]]:
    message: knowledge_pb2.CreateKnowledgeRequest | None = first
    while message is not None:
        if (message.knowledge_base_id, message.knowledge_id) != (first.knowledge_base_id, first.knowledge_id):
            raise InvalidInput("Every message of CreateKnowledge must have the same two ids.")
        yield [Passage(passage.id, passage.text) for passage in message.passages]
        message = await anext(rest, None)


def _chunks(ranking: "Sequence[Found]") -> session_pb2.ChunkList:
    listed = session_pb2.ChunkList()
    for score, piece in ranking:
        listed.chunks.add(passage_id=piece.passage_id, text=piece.text, score=score)
    return listed
