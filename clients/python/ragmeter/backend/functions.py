"""A backend made of plain functions."""

import asyncio
import copy
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import grpc

from ragmeter.backend import inputs
from ragmeter.backend.calls import Timed, UserFunction, refuse, report
from ragmeter.backend.frameworks import asking
from ragmeter.backend.reply import BadReply, to_response
from ragmeter.backend.servicer import BackendServicer, tenant_of
from ragmeter.backend.v1 import knowledge_base_pb2, knowledge_pb2, model_pb2, session_pb2
from ragmeter.v1.dataset_pb2 import Passage

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

_WHERE = ("tenant", "knowledge_base_id")
_CHUNKING = ("chunk_size", "chunk_overlap")
_REFUSED = grpc.StatusCode.FAILED_PRECONDITION


@dataclass
class _Base:
    settings: knowledge_base_pb2.KnowledgeBase
    touched: bool = False
    searchable: bool = False
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Backend(BackendServicer):
    """Wraps functions, each sync or async, as a system that Ragmeter can evaluate.

    `ask(question)` returns a `Reply`, an answer or a list of chunks. `ingest(passages)` returns once the
    corpus is searchable. `delete()` removes it, and must not fail when there is nothing to remove.
    Each also gets, if it names them, `knowledge_base_id` and `tenant`; `ask` gets `history`, `top_k` and the
    other parameters that way, and `ingest` gets `chunk_size` and `chunk_overlap`.
    A LangChain runnable or retriever, or a LlamaIndex engine or retriever, can stand in for `ask`.
    """

    def __init__(
        self,
        ask: object,
        ingest: Callable[..., object] | None = None,
        delete: Callable[..., object] | None = None,
    ) -> None:
        self._ask = UserFunction(asking(ask), 1, ("tenant", *inputs.NAMES))
        self.name = self._ask.name
        self._ingest = UserFunction(ingest, 1, _WHERE + _CHUNKING) if ingest else None
        self._delete = UserFunction(delete, 0, _WHERE) if delete else None
        functions = filter(None, (self._ask, self._ingest, self._delete))
        self._holds_many = all("knowledge_base_id" in function.takes for function in functions)
        self._bases: dict[tuple[str, str], _Base] = {}

    def on_loop(self, loop: asyncio.AbstractEventLoop) -> Self:
        """The same backend, with its async functions on this event loop and not on the server's."""
        moved = copy.copy(self)
        moved._ask = self._ask.on_loop(loop)
        moved._ingest = self._ingest.on_loop(loop) if self._ingest else None
        moved._delete = self._delete.on_loop(loop) if self._delete else None
        return moved

    def serve(self, address: str = "127.0.0.1:50052") -> None:
        """Serves until interrupted, without TLS or authentication."""
        with suppress(KeyboardInterrupt):
            asyncio.run(self._serve(address))

    async def _serve(self, address: str) -> None:
        options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", 64 * 2**20)]
        server = grpc.aio.server(options=options)
        self.add_to(server)
        try:
            port = server.add_insecure_port(address)
        except RuntimeError:
            raise SystemExit(f"Cannot listen on {address}: it is in use, or not HOST:PORT.") from None
        await server.start()
        print(f"Serving a Ragmeter backend on {address.rpartition(':')[0]}:{port}", file=sys.stderr)
        try:
            await asyncio.Event().wait()
        finally:
            await server.stop(None)

    async def ListModels(
        self, request: model_pb2.ListModelsRequest, context: Context
    ) -> model_pb2.ListModelsResponse:
        can = model_pb2.Capabilities(
            ingest=self._ingest is not None, rerank=True, answer=True, history="history" in self._ask.takes
        )
        return model_pb2.ListModelsResponse(capabilities=can)

    async def KnowledgeQA(
        self, request: session_pb2.KnowledgeQARequest, context: Context
    ) -> session_pb2.KnowledgeQAResponse:
        values = inputs.inputs_of(request)
        taken = self._ask.takes
        if self._ingest and request.knowledge_base_id:
            # An index that went with an earlier process would find nothing, and score 0.
            if not (await self._base(context, request.knowledge_base_id)).searchable:
                await refuse(context, _REFUSED, "The knowledge base holds no passages.")
            taken = taken | {"knowledge_base_id", *_CHUNKING}
        await _require(context, self._ask, inputs.ignored(values, taken))
        values["tenant"] = tenant_of(context)
        reply, latency_ms = await _call(context, self._ask, values, request.question)
        try:
            response = to_response(reply)
        except BadReply as error:
            await refuse(context, _REFUSED, f"In what {self._ask.name}() returned, {error}.")
        response.latency_ms = latency_ms
        return response

    async def CreateKnowledgeBase(
        self, request: knowledge_base_pb2.CreateKnowledgeBaseRequest, context: Context
    ) -> knowledge_base_pb2.CreateKnowledgeBaseResponse:
        ingest = await self._ingester(context)
        settings = request.knowledge_base
        await _require(context, ingest, inputs.ignored(_chunking(settings), ingest.takes))
        key = (tenant_of(context), settings.id)
        if not self._holds_many and self._bases.keys() - {key}:
            problem = "Another evaluation is using this backend's only index."
            await refuse(context, _REFUSED, f"{problem} To hold several, take knowledge_base_id.")
        self._bases.setdefault(key, _Base(settings))
        return knowledge_base_pb2.CreateKnowledgeBaseResponse()

    async def GetKnowledgeBase(
        self, request: knowledge_base_pb2.GetKnowledgeBaseRequest, context: Context
    ) -> knowledge_base_pb2.GetKnowledgeBaseResponse:
        if self._ingest is None and "knowledge_base_id" in self._ask.takes:
            # Only the function knows its own knowledge bases.
            settings = knowledge_base_pb2.KnowledgeBase(id=request.knowledge_base_id)
        else:
            settings = (await self._base(context, request.knowledge_base_id)).settings
        return knowledge_base_pb2.GetKnowledgeBaseResponse(knowledge_base=settings)

    async def CreateKnowledge(
        self, requests: AsyncIterator[knowledge_pb2.CreateKnowledgeRequest], context: Context
    ) -> knowledge_pb2.CreateKnowledgeResponse:
        ingest = await self._ingester(context)
        batches = [request async for request in requests]
        passages = [passage for batch in batches for passage in batch.passages]
        count = len(passages)
        if batches:
            base = await self._base(context, batches[0].knowledge_base_id)
            try:
                # A thread cannot be stopped, so the lock outlives a cancelled call and clean-up waits for it.
                await asyncio.shield(self._fill(ingest, tenant_of(context), base, passages))
            except Exception as error:
                await report(context, ingest.name, error)
        return knowledge_pb2.CreateKnowledgeResponse(passage_count=count)

    async def DeleteKnowledge(
        self, request: knowledge_pb2.DeleteKnowledgeRequest, context: Context
    ) -> knowledge_pb2.DeleteKnowledgeResponse:
        await self._empty(context, await self._base(context, request.knowledge_base_id))
        return knowledge_pb2.DeleteKnowledgeResponse()

    async def DeleteKnowledgeBase(
        self, request: knowledge_base_pb2.DeleteKnowledgeBaseRequest, context: Context
    ) -> knowledge_base_pb2.DeleteKnowledgeBaseResponse:
        key = (tenant_of(context), request.knowledge_base_id)
        if key not in self._bases and (self._holds_many or not self._bases):
            # An earlier process may have made it.
            settings = knowledge_base_pb2.KnowledgeBase(id=request.knowledge_base_id)
            self._bases[key] = _Base(settings, touched=True)
        await self._empty(context, await self._base(context, request.knowledge_base_id))
        self._bases.pop(key, None)
        return knowledge_base_pb2.DeleteKnowledgeBaseResponse()

    async def _fill(self, ingest: UserFunction, tenant: str, base: _Base, passages: list[Passage]) -> None:
        where = {"tenant": tenant, "knowledge_base_id": base.settings.id}
        async with base.lock:
            base.searchable = False
            if base.touched and self._delete:
                await self._delete.call(where)
            base.touched = True
            await ingest.call(where | _chunking(base.settings), passages)
            base.searchable = True

    async def _empty(self, context: Context, base: _Base) -> None:
        async with base.lock:
            base.searchable = False
            if base.touched and self._delete:
                where = {"tenant": tenant_of(context), "knowledge_base_id": base.settings.id}
                await _call(context, self._delete, where)
            base.touched = False

    async def _base(self, context: Context, knowledge_base_id: str) -> _Base:
        base = self._bases.get((tenant_of(context), knowledge_base_id))
        if base is None:
            await refuse(context, grpc.StatusCode.NOT_FOUND, f"No knowledge base {knowledge_base_id}.")
        return base

    async def _ingester(self, context: Context) -> UserFunction:
        if self._ingest is None:
            await refuse(context, grpc.StatusCode.UNIMPLEMENTED, "This backend has no ingest function.")
        return self._ingest


def _chunking(settings: knowledge_base_pb2.KnowledgeBase) -> dict[str, Any]:
    return {field.name: value for field, value in settings.ListFields() if field.name in _CHUNKING}


async def _require(context: Context, function: UserFunction, missing: list[str]) -> None:
    if missing:
        names = ", ".join(missing)
        message = f"The evaluation sets {names}, but {function.name}() has no such argument. Add it."
        await refuse(context, grpc.StatusCode.INVALID_ARGUMENT, message)


async def _call(
    context: Context, function: UserFunction, values: Mapping[str, Any], *arguments: Any
) -> Timed:
    try:
        return await function.call(values, *arguments)
    except Exception as error:
        await report(context, function.name, error)
