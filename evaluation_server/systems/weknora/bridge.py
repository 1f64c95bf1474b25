"""The four backend services over WeKnora."""

from collections.abc import AsyncIterator

from evaluation_server.domain.errors import NotFound
from evaluation_server.support.statuses import RpcContext
from evaluation_server.systems.weknora import knowledge_bases
from evaluation_server.systems.weknora.api import Api, base_path
from evaluation_server.systems.weknora.asking import Asker
from evaluation_server.systems.weknora.ingest import Knowledge
from evaluation_server.systems.weknora.models import list_models
from evaluation_server.systems.weknora.scratch import Scratch
from evaluation_server.systems.weknora.section import WeKnoraBackend
from ragmeter.backend.servicer import BackendServicer
from ragmeter.backend.v1 import knowledge_base_pb2, knowledge_pb2, model_pb2, session_pb2
from ragmeter.v1.dataset_pb2 import Passage


class WeKnoraBridge(BackendServicer):
    def __init__(self, config: WeKnoraBackend) -> None:
        self._config = config
        self._api = Api(config)
        self._scratch = Scratch(self._api, config.timeout)
        self._asker = Asker(self._api, self._scratch, config.language)

    async def ListModels(
        self, request: model_pb2.ListModelsRequest, context: RpcContext
    ) -> model_pb2.ListModelsResponse:
        models = await list_models(self._api)
        types = {model.type for model in models}
        answer = model_pb2.MODEL_TYPE_CHAT in types
        # Only a chat can be told which reranker to use.
        rerank = answer and model_pb2.MODEL_TYPE_RERANK in types
        return model_pb2.ListModelsResponse(
            models=[model for model in models if rerank or model.type != model_pb2.MODEL_TYPE_RERANK],
            capabilities=model_pb2.Capabilities(ingest=True, rerank=rerank, answer=answer),
        )

    async def CreateKnowledgeBase(
        self, request: knowledge_base_pb2.CreateKnowledgeBaseRequest, context: RpcContext
    ) -> knowledge_base_pb2.CreateKnowledgeBaseResponse:
        await knowledge_bases.create(self._api, request.knowledge_base)
        return knowledge_base_pb2.CreateKnowledgeBaseResponse()

    async def GetKnowledgeBase(
        self, request: knowledge_base_pb2.GetKnowledgeBaseRequest, context: RpcContext
    ) -> knowledge_base_pb2.GetKnowledgeBaseResponse:
        base = await knowledge_bases.get(self._api, request.knowledge_base_id)
        return knowledge_base_pb2.GetKnowledgeBaseResponse(knowledge_base=base.to_message())

    async def DeleteKnowledgeBase(
        self, request: knowledge_base_pb2.DeleteKnowledgeBaseRequest, context: RpcContext
    ) -> knowledge_base_pb2.DeleteKnowledgeBaseResponse:
        base_id = request.knowledge_base_id
        try:
            await knowledge_bases.get_temporary(self._api, base_id)
        except NotFound:
            await self._scratch.delete_for(base_id)
            raise
        await self._scratch.delete_for(base_id)
        await self._api.delete(base_path(base_id))
        return knowledge_base_pb2.DeleteKnowledgeBaseResponse()

    async def CreateKnowledge(
        self, requests: AsyncIterator[knowledge_pb2.CreateKnowledgeRequest], context: RpcContext
    ) -> knowledge_pb2.CreateKnowledgeResponse:
        batches = aiter(requests)
        first = await anext(batches, None)
        if first is None:
            return knowledge_pb2.CreateKnowledgeResponse()

        async def passages(batch: knowledge_pb2.CreateKnowledgeRequest | None) -> AsyncIterator[Passage]:
            while batch is not None:
                for passage in batch.passages:
                    yield passage
                batch = await anext(batches, None)

        knowledge = await self._knowledge(first.knowledge_base_id, first.knowledge_id)
        return knowledge_pb2.CreateKnowledgeResponse(passage_count=await knowledge.replace(passages(first)))

    async def DeleteKnowledge(
        self, request: knowledge_pb2.DeleteKnowledgeRequest, context: RpcContext
    ) -> knowledge_pb2.DeleteKnowledgeResponse:
        knowledge = await self._knowledge(request.knowledge_base_id, request.knowledge_id)
        await knowledge.delete()
        return knowledge_pb2.DeleteKnowledgeResponse()

    async def KnowledgeQA(
        self, request: session_pb2.KnowledgeQARequest, context: RpcContext
    ) -> session_pb2.KnowledgeQAResponse:
        return await self._asker.ask(request)

    async def close(self) -> None:
        await self._scratch.close()
        await self._api.http.close()

    async def _knowledge(self, knowledge_base_id: str, knowledge_id: str) -> Knowledge:
        await knowledge_bases.get_temporary(self._api, knowledge_base_id)
        return Knowledge(self._api, self._config, knowledge_base_id, knowledge_id)
