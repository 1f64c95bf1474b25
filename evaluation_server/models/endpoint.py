"""What the clients of a model behind HTTP share."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.errors import BackendError, Refused, TextRefused, Unavailable
from evaluation_server.domain.pair import Usage
from evaluation_server.support.http import HttpClient, error_for
from evaluation_server.support.pacing import Pacer, pacer_for
from evaluation_server.support.secrets import Secrets

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, lt=2**53)]


class TokenCounts(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None


class _Failure(Struct):
    error: dict[str, Any] | str | None = None


class _Failures(_Failure):
    choices: list[_Failure] | None = None


class Endpoint:
    """Creating one resolves the model's secrets, so create it when the model is needed."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        secrets = Secrets()
        headers = {header.lower(): secrets.reveal(value) for header, value in config.headers.items()}
        if config.api_key:
            headers["authorization"] = f"Bearer {secrets.reveal(config.api_key)}"
        self.config = config
        self.label = f'Model "{name}"'
        self._model = config.model or name
        self._http = HttpClient(self.label, secrets, config.timeout, headers)
        self._largest_batch = sys.maxsize

    @cached_property
    def pacer(self) -> Pacer:
        return pacer_for(self.config.endpoint(self._model))

    def quote(self, text: str) -> str:
        """The start of what the model said, fit for a message."""
        return self._http.quote(text)

    async def close(self) -> None:
        await self._http.close()

    async def _post(self, path: str, body: dict[str, Any], reply: type[T]) -> T:
        base = urlsplit(self.config.url)
        url = base._replace(path=base.path.rstrip("/").removesuffix(path) + path).geturl()
        content = await self._send(url, {**self.config.extra_body, "model": self._model, **body})
        self._check_for_error(content)
        try:
            return msgspec.json.decode(content, type=reply)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise BackendError(
                f"{self.label} gave a reply that does not fit {path} ({self._http.quote(str(error))}): "
                f"{self._http.quote(content)}"
            ) from None

    async def _send(self, url: str, body: dict[str, Any]) -> bytes:
        try:
            return await self._http.send("POST", url, body)
        except Unavailable as error:
            # llama.cpp reports an overlong input as a server error, though no retry can shorten it.
            if "is too large to process" not in str(error):
                raise
            raise Refused(f"{error} Set a smaller chunk_size, or raise the server's limit.", 413) from None

    def _check_for_error(self, content: bytes) -> None:
        """OpenRouter has sent status 200 before a provider fails, so it puts the status in the body."""
        if b'"error"' not in content:
            return
        with suppress(ValueError, msgspec.DecodeError, RecursionError):
            reply = msgspec.json.decode(content, type=_Failures)
            for error in filter(None, (one.error for one in (reply, *(reply.choices or ())))):
                code = str(error.get("code") if isinstance(error, dict) else "")
                message = (
                    f"{self.label} replied with an error: {self._http.quote(msgspec.json.encode(error))}"
                )
                is_status = len(code) == 3 and code.isdecimal()
                raise error_for(int(code), message, content, {}) if is_status else BackendError(message)

    async def _in_batches(
        self, texts: Sequence[str], call: Callable[[Sequence[str]], Awaitable[tuple[list[T], Usage]]]
    ) -> tuple[list[T], Usage]:
        """A result for each text. A refused batch is halved, to find the size limit or the text at fault."""
        results: list[T] = []
        usage, size = Usage(), min(len(texts), self._largest_batch)
        was_halved = False
        while batch := texts[len(results) : len(results) + size]:
            try:
                more, used = await call(batch)
            except Refused as error:
                if error.status not in (400, 413, 422):
                    raise
                if len(batch) == 1:
                    raise TextRefused(error, batch[0]) from None
                size, was_halved = (len(batch) + 1) // 2, True
            else:
                results, usage = results + more, usage + used
        if was_halved:
            self._largest_batch = size
        return results, usage

    def _usage(self, counts: TokenCounts | None) -> Usage:
        counts = counts or TokenCounts()
        read, written = counts.prompt_tokens, counts.completion_tokens
        if counts.total_tokens is not None:
            if read is None:
                read = max(0, counts.total_tokens - (written or 0))
            # Some servers count reasoning in the total alone, and bill it as output.
            if self.config.type == "chat":
                written = max(written or 0, counts.total_tokens - read)
        return Usage(read or 0, written or 0, self._cost(read, written))

    def _cost(self, read: int | None, written: int | None) -> float | None:
        """None without a price, or without the count that a price applies to."""
        cost = self.config.request_price
        for tokens, price in ((read, self.config.input_price), (written, self.config.output_price)):
            if price is not None:
                if tokens is None:
                    return None
                cost = (cost or 0.0) + tokens * price / 1e6
        return cost
