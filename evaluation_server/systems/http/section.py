"""The settings of a system behind one HTTP endpoint."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field, JsonValue, SecretStr

from evaluation_server.support.secrets import public_url
from evaluation_server.systems.hosted import Host, HostedSection

if TYPE_CHECKING:
    from ragmeter.backend.servicer import BackendServicer


class HttpBackend(HostedSection):
    kind: Literal["http"] = "http"
    url: SecretStr
    method: Literal["POST", "GET"] = "POST"
    headers: dict[str, SecretStr] = Field(default={})
    body: dict[str, JsonValue] = Field(
        default={"question": "{{question}}", "history": "{{history}}"}, repr=False
    )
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
        return public_url(self.url.get_secret_value())

    def serve(self, host: Host) -> "BackendServicer":
        from evaluation_server.systems.http.bridge import HttpBridge

        return HttpBridge(self)
