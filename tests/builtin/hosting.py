"""Hosts the built-in backend on a real gRPC server, and calls it as the engine does."""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import grpc

from evaluation_server.config.models import KnowledgeBaseTemplate, ModelConfig
from evaluation_server.support.statuses import ErrorInterceptor
from evaluation_server.systems.builtin.backend import BuiltinBackend
from ragmeter.backend.v1 import (
    knowledge_base_pb2,
    knowledge_base_pb2_grpc,
    knowledge_pb2,
    knowledge_pb2_grpc,
    model_pb2,
    model_pb2_grpc,
    session_pb2,
    session_pb2_grpc,
)
from ragmeter.metadata import TENANT_KEY


class Caller:
    def __init__(self, channel, tenant="acme"):
        self.channel = channel
        self.metadata = [(TENANT_KEY, tenant)]
        self.bases = knowledge_base_pb2_grpc.KnowledgeBaseServiceStub(channel)
        self.knowledge = knowledge_pb2_grpc.KnowledgeServiceStub(channel)
        self.session = session_pb2_grpc.SessionServiceStub(channel)

    def offer(self):
        return model_pb2_grpc.ModelServiceStub(self.channel).ListModels(model_pb2.ListModelsRequest())

    def create(self, base="kb", **settings):
        request = knowledge_base_pb2.CreateKnowledgeBaseRequest(knowledge_base={"id": base, **settings})
        return self.bases.CreateKnowledgeBase(request, metadata=self.metadata)

    async def get(self, base="kb"):
        request = knowledge_base_pb2.GetKnowledgeBaseRequest(knowledge_base_id=base)
        return (await self.bases.GetKnowledgeBase(request, metadata=self.metadata)).knowledge_base

    def delete(self, base="kb"):
        request = knowledge_base_pb2.DeleteKnowledgeBaseRequest(knowledge_base_id=base)
        return self.bases.DeleteKnowledgeBase(request, metadata=self.metadata)

    def delete_knowledge(self, base="kb", knowledge="k"):
        request = knowledge_pb2.DeleteKnowledgeRequest(knowledge_base_id=base, knowledge_id=knowledge)
        return self.knowledge.DeleteKnowledge(request, metadata=self.metadata)

    def stream(self, messages=None):
        return self.knowledge.CreateKnowledge(messages, metadata=self.metadata)

    async def ingest(self, passages, base="kb", knowledge="k"):
        items = list(passages.items())
        parts = (part(dict(items[at : at + 500]), base, knowledge) for at in range(0, len(items) or 1, 500))
        return (await self.stream(parts)).passage_count

    async def fill(self, passages, base="kb", **settings):
        await self.create(base, **settings)
        assert await self.ingest(passages, base) == len(passages)

    def ask(self, question, base="kb", chat="", rerank="", **params):
        request = session_pb2.KnowledgeQARequest(
            knowledge_base_id=base,
            question=question,
            chat_model_id=chat,
            rerank_model_id=rerank,
            params=params,
        )
        return self.session.KnowledgeQA(request, metadata=self.metadata)

    async def found(self, question, base="kb", **params):
        return ids((await self.ask(question, base, **params)).search)


def part(passages, base="kb", knowledge="k"):
    return knowledge_pb2.CreateKnowledgeRequest(
        knowledge_base_id=base,
        knowledge_id=knowledge,
        passages=[{"id": id, "text": text} for id, text in passages.items()],
    )


def ids(chunk_list):
    return [chunk.passage_id for chunk in chunk_list.chunks]


async def refusal(call):
    """The status of a call that must fail, as "CODE: message"."""
    try:
        await call
    except grpc.aio.AioRpcError as error:
        return f"{error.code().name}: {error.details()}"
    raise AssertionError("the call succeeded")


@asynccontextmanager
async def hosted(folder, models=None, templates=None, dictionary=None):
    backend = BuiltinBackend(
        folder,
        {name: ModelConfig(**model) for name, model in (models or {}).items()},
        {name: KnowledgeBaseTemplate(**template) for name, template in (templates or {}).items()},
        dictionary,
    )
    server = grpc.aio.server(interceptors=[ErrorInterceptor()])
    backend.add_to(server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    try:
        async with grpc.aio.insecure_channel(address) as channel:
            caller = Caller(channel)
            caller.address = address
            yield caller
    finally:
        await server.stop(None)
        await backend.close()


async def serve_until_killed(folder):
    async with hosted(folder) as caller:
        print(caller.address, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve_until_killed(Path(sys.argv[1])))
