"""What each platform needs beyond its preset: checks for silent failures, and cleaning up."""

import asyncio
import logging
import os
import re
import secrets
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import msgspec
from yarl import URL

from evaluation_server.domain.errors import BackendError, InvalidInput, RagmeterError, Refused, Unavailable
from evaluation_server.support.concurrency import uninterrupted
from evaluation_server.support.retry import Retry
from evaluation_server.systems.http.bridge import HttpBridge, Request
from evaluation_server.systems.http.expressions import usual
from evaluation_server.systems.http.receiving import Received
from evaluation_server.systems.http.reply import Found, ReportedError
from evaluation_server.systems.http.section import HttpBackend
from ragmeter.backend.reply import BadReply

log = logging.getLogger(__name__)

_ANSWERS_ALONE = 'To score its answers alone, set retrieved = "" for this backend in ragmeter.toml.'


class ChatCompletions(HttpBridge):
    def body_for(self, request: Request) -> Any:
        body = super().body_for(request)
        if not body["stream"]:
            body.pop("stream_options", None)
        return body

    async def find(self, body: Any, received: Received) -> Found:
        found = await super().find(body, received)
        documents = [event.fields for event in received.events[-3:]] or [received.document]
        ends = [usual("choices[0].finish_reason").find(document) for document in documents]
        if not found.stages.get("answer") and (end := {"length", "tool_calls"}.intersection(map(str, ends))):
            raise BadReply(f"there is no answer: finish_reason is {end.pop()}")
        return found


class OpenAi(ChatCompletions):
    @property
    def key_variable(self) -> str:
        """OpenAI's key goes only where OpenAI's own clients would send it."""
        own = URL(os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com")
        is_own = (own.scheme, own.host, own.port) == (self.url.scheme, self.url.host, self.url.port)
        general = super().key_variable
        return "OPENAI_API_KEY" if is_own and not os.environ.get(general) else general

    def locate(self, url: URL) -> URL:
        return super().locate(url if url.path.strip("/") else url.with_path("/v1", keep_query=True))


class OpenWebUi(ChatCompletions):
    name = "Open WebUI"

    def body_for(self, request: Request) -> Any:
        body = super().body_for(request)
        if "model" not in body:
            raise InvalidInput("Open WebUI needs the id of one of its models. Give it as the chat model.")
        files = [file for file in body.pop("files") if "id" in file]
        return body | {"files": files} if files else body

    async def find(self, body: Any, received: Received) -> Found:
        found = await super().find(body, received)
        # A search that finds nothing still lists its knowledge base.
        if "files" in body and self.config.retrieved and found.stages.get("retrieved") is None:
            raise BadReply(
                "there are no sources: its search failed, or this key has no such knowledge base. "
                "Its log has the cause"
            )
        return found


class Dify(HttpBridge):
    """Dify keeps a conversation for each question, so each is deleted again."""

    name = "Dify"

    def __init__(self, config: HttpBackend, on_reply: Callable[[Received], object] | None = None) -> None:
        super().__init__(config, on_reply)
        self._user = _new_user()
        self._asking = 0
        self._may_have_left_one = False
        self._idle = asyncio.Event()
        self._idle.set()
        self._cleaning = 0

    async def verify(self) -> None:
        if not self.config.retrieved:
            return
        parameters = await self.client.json("GET", self.beside("/parameters"))
        if usual("retriever_resource.enabled").find(parameters) is not True:
            raise BackendError(
                'This Dify app lists no sources, since its feature "Citations and Attributions" is off. '
                f"Turn it on and publish the app. {_ANSWERS_ALONE}"
            )
        if usual("mode").find(await self.client.json("GET", self.beside("/info"))) == "agent":
            raise BackendError(f"A Dify app of the kind New Agent never lists its sources. {_ANSWERS_ALONE}")

    async def ask(self, body: Any, received: Received) -> None:
        body = {"user": self._user} | body
        self._asking += 1
        self._idle.clear()
        try:
            await super().ask(body, received)
        finally:
            self._asking -= 1
            await uninterrupted(self._clean_up(body, received))

    async def find(self, body: Any, received: Received) -> Found:
        found = await super().find(body, received)
        if received.is_stream and self.config.answer == "answer":
            found.stages["answer"] = _dify_answer(received)
        return found

    async def close(self) -> None:
        await self._idle.wait()
        await super().close()

    async def _clean_up(self, body: Any, received: Received) -> None:
        self._cleaning += 1
        try:
            documents = [event.fields for event in received.events[:8]] or [received.document]
            conversation = next(filter(None, map(usual("conversation_id").find, documents)), None)
            is_ours = body["user"] == self._user
            if not (conversation and await self._delete(body["user"], conversation)):
                self._may_have_left_one |= is_ours
            if self._may_have_left_one and not self._asking:
                # Later questions get another user, so that none of theirs is deleted while it runs.
                user, self._user, self._may_have_left_one = self._user, _new_user(), False
                await self._delete_all(user)
        finally:
            self._cleaning -= 1
            if not (self._cleaning or self._asking):
                self._idle.set()

    async def _delete(self, user: str, conversation: str) -> bool:
        url = self.beside(f"/conversations/{quote(str(conversation), safe='')}")
        try:
            await Retry(attempts=3).call(lambda: self.client.send("DELETE", url, {"user": user}))
        except RagmeterError as error:
            if not (isinstance(error, Refused) and error.status == 404):
                log.error("a conversation stays in Dify: %s", error, extra={"conversation_id": conversation})
                return False
        return True

    async def _delete_all(self, user: str) -> None:
        """For questions that ended before Dify had named their conversation."""
        query, seen = {"user": user, "limit": 100}, set[str]()
        while True:
            try:
                page = await self.client.json("GET", self.beside("/conversations"), params=query)
            except RagmeterError as error:
                log.warning("conversations may stay in Dify: %s", error, extra={"user": user})
                return
            if not (new := set(map(str, usual("data[].id").find(page) or ())) - seen):
                return
            seen |= new
            await asyncio.gather(*(self._delete(user, conversation) for conversation in new))


def _new_user() -> str:
    return f"ragmeter-{secrets.token_hex(4)}"


def _dify_answer(received: Received) -> str:
    """Moderation replaces the answer so far, and so does the `message` that closes an agent's pieces."""
    pieces: list[str] = []
    is_agent = False
    for event in received.events:
        is_agent |= event.name == "agent_message"
        if event.name == "message_replace" or (is_agent and event.name == "message"):
            pieces = []
        if event.name in ("message", "agent_message", "message_replace"):
            pieces.append(event.fields.get("answer") or "")
    return "".join(pieces)


class RagFlow(HttpBridge):
    name = "RAGFlow"

    def locate(self, url: URL) -> URL:
        match = re.fullmatch(r"(.*/api/v1)/chats/(\w+)(/completions)?/?", url.raw_path)
        if not match:
            raise InvalidInput(
                "The URL must name a RAGFlow chat assistant, as in http://HOST/api/v1/chats/ID."
            )
        self._chat_id = match[2]
        return super().locate(url.with_path(match[1], encoded=True, keep_query=True))

    async def verify(self) -> None:
        reply = await self.client.json("GET", self.beside(f"/chats/{self._chat_id}"))
        if usual("code").find(reply) != 0:
            raise ReportedError(usual("{code: code, message: message}").find(reply))
        if self.config.retrieved and usual("data.prompt_config.quote").find(reply) is False:
            raise BackendError(
                'This RAGFlow assistant lists no sources, since "Show quote" is off. Turn it on. '
                + _ANSWERS_ALONE
            )

    def body_for(self, request: Request) -> Any:
        return super().body_for(request) | {"chat_id": self._chat_id}


class _Reference(msgspec.Struct):
    file_path: str
    content: list[str]


class _Ranked(msgspec.Struct):
    content: str
    reference_id: str = ""


class LightRag(HttpBridge):
    name = "LightRAG"

    async def find(self, body: Any, received: Received) -> Found:
        """An answer's references are sorted by how many chunks each file has, so a search gives the ranks."""
        found = await super().find(body, received)
        if self.config.retrieved != "references" or str(found.stages.get("answer")).endswith("[no-context]"):
            return found
        reply = await self.client.json("POST", self.beside("/query/data"), body | {"stream": False})
        try:
            references = msgspec.convert(found.stages.get("retrieved") or [], list[_Reference])
            ranked = msgspec.convert(usual("data.chunks").find(reply) or [], list[_Ranked])
        except msgspec.ValidationError as error:
            raise BadReply(f"the chunks are not as LightRAG 1.5 lists them: {error}") from None
        used = [{"file_path": one.file_path, "content": text} for one in references for text in one.content]
        if used and not ranked:
            raise ReportedError(usual("message || 'its search found none of the references'").find(reply))
        ranks = {chunk.content: rank for rank, chunk in enumerate(ranked)}
        # References leave out the chunks that have no file name.
        used += [{"content": chunk.content} for chunk in ranked if not chunk.reference_id]
        found.stages["retrieved"] = sorted(used, key=lambda chunk: ranks.get(chunk["content"], len(ranks)))
        found.places["retrieved"] = "references"
        return found


class FastGpt(HttpBridge):
    name = "FastGPT"

    async def ask(self, body: Any, received: Received) -> None:
        try:
            await super().ask(body, received)
        except Unavailable as error:
            # It gives status 500 for the caller's own mistakes too, with a code of its own.
            if '"unAuth' in str(error):
                raise Refused(str(error), 401) from None
            if re.search(r'"code": ?\d{6}', str(error)):
                raise BackendError(str(error)) from None
            raise


PLATFORMS: dict[str, type[HttpBridge]] = {
    "openai": OpenAi,
    "open-webui": OpenWebUi,
    "dify": Dify,
    "ragflow": RagFlow,
    "lightrag": LightRag,
    "fastgpt": FastGpt,
}
