"""The asyncio client. The blocking one runs this same code."""

import dataclasses
import os
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from ragmeter.calls import Calls
from ragmeter.connection import Tls, authorization, credentials_for
from ragmeter.handle import AsyncHandle, new_request_id
from ragmeter.messages import batches, to_message, to_value
from ragmeter.transport import AsyncioTransport, BlockingTransport
from ragmeter.v1 import dataset_pb2, evaluation_pb2
from ragmeter.values import Comparison, Dataset, Evaluation, Params, Passage, Question, RecordedOutput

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
        return AsyncHandle(self._calls, task_id)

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
        ingestion_group: str = "",
        request_id: str = "",
    ) -> AsyncHandle:
        """Starts an evaluation; with no arguments, of the bundled sample. See EvaluationRequest."""
        fields = {field: value for field, value in locals().items() if field != "self"}
        request = to_message(
            evaluation_pb2.EvaluationRequest, fields | {"request_id": new_request_id(request_id)}
        )
        return self.handle((await self._calls.call("Evaluation", request)).task.id)

    async def score(
        self,
        outputs: Iterable[RecordedOutput | Fields],
        *,
        metrics: Sequence[str] = (),
        name: str = "",
        request_id: str = "",
    ) -> AsyncHandle:
        """Starts a task that scores recorded outputs."""
        header = {"metrics": metrics, "name": name, "request_id": new_request_id(request_id)}

        def requests() -> Iterator[evaluation_pb2.ScoreOutputsRequest]:
            yield to_message(evaluation_pb2.ScoreOutputsRequest, header)
            for batch in batches(evaluation_pb2.RecordedOutput, outputs):
                yield evaluation_pb2.ScoreOutputsRequest(outputs=batch)

        return self.handle((await self._calls.send("ScoreOutputs", requests, _repeatable(outputs))).task.id)

    async def compare(
        self, baseline: str, *candidates: str, metrics: Sequence[str] = (), regression_limit: int = 0
    ) -> list[Comparison]:
        """One for each candidate, with all of its regressions unless there is a limit. Takes task ids."""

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
            while len(regressions) < min(count, regression_limit or count):
                [rest] = await ask([comparison.candidate.task_id], len(regressions))
                regressions, count = (*regressions, *rest.regressions), rest.regression_count
            comparisons.append(dataclasses.replace(comparison, regressions=regressions))
        return comparisons

    def evaluations(self) -> AsyncIterator[Evaluation]:
        """Newest first."""
        return self._calls.pages("ListEvaluations", evaluation_pb2.ListEvaluationsRequest(), "evaluations")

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
            for some_passages in batches(dataset_pb2.Passage, passages):
                yield dataset_pb2.UploadDatasetRequest(passages=some_passages)
            for some_questions in batches(dataset_pb2.Question, questions):
                yield dataset_pb2.UploadDatasetRequest(questions=some_questions)

        return _dataset(await self._calls.send("UploadDataset", requests, _repeatable(questions, passages)))

    async def dataset(self, dataset_id: str) -> Dataset:
        return _dataset(
            await self._calls.call("GetDataset", dataset_pb2.GetDatasetRequest(dataset_id=dataset_id))
        )

    def datasets(self) -> AsyncIterator[Dataset]:
        """Newest first."""
        return self._calls.pages("ListDatasets", dataset_pb2.ListDatasetsRequest(), "datasets")

    async def delete_dataset(self, dataset_id: str) -> None:
        await self._calls.call(
            "DeleteDataset", dataset_pb2.DeleteDatasetRequest(dataset_id=dataset_id), retry_for=0
        )


def _dataset(response: Any) -> Dataset:
    dataset: Dataset = to_value(response.dataset)
    return dataset


def _repeatable(*sources: Iterable[Any]) -> bool:
    """A second pass over an iterator would send only its rest."""
    return all(isinstance(source, Sequence) for source in sources)
