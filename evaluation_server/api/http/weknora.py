"""WeKnora's evaluation API, so that its callers can switch. A reply fits its server and its Go client."""

import zlib
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from aiohttp import web
from google.protobuf.message import Message
from msgspec import Struct

from evaluation_server.api.http.gateway import Gateway
from evaluation_server.api.http.wire import CallFailed, Code
from evaluation_server.domain.errors import Reason
from evaluation_server.domain.task import DEFAULT_TENANT
from ragmeter import Evaluation, Status, to_dict
from ragmeter.messages import to_value
from ragmeter.v1 import evaluation_pb2 as rpc

PATH = "/api/v1/evaluation"

_BAD_REQUEST, _INTERNAL = 1000, 1007
_STATUSES = {Status.PENDING: 0, Status.RUNNING: 1, Status.SUCCEEDED: 2}
_FAILED = 3
_WORDS = ("pending", "running", "completed", "failed")
_PARAMS = {"search_top_k": "embedding_top_k", "fallback_answer": "fallback_response"}
_OF_THE_SUMMARY = {
    "prompt": "prompt",
    "context_template": "context_template",
    "temperature": "temperature",
    "seed": "seed",
    "max_tokens": "max_completion_tokens",
}


class _Start(Struct):
    dataset_id: str | None = None
    knowledge_base_id: str | None = None
    chat_id: str | None = None
    rerank_id: str | None = None
    embedding_id: str | None = None


class WeKnoraApi:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def start(self, request: web.Request) -> web.Response:
        try:
            given = msgspec.json.decode(await request.read(), type=_Start)
        except msgspec.DecodeError:
            return _failure(400, _BAD_REQUEST, "Invalid request parameters")
        message = rpc.EvaluationRequest(
            dataset_id=given.dataset_id,
            knowledge_base_id=given.knowledge_base_id,
            chat_model_id=given.chat_id,
            rerank_model_id=given.rerank_id,
            embedding_model_id=given.embedding_id,
            metrics=["weknora"],
        )
        return await self._reply(request, "Evaluation", message)

    async def read(self, request: web.Request) -> web.Response:
        if not (task_id := request.query.get("task_id")):
            return _failure(400, _BAD_REQUEST, "Invalid request parameters")
        return await self._reply(request, "EvaluationResult", rpc.EvaluationResultRequest(task_id=task_id))

    async def _reply(self, request: web.Request, method: str, message: Message) -> web.Response:
        async def only() -> AsyncIterator[Message]:
            yield message

        key = request.headers.get("X-API-Key")
        authorization = f"Bearer {key}" if key else request.headers.get("Authorization", "")
        replies = self._gateway.call(f"/ragmeter.v1.EvaluationService/{method}", only(), authorization)
        try:
            [reply] = [one async for one in replies]
        except CallFailed as error:
            if error.code is Code.UNAUTHENTICATED:
                return web.json_response({"error": str(error)}, status=401)
            is_absent = Reason.TASK_NOT_FOUND in error.headers.values()
            return _failure(500, _INTERNAL, "task not found" if is_absent else str(error))
        return web.json_response({"success": True, "data": _data(Evaluation(**to_value(reply)))})


def _failure(status: int, code: int, message: str) -> web.Response:
    # The Go client looks for the code at the top.
    body = {"success": False, "code": code, "error": {"code": code, "message": message, "details": None}}
    return web.json_response(body, status=status)


def _data(evaluation: Evaluation) -> dict[str, Any]:
    task, times = evaluation.task, to_dict(evaluation.task)
    status = _STATUSES.get(task.status, _FAILED)
    problem = task.error or ("The task was cancelled." if task.status is Status.CANCELLED else "")
    groups = {
        name: {_plain(metric): mean for metric, mean in getattr(evaluation.metric, name).items()}
        for name in ("retrieval_metrics", "generation_metrics")
    }
    optional = {"err_msg": problem, "total": task.total, "finished": task.finished}
    return {
        "task": {
            "id": task.id,
            "tenant_id": 1 if task.tenant == DEFAULT_TENANT else zlib.crc32(task.tenant.encode()) >> 1,
            "dataset_id": task.dataset_id,
            "start_time": times["created_at"],
            "status": status,
            **{name: value for name, value in optional.items() if value},
        },
        "params": _params(evaluation),
        **({"metric": groups} if task.finished else {}),
        "id": task.id,
        "task_id": task.id,
        "status": _WORDS[status],
        "progress": 100 * task.finished // max(task.total, 1),
        "dataset_id": task.dataset_id,
        "embedding_id": task.embedding_model_id,
        "chat_id": task.chat_model_id,
        "rerank_id": task.rerank_model_id,
        "created_at": times["created_at"],
        "complete_at": times.get("finished_at", ""),
        "error_msg": problem,
        "total_queries": task.total,
        "total_samples": task.total,
        "metrics": groups["retrieval_metrics"] | groups["generation_metrics"],
        "queries_stat": [],
    }


def _plain(metric: str) -> str:
    """What WeKnora calls a member of the set weknora."""
    return metric.partition("(")[0].replace("rougelsum", "rougel")


def _params(evaluation: Evaluation) -> dict[str, Any]:
    given, task = to_dict(evaluation.params), evaluation.task
    return {
        "chat_model_id": task.chat_model_id,
        "rerank_model_id": task.rerank_model_id,
        **{_PARAMS.get(name, name): value for name, value in given.items() if name not in _OF_THE_SUMMARY},
        "summary_config": {theirs: given[ours] for ours, theirs in _OF_THE_SUMMARY.items() if ours in given},
    }
