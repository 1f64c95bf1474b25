"""What the sections of ragmeter.toml share."""

from abc import abstractmethod
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from evaluation_server.support.retry import Retry

Seconds = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class BackendSection(Section):
    """Settings that every kind of backend has."""

    timeout: Seconds = 120.0
    ingest_timeout: Seconds = 6 * 3600.0
    attempts: int = Field(default=8, ge=1)
    retry_delay: Seconds = 0.1
    # The tenants that may use it. Unset, all may.
    tenants: tuple[str, ...] | None = None

    @property
    @abstractmethod
    def location(self) -> str:
        """Where the system is, without any secret. It tells apart two that were given the same name."""

    @property
    def retry(self) -> Retry:
        return Retry(self.attempts, self.retry_delay)
