"""The `[models.NAME]` and `[knowledge_bases.NAME]` sections."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, SecretStr, field_validator, model_validator

from evaluation_server.config.base import Seconds, Section
from evaluation_server.domain.backend import ModelType

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_ONLY_FOR_TYPE = {
    "embedding": {"query_prefix", "passage_prefix", "batch_size", "parallel_batches"},
    "chat": {"output_price", "token_limit_field"},
}
_DECIDE_REPLIES = {
    "provider",
    "model",
    "url",
    "extra_body",
    "query_prefix",
    "passage_prefix",
    "onnx_file",
    "pooling",
}
_ONLY_FOR_PROVIDER = {
    "onnx": {"path", "onnx_file", "pooling"},
    "http": {"url", "api_key", "headers", "extra_body", "timeout", "input_price", "request_price"},
}


class ModelConfig(Section):
    type: ModelType
    provider: Literal["http", "onnx"] = "http"
    # The name that the endpoint or the model hub knows it by. Default: NAME.
    model: str = ""
    default: bool = False

    # The base address, such as https://api.openai.com/v1.
    url: str = ""
    api_key: SecretStr | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    timeout: Seconds = 100.0
    token_limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None

    # For a million tokens, and for one call.
    input_price: Price | None = None
    output_price: Price | None = None
    request_price: Price | None = None

    query_prefix: str = ""
    passage_prefix: str = ""
    batch_size: int = Field(default=32, ge=1)
    parallel_batches: int = Field(default=4, ge=1, le=64)

    # A folder that holds the model, so that nothing is downloaded.
    path: Path | None = None
    onnx_file: str = "onnx/model.onnx"
    pooling: Literal["mean", "cls"] | None = None

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give an address such as http://127.0.0.1:8080/v1")
        if "@" in parts.netloc or "${" in url:
            raise ValueError("put credentials and variables in api_key or headers, not in the address")
        return url

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        for setting, owners in (("type", _ONLY_FOR_TYPE), ("provider", _ONLY_FOR_PROVIDER)):
            for owner, names in owners.items():
                if getattr(self, setting) != owner and (stray := names & self.model_fields_set):
                    raise ValueError(f'{min(stray)} applies only with {setting} = "{owner}"')
        if self.provider == "onnx" and self.type != "embedding":
            raise ValueError('provider = "onnx" runs embedding models only')
        if self.provider == "http" and not self.url:
            raise ValueError("url is missing; give an address such as http://127.0.0.1:8080/v1")
        return self

    def endpoint(self, name: str) -> tuple[str, str, str]:
        """Providers limit each key's calls to each model."""
        return (
            self.url.rstrip("/"),
            self.model or name,
            self.api_key.get_secret_value() if self.api_key else "",
        )

    @property
    def revision(self) -> str:
        """Changes with whatever changes the model's replies."""
        return hashlib.sha256(self.model_dump_json(include=_DECIDE_REPLIES).encode()).hexdigest()[:16]


class KnowledgeBaseTemplate(Section):
    """Index settings that an evaluation copies by naming them in `knowledge_base_id`."""

    embedding_model: str = ""
    chunk_size: int | None = Field(default=None, ge=1, lt=2**31)
    chunk_overlap: int | None = Field(default=None, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _overlap_fits(self) -> Self:
        if self.chunk_overlap and self.chunk_overlap >= (self.chunk_size or 0):
            raise ValueError("chunk_overlap needs a chunk_size that is larger")
        return self
