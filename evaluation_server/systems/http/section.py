"""The settings of a system behind one HTTP endpoint."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field, JsonValue, SecretStr, field_validator

from evaluation_server.support.urls import shown_url
from evaluation_server.systems.hosted import Host, HostedSection
from evaluation_server.systems.http.presets import PRESETS

if TYPE_CHECKING:
    from evaluation_server.systems.http.receiving import Received
    from ragmeter.backend.servicer import BackendServicer


class HttpBackend(HostedSection):
    is_asked_directly: ClassVar[bool] = True

    kind: Literal["http"] = "http"
    url: SecretStr
    # It gives the settings below that are not set, and `headers` and `body` add to its own.
    preset: str | None = None
    api_key: SecretStr | None = None
    method: Literal["POST", "GET"] = "POST"
    headers: dict[str, SecretStr] = Field(default={})
    body: dict[str, JsonValue] = Field(
        default={"question": "{{question}}", "history": "{{history}}"}, repr=False
    )
    # JMESPath expressions. Unset, the usual keys are tried; "" turns one off.
    answer: str | None = None
    retrieved: str | None = None
    search: str | None = None
    error: str = "error || errors"
    # What marks the last event of a stream.
    done: str | None = None
    # These two are relative to one item of a list.
    chunk_id: str | None = None
    chunk_text: str | None = None

    _on_reply: Callable[["Received"], object] | None = None

    @field_validator("preset")
    @classmethod
    def _is_known(cls, preset: str | None) -> str | None:
        if preset is not None and preset not in PRESETS:
            raise ValueError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
        return preset

    @property
    def location(self) -> str:
        url = shown_url(self.url.get_secret_value())
        return f"{self.preset}+{url}" if self.preset else url

    def completed(self) -> Self:
        """With the preset's settings wherever this section has none."""
        if not self.preset:
            return self
        preset, given = PRESETS[self.preset], self.model_fields_set
        filled = {name: source for name, source in preset.expressions.items() if name not in given}
        return self.model_copy(update=filled | {"body": preset.body | (self.body if "body" in given else {})})

    def watched(self, on_reply: Callable[["Received"], object]) -> Self:
        """A copy whose bridge shows each reply to `on_reply` before reading it."""
        copy = self.model_copy()
        copy._on_reply = on_reply
        return copy

    def serve(self, host: Host) -> "BackendServicer":
        from evaluation_server.systems.http.bridge import HttpBridge
        from evaluation_server.systems.http.platforms import PLATFORMS

        return PLATFORMS.get(self.preset or "", HttpBridge)(self.completed(), self._on_reply)
