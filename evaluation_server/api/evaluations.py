"""EvaluationService."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any

from msgspec import Struct, field

from evaluation_server.api.auth import caller, tenant
from evaluation_server.api.comparisons import Analyst
from evaluation_server.api.paging import Page
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import Output
from evaluation_server.domain.store import Cursor
from evaluation_server.domain.task import Request, Task
from evaluation_server.engine.admission import Admission, ScoreRequest
from evaluation_server.engine.control import Control
from evaluation_server.engine.feed import Feeds
from evaluation_server.engine.steps import Steps
from evaluation_server.wire.errors import RpcContext
from evaluation_server.wire.values import from_message, to_message
from ragmeter.v1 import evaluation_pb2 as rpc
from ragmeter.v1 import task_pb2
from ragmeter.v1.evaluation_pb2_grpc import EvaluationServiceServicer

_CONFIRM_KEY_SECONDS = 4.0


class _Recorded(Struct):
    question: Question
    output: Output = field(default_factory=Output)


class EvaluationServicer(EvaluationServiceServicer):
    def __init__(self, steps: Steps, admission: Admission, control: Control) -> None:
        self._store = steps.store
        self._admission = admission
        self._control = control
        self._analyst = Analyst(steps.store.pairs, control)
        self._feeds = Feeds(steps, control, lambda event: to_message(rpc.WatchEvaluationResponse, event))

    async def Evaluation(self, request: rpc.EvaluationRequest, context: RpcContext) -> rpc.EvaluationResponse:
        task = await self._admission.start(tenant(), from_message(Request, request))
        return to_message(rpc.EvaluationResponse, (await self._control.describe([task]))[0])

    async def EvaluationResult(
        self, request: rpc.EvaluationResultRequest, context: RpcContext
    ) -> rpc.EvaluationResultResponse:
        task = await self._task(request.task_id)
        return to_message(rpc.EvaluationResultResponse, (await self._control.describe([task]))[0])

    async def WatchEvaluation(
        self, request: rpc.WatchEvaluationRequest, context: RpcContext
    ) -> AsyncIterator[rpc.WatchEvaluationResponse]:
        task, confirmed_at = await self._task(request.task_id), time.monotonic()
        async with aclosing(self._feeds.watch(task, request.after_sequence)) as events:
            async for event in events:
                if time.monotonic() - confirmed_at > _CONFIRM_KEY_SECONDS:
                    await caller.get().confirm()
                    confirmed_at = time.monotonic()
                yield event

    async def ListEvaluations(
        self, request: rpc.ListEvaluationsRequest, context: RpcContext
    ) -> rpc.ListEvaluationsResponse:
        page = Page[Cursor](request, "evaluations", Cursor)
        evaluations = await self._control.describe(
            await self._store.tasks.page(tenant(), page.after, page.size + 1)
        )
        entries = await asyncio.to_thread(
            lambda: [
                ((one.task.created_at, one.task.id), to_message(task_pb2.Evaluation, one))
                for one in evaluations
            ]
        )
        response = rpc.ListEvaluationsResponse()
        response.next_page_token = page.fill(response.evaluations, entries)
        return response

    async def ListPairResults(
        self, request: rpc.ListPairResultsRequest, context: RpcContext
    ) -> rpc.ListPairResultsResponse:
        task = await self._task(request.task_id)
        page = Page[int](request, f"pairs {task.id}", int)
        pairs = await self._store.pairs.page(task.id, page.after or 0, page.size, request.include_contexts)
        more = pairs and await self._store.pairs.page(task.id, pairs[-1].position + 1, 1, False)
        fields = {"pairs": pairs, "next_page_token": page.token(pairs[-1].position + 1) if more else ""}
        return await asyncio.to_thread(to_message, rpc.ListPairResultsResponse, fields)

    async def CancelEvaluation(
        self, request: rpc.CancelEvaluationRequest, context: RpcContext
    ) -> rpc.CancelEvaluationResponse:
        task = await self._control.cancel(await self._task(request.task_id))
        return rpc.CancelEvaluationResponse(task=await self._view(task))

    async def ResumeEvaluation(
        self, request: rpc.ResumeEvaluationRequest, context: RpcContext
    ) -> rpc.ResumeEvaluationResponse:
        task = await self._control.resume(await self._task(request.task_id))
        return rpc.ResumeEvaluationResponse(task=await self._view(task))

    async def DeleteEvaluation(
        self, request: rpc.DeleteEvaluationRequest, context: RpcContext
    ) -> rpc.DeleteEvaluationResponse:
        await self._control.delete(await self._task(request.task_id))
        return rpc.DeleteEvaluationResponse()

    async def ScoreOutputs(
        self, requests: AsyncIterator[rpc.ScoreOutputsRequest], context: RpcContext
    ) -> rpc.ScoreOutputsResponse:
        first = await anext(requests, rpc.ScoreOutputsRequest())

        async def parts() -> AsyncIterator[Sequence[tuple[Question, Output]]]:
            request: rpc.ScoreOutputsRequest | None = first
            while request is not None:
                yield await asyncio.to_thread(_outputs, request)
                request = await anext(requests, None)

        task = await self._admission.score(tenant(), _score_request(first), parts())
        return rpc.ScoreOutputsResponse(task=await self._view(task))

    async def RescoreEvaluation(
        self, request: rpc.RescoreEvaluationRequest, context: RpcContext
    ) -> rpc.RescoreEvaluationResponse:
        task = await self._admission.rescore(await self._task(request.task_id), _score_request(request))
        return rpc.RescoreEvaluationResponse(task=await self._view(task))

    async def CompareEvaluations(
        self, request: rpc.CompareEvaluationsRequest, context: RpcContext
    ) -> rpc.CompareEvaluationsResponse:
        return await self._analyst.compare(request)

    async def DiagnoseEvaluation(
        self, request: rpc.DiagnoseEvaluationRequest, context: RpcContext
    ) -> rpc.DiagnoseEvaluationResponse:
        return to_message(
            rpc.DiagnoseEvaluationResponse, {"diagnosis": await self._analyst.diagnose(request)}
        )

    async def _task(self, task_id: str) -> Task:
        return await self._control.get(tenant(), task_id)

    async def _view(self, task: Task) -> task_pb2.Task:
        return to_message(task_pb2.Task, (await self._control.describe([task]))[0].task)


def _score_request(request: Any) -> ScoreRequest:
    return ScoreRequest(tuple(request.metrics), request.name, request.request_id)


def _outputs(request: rpc.ScoreOutputsRequest) -> list[tuple[Question, Output]]:
    if not all(recorded.question.id for recorded in request.outputs):
        raise InvalidInput("An output has no question.id. Give each one an id of its own.")
    rows = (from_message(_Recorded, recorded) for recorded in request.outputs)
    return [(row.question, row.output) for row in rows]
