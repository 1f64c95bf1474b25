"""The asyncio client. The blocking one runs this same code."""

import dataclasses
import logging
import os
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, Self

from ragmeter.calls import Calls
from ragmeter.commit import commit_or_current
from ragmeter.connection import Tls, authorization, credentials_for
from ragmeter.exports import as_task_ids, import_export
from ragmeter.files import PathLike, name_of, with_files
from ragmeter.handle import AsyncHandle, new_request_id
from ragmeter.messages import batches, to_message, to_value
from ragmeter.sweep import AsyncSweepHandle
from ragmeter.transport import AsyncioTransport, BlockingTransport
from ragmeter.v1 import dataset_pb2, evaluation_pb2, review_pb2
from ragmeter.values import (
    Comparison,
    Dataset,
    Evaluation,
    Overview,
    Params,
    Passage,
    Question,
    QuestionDetail,
    QuestionRow,
    RecordedOutput,
    Task,
)

Fields = Mapping[str, Any]


class Connected:
    """The constructor of both clients."""

    _transport: type[BlockingTransport]

    def __init__(
        self,
        address: str | None = None,
        *,
        api_key: str | None = None,
        tls: Tls | bool | None = None,
        timeout: float = 300.0,
        upload_timeout: float = 6 * 3600.0,
        retry_for: float = 10.0,
        reconnect_for: float = 300.0,
    ) -> None:
        """The address defaults to RAGMETER_SERVER or 127.0.0.1:50051, and the key to RAGMETER_API_KEY.

        TLS is on for any address beyond this machine, unless `tls` is False. While the server cannot be
        reached, a safe call is repeated for `retry_for` seconds, and a wait or watch that is under way for
        `reconnect_for`.
        """
        address = address or os.environ.get("RAGMETER_SERVER") or "127.0.0.1:50051"
        metadata = authorization(os.environ.get("RAGMETER_API_KEY") if api_key is None else api_key)
        transport = self._transport(address, credentials_for(address, tls))
        self._calls = Calls(address, transport, metadata, timeout, upload_timeout, retry_for, reconnect_for)


class AsyncClient(Connected):
    """Wherever a value goes in, a dict with the same names does too."""

    _transport = AsyncioTransport

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._calls.transport.close()

    def handle(self, task_id: str) -> AsyncHandle:
        """Takes a task's id, its name, "latest" or "latest~N"."""
        return AsyncHandle(self._calls, task_id)

    def sweep_handle(self, sweep_id: str) -> AsyncSweepHandle:
        return AsyncSweepHandle(self._calls, sweep_id)

    async def start(
        self,
        dataset_id: str = "",
        *,
        metrics: Sequence[str] = (),
        params: Params | Fields | None = None,
        backend: str = "",
        knowledge_base_id: str = "",
        in_place: bool = False,
        chat_model_id: str = "",
        rerank_model_id: str = "",
        embedding_model_id: str = "",
        concurrency: int = 0,
        limit: int = 0,
        name: str = "",
        repeats: int = 0,
        first_turns_only: bool = False,
        refusals: Sequence[str] = (),
        tags: Sequence[str] = (),
        commit: str | None = None,
        ingestion_group: str = "",
        request_id: str = "",
    ) -> AsyncHandle:
        """Starts an evaluation; with no arguments, of the bundled sample. See EvaluationRequest."""
        fields = {field: value for field, value in locals().items() if field != "self"}
        request = to_message(
            evaluation_pb2.EvaluationRequest,
            fields | {"request_id": new_request_id(request_id), "commit": commit_or_current(commit)},
        )
        return self.handle((await self._calls.call("Evaluation", request)).task.id)

    async def score(
        self,
        outputs: Iterable[RecordedOutput | Fields],
        *,
        metrics: Sequence[str] = (),
        name: str = "",
        refusals: Sequence[str] = (),
        tags: Sequence[str] = (),
        commit: str | None = None,
        request_id: str = "",
    ) -> AsyncHandle:
        """Starts a task that scores recorded outputs."""
        header = {"metrics": metrics, "name": name, "request_id": new_request_id(request_id)}
        header |= {"refusals": refusals, "tags": tags, "commit": commit_or_current(commit)}

        def requests() -> Iterator[evaluation_pb2.ScoreOutputsRequest]:
            yield to_message(evaluation_pb2.ScoreOutputsRequest, header)
            yield from batches(evaluation_pb2.ScoreOutputsRequest, "outputs", outputs)

        return self.handle((await self._calls.send("ScoreOutputs", requests, _repeatable(outputs))).task.id)

    async def score_file(
        self,
        /,
        path: PathLike,
        *,
        qrels: PathLike | None = None,
        metrics: Sequence[str] = (),
        name: str = "",
        refusals: Sequence[str] = (),
        tags: Sequence[str] = (),
        commit: str | None = None,
        request_id: str = "",
        **options: Any,
    ) -> AsyncHandle:
        """Has the server read a table of recorded outputs, and score it. See FileOptions for `options`."""
        fields = {"metrics": metrics, "name": name or name_of(path), "request_id": new_request_id(request_id)}
        fields |= {"refusals": refusals, "tags": tags, "commit": commit_or_current(commit)}
        header = to_message(
            evaluation_pb2.ScoreOutputsRequest, fields | {"options": options | {"qrels": name_of(qrels)}}
        )
        return self.handle(
            _noted(
                await self._calls.send("ScoreOutputs", lambda: with_files(header, path, qrels), True)
            ).task.id
        )

    async def import_export(self, path: PathLike, *, name: str = "") -> AsyncHandle:
        """Stores a JSON Lines export as a task that has ended, with the same scores."""
        return self.handle(await import_export(self._calls, path, name))

    async def sweep(
        self,
        /,
        dataset_id: str = "",
        *,
        vary: Mapping[str, Iterable[object]],
        rank_by: str = "",
        request_id: str = "",
        **fixed: Any,
    ) -> AsyncSweepHandle:
        """Starts a task for each combination of the values in `vary`. `fixed` are the options of `start`."""
        fields = {
            "base": fixed | {"dataset_id": dataset_id, "commit": commit_or_current(fixed.get("commit"))},
            "vary": [{"name": name, "values": list(map(str, values))} for name, values in vary.items()],
            "rank_by": rank_by,
            "request_id": new_request_id(request_id),
        }
        response = await self._calls.call("StartSweep", to_message(evaluation_pb2.StartSweepRequest, fields))
        return self.sweep_handle(response.sweep.id)

    async def report(self, /, *tasks: PathLike, format: str = "html", **options: Any) -> str:
        """A report on a task, or on a baseline and its candidates. See ReportEvaluationsRequest for more."""
        pieces: list[bytes] = []
        async with as_task_ids(self._calls, tasks) as task_ids:
            fields = options | {"task_ids": task_ids, "format": format}
            request = to_message(evaluation_pb2.ReportEvaluationsRequest, fields)
            await self._calls.download("ReportEvaluations", request, pieces.append)
        return b"".join(pieces).decode()

    async def compare(
        self,
        baseline: PathLike,
        *candidates: PathLike,
        metrics: Sequence[str] = (),
        regression_limit: int = 0,
    ) -> list[Comparison]:
        """One for each candidate, with all of its regressions unless there is a limit.

        Each task is an id, or the `Path` of a JSON Lines export.
        """
        async with as_task_ids(self._calls, [baseline, *candidates]) as [baseline_id, *candidate_ids]:
            return await self._compare(baseline_id, candidate_ids, metrics, regression_limit)

    async def _compare(
        self, baseline: str, candidates: Sequence[str], metrics: Sequence[str], regression_limit: int
    ) -> list[Comparison]:
        async def ask(task_ids: Sequence[str], offset: int) -> list[Comparison]:
            fields = {
                "baseline_task_id": baseline,
                "candidate_task_ids": task_ids,
                "metrics": metrics,
                "regression_offset": offset,
                "regression_limit": regression_limit and regression_limit - offset,
            }
            request = to_message(evaluation_pb2.CompareEvaluationsRequest, fields)
            return list(map(to_value, (await self._calls.call("CompareEvaluations", request)).comparisons))

        comparisons = []
        for comparison in await ask(candidates, 0):
            regressions, count = comparison.regressions, comparison.regression_count
            baseline = comparison.baseline.task_id
            while len(regressions) < min(count, regression_limit or count):
                [rest] = await ask([comparison.candidate.task_id], len(regressions))
                regressions, count = (*regressions, *rest.regressions), rest.regression_count
            comparisons.append(dataclasses.replace(comparison, regressions=regressions))
        return comparisons

    async def overview(self, *task_ids: str, metrics: Sequence[str] = ()) -> Overview:
        """The figures of one task, or of a baseline and its candidates."""
        request = to_message(review_pb2.GetOverviewRequest, {"task_ids": task_ids, "metrics": metrics})
        overview: Overview = to_value((await self._calls.call("GetOverview", request)).overview)
        return overview

    def questions(self, /, *task_ids: str, **options: Any) -> AsyncIterator[QuestionRow]:
        """Of one task, or of a baseline and a candidate, worst first. See ListQuestionsRequest for more."""
        request = to_message(review_pb2.ListQuestionsRequest, options | {"task_ids": task_ids})
        return self._calls.pages("ListQuestions", request, "rows")

    async def question(self, /, *task_ids: str, question_id: str, **options: Any) -> QuestionDetail:
        """One question with its answers and chunks. See GetQuestionRequest for more."""
        fields = options | {"task_ids": task_ids, "question_id": question_id}
        response = await self._calls.call("GetQuestion", to_message(review_pb2.GetQuestionRequest, fields))
        detail: QuestionDetail = to_value(response.detail)
        return detail

    async def apply_corrections(self, *task_ids: str, all_tasks: bool = False) -> tuple[Dataset, list[Task]]:
        """Makes the next version of the tasks' dataset, and starts their rescores against it."""
        request = review_pb2.ApplyCorrectionsRequest(task_ids=task_ids, all_tasks=all_tasks)
        response = await self._calls.call("ApplyCorrections", request)
        return _dataset(response), list(map(to_value, response.tasks))

    def evaluations(
        self, *, dataset: str = "", name: str = "", tags: Sequence[str] = ()
    ) -> AsyncIterator[Evaluation]:
        """Newest first: all, or only those with this dataset (its id or name), name and tags."""
        request = to_message(
            evaluation_pb2.ListEvaluationsRequest, {"dataset": dataset, "name": name, "tags": tags}
        )
        return self._calls.pages("ListEvaluations", request, "evaluations")

    async def upload(
        self,
        questions: Iterable[Question | Fields],
        passages: Iterable[Passage | Fields] = (),
        *,
        name: str = "",
        model_labelled: bool = False,
    ) -> Dataset:
        """Stores a dataset, streaming it. The same content always gets the same id."""

        def requests() -> Iterator[dataset_pb2.UploadDatasetRequest]:
            yield dataset_pb2.UploadDatasetRequest(name=name, model_labelled=model_labelled)
            yield from batches(dataset_pb2.UploadDatasetRequest, "passages", passages)
            yield from batches(dataset_pb2.UploadDatasetRequest, "questions", questions)

        return _dataset(await self._calls.send("UploadDataset", requests, _repeatable(questions, passages)))

    async def upload_file(
        self, /, path: PathLike, *, corpus: PathLike | None = None, name: str = "", **options: Any
    ) -> Dataset:
        """Has the server read a dataset's file or folder, and store it. See FileOptions for `options`."""
        fields = {"name": name, "options": options | {"corpus": name_of(corpus)}}
        header = to_message(dataset_pb2.UploadDatasetRequest, fields)
        return _dataset(
            _noted(await self._calls.send("UploadDataset", lambda: with_files(header, path, corpus), True))
        )

    async def dataset(self, dataset_id: str) -> Dataset:
        return _dataset(
            await self._calls.call("GetDataset", dataset_pb2.GetDatasetRequest(dataset_id=dataset_id))
        )

    def datasets(self) -> AsyncIterator[Dataset]:
        """Newest first."""
        return self._calls.pages("ListDatasets", dataset_pb2.ListDatasetsRequest(), "datasets")

    async def export_dataset(self, dataset_id: str, file: BinaryIO, format: str = "xlsx") -> None:
        """Writes a dataset's questions to an open file, as "xlsx" or "csv"."""
        request = dataset_pb2.ExportDatasetRequest(dataset_id=dataset_id, format=format)
        await self._calls.download("ExportDataset", request, file.write)

    async def delete_dataset(self, dataset_id: str) -> None:
        await self._calls.call(
            "DeleteDataset", dataset_pb2.DeleteDatasetRequest(dataset_id=dataset_id), retry_for=0
        )


def _noted(response: Any) -> Any:
    """Logs what the server chose on its own while it read files."""
    for note in response.notes:
        logging.getLogger("ragmeter").warning("%s", note)
    return response


def _dataset(response: Any) -> Dataset:
    dataset: Dataset = to_value(response.dataset)
    return dataset


def _repeatable(*sources: Iterable[Any]) -> bool:
    """A second pass over an iterator would send only its rest."""
    return all(isinstance(source, Sequence) for source in sources)
