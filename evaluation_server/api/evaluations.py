"""EvaluationService."""

import asyncio
import dataclasses
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from msgspec.structs import replace

from evaluation_server.api.auth import caller, tenant
from evaluation_server.api.comparisons import fitted
from evaluation_server.api.paging import Page
from evaluation_server.api.uploads import files_of, with_first
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.gate import Limit, overall
from evaluation_server.domain.pair import RecordedOutput, with_repeats
from evaluation_server.domain.store import Cursor
from evaluation_server.domain.sweep import SweepRequest
from evaluation_server.domain.task import Request, Task
from evaluation_server.reporting.junit import as_junit
from evaluation_server.run.steps import Steps
from evaluation_server.support.concurrency import pages_from
from evaluation_server.support.messages import from_message, to_message
from evaluation_server.support.statuses import RpcContext
from evaluation_server.tasks.comparing import Analyst
from evaluation_server.tasks.finding import Filter, first_tasks
from evaluation_server.tasks.manage import Control
from evaluation_server.tasks.reports import ReportRequest, Reports
from evaluation_server.tasks.results import Results
from evaluation_server.tasks.submit import Admission, RescoreRequest, ScoreRequest
from evaluation_server.tasks.sweeps import Sweeps
from evaluation_server.tasks.watch import Feeds
from ragmeter.v1 import evaluation_pb2 as rpc
from ragmeter.v1 import task_pb2
from ragmeter.v1.evaluation_pb2_grpc import EvaluationServiceServicer

_CONFIRM_KEY_SECONDS = 4.0
_DEFAULT_WORST, _MOST_WORST = 10, 100
_REGRESSIONS_IN_A_SWEEP = 100
_OUTPUTS_PER_PART = 1000


class EvaluationServicer(EvaluationServiceServicer):
    def __init__(self, steps: Steps, admission: Admission, control: Control) -> None:
        self._store = steps.store
        self._admission = admission
        self._control = control
        self._limits = steps.limits
        self._results = Results(steps, control)
        self._analyst = Analyst(self._results)
        self._sweeps = Sweeps(steps, admission, control, self._analyst)
        self._reports = Reports(self._analyst, self._sweeps)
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
        wanted = Filter(request.dataset, request.name, tuple(request.tags))
        evaluations = await self._control.describe(
            await first_tasks(self._store.tasks, tenant(), wanted.accepts, page.size + 1, page.after)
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
        await self._control.delete(tenant(), request.task_id)
        return rpc.DeleteEvaluationResponse()

    async def ScoreOutputs(
        self, requests: AsyncIterator[rpc.ScoreOutputsRequest], context: RpcContext
    ) -> rpc.ScoreOutputsResponse:
        first = await anext(requests, rpc.ScoreOutputsRequest())
        request = _score_request(first)
        if not first.files:
            parts = (await asyncio.to_thread(_outputs, one) async for one in with_first(first, requests))
            return rpc.ScoreOutputsResponse(
                task=await self._view(await self._admission.score(tenant(), request, parts))
            )
        from evaluation_server.datasets import read_outputs

        async with files_of(first, requests, self._limits) as files:
            options = dataclasses.replace(files.options, needs_truth=not request.metrics)
            rows = await asyncio.to_thread(read_outputs, files.path, options, files.qrels)
        with files.explaining():
            task = await self._admission.score(
                tenant(), request, pages_from(with_repeats(rows), _OUTPUTS_PER_PART)
            )
        return rpc.ScoreOutputsResponse(task=await self._view(task), notes=files.notes)

    async def RescoreEvaluation(
        self, request: rpc.RescoreEvaluationRequest, context: RpcContext
    ) -> rpc.RescoreEvaluationResponse:
        task = await self._admission.rescore(
            await self._task(request.task_id), from_message(RescoreRequest, request)
        )
        return rpc.RescoreEvaluationResponse(task=await self._view(task))

    async def CompareEvaluations(
        self, request: rpc.CompareEvaluationsRequest, context: RpcContext
    ) -> rpc.CompareEvaluationsResponse:
        _check_not_negative(request, "regression_limit", "regression_offset")
        tasks = await self._results.evaluations(
            tenant(), [request.baseline_task_id, *request.candidate_task_ids]
        )
        compared = await self._analyst.compare(tasks, request.metrics)
        comparisons = await fitted(
            self._analyst, compared, request.regression_offset, request.regression_limit
        )
        return await asyncio.to_thread(
            to_message, rpc.CompareEvaluationsResponse, {"comparisons": comparisons}
        )

    async def DiagnoseEvaluation(
        self, request: rpc.DiagnoseEvaluationRequest, context: RpcContext
    ) -> rpc.DiagnoseEvaluationResponse:
        _check_not_negative(request, "worst_limit")
        [task] = await self._results.evaluations(tenant(), [request.task_id])
        diagnosis = await self._analyst.diagnose(
            task, min(request.worst_limit or _DEFAULT_WORST, _MOST_WORST)
        )
        return to_message(rpc.DiagnoseEvaluationResponse, {"diagnosis": diagnosis})

    async def GateEvaluation(
        self, request: rpc.GateEvaluationRequest, context: RpcContext
    ) -> rpc.GateEvaluationResponse:
        task_ids = [request.task_id, *filter(None, [request.baseline_task_id])]
        task, *baseline = await self._results.evaluations(tenant(), task_ids)
        minimums, maximums, drops = (
            [from_message(Limit, one) for one in limits]
            for limits in (request.minimums, request.maximums, request.max_drops)
        )
        checks = await self._analyst.gate(task, minimums, maximums, next(iter(baseline), None), drops)
        gate = {"result": overall(checks), "checks": checks, "junit": as_junit(checks)}
        return to_message(rpc.GateEvaluationResponse, {"gate": gate})

    async def ReportEvaluations(
        self, request: rpc.ReportEvaluationsRequest, context: RpcContext
    ) -> AsyncIterator[rpc.ReportEvaluationsResponse]:
        async for piece in self._reports.report(tenant(), from_message(ReportRequest, request)):
            yield rpc.ReportEvaluationsResponse(content=piece)

    async def ExportEvaluation(
        self, request: rpc.ExportEvaluationRequest, context: RpcContext
    ) -> AsyncIterator[rpc.ExportEvaluationResponse]:
        [task] = await self._results.evaluations(tenant(), [request.task_id])
        async with aclosing(self._reports.export(task, request.format)) as pieces:
            async for piece in pieces:
                yield rpc.ExportEvaluationResponse(content=piece)

    async def ImportEvaluation(
        self, requests: AsyncIterator[rpc.ImportEvaluationRequest], context: RpcContext
    ) -> rpc.ImportEvaluationResponse:
        from evaluation_server.datasets.layouts.export import read_export

        first = await anext(requests, rpc.ImportEvaluationRequest())
        async with files_of(first, requests, self._limits) as files:
            export = await asyncio.to_thread(read_export, files.path)
            task = await self._admission.restore(tenant(), first.name or files.path.name, export)
        return rpc.ImportEvaluationResponse(task=await self._view(task))

    async def StartSweep(self, request: rpc.StartSweepRequest, context: RpcContext) -> rpc.StartSweepResponse:
        sweep_id = await self._sweeps.start(tenant(), from_message(SweepRequest, request))
        sweep, _ = await self._sweeps.read(tenant(), sweep_id, ranked=False)
        return to_message(rpc.StartSweepResponse, {"sweep": sweep})

    async def GetSweep(self, request: rpc.GetSweepRequest, context: RpcContext) -> rpc.GetSweepResponse:
        sweep, compared = await self._sweeps.read(tenant(), request.sweep_id, not request.state_only)
        sweep = replace(sweep, comparisons=await fitted(self._analyst, compared, 0, _REGRESSIONS_IN_A_SWEEP))
        return await asyncio.to_thread(to_message, rpc.GetSweepResponse, {"sweep": sweep})

    async def CancelSweep(
        self, request: rpc.CancelSweepRequest, context: RpcContext
    ) -> rpc.CancelSweepResponse:
        await self._sweeps.cancel(tenant(), request.sweep_id)
        sweep, _ = await self._sweeps.read(tenant(), request.sweep_id, ranked=False)
        return to_message(rpc.CancelSweepResponse, {"sweep": sweep})

    async def _task(self, task_id: str) -> Task:
        return await self._control.get(tenant(), task_id)

    async def _view(self, task: Task) -> task_pb2.Task:
        return to_message(task_pb2.Task, (await self._control.describe([task]))[0].task)


def _check_not_negative(request: object, *fields: str) -> None:
    for name in fields:
        if getattr(request, name) < 0:
            raise InvalidInput(f"{name} is negative. Give a positive number, or leave it out.")


def _score_request(request: Any) -> ScoreRequest:
    return ScoreRequest(
        tuple(request.metrics),
        request.name,
        request.request_id,
        tuple(request.refusals),
        tuple(request.tags),
        request.commit,
    )


def _outputs(request: rpc.ScoreOutputsRequest) -> list[RecordedOutput]:
    if request.files:
        raise InvalidInput("Send outputs or files, not both. Files start in the first message.")
    if not all(recorded.question.id for recorded in request.outputs):
        raise InvalidInput("An output has no question.id. Give each one an id of its own.")
    return [from_message(RecordedOutput, recorded) for recorded in request.outputs]
