"""DatasetService."""

import asyncio
from collections.abc import AsyncIterator

from msgspec.structs import replace

from evaluation_server.api.auth import tenant
from evaluation_server.api.paging import Page
from evaluation_server.api.uploads import files_of, with_first
from evaluation_server.config.limits import Limits
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.store import Cursor
from evaluation_server.support.messages import from_message, to_message
from evaluation_server.support.statuses import RpcContext
from evaluation_server.tasks.datasets import UploadPart, parts_of
from evaluation_server.tasks.manage import Control
from evaluation_server.tasks.reports import dataset_sheet
from ragmeter.v1 import dataset_pb2 as rpc
from ragmeter.v1.dataset_pb2_grpc import DatasetServiceServicer


class DatasetServicer(DatasetServiceServicer):
    def __init__(self, control: Control, limits: Limits) -> None:
        self._control, self._library, self._limits = control, control.library, limits

    async def UploadDataset(
        self, requests: AsyncIterator[rpc.UploadDatasetRequest], context: RpcContext
    ) -> rpc.UploadDatasetResponse:
        first = await anext(requests, rpc.UploadDatasetRequest())
        if first.files:
            from evaluation_server.datasets import read_dataset

            async with files_of(first, requests, self._limits) as files:
                dataset = await asyncio.to_thread(read_dataset, files.path, files.options)
                dataset.info = replace(
                    dataset.info, model_labelled=dataset.info.model_labelled or first.model_labelled
                )
                stored = await self._library.upload(
                    tenant(), parts_of(dataset, first.name or dataset.info.name)
                )
        else:
            parts = (await asyncio.to_thread(_part, one) async for one in with_first(first, requests))
            stored = await self._library.upload(tenant(), parts)
        return to_message(
            rpc.UploadDatasetResponse, {"dataset": stored, "notes": files.notes if first.files else ()}
        )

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
        await self._control.delete_dataset(tenant(), request.dataset_id)
        return rpc.DeleteDatasetResponse()

    async def ExportDataset(
        self, request: rpc.ExportDatasetRequest, context: RpcContext
    ) -> AsyncIterator[rpc.ExportDatasetResponse]:
        async for piece in dataset_sheet(self._library, tenant(), request.dataset_id, request.format):
            yield rpc.ExportDatasetResponse(content=piece)


def _part(request: rpc.UploadDatasetRequest) -> UploadPart:
    if request.files:
        raise InvalidInput("Send rows or files, not both. Files start in the first message.")
    return from_message(UploadPart, request)
