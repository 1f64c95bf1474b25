"""The settings that say where a WeKnora server is."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field, SecretStr

from evaluation_server.support.secrets import public_url
from evaluation_server.systems.hosted import Host, HostedSection

if TYPE_CHECKING:
    from ragmeter.backend.servicer import BackendServicer


class WeKnoraBackend(HostedSection):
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
        address = public_url(self.url.get_secret_value()).rstrip("/")
        return address if self.workspace_id is None else f"{address} workspace {self.workspace_id}"

    def serve(self, host: Host) -> "BackendServicer":
        from evaluation_server.systems.weknora.bridge import WeKnoraBridge

        return WeKnoraBridge(self)
