"""What the clients of a model behind HTTP share."""

from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.errors import BackendError, Unavailable
from evaluation_server.domain.pair import Usage
from evaluation_server.support.http import HttpClient
from evaluation_server.support.pacing import Pacer, pacer_for
from evaluation_server.support.secrets import Secrets

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, lt=2**53)]


class TokenCounts(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None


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
            raise BackendError(f"{error} Set a smaller chunk_size, or raise the server's limit.") from None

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
