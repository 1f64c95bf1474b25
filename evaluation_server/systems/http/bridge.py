"""The backend services over one JSON endpoint."""

from evaluation_server.domain.errors import BackendError, InvalidInput, NotFound
from evaluation_server.support.http import HttpClient
from evaluation_server.support.secrets import Secrets
from evaluation_server.support.statuses import RpcContext
from evaluation_server.systems.http.body import BodyTemplate
from evaluation_server.systems.http.reply import ReplyReader
from evaluation_server.systems.http.section import HttpBackend
from ragmeter.backend.inputs import inputs_of
from ragmeter.backend.reply import BadReply
from ragmeter.backend.servicer import BackendServicer
from ragmeter.backend.v1 import knowledge_base_pb2, model_pb2, session_pb2


class HttpBridge(BackendServicer):
    def __init__(self, config: HttpBackend) -> None:
        secrets = Secrets()
        self._method = config.method
        self._url = secrets.reveal_url(config.url)
        self._body = BodyTemplate(config.body, secrets)
        if config.method == "GET" and any(isinstance(value, dict) for value in config.body.values()):
            raise InvalidInput("With GET the body becomes the query string, so it cannot be nested.")
        self._reader = ReplyReader(config)
        headers = {name: secrets.reveal(value) for name, value in config.headers.items()}
        self._client = HttpClient("The endpoint", secrets, config.timeout, headers)

    async def ListModels(
        self, request: model_pb2.ListModelsRequest, context: RpcContext
    ) -> model_pb2.ListModelsResponse:
        can = model_pb2.Capabilities(rerank=True, answer=True, history="history" in self._body.names)
        return model_pb2.ListModelsResponse(capabilities=can)

    async def GetKnowledgeBase(
        self, request: knowledge_base_pb2.GetKnowledgeBaseRequest, context: RpcContext
    ) -> knowledge_base_pb2.GetKnowledgeBaseResponse:
        """Only the endpoint knows its knowledge bases, so any id will do if the body passes it on."""
        if "knowledge_base_id" not in self._body.names:
            raise NotFound("The request body has no {{knowledge_base_id}}.")
        base = knowledge_base_pb2.KnowledgeBase(id=request.knowledge_base_id)
        return knowledge_base_pb2.GetKnowledgeBaseResponse(knowledge_base=base)

    async def KnowledgeQA(
        self, request: session_pb2.KnowledgeQARequest, context: RpcContext
    ) -> session_pb2.KnowledgeQAResponse:
        body = self._body.fill(request.question, inputs_of(request))
        if self._method == "GET":
            document = await self._client.json("GET", self._url, params=body)
        else:
            document = await self._client.json("POST", self._url, body)
        try:
            return self._reader.read(document)
        except BadReply as error:
            raise BackendError(f"In the endpoint's reply, {self._client.quote(str(error))}.") from None

    async def close(self) -> None:
        await self._client.close()
