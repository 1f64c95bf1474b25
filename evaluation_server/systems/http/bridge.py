"""The backend services over one HTTP endpoint."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import SecretStr
from yarl import URL

from evaluation_server.domain.errors import BackendError, InvalidInput, NotFound, Refused, Unavailable
from evaluation_server.support.http import HttpClient, error_for
from evaluation_server.support.secrets import Secrets
from evaluation_server.support.statuses import RpcContext
from evaluation_server.systems.http.body import BodyTemplate
from evaluation_server.systems.http.folding import promises_closing
from evaluation_server.systems.http.presets import PRESETS
from evaluation_server.systems.http.receiving import Received, Receiver, cut_off
from evaluation_server.systems.http.reply import Found, ReplyReader, ReportedError
from evaluation_server.systems.http.section import HttpBackend
from ragmeter.backend.inputs import inputs_of
from ragmeter.backend.reply import BadReply
from ragmeter.backend.servicer import BackendServicer
from ragmeter.backend.v1 import knowledge_base_pb2, model_pb2, session_pb2

Request = session_pb2.KnowledgeQARequest

_NAME_THE_END = (
    'If it was whole, set `done` for this backend to what marks its last event, or to "" for nothing.'
)


class HttpBridge(BackendServicer):
    """Where a preset is not enough, a platform overrides `locate`, `verify`, `body_for`, `ask` or `find`."""

    name = "The endpoint"

    def __init__(self, config: HttpBackend, on_reply: Callable[[Received], object] | None = None) -> None:
        secrets = Secrets()
        self.config = config
        self._on_reply = on_reply
        self._preset = PRESETS.get(config.preset or "")
        self.url = self.locate(secrets.reveal_url(config.url))
        self._body = BodyTemplate(config.body, secrets)
        if config.method == "GET" and any(isinstance(value, dict) for value in config.body.values()):
            raise InvalidInput("With GET the body becomes the query string, so it cannot be nested.")
        self.reader = ReplyReader(config)
        headers = {name: secrets.reveal(value) for name, value in config.headers.items()}
        self.client = HttpClient(self.name, secrets, config.timeout, self._key_header(secrets) | headers)
        self._is_verified = False
        self._closes_streams = bool(config.done)
        self._streams: set[asyncio.Event] = set()
        self._leaves_streams_open = config.done == ""

    @property
    def key_variable(self) -> str:
        return self._preset.key_variable if self._preset else ""

    def locate(self, url: URL) -> URL:
        """Where questions go. With a preset, the address may stop anywhere on the way there."""
        if not self._preset:
            return url
        given, steps = url.raw_path.rstrip("/"), (self._preset.root + self._preset.path).split("/")
        known = next(n for n in range(len(steps), 0, -1) if given.endswith("/".join(steps[:n])))
        return url.with_path("/".join([given, *steps[known:]]), encoded=True, keep_query=True)

    def beside(self, path: str) -> URL:
        """Another address of a preset's API."""
        root = self.url.raw_path.removesuffix(self._preset.path if self._preset else "")
        return self.url.with_path(root + path, encoded=True, keep_query=True)

    async def verify(self) -> None:
        """Raises if the application is set up so that its replies would mislead."""

    def body_for(self, request: Request) -> Any:
        values = inputs_of(request) | ({"chat_model": request.chat_model_id} if request.chat_model_id else {})
        if self._preset and not request.params.HasField("top_k"):
            # An application keeps its own length of list, unless the evaluation sets one.
            values = {name: value for name, value in values.items() if name not in ("top_k", "search_top_k")}
        return self._body.fill(request.question, values)

    async def ask(self, body: Any, received: Received) -> None:
        """Sends the question, and fills `received`."""
        sending: dict[str, Any] = {"params": body} if self.config.method == "GET" else {"body": body}
        receiver = Receiver(self.client, received, self.reader.is_last)
        async with self.client.stream(self.config.method, self.url, **sending) as response:
            await receiver.receive(response)

    async def find(self, body: Any, received: Received) -> Found:
        return self.reader.find(received)

    async def ListModels(
        self, request: model_pb2.ListModelsRequest, context: RpcContext
    ) -> model_pb2.ListModelsResponse:
        with self._explained():
            await self.verify()
        self._is_verified, names = True, self._body.names
        can = model_pb2.Capabilities(
            rerank=True, answer=True, history="history" in names, any_chat_model="chat_model" in names
        )
        return model_pb2.ListModelsResponse(capabilities=can)

    async def GetKnowledgeBase(
        self, request: knowledge_base_pb2.GetKnowledgeBaseRequest, context: RpcContext
    ) -> knowledge_base_pb2.GetKnowledgeBaseResponse:
        """Only the endpoint knows its knowledge bases, so any id will do if the body passes it on."""
        if "knowledge_base_id" not in self._body.names:
            raise NotFound("The request body has no {{knowledge_base_id}}.")
        base = knowledge_base_pb2.KnowledgeBase(id=request.knowledge_base_id)
        return knowledge_base_pb2.GetKnowledgeBaseResponse(knowledge_base=base)

    async def KnowledgeQA(self, request: Request, context: RpcContext) -> session_pb2.KnowledgeQAResponse:
        body, received = self.body_for(request), Received(self.client.quote)
        with self._explained():
            # A task that is resumed has not asked for the models.
            if not self._is_verified:
                await self.verify()
                self._is_verified = True
            with self._in_flight():
                found = await self._receive(body, received)
                is_closed = received.is_stream and self.reader.closes(received, found)
                self._closes_streams |= is_closed
            if received.is_stream and not is_closed and await self._was_cut(received):
                is_sure = self._closes_streams or self._preset or promises_closing(received.events)
                raise cut_off(self.client, received, "" if is_sure else _NAME_THE_END)
            return self.reader.response(received, found)

    async def close(self) -> None:
        await self.client.close()

    async def _receive(self, body: Any, received: Received) -> Found:
        try:
            await self.ask(body, received)
        except Unavailable:
            # An error that the stream reported says more than the break that followed it.
            if received.is_stream:
                self.reader.raise_reported_error(received)
            raise
        if self._on_reply:
            self._on_reply(received)
        self.reader.raise_reported_error(received)
        return await self.find(body, received)

    async def _was_cut(self, received: Received) -> bool:
        """For a stream that does not say that it is complete. Some endpoints never do."""
        if self.config.done == "":
            return False
        if not received.is_framed or promises_closing(received.events):
            return True
        if not (self._closes_streams or self._leaves_streams_open):
            # A stream that is cut ends before the whole ones, so wait to see how those end.
            for other in list(self._streams):
                await other.wait()
            self._leaves_streams_open = True
        return self._closes_streams

    @contextmanager
    def _in_flight(self) -> Iterator[None]:
        self._streams.add(ended := asyncio.Event())
        try:
            yield
        finally:
            self._streams.remove(ended)
            ended.set()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            raise BackendError(f"{self.name}'s reply is nested too deeply to read.") from None
        except BadReply as error:
            message = f"In {self.name.replace('The ', 'the ')}'s reply, {self.client.quote(str(error))}."
            if isinstance(error, ReportedError) and error.status:
                raise error_for(error.status, message, str(error).encode(errors="replace"), {}) from None
            raise BackendError(message) from None
        except Refused as error:
            if error.status in (401, 403) and self.key_variable and not self.config.api_key:
                raise Refused(f"{error} The key is read from {self.key_variable}.", error.status) from None
            raise

    def _key_header(self, secrets: Secrets) -> dict[str, str]:
        key = secrets.reveal(self.config.api_key or SecretStr(os.environ.get(self.key_variable, "")))
        header = self._preset.key_header if self._preset else "Authorization"
        return {header: f"Bearer {key}" if header == "Authorization" else key} if key else {}
