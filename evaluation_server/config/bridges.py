"""The `[backends.NAME]` sections for systems that do not speak the backend contracts themselves."""

import re
from typing import Literal

from pydantic import Field, JsonValue, SecretStr

from evaluation_server.config.base import BackendSection


def _without_secrets(url: SecretStr) -> str:
    """Drops credentials, query and fragment. A `${NAME}` stays as it was written."""
    address = re.split(r"[?#]", url.get_secret_value().strip())[0]
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", address)


class HttpBackend(BackendSection):
    kind: Literal["http"] = "http"
    url: SecretStr
    method: Literal["POST", "GET"] = "POST"
    headers: dict[str, SecretStr] = Field(default={})
    body: dict[str, JsonValue] = Field(default={"question": "{{question}}"}, repr=False)
    # JMESPath expressions; "" turns one off.
    answer: str = "answer"
    retrieved: str = "retrieved"
    search: str = "search"
    error: str = "error || errors"
    # These two are relative to one item of a list.
    chunk_id: str = "id"
    chunk_text: str = "text"

    @property
    def location(self) -> str:
        return _without_secrets(self.url)


class PythonBackend(BackendSection):
    kind: Literal["python"] = "python"
    target: str

    @property
    def location(self) -> str:
        return self.target


class WeKnoraBackend(BackendSection):
    kind: Literal["weknora"] = "weknora"
    url: SecretStr
    api_key: SecretStr
    # Needed with a platform key only.
    workspace_id: int | None = None
    # The language to answer in, such as "de-DE". Unset, it follows each question.
    language: str | None = Field(default=None, pattern=r"^[A-Za-z0-9-]+$")
    ingest_concurrency: int = Field(default=8, ge=1, le=100)

    @property
    def location(self) -> str:
        address = _without_secrets(self.url).rstrip("/")
        return address if self.workspace_id is None else f"{address} workspace {self.workspace_id}"
