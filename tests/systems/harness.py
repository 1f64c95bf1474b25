"""A bridge behind a real gRPC server, and a scripted endpoint for it to call."""

from contextlib import asynccontextmanager

import grpc

from evaluation_server.support.statuses import ErrorInterceptor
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
from tests.support.model_server import ModelServer, Reply


class Endpoint(ModelServer):
    """`answer` takes the request's body and gives JSON or a Reply."""

    def __init__(self, answer=None):
        super().__init__()
        self.url += "/ask"
        self.answer = answer
        handler = self.RequestHandlerClass
        self.RequestHandlerClass = type("Handler", (handler,), {"do_GET": handler.do_POST})
        self.socket.listen(512)

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.answer(request.body)
        return reply if isinstance(reply, Reply) else Reply(reply)


class Caller:
    def __init__(self, channel):
        self._bases = knowledge_base_pb2_grpc.KnowledgeBaseServiceStub(channel)
        self._knowledge = knowledge_pb2_grpc.KnowledgeServiceStub(channel)
        self._sessions = session_pb2_grpc.SessionServiceStub(channel)
        self._models = model_pb2_grpc.ModelServiceStub(channel)

    def offer(self):
        return self._models.ListModels(model_pb2.ListModelsRequest())

    def ask(self, question="Why?", base="", chat="", rerank="", history=(), **params):
        request = session_pb2.KnowledgeQARequest(
            knowledge_base_id=base,
            question=question,
            chat_model_id=chat,
            rerank_model_id=rerank,
            history=history,
            params={"search_top_k": 10} | params,
        )
        return self._sessions.KnowledgeQA(request)

    def create(self, base, **settings):
        request = knowledge_base_pb2.CreateKnowledgeBaseRequest(knowledge_base={"id": base} | settings)
        return self._bases.CreateKnowledgeBase(request)

    async def get(self, base):
        request = knowledge_base_pb2.GetKnowledgeBaseRequest(knowledge_base_id=base)
        return (await self._bases.GetKnowledgeBase(request)).knowledge_base

    def ingest(self, base, texts):
        return self._knowledge.CreateKnowledge(
            knowledge_pb2.CreateKnowledgeRequest(
                knowledge_base_id=base, knowledge_id=base, passages=[{"id": passage_id, "text": text}]
            )
            for passage_id, text in texts.items()
        )

    def empty(self, base):
        request = knowledge_pb2.DeleteKnowledgeRequest(knowledge_base_id=base, knowledge_id=base)
        return self._knowledge.DeleteKnowledge(request)

    def delete(self, base):
        request = knowledge_base_pb2.DeleteKnowledgeBaseRequest(knowledge_base_id=base)
        return self._bases.DeleteKnowledgeBase(request)


@asynccontextmanager
async def hosted(servicer):
    server = grpc.aio.server(interceptors=[ErrorInterceptor()], options=[("grpc.so_reuseport", 0)])
    servicer.add_to(server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            yield Caller(channel)
    finally:
        await server.stop(None)
        await servicer.close()


async def failure(call):
    """The status name and message of a call that must fail."""
    try:
        reply = await call
    except grpc.aio.AioRpcError as error:
        return error.code().name, error.details()
    raise AssertionError(f"the call succeeded: {reply}")


def stages(response):
    """Only the stages that are set, with chunks as (id, text)."""
    lists = {
        name: [(chunk.passage_id, chunk.text) for chunk in getattr(response, name).chunks]
        for name in ("search", "rerank")
        if response.HasField(name)
    }
    return lists | ({"answer": response.answer} if response.HasField("answer") else {})


def build(section):
    """A bridge needs nothing of its host."""
    return section.serve(None)
