"""A task on the server."""

import math
import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from typing import Any, BinaryIO

import grpc

from ragmeter.calls import Calls
from ragmeter.errors import DeadlineExceededError
from ragmeter.exports import as_task_ids
from ragmeter.files import PathLike
from ragmeter.messages import to_message, to_value
from ragmeter.table import table_of
from ragmeter.v1 import evaluation_pb2 as rpc
from ragmeter.v1 import review_pb2
from ragmeter.values import (
    Correction,
    Diagnosis,
    Evaluation,
    Gate,
    PairResult,
    Status,
    Task,
    WatchEvaluationResponse,
)

Event = WatchEvaluationResponse
# Metrics or sets, each with its value.
Limits = Mapping[str, float] | Iterable[tuple[str, float]]


def _limits(limits: Limits) -> list[dict[str, Any]]:
    pairs = limits.items() if isinstance(limits, Mapping) else limits
    return [{"metric": metric, "value": value} for metric, value in pairs]


def new_request_id(given: str = "") -> str:
    return given or str(uuid.uuid4())


class AsyncHandle:
    """Holds nothing but the task's id: `client.handle(id)` rebuilds it anywhere."""

    def __init__(self, calls: Calls, task_id: str) -> None:
        self._calls = calls
        self.id = task_id

    async def result(self) -> Evaluation:
        """The state and the means so far."""
        return await self._result(self._calls.retry_for)

    async def wait(
        self, timeout: float | None = None, on_progress: Callable[[Evaluation], object] | None = None
    ) -> Evaluation:
        """Returns once the task has ended, however it did, or nobody runs it (`task.interrupted`)."""
        started = time.monotonic()
        deadline = math.inf if timeout is None else started + timeout
        retry_for = self._calls.retry_for
        while True:
            left = deadline - time.monotonic()
            evaluation = await self._result(min(retry_for, left), deadline)
            if on_progress:
                on_progress(evaluation)
            if evaluation.task.status not in (Status.PENDING, Status.RUNNING) or evaluation.task.interrupted:
                return evaluation
            if left <= 0:
                raise DeadlineExceededError(
                    f"Task {self.id} has not ended yet.", grpc.StatusCode.DEADLINE_EXCEEDED
                )
            retry_for = self._calls.reconnect_for
            await self._calls.transport.sleep(min(0.03 + (time.monotonic() - started) / 30, 0.5, left))

    def watch(self, after_sequence: int = 0) -> AsyncIterator[Event]:
        """Each event once, across broken connections and restarts of the server, until the task ends."""
        return (
            self._events(after_sequence)
            if self.id.startswith("ev-")
            else self._events_by_name(after_sequence)
        )

    async def _events_by_name(self, after_sequence: int) -> AsyncIterator[Event]:
        # After a broken connection, a name could stand for another task.
        await self.result()
        events: Any = self._events(after_sequence)
        async with aclosing(events):
            async for event in events:
                yield event

    def _events(self, after_sequence: int) -> AsyncIterator[Event]:
        return self._calls.follow(
            "WatchEvaluation", rpc.WatchEvaluationRequest(task_id=self.id, after_sequence=after_sequence)
        )

    def pairs(self, include_contexts: bool = False) -> AsyncIterator[PairResult]:
        """The stored results, in dataset order."""
        request = rpc.ListPairResultsRequest(task_id=self.id, include_contexts=include_contexts)
        return self._calls.pages("ListPairResults", request, "pairs")

    async def to_arrow(self, include_contexts: bool = False) -> Any:
        """A pyarrow.Table with a row for each pair and a column for each metric. Needs pyarrow."""
        metrics = list((await self.result()).scored)
        return table_of([pair async for pair in self.pairs(include_contexts)], metrics)

    async def diagnose(self, worst_limit: int = 0) -> Diagnosis:
        """How many pairs each stage failed, and the worst questions: 10 of them by default."""
        request = rpc.DiagnoseEvaluationRequest(task_id=self.id, worst_limit=worst_limit)
        diagnosis: Diagnosis = to_value((await self._calls.call("DiagnoseEvaluation", request)).diagnosis)
        return diagnosis

    async def gate(
        self,
        minimums: Limits = (),
        *,
        maximums: Limits = (),
        baseline: PathLike | None = None,
        max_drops: Limits = (),
    ) -> Gate:
        """Checks the task's means, latency and cost. `baseline` is a task, or the `Path` of its export."""
        async with as_task_ids(self._calls, [baseline or ""]) as [baseline_id]:
            fields = {
                "minimums": _limits(minimums),
                "maximums": _limits(maximums),
                "max_drops": _limits(max_drops),
            }
            ids = {"task_id": self.id, "baseline_task_id": baseline_id}
            response = await self._calls.call(
                "GateEvaluation", to_message(rpc.GateEvaluationRequest, ids | fields)
            )
        gate: Gate = to_value(response.gate)
        return gate

    async def export(self, file: BinaryIO, format: str = "jsonl") -> None:
        """Writes a row for each pair to a file, as "jsonl", "csv", "xlsx", "parquet", "trec" or "qrels"."""
        request = rpc.ExportEvaluationRequest(task_id=self.id, format=format)
        await self._calls.download("ExportEvaluation", request, file.write)

    async def correct(self, /, question_id: str, **changes: Any) -> Correction | None:
        """Saves a correction to a question's ground truth. See CorrectQuestionRequest for `changes`."""
        fields = changes | {"task_id": self.id, "question_id": question_id}
        response = await self._calls.call(
            "CorrectQuestion", to_message(review_pb2.CorrectQuestionRequest, fields)
        )
        return to_value(response.correction) if response.HasField("correction") else None

    def corrections(self) -> AsyncIterator[Correction]:
        """Those to the task's dataset, by question id."""
        return self._calls.pages(
            "ListCorrections", review_pb2.ListCorrectionsRequest(task_id=self.id), "corrections"
        )

    async def cancel(self) -> Task:
        return await self._task("CancelEvaluation", rpc.CancelEvaluationRequest(task_id=self.id))

    async def resume(self) -> Task:
        """Continues with the pairs that have no good result."""
        return await self._task("ResumeEvaluation", rpc.ResumeEvaluationRequest(task_id=self.id), retry_for=0)

    async def delete(self) -> None:
        await self._calls.call("DeleteEvaluation", rpc.DeleteEvaluationRequest(task_id=self.id), retry_for=0)

    async def rescore(
        self,
        metrics: Sequence[str] = (),
        *,
        dataset_id: str = "",
        name: str = "",
        refusals: Sequence[str] = (),
        tags: Sequence[str] = (),
        request_id: str = "",
    ) -> "AsyncHandle":
        """Starts a new task that scores this one's outputs with other metrics or a corrected dataset."""
        fields = {
            "task_id": self.id,
            "metrics": metrics,
            "dataset_id": dataset_id,
            "name": name,
            "refusals": refusals,
            "tags": tags,
            "request_id": new_request_id(request_id),
        }
        task = await self._task("RescoreEvaluation", to_message(rpc.RescoreEvaluationRequest, fields))
        return AsyncHandle(self._calls, task.id)

    async def _result(self, retry_for: float, deadline: float = math.inf) -> Evaluation:
        request = rpc.EvaluationResultRequest(task_id=self.id)
        found = Evaluation(
            **to_value(await self._calls.call("EvaluationResult", request, retry_for, deadline))
        )
        # From here on, a handle that was made from a name stays with this task.
        self.id = found.task.id
        return found

    async def _task(self, method: str, request: Any, retry_for: float | None = None) -> Task:
        task: Task = to_value((await self._calls.call(method, request, retry_for)).task)
        return task
