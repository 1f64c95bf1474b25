"""The OpenAI-compatible /chat/completions API."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct, to_builtins

from evaluation_server.domain.errors import BackendError, Unavailable
from evaluation_server.domain.pair import Usage
from evaluation_server.models.endpoint import Endpoint, TokenCounts


class Message(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Completion(Struct, frozen=True):
    text: str
    # "stop", "length" when the token limit cut the text off, or the server's own word.
    finish_reason: str
    usage: Usage


class _Said(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Said
    finish_reason: str | None = None


class _Reply(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: TokenCounts | None = None


class ChatModel(Endpoint):
    async def complete(
        self,
        messages: Sequence[Message],
        *,
        temperature: float | None = None,
        seed: int | None = None,
        max_tokens: int | None = None,
        schema: Mapping[str, Any] | None = None,
    ) -> Completion:
        """`schema` asks for JSON of that shape. Servers may ignore it, so the caller validates the text."""
        options = {"temperature": temperature, "seed": seed, self._token_limit_field(): max_tokens}
        body: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        body["messages"] = to_builtins(list(messages))
        if schema is not None:
            wanted = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        reply = await self._post("/chat/completions", body, _Reply)
        choice = reply.choices[0]
        return Completion(
            self._text(choice, schema is None), choice.finish_reason or "", self._usage(reply.usage)
        )

    def _text(self, choice: _Choice, required: bool) -> str:
        if choice.finish_reason in ("error", "abort"):
            raise Unavailable(f"{self.label} failed part of the way through its reply.")
        text = choice.message.refusal or choice.message.content
        # A reasoning model may spend the whole limit before its first word.
        if required and text is None and choice.finish_reason not in ("length", "content_filter"):
            raise BackendError(f"{self.label} replied without any text.")
        return text or ""

    def _token_limit_field(self) -> str:
        # OpenAI's reasoning models refuse max_tokens, and some other servers ignore its successor.
        host = urlsplit(self.config.url).hostname or ""
        is_openai = host.endswith((".openai.com", ".openai.azure.com"))
        return self.config.token_limit_field or ("max_completion_tokens" if is_openai else "max_tokens")
