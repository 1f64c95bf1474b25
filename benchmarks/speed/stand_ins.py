"""Processes that load the server and cost little themselves.

`python -m benchmarks.speed.stand_ins backend ADDRESS SECONDS`, or `watchers ADDRESS TASK COUNT`.
"""

import asyncio
import sys

import grpc
import uvloop

from benchmarks.speed import texts
from ragmeter.backend.servicer import BackendServicer
from ragmeter.backend.v1 import model_pb2, session_pb2
from ragmeter.v1 import evaluation_pb2


def corpus() -> list[str]:
    return texts.passages("English")[: texts.PASSAGES]


class Backend(BackendServicer):
    """Replies with ten whole passages and an answer of about 100 tokens."""

    def __init__(self, latency: float) -> None:
        self._latency = latency
        self._chunks = [session_pb2.Chunk(passage_id=f"p{n}", text=text) for n, text in enumerate(corpus())]
        texts.mixed_pair(0), texts.mixed_pair(1)

    async def ListModels(self, request, context):
        return model_pb2.ListModelsResponse(capabilities={"answer": True})

    async def KnowledgeQA(self, request, context):
        if self._latency:
            await asyncio.sleep(self._latency)
        number = int(request.question.split()[-1])
        search = session_pb2.ChunkList(chunks=[self._chunks[index] for index in texts.ranking(number)])
        return session_pb2.KnowledgeQAResponse(search=search, answer=texts.mixed_pair(number)[0])


async def serve(address: str, latency: float) -> None:
    server = grpc.aio.server()
    Backend(latency).add_to(server)
    server.add_insecure_port(address)
    await server.start()
    print("ready", flush=True)
    await server.wait_for_termination()


async def watch(address: str, task_id: str, count: int) -> None:
    request = evaluation_pb2.WatchEvaluationRequest(task_id=task_id).SerializeToString()
    method = grpc.aio.insecure_channel(address).unary_stream("/ragmeter.v1.EvaluationService/WatchEvaluation")
    streams = [method(request) for _ in range(count)]
    for stream in streams:
        await stream.read()
    print("ready", flush=True)

    async def read_all(stream: grpc.aio.UnaryStreamCall) -> None:
        while await stream.read() is not grpc.aio.EOF:
            pass

    await asyncio.gather(*map(read_all, streams))


if __name__ == "__main__":
    kind, address, *rest = sys.argv[1:]
    uvloop.run(serve(address, float(rest[0])) if kind == "backend" else watch(address, rest[0], int(rest[1])))
