"""DatasetService."""

import asyncio
from collections.abc import AsyncIterator

from evaluation_server.api.auth import tenant
from evaluation_server.api.paging import Page
from evaluation_server.domain.dataset import Passage, Question
from evaluation_server.domain.store import Cursor
from evaluation_server.engine.library import Library, UploadPart
from evaluation_server.wire.errors import RpcContext
from evaluation_server.wire.values import to_message
from ragmeter.v1 import dataset_pb2 as rpc
from ragmeter.v1.dataset_pb2_grpc import DatasetServiceServicer


class DatasetServicer(DatasetServiceServicer):
    def __init__(self, library: Library) -> None:
        self._library = library

    async def UploadDataset(
        self, requests: AsyncIterator[rpc.UploadDatasetRequest], context: RpcContext
    ) -> rpc.UploadDatasetResponse:
        parts = (await asyncio.to_thread(_part, request) async for request in requests)
        return to_message(rpc.UploadDatasetResponse, {"dataset": await self._library.upload(tenant(), parts)})

    async def GetDataset(self, request: rpc.GetDatasetRequest, context: RpcContext) -> rpc.GetDatasetResponse:
        return to_message(
            rpc.GetDatasetResponse, {"dataset": await self._library.get(tenant(), request.dataset_id)}
        )

    async def ListDatasets(
        self, request: rpc.ListDatasetsRequest, context: RpcContext
    ) -> rpc.ListDatasetsResponse:
        page = Page[Cursor](request, "datasets", Cursor)
        datasets = await self._library.page(tenant(), page.after, page.size + 1)
        entries = [
            ((one.created_at, one.id), to_message(rpc.Dataset, one)) for one in datasets if one.created_at
        ]
        response = rpc.ListDatasetsResponse()
        response.next_page_token = page.fill(response.datasets, entries)
        return response

    async def DeleteDataset(
        self, request: rpc.DeleteDatasetRequest, context: RpcContext
    ) -> rpc.DeleteDatasetResponse:
        await self._library.delete(tenant(), request.dataset_id)
        return rpc.DeleteDatasetResponse()


def _part(request: rpc.UploadDatasetRequest) -> UploadPart:
    return UploadPart(
        request.name,
        request.model_labelled,
        [Passage(passage.id, passage.text) for passage in request.passages],
        [
            Question(one.id, one.text, tuple(one.references), dict(one.relevant), dict(one.tags))
            for one in request.questions
        ],
    )
