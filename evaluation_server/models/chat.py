"""The OpenAI-compatible /chat/completions API."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct, to_builtins
from msgspec.structs import replace

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.errors import BackendError, Refused, Unavailable
from evaluation_server.domain.pair import Usage
from evaluation_server.models import truncation
from evaluation_server.models.endpoint import Endpoint, TokenCounts

_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_WANTS_NEW_LIMIT_FIELD = re.compile(r"use\W+max_completion_tokens", re.IGNORECASE)
_INTERRUPTED = ("error", "abort", "aborted", "insufficient_system_resource", "network_error")
_FILTERED = ("content_filter", "sensitive")
_PADDING = " and so on" * 8


class Message(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Completion(Struct, frozen=True):
    text: str
    # "stop", "length" when the token limit cut the text off, "content_filter", or the server's own word.
    finish_reason: str
    usage: Usage


class _Part(Struct):
    type: str = "text"
    text: str = ""


class _Said(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Said
    finish_reason: str | None = None


class _Reply(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: TokenCounts | None = None

    @property
    def prompt_tokens(self) -> int:
        return (self.usage and self.usage.prompt_tokens) or 0


class ChatModel(Endpoint):
    def __init__(self, name: str, config: ModelConfig) -> None:
        super().__init__(name, config)
        # OpenAI's reasoning models refuse max_tokens, and some other servers ignore its successor.
        is_openai = (urlsplit(config.url).hostname or "").endswith((".openai.com", ".openai.azure.com"))
        self._limit_field = config.token_limit_field or _LIMIT_FIELDS[is_openai]
        self._demanded: dict[str, Any] = {}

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
        options: dict[str, Any] = {"temperature": temperature, "seed": seed}
        if schema is not None:
            wanted = {"name": "reply", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": wanted}
        reply = await self._ask(messages, max_tokens, options)
        choice = reply.choices[0]
        reason = "content_filter" if choice.finish_reason in _FILTERED else choice.finish_reason or ""
        if reason in _INTERRUPTED:
            raise Unavailable(f"{self.label} failed part of the way through its reply ({reason}).")
        text = _text(choice.message)
        # A reasoning model may spend the whole limit before its first word.
        if schema is None and text is None and reason not in ("length", "content_filter"):
            raise BackendError(f"{self.label} replied without any text.")
        checking = await self._check_all_was_read(messages, reply.prompt_tokens)
        return Completion(text or "", reason, self._usage(reply.usage) + checking)

    def usage_of_answer(self, completion: Completion, visible: str, max_tokens: int | None) -> Usage:
        """Raises for an answer that must not be scored. `visible` is its text without the reasoning."""
        if completion.finish_reason == "content_filter":
            raise BackendError(f"{self.label} had its answer stopped by the provider's content filter.")
        if completion.finish_reason != "length":
            return completion.usage
        if not visible.strip():
            raise BackendError(f"{self.label} reached its token limit before it answered. Raise max_tokens.")
        if max_tokens is None and not self.config.extra_body.keys() & _LIMIT_FIELDS:
            raise BackendError(
                f"{self.label} had its answer cut off by the server's own token limit. "
                "Set the parameter max_tokens, or give the model a longer context."
            )
        return replace(completion.usage, cut_answers=1)

    async def _ask(self, messages: Sequence[Message], limit: int | None, options: dict[str, Any]) -> _Reply:
        """Asks again in the form that a refusal demands, and keeps to that form."""
        while True:
            sent = self._limit_field, self._demanded
            fields = {
                **options,
                **self._demanded,
                self._limit_field: limit,
                "messages": to_builtins(messages),
            }
            body = {name: value for name, value in fields.items() if value is not None}
            try:
                return await self._post("/chat/completions", body, _Reply)
            except Refused as error:
                if _WANTS_NEW_LIMIT_FIELD.search(str(error)):
                    self._limit_field = "max_completion_tokens"
                # Qwen's open models think by default, and then only stream.
                if "enable_thinking" in str(error) and "enable_thinking" not in self.config.extra_body:
                    self._demanded = {"enable_thinking": False}
                if sent == (self._limit_field, self._demanded):
                    raise

    async def _check_all_was_read(self, messages: Sequence[Message], counted: int) -> Usage:
        """Gives what the check itself used."""
        fewest = truncation.fewest_tokens(message.content for message in messages)
        if not truncation.is_doubtful(counted, fewest):
            return Usage()
        if not truncation.is_far_too_few(counted, fewest):
            # A longer prompt counts as more tokens, unless both were cut.
            longer = [*messages[:-1], replace(messages[-1], content=messages[-1].content + _PADDING)]
            probe = await self._ask(longer, 16, {})
            if probe.prompt_tokens != counted:
                return self._usage(probe.usage)
        raise Refused(
            f"{self.label} read only {counted:,} tokens of a longer prompt, and dropped the rest. Give it a "
            "longer context: in Ollama, set OLLAMA_CONTEXT_LENGTH on the server, or num_ctx in a Modelfile.",
            413,
        )


def _text(said: _Said) -> str | None:
    if isinstance(said.content, list):
        return said.refusal or "".join(part.text for part in said.content if part.type == "text")
    return said.refusal or said.content
