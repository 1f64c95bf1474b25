"""The Backend protocol over gRPC, with deadlines and retries."""

import asyncio
import contextvars
import functools
import itertools
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from cachetools import LRUCache
from msgspec.structs import asdict, replace

from evaluation_server.config.base import BackendSection
from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.backend import (
    Chunk,
    IndexSettings,
    Ingestion,
    Model,
    ModelType,
    Offer,
    Params,
    PassageBatches,
    Query,
    Reply,
)
from evaluation_server.domain.dataset import Passage
from evaluation_server.domain.pair import Usage
from evaluation_server.support.messages import from_message, to_message
from evaluation_server.support.pacing import Pacer, pacer_for
from evaluation_server.support.retry import Retry
from evaluation_server.systems.grpc.faults import fault_of
from evaluation_server.systems.grpc.stubs import Stubs
from ragmeter.backend.v1 import knowledge_base_pb2 as bases
from ragmeter.backend.v1 import knowledge_pb2, model_pb2, session_pb2
from ragmeter.backend.v1.knowledge_pb2_grpc import KnowledgeServiceStub
from ragmeter.transport import send_stream
from ragmeter.v1 import dataset_pb2, params_pb2

_MODEL_TYPES: dict[int, ModelType] = {
    model_pb2.MODEL_TYPE_CHAT: "chat",
    model_pb2.MODEL_TYPE_EMBEDDING: "embedding",
    model_pb2.MODEL_TYPE_RERANK: "rerank",
}
# A delete that keeps failing stays on record and is tried again later, so nobody need wait for it.
_DELETE_ATTEMPTS = 4
# A caller is waiting while a request is checked.
_LOOKUP_SECONDS = 20.0


class StubBackend:
    def __init__(
        self,
        stubs: Stubs,
        policy: BackendSection,
        location: str,
        models: Mapping[str, ModelConfig] | None = None,
    ) -> None:
        self._models = models or {}
        self.stubs = stubs
        self.location = location
        self._policy = policy
        self._retry = policy.retry
        self._pacers: LRUCache[Hashable, Pacer] = LRUCache(256)
        self._delete_retry = replace(self._retry, attempts=min(policy.attempts, _DELETE_ATTEMPTS))

    async def offer(self, tenant: str) -> Offer:
        listed = await self._call(
            tenant, self.stubs.models, "ListModels", model_pb2.ListModelsRequest(), lookup=True
        )
        models = tuple(
            Model(model.id, _MODEL_TYPES[model.type], model.is_default, model.revision)
            for model in listed.models
            if model.type in _MODEL_TYPES
        )
        if not listed.HasField("capabilities"):
            return Offer(models, ingest=True, rerank=True, answer=True)
        can = listed.capabilities
        return Offer(models, can.ingest, can.rerank, can.answer, can.history, can.any_chat_model)

    async def index_settings(self, tenant: str, knowledge_base_id: str) -> IndexSettings | None:
        request = bases.GetKnowledgeBaseRequest(knowledge_base_id=knowledge_base_id)
        absent = (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.UNIMPLEMENTED)
        found = await self._call(
            tenant, self.stubs.knowledge_bases, "GetKnowledgeBase", request, absent, lookup=True
        )
        return None if found is None else from_message(IndexSettings, found.knowledge_base)

    async def create_knowledge_base(
        self, tenant: str, knowledge_base_id: str, index: IndexSettings, dataset_id: str = ""
    ) -> None:
        base = bases.KnowledgeBase(
            id=knowledge_base_id, name=f"ragmeter-{knowledge_base_id}", dataset_id=dataset_id, **asdict(index)
        )
        request = bases.CreateKnowledgeBaseRequest(knowledge_base=base)
        await self._call(
            tenant,
            self.stubs.knowledge_bases,
            "CreateKnowledgeBase",
            request,
            (grpc.StatusCode.ALREADY_EXISTS,),
        )

    async def ingest(self, tenant: str, knowledge_base_id: str, passages: PassageBatches) -> Ingestion:
        attempts = itertools.count()

        async def attempt() -> Ingestion:
            if next(attempts):
                await self.delete_knowledge(tenant, knowledge_base_id)
            try:
                return await self._stream_passages(tenant, knowledge_base_id, passages)
            except grpc.RpcError as error:
                raise self._fault(error, "CreateKnowledge") from None

        return await self._retry.call(attempt)

    async def delete_knowledge(self, tenant: str, knowledge_base_id: str) -> None:
        request = knowledge_pb2.DeleteKnowledgeRequest(
            knowledge_base_id=knowledge_base_id, knowledge_id=knowledge_base_id
        )
        await self._delete(tenant, self.stubs.knowledge, "DeleteKnowledge", request)

    async def delete_knowledge_base(self, tenant: str, knowledge_base_id: str) -> bool:
        request = bases.DeleteKnowledgeBaseRequest(knowledge_base_id=knowledge_base_id)
        return await self._delete(tenant, self.stubs.knowledge_bases, "DeleteKnowledgeBase", request)

    async def ask(self, tenant: str, query: Query) -> Reply:
        fields = asdict(query)
        fields["params"] = _params_message(query.params)
        fields["history"] = list(map(asdict, query.history))
        request = session_pb2.KnowledgeQARequest(**fields)

        async def attempt() -> Reply:
            started = time.perf_counter()
            response = await self._once(
                tenant, self.stubs.sessions, "KnowledgeQA", request, self._policy.timeout
            )
            return _reply(response, 1000 * (time.perf_counter() - started))

        route = query.knowledge_base_id, query.chat_model_id, query.rerank_model_id
        if (pacer := self._pacers.get(route)) is None:
            pacer = self._pacers[route] = pacer_for(self._policy.endpoint_of(query, self._models))
        return await self._retry.call(attempt, pacer, tenant)

    async def _delete(self, tenant: str, stub: object, method: str, request: object) -> bool:
        gone = (grpc.StatusCode.NOT_FOUND,)
        return await self._call(tenant, stub, method, request, gone, retry=self._delete_retry) is not None

    async def _call(
        self,
        tenant: str,
        stub: object,
        method: str,
        request: object,
        tolerated: Sequence[grpc.StatusCode] = (),
        *,
        retry: Retry | None = None,
        lookup: bool = False,
    ) -> Any:
        timeout = min(self._policy.timeout, _LOOKUP_SECONDS) if lookup else self._policy.timeout
        return await (retry or self._retry).call(
            lambda: self._once(tenant, stub, method, request, timeout, tolerated)
        )

    async def _once(
        self,
        tenant: str,
        stub: object,
        method: str,
        request: object,
        timeout: float,
        tolerated: Sequence[grpc.StatusCode] = (),
    ) -> Any:
        """None for a status that is tolerated."""
        try:
            return await getattr(stub, method)(request, timeout=timeout, metadata=self.stubs.metadata(tenant))
        except grpc.aio.AioRpcError as error:
            if error.code() in tolerated:
                return None
            raise self._fault(error, method) from None

    def _fault(self, error: Any, method: str) -> Exception:
        return fault_of(error, f"{method} at {self.location}", self.stubs.secrets.hide(error.details() or ""))

    async def _stream_passages(
        self, tenant: str, knowledge_base_id: str, passages: PassageBatches
    ) -> Ingestion:
        loop, batches = asyncio.get_running_loop(), passages()
        context = contextvars.copy_context()

        async def next_batch() -> Sequence[Passage] | None:
            return await anext(batches, None)

        def requests() -> Iterator[knowledge_pb2.CreateKnowledgeRequest]:
            while batch := context.run(asyncio.run_coroutine_threadsafe, next_batch(), loop).result():
                yield knowledge_pb2.CreateKnowledgeRequest(
                    knowledge_base_id=knowledge_base_id,
                    knowledge_id=knowledge_base_id,
                    passages=[dataset_pb2.Passage(id=passage.id, text=passage.text) for passage in batch],
                )

        # A thread of its own: hours of waiting must not take one from the loop's shared pool.
        with ThreadPoolExecutor(1, "ingest") as waiter, self.stubs.ingestion_channel() as channel:

            def wait(result: Callable[[], Any]) -> Awaitable[Any]:
                return loop.run_in_executor(waiter, result)

            options = {"timeout": self._policy.ingest_timeout, "metadata": self.stubs.metadata(tenant)}
            response = await send_stream(
                KnowledgeServiceStub(channel).CreateKnowledge, requests(), wait, **options
            )
        return from_message(Ingestion, response)


@functools.lru_cache(maxsize=64)
def _params_message(params: Params) -> params_pb2.Params:
    return to_message(params_pb2.Params, params)


def _reply(response: session_pb2.KnowledgeQAResponse, latency_ms: float) -> Reply:
    return Reply(
        search=_chunks(response.search) if response.HasField("search") else None,
        rerank=_chunks(response.rerank) if response.HasField("rerank") else None,
        answer=response.answer if response.HasField("answer") else None,
        latency_ms=response.latency_ms if response.HasField("latency_ms") else latency_ms,
        stage_latency_ms=dict(response.stage_latency_ms),
        usage=from_message(Usage, response.usage) if response.HasField("usage") else None,
        keys=response.keys,
    )


def _chunks(stage: session_pb2.ChunkList) -> list[Chunk]:
    return [Chunk(chunk.passage_id, chunk.text) for chunk in stage.chunks]
