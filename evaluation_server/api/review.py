"""ReviewService."""

import asyncio
from typing import Any

from msgspec.structs import replace

from evaluation_server.api.auth import tenant
from evaluation_server.api.comparisons import fitted
from evaluation_server.api.paging import Page
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.review import Edit, QuestionFilter
from evaluation_server.run.steps import Steps
from evaluation_server.support.messages import from_message, to_message
from evaluation_server.support.statuses import RpcContext
from evaluation_server.tasks.browsing import Browser, Selection
from evaluation_server.tasks.comparing import Analyst
from evaluation_server.tasks.corrections import Corrector
from evaluation_server.tasks.manage import Control
from evaluation_server.tasks.results import Results
from evaluation_server.tasks.submit import Admission
from ragmeter.v1 import review_pb2 as rpc
from ragmeter.v1.review_pb2_grpc import ReviewServiceServicer


class ReviewServicer(ReviewServiceServicer):
    def __init__(self, steps: Steps, admission: Admission, control: Control) -> None:
        self._control, self._corrections = control, steps.store.corrections
        self._analyst = Analyst(Results(steps, control))
        self._browser = Browser(self._analyst)
        self._corrector = Corrector(steps.store, steps.limits, control, admission, self._browser)

    async def GetOverview(
        self, request: rpc.GetOverviewRequest, context: RpcContext
    ) -> rpc.GetOverviewResponse:
        browsed = await self._browser.open(_selection(request))
        comparisons = await fitted(self._analyst, [one._replace(losses=()) for one in browsed.compared], 0, 0)
        return await asyncio.to_thread(
            lambda: to_message(
                rpc.GetOverviewResponse, {"overview": replace(browsed.overview(), comparisons=comparisons)}
            )
        )

    async def ListQuestions(
        self, request: rpc.ListQuestionsRequest, context: RpcContext
    ) -> rpc.ListQuestionsResponse:
        if request.offset < 0:
            raise InvalidInput("offset is negative. Give a positive number, or leave it out.")
        browsed, wanted = await self._browser.open(_selection(request)), from_message(QuestionFilter, request)
        task_ids = [one.task.id for one in browsed.evaluations]
        page = Page[int](request, f"questions {task_ids} {request.candidate} {wanted}", int)
        offset = page.after or request.offset
        found = await self._browser.questions(browsed, request.candidate, wanted, offset, page.size)
        end = offset + len(found.rows)
        fields = found._asdict() | {"next_page_token": page.token(end) if end < found.matching else ""}
        return await asyncio.to_thread(to_message, rpc.ListQuestionsResponse, fields)

    async def GetQuestion(
        self, request: rpc.GetQuestionRequest, context: RpcContext
    ) -> rpc.GetQuestionResponse:
        browsed = await self._browser.open(_selection(request))
        detail = await self._browser.detail(browsed, request.candidate, request.question_id)
        return to_message(rpc.GetQuestionResponse, {"detail": detail})

    async def CorrectQuestion(
        self, request: rpc.CorrectQuestionRequest, context: RpcContext
    ) -> rpc.CorrectQuestionResponse:
        task = await self._control.get(tenant(), request.task_id)
        correction = await self._corrector.correct(task, request.question_id, from_message(Edit, request))
        return to_message(rpc.CorrectQuestionResponse, {"correction": correction})

    async def ListCorrections(
        self, request: rpc.ListCorrectionsRequest, context: RpcContext
    ) -> rpc.ListCorrectionsResponse:
        version = (await self._control.get(tenant(), request.task_id)).spec.signature.dataset
        page = Page[str](request, f"corrections {version}", str)
        found = await self._corrections.page(tenant(), version, page.after or "", page.size)
        more = found and await self._corrections.page(tenant(), version, found[-1].question.id, 1)
        fields = {"corrections": found, "next_page_token": page.token(found[-1].question.id) if more else ""}
        return await asyncio.to_thread(to_message, rpc.ListCorrectionsResponse, fields)

    async def ApplyCorrections(
        self, request: rpc.ApplyCorrectionsRequest, context: RpcContext
    ) -> rpc.ApplyCorrectionsResponse:
        dataset, tasks = await self._corrector.apply(tenant(), list(request.task_ids), request.all_tasks)
        views = [one.task for one in await self._control.describe(tasks)]
        return to_message(rpc.ApplyCorrectionsResponse, {"dataset": dataset, "tasks": views})


def _selection(request: Any) -> Selection:
    return Selection(tenant(), list(request.task_ids), list(request.metrics))
